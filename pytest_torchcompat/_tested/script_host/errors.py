"""Reports the error that ends a process, and each error of torch that reaches the project's code."""

from __future__ import annotations

import contextlib
import dis
import functools
import os
import re
import sys
import threading
import traceback
from pathlib import Path
from types import FrameType
from typing import Any, Callable, Iterator

from pytest_torchcompat._shared.location import Location, project_location
from pytest_torchcompat._shared.text import clip
from pytest_torchcompat._shared.wire.events import Emit, Raised
from pytest_torchcompat._shared.wire.results import Result
from pytest_torchcompat._shared.wire.results_file import result_to_json
from pytest_torchcompat._tested.intercept.import_hooks import around_import
from pytest_torchcompat._tested.intercept.wrapping import wrap
from pytest_torchcompat._tested.script_host.fallbacks import has_fallback
from pytest_torchcompat._tested.session.failure import TRACEBACK_LIMIT, calling_line, describe

_TORCH = ("torch", "torchvision", "torchaudio")
# Compiled code has no frame, so its errors are known by their words.
_TORCHS_WORDS = re.compile(r"torch|tensor|dimension|keyword argument|positional argument", re.IGNORECASE)
_MOST_REPORTED = 200
_MONITORING_TOOL = 4  # one of the two that Python has not set aside for a debugger, a profiler or coverage


class ErrorWatch:
    def __init__(self, project: Path, emit: Emit) -> None:
        self.project, self.emit = project, emit
        self.reported: set[tuple[str, Location]] = set()
        self.is_own = functools.lru_cache(maxsize=None)(lambda file: bool(project_location(file, 1, project)))

    def start(self) -> None:
        wrap(sys, "exit", self._exit)
        if sys.version_info >= (3, 12):
            raising = sys.monitoring.events.RAISE
            sys.monitoring.use_tool_id(_MONITORING_TOOL, "torchcompat")
            sys.monitoring.register_callback(_MONITORING_TOOL, raising, self._on_raise)
            sys.monitoring.set_events(_MONITORING_TOOL, raising)
        else:
            for name in ("torch", "torch._dynamo"):
                around_import(name, _untraced)
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def finish(self) -> None:
        """Python keeps an uncaught error there, whichever hook the script has shown it with."""
        error = vars(sys).get("last_value")
        if error is not None:
            self._send(self._described(error), is_fatal=True)

    def _exit(self, original: Callable[..., None], status: object = None) -> None:
        """Hydra and `mp.spawn` catch the error, and exit while they handle it."""
        self._exiting(status, sys.exc_info()[1], sys._getframe())
        original(status)

    def _exiting(self, status: object, cause: BaseException | None, frame: FrameType) -> None:
        if status and isinstance(cause, Exception):
            self._send(self._described(cause), is_fatal=True)
        elif status and cause is None:
            message = "" if isinstance(status, int) else clip(str(status), 2000)
            location = calling_line(frame, self.project)
            self._send(Result("", "failed", error="SystemExit", message=message, location=location), True)

    def _on_raise(self, code: Any, offset: int, error: BaseException) -> None:
        if self.is_own(code.co_filename):
            self._see(error, error.__traceback__, sys._getframe(1))

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not self.is_own(frame.f_code.co_filename):
            return None
        frame.f_trace_lines = False
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "exception":
            self._see(argument[1], argument[2], frame)
        return self._on_event

    def _see(self, error: BaseException, trace: Any, frame: FrameType) -> None:
        if not isinstance(error, (Exception, SystemExit)) or isinstance(
            error, (StopIteration, StopAsyncIteration)
        ):
            return
        if trace is None or any(
            self.is_own(each.f_code.co_filename) for each, _ in traceback.walk_tb(trace.tb_next)
        ):
            return  # it was seen further in
        if isinstance(error, SystemExit):
            self._exiting(error.code, error.__context__, frame)
            return
        key = (type(error).__name__, project_location(frame.f_code.co_filename, frame.f_lineno, self.project))
        is_new = key not in self.reported and len(self.reported) < _MOST_REPORTED
        if is_new and _is_torchs(error, trace) and not has_fallback(error, frame, self.is_own):
            self.reported.add(key)
            self._send(self._described(error, trace)._replace(location=key[1]), is_fatal=False)

    def _described(self, error: BaseException, trace: Any = None) -> Result:
        text = "".join(traceback.format_exception(type(error), error, trace or error.__traceback__))
        return describe(error, self.project)._replace(outcome="failed", traceback=clip(text, TRACEBACK_LIMIT))

    def _send(self, result: Result, is_fatal: bool) -> None:
        self.emit(Raised(os.getpid(), result_to_json(result), is_fatal))


def _is_torchs(error: BaseException, trace: Any) -> bool:
    """The traceback runs from the project's line to where the error began."""
    if isinstance(error, OSError):  # such as a checkpoint that is not there yet
        return False
    if isinstance(error, ImportError):
        return str(error.name).partition(".")[0] in _TORCH
    while trace.tb_next:
        trace = trace.tb_next
        if str(trace.tb_frame.f_globals.get("__name__")).partition(".")[0] in _TORCH:
            return True
    if dis.opname[trace.tb_frame.f_code.co_code[trace.tb_lasti]] == "RAISE_VARARGS":
        return False
    return isinstance(error, RuntimeError) or any(
        isinstance(text, str) and _TORCHS_WORDS.search(text) for text in error.args
    )


@contextlib.contextmanager
def _untraced() -> Iterator[None]:
    """A trace function would slow these long imports, in which nothing of the project runs."""
    function = sys.gettrace()
    sys.settrace(None)
    try:
        yield
    finally:
        sys.settrace(function)
