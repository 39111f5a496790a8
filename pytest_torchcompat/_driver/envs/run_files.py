"""The logs and pages of the latest runs, which the cache keeps."""

from __future__ import annotations

import contextlib
import re
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

_OURS = re.compile(r"\d{8}-\d{6}-[a-z]+-[0-9a-f]{4}\.(log|log\.1|html)")
_MOST_FILES = 100
_MOST_BYTES = 250_000_000
_SHARE_OF_CACHE = 0.01
_SHARE_OF_ONE_LOG = 0.2


@dataclass(frozen=True)
class RunFiles:
    folder: Path
    cache_limit: float

    @property
    def limit(self) -> int:
        return int(min(_MOST_BYTES, self.cache_limit * _SHARE_OF_CACHE))

    @property
    def limit_of_one_log(self) -> int:
        return int(self.limit * _SHARE_OF_ONE_LOG)

    def new(self, command: str, suffix: str) -> Path:
        """A path for one more file. The oldest make room for it."""
        room = self.limit - self.limit_of_one_log
        for count, (path, size) in enumerate(self._newest_first().items(), 1):
            room -= size
            if room < 0 or count >= _MOST_FILES:
                with contextlib.suppress(OSError):
                    path.unlink()
        return self.folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{command}-{uuid.uuid4().hex[:4]}{suffix}"

    def size(self) -> int:
        return sum(self._newest_first().values())

    def prune(self, seconds_to_keep: float) -> None:
        for path in self._newest_first():
            if time.time() - path.stat().st_mtime >= seconds_to_keep:
                path.unlink()

    def _newest_first(self) -> dict[Path, int]:
        """Gives the size of each file that is ours. The user may keep other things in the folder."""
        sizes = {}
        for path in sorted(self.folder.glob("*"), reverse=True):
            with contextlib.suppress(OSError):  # another run has removed it
                if _OURS.fullmatch(path.name):
                    sizes[path] = path.stat().st_size
        return sizes
