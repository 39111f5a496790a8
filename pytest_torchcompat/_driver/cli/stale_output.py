"""After wrong usage, keeps an earlier run's output from passing for this one's."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

from pytest_torchcompat._driver.report.judgement import unfinished_judgement
from pytest_torchcompat._driver.report.judgement_file import dumps_judgement
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.files import is_stream, write_text
from pytest_torchcompat._shared.outputs import FINDINGS, JUDGEMENT, MATCHES, REPORTS, RESULTS, check_output
from pytest_torchcompat._shared.wire.results import Cell
from pytest_torchcompat._shared.wire.results_file import dumps

_KINDS = {"run": RESULTS, "gate": JUDGEMENT, "explain": MATCHES, "changes": MATCHES, "scan": FINDINGS}
_PROBLEM = "the command ended before it had a result"


def withdraw_output(arguments: list[str]) -> None:
    """It reads the arguments on its own, since they may be the very thing that is wrong."""
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    own = [word for word in own if word != "--verbose"]
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--json", "--output", dest="output", type=Path, nargs="?")
    parser.add_argument("--format", nargs="?", default="terminal")
    options, others = parser.parse_known_args(own[1:])
    if not options.output or not options.output.is_file() or is_stream(options.output):
        return
    # Only its input tells which kind a report in JSON is, so that one stays.
    kind = REPORTS.get(options.format) if own[0] == "report" or "--output" in own else _KINDS.get(own[0])
    inputs = [Path(word.partition("=")[2] if word.startswith("-") else word) for word in others]
    if kind:
        with contextlib.suppress(UsageError, OSError):  # a file that is not ours stays
            check_output(options.output, kind, inputs)
            if kind == RESULTS:
                write_text(options.output, dumps([Cell("unknown", "cpu", problems=[_PROBLEM])]))
            elif kind == JUDGEMENT:
                write_text(options.output, dumps_judgement(unfinished_judgement(_PROBLEM)))
            elif options.output.stat().st_size:
                options.output.unlink()
