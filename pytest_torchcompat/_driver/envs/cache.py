"""The folder of environments.

    releases/torch-2.6.0-<key>/      all that one release from one index needs
        uv/                          uv's cache, which the environments beside it hardlink to
        env-<key>/ready.json         written last; an environment without it is rebuilt
    overlays/<key>/                  a package that a case puts in front of an environment
    locks/

uv's cache lives in the release's folder, so removing a cached release frees its disk and affects no other.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import platformdirs

from pytest_torchcompat._driver.system.processes import POLL_SECONDS, check_stop
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import Settings

READY = "ready.json"
_SIZE = "size"
DRAFT = "torchcompat-draft-"
_KEY = re.compile(r"[0-9a-f]{12}")
_RELEASE_FOLDER = re.compile(r"torch-(\d+\.\d+\.\d+)-[0-9a-f]{12}")


def digest(*content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


class Lease:
    """Keeps a cached release from being removed. The system drops the lock if its holder dies."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = filelock.FileLock(path, thread_local=False)
        self._lock.acquire()

    def release(self) -> None:
        self._lock.release()
        self._path.unlink(missing_ok=True)


@dataclass(frozen=True)
class CachedRelease:
    folder: Path
    locks: Path

    @property
    def release(self) -> Release:
        return Release.parse(self.folder.name.split("-")[1])

    @property
    def last_used(self) -> float:
        return self.folder.stat().st_mtime if self.folder.exists() else 0

    def size(self) -> int:
        return size_on_disk(self.folder)

    def known_size(self) -> int:
        """The size as of the last build. Measuring every cached release takes seconds."""
        try:
            return int((self.folder / _SIZE).read_text())
        except (OSError, ValueError):
            return self.size()

    @contextlib.contextmanager
    def growing(self) -> Iterator[None]:
        (self.folder / _SIZE).unlink(missing_ok=True)
        yield
        (self.folder / _SIZE).write_text(str(self.size()))

    def ready_environments(self) -> list[dict[str, Any]]:
        records = (read_ready(folder) for folder in sorted(self.folder.glob("env-*")))
        return [record for record in records if record]

    @contextlib.contextmanager
    def locked(self, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Held while building in the release's folder, or removing it."""
        lock = self._mutex()
        waiting = False
        while not _try_lock(lock, POLL_SECONDS):
            check_stop()
            if not waiting:
                waiting = True
                on_wait()
        try:
            yield
        finally:
            lock.release()

    def lease(self) -> Lease:
        """Waits for no build. Look at what the cached release holds only afterwards."""
        with self._mutex("leasing"):
            with contextlib.suppress(FileNotFoundError):
                os.utime(self.folder)
            return Lease(self.locks / f"{self.folder.name}.{uuid.uuid4().hex}.lease")

    def is_leased(self) -> bool:
        for path in self.locks.glob(f"{self.folder.name}.*.lease"):
            lock = filelock.FileLock(path)
            if not _try_lock(lock):
                return True
            lock.release()
            path.unlink(missing_ok=True)
        return False

    def remove(self) -> bool:
        """Delete the cached release, unless a run is building on it or using it."""
        lock = self._mutex()
        if not _try_lock(lock):
            return False
        try:
            with self._mutex("leasing"):
                if self.is_leased():
                    return False
                for marker in self.folder.glob(f"env-*/{READY}"):  # first, in case removal is cut short
                    marker.unlink()
            if self.folder.exists():
                shutil.rmtree(self.folder)
            return True
        finally:
            lock.release()

    def _mutex(self, kind: str = "lock") -> filelock.BaseFileLock:
        self.locks.mkdir(parents=True, exist_ok=True)
        return filelock.FileLock(self.locks / f"{self.folder.name}.{kind}")


class Cache:
    def __init__(self, settings: Settings) -> None:
        folder = settings.cache or platformdirs.user_cache_dir("torchcompat", appauthor=False)
        self.folder = settings.project / os.path.expanduser(os.path.expandvars(folder))
        self.limit = settings.cache_limit
        self.listings = self.folder / "listings"
        self.overlays = self.folder / "overlays"
        self.releases = self.folder / "releases"

    def release(self, release: Release, *key: object) -> CachedRelease:
        return self._cached_at(self.releases / f"torch-{release}-{digest(*key)}")

    def cached_releases(self) -> list[CachedRelease]:
        folders = [path for path in self.releases.glob("*") if _is_cached_release(path)]
        return sorted(map(self._cached_at, folders), key=lambda cached: cached.release)

    def own_overlays(self) -> list[Path]:
        """The cache's folder may be one that the user keeps other things in."""
        return [
            folder
            for folder in self.overlays.glob("*")
            if not folder.is_symlink()
            and (
                folder.name.startswith(DRAFT) or (_KEY.fullmatch(folder.name) and _is_installed_by_uv(folder))
            )
        ]

    def require_disk(self, needed: int, purpose: str) -> None:
        free = shutil.disk_usage(self.folder).free
        if free < needed:
            raise TorchcompatError(
                f"too little disk: {purpose} needs about {gigabytes(needed)}, and {self.folder} has "
                f"{gigabytes(free)} free. Run `torchcompat env prune`, or point "
                "TORCHCOMPAT_CACHE at a larger disk"
            )

    def _cached_at(self, folder: Path) -> CachedRelease:
        return CachedRelease(folder, self.folder / "locks")


def _is_cached_release(folder: Path) -> bool:
    return bool(_RELEASE_FOLDER.fullmatch(folder.name)) and folder.is_dir() and not folder.is_symlink()


def _is_installed_by_uv(folder: Path) -> bool:
    return any(path.read_bytes().strip() == b"uv" for path in folder.glob("*.dist-info/INSTALLER"))


def size_on_disk(folder: Path) -> int:
    """Bytes, counting a hardlinked file once."""
    blocks = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with contextlib.suppress(OSError):
                status = os.lstat(os.path.join(parent, name))
                blocks[status.st_ino] = getattr(status, "st_blocks", status.st_size // 512)
    return 512 * sum(blocks.values())


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def read_ready(environment: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((environment / READY).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return None
    return record if isinstance(record, dict) else None


def _try_lock(lock: filelock.BaseFileLock, seconds: float = 0) -> bool:
    try:
        lock.acquire(timeout=seconds)
    except filelock.Timeout:
        return False
    return True
