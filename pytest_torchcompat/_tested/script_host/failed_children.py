"""Reports each process that the project itself starts and that ends badly, whether or not anybody checks."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, Callable

from pytest_torchcompat._shared.location import UNKNOWN, Location, project_location
from pytest_torchcompat._shared.text import describe_exit
from pytest_torchcompat._shared.wire.results import Result
from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap

Function = Callable[..., Any]
_GO_BETWEENS = ("subprocess", "multiprocessing", "concurrent", "asyncio", "os", "pytest_torchcompat")
# By these a parent ends a child that it no longer needs.
_DISMISSALS = {-getattr(signal, name, 0) for name in ("SIGTERM", "SIGINT", "SIGPIPE")}
_LINE = "torchcompat_started_at"


class FailedChildren:
    def __init__(self, project: Path, on_failure: Callable[[Result], None]) -> None:
        self.project, self.on_failure = project, on_failure

    def watch(self) -> None:
        once_imported("subprocess", self._watch_subprocess)
        once_imported(
            "multiprocessing.process", lambda module: wrap(module.BaseProcess, "start", self._start)
        )
        for name in ("multiprocessing.popen_fork", "multiprocessing.popen_forkserver"):
            once_imported(name, self._watch_popen)
        wrap(os, "system", self._system)

    def _watch_subprocess(self, module: Any) -> None:
        wrap(module.Popen, "__init__", self._open)
        wrap(module.Popen, "_handle_exitstatus", self._then_check)
        wrap(module.Popen, "kill", _dismiss)

    def _watch_popen(self, module: Any) -> None:
        wrap(module.Popen, "poll", self._then_check)
        wrap(module.Popen, "kill", _dismiss)

    def _open(self, original: Function, child: Any, *arguments: Any, **keywords: Any) -> None:
        original(child, *arguments, **keywords)
        setattr(child, _LINE, self._starting_line())

    def _start(self, original: Function, process: Any) -> None:
        original(process)
        setattr(process._popen, _LINE, self._starting_line())

    def _then_check(self, original: Function, child: Any, *arguments: Any, **keywords: Any) -> Any:
        result = original(child, *arguments, **keywords)
        if child.returncode is not None:
            self._check(vars(child).pop(_LINE, UNKNOWN), child.returncode)
        return result

    def _system(self, original: Function, command: Any) -> Any:
        status = original(command)
        self._check(self._starting_line(), status >> 8 or -(status & 0x7F))
        return status

    def _check(self, line: Location, status: int) -> None:
        if line and status and status not in _DISMISSALS:
            message = f"a process that it started ended with {describe_exit(status)}"
            self.on_failure(Result("", "failed", error="ChildProcessError", message=message, location=line))

    def _starting_line(self) -> Location:
        """Unknown where a library starts it: torch tries out compilers, and expects some to fail."""
        for frame, line in traceback.walk_stack(sys._getframe()):
            if str(frame.f_globals.get("__name__")).partition(".")[0] not in _GO_BETWEENS:
                return project_location(frame.f_code.co_filename, line, self.project)
        return UNKNOWN


def _dismiss(original: Function, child: Any) -> None:
    vars(child).pop(_LINE, None)
    original(child)
