"""Notes torch's deprecation warnings at the project's own line, which torch often does not name.

It sees a warning only once the project's filters have let it through, and changes nothing about it.
"""

from __future__ import annotations

import linecache
import re
import sys
import warnings
from pathlib import Path
from types import FrameType

from pytest_torchcompat._shared.location import UNKNOWN, Location, project_location
from pytest_torchcompat._shared.text import one_line
from pytest_torchcompat._shared.wire.results import Deprecation

_CATEGORIES = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)
_WORDING = re.compile(
    r"deprecat|will be (removed|changed|required|disallowed)|will (change|become|stop|raise|no longer)"
    r"|(future|upcoming|next) (pytorch )?(release|version)",
    re.IGNORECASE,
)
_FROM_CPP = re.compile(r"\s*\(Triggered internally at .*", re.DOTALL)
_DECORATOR_MODULES = ("typing_extensions", "warnings", "_py_warnings")
_MOST = 2000


class DeprecationWatch:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.seen: set[tuple[Location, str]] = set()
        self.unsent: list[Deprecation] = []
        # pytest replaces the public `showwarning` around every test; this one stays.
        self._show = warnings._showwarnmsg  # type: ignore[attr-defined]
        warnings._showwarnmsg = self._note  # type: ignore[attr-defined]

    def take(self) -> list[Deprecation]:
        events, self.unsent = self.unsent, []
        return events

    def _note(self, warning: warnings.WarningMessage) -> None:
        self._show(warning)
        text = str(warning.message)
        is_deprecation = issubclass(warning.category, _CATEGORIES) or _WORDING.search(text)
        origin = sys._getframe().f_back
        if origin is None or not is_deprecation or len(self.seen) >= _MOST or not _is_torchs(origin, text):
            return
        location, message = self._project_line(origin), one_line(_FROM_CPP.sub("", text), 1000)
        if location and (location, message) not in self.seen:
            self.seen.add((location, message))
            self.unsent.append(Deprecation(location, warning.category.__name__, message))

    def _project_line(self, origin: FrameType) -> Location:
        frame: FrameType | None = origin
        while frame:
            location = project_location(frame.f_code.co_filename, frame.f_lineno, self.project)
            if location:
                return location
            if frame is not origin and frame.f_code.co_name == "<module>" and _package(frame) == "torch":
                return UNKNOWN  # torch's own use of a deprecated name, while it loads
            frame = frame.f_back
        return UNKNOWN


def _is_torchs(origin: FrameType, text: str) -> bool:
    if _package(origin) in _DECORATOR_MODULES:
        decorated = origin.f_locals.get("arg")
        return str(getattr(decorated, "__module__", "")).partition(".")[0] == "torch"
    if _package(origin) == "torch" or _FROM_CPP.search(text):
        return True
    # Compiled code has no frame of its own, so the caller's line does not look like a warning.
    return "torch" in text and "warn" not in linecache.getline(origin.f_code.co_filename, origin.f_lineno)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
