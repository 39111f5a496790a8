"""Describes an exception in plain values that can cross to another process."""

from __future__ import annotations

import errno
import linecache
import sys
import traceback
from pathlib import Path

from pytest_torchcompat.model.credentials import learn_environment
from pytest_torchcompat.model.location import project_location
from pytest_torchcompat.model.text import clip, one_line

MESSAGE_LIMIT = 4000
TRACEBACK_LIMIT = 8000


def describe(error: BaseException, project: Path) -> dict[str, str]:
    learn_environment()  # the project may have loaded more of it since the start
    error = _unwrap(error)
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        frames.append((error.filename, error.lineno))
    file, line = next((frame for frame in reversed(frames) if project_location(*frame, project)), ("", 0))
    try:
        message = str(error)
    except Exception:
        message = "<the exception's __str__ failed>"
    is_assertion = type(error).__name__ in ("AssertionError", "Failed")
    number = error.errno if isinstance(error, OSError) else None
    return {
        "error": type(error).__name__,
        "message": clip("".join(message), MESSAGE_LIMIT),
        "location": project_location(file, line, project),
        "code": one_line(linecache.getline(file, line)) if is_assertion else "",
        "errno": errno.errorcode.get(number, "") if isinstance(number, int) else "",
        "missing": missing_package(error),
    }


def missing_package(error: BaseException) -> str:
    """The top-level module that an import or `pytest.importorskip` did not find."""
    name = error.name if isinstance(error, ModuleNotFoundError) else None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_name == "importorskip":
            name = frame.f_locals.get("modname")
    package = str(name or "").partition(".")[0]
    return "" if package in sys.modules else package


def _unwrap(error: BaseException) -> BaseException:
    """pytest wraps what an import raised; the project's line is in the original."""
    if type(error).__name__ in ("CollectError", "ConftestImportFailure"):
        return error.__cause__ or error.__context__ or error
    return error
