"""Runs a subcommand, and turns its errors into exit codes. Only the one that is used gets imported."""

from __future__ import annotations

import errno
import gc
import importlib
import io
import logging
import shlex
import sys
import traceback

from pytest_torchcompat import __version__
from pytest_torchcompat._driver.cli.arguments import parse_arguments
from pytest_torchcompat._driver.cli.closed_pipes import outlast_readers
from pytest_torchcompat._driver.cli.stale_output import withdraw_output
from pytest_torchcompat._driver.system.run_log import (
    FILE_ONLY,
    command_logged,
    log_file,
    log_to_standard_error,
)
from pytest_torchcompat._shared.credentials import learn_arguments, learn_environment
from pytest_torchcompat._shared.errors import ExitCode, TorchcompatError
from pytest_torchcompat._shared.files import discard
from pytest_torchcompat._shared.lasting_imports import lasting_imports
from pytest_torchcompat._shared.runner_commands import inert
from pytest_torchcompat._shared.text import printable

_log = logging.getLogger(__name__)


def dispatch(arguments: list[str]) -> int:
    outlast_readers()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    gc.set_threshold(50_000)  # commands build large tables, and leave little garbage
    learn_environment()
    learn_arguments(arguments)
    with command_logged():
        code = _exit_code_of(arguments)
        if code == ExitCode.NO_VERDICT and log_file():
            _say(f"the log of this run: {log_file()}")
    return code


def _exit_code_of(arguments: list[str]) -> int:
    try:
        options = parse_arguments(arguments)
        if options.verbose:
            log_to_standard_error()
        _log.debug("torchcompat %s on %s: %s", __version__, sys.executable, shlex.join(arguments))
        with lasting_imports():
            command = importlib.import_module(f"pytest_torchcompat._driver.commands.{options.command}")
        code = int(command.main(options))
        sys.stdout.flush()
        return code
    except TorchcompatError as error:
        _say(str(error))
        withdraw_output(arguments)  # again, since the command may have written a part of its output
        return error.exit_code
    except KeyboardInterrupt:
        _say("interrupted")
        return ExitCode.NO_VERDICT
    except Exception as error:  # Python's own exit code, 1, would say that the tests failed
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            discard(sys.stdout)
            _say(f"cannot write {error.filename or 'the output'}: {error.strerror}")
        else:
            _say(f"this is a fault in torchcompat itself: please report it\n{traceback.format_exc()}")
        return ExitCode.NO_VERDICT


def _say(text: str) -> None:
    _log.log(FILE_ONLY, "%s", text)
    try:
        print(f"torchcompat: {inert(printable(text))}", file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)
