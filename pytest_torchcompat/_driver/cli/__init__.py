"""The `torchcompat` command. Each subcommand is imported only when it is used, to start quickly."""

from __future__ import annotations

import errno
import gc
import importlib
import io
import sys
import traceback

from pytest_torchcompat._driver.cli.arguments import parse_arguments
from pytest_torchcompat._shared.credentials import learn_environment, learn_urls
from pytest_torchcompat._shared.errors import ExitCode, TorchcompatError
from pytest_torchcompat._shared.files import discard
from pytest_torchcompat._shared.lasting_imports import lasting_imports
from pytest_torchcompat._shared.text import printable


def run_command(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # commands build large tables, and leave little garbage
    learn_environment()
    learn_urls(" ".join(arguments))
    try:
        options = parse_arguments(arguments)
        with lasting_imports():
            command = importlib.import_module(f"pytest_torchcompat._driver.commands.{options.command}")
        code = int(command.main(options))
        sys.stdout.flush()
        return code
    except TorchcompatError as error:
        from pytest_torchcompat._driver.cli.stale_output import withdraw_output

        _say(str(error))
        withdraw_output(arguments)
        return error.exit_code
    except KeyboardInterrupt:
        _say("interrupted")
        return ExitCode.NO_VERDICT
    except Exception as error:  # Python's own exit code, 1, would say that the tests failed
        if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has seen enough
            discard(sys.stdout)
        elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            discard(sys.stdout)
            _say(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        else:
            _say(f"this is a fault in torchcompat itself: please report it\n{traceback.format_exc()}")
        return ExitCode.NO_VERDICT


def _say(text: str) -> None:
    try:
        print(f"torchcompat: {printable(text)}", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)
