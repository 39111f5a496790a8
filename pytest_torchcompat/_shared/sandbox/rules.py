"""What one run may change, and the means by which it is held to that."""

from __future__ import annotations

import json
import os
from typing import Iterable, NamedTuple

# What a real path is to a run. For any other path, and for the project, it gets a private copy or a refusal.
WRITABLE, DOWNLOADS = "writable", "downloads"
KERNEL_FOLDERS = ("/dev", "/proc", "/sys")
SHARED_MEMORY = "/dev/shm"
RELAY_SOCKET, OWN_AUTHORITIES = "relay", "authorities"  # in the run's own folder
FAILED_MEANS = "the sandbox cannot use its "  # and then a field of Means


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def innermost(path: str, folders: Iterable[str]) -> str:
    """That of the folders which is closest around the path, or nothing."""
    return max((folder for folder in folders if is_within(path, folder)), key=len, default="")


def moved(path: str | os.PathLike[str], prefix: str) -> str:
    """On Windows the prefix takes the place of the drive."""
    return prefix + os.path.splitdrive(path)[1] if prefix else str(path)


class Means(NamedTuple):
    """What this machine lets us use."""

    mounts: bool = False
    landlock: int = 0  # the version of its interface
    monitor: bool = False
    seatbelt: bool = False  # the sandbox of macOS

    @property
    def protects_files(self) -> bool:
        """The monitor does not count: a path can change between its look and the call."""
        return bool(self.mounts or self.landlock or self.seatbelt)


class Rules(NamedTuple):
    """Every path is absolute, and passes through no link."""

    means: Means
    project: str
    scratch: str  # the run's own folder
    shared: dict[str, str]  # the real places that it may write to: WRITABLE or DOWNLOADS
    began: float = 0  # the downloads from before this time are the user's
    likely: tuple[str, ...] = ()  # folders that are made private before the first write
    journal: str = ""
    guards_network: bool = False
    open_addresses: tuple[tuple[str, int], ...] = ()  # that take datagrams; port 0 stands for any

    @property
    def tree(self) -> str:
        """Holds all that the run writes in private, each file under its whole path."""
        return os.path.join(self.scratch, "tree")

    def sharing_of(self, path: str) -> str:
        """The project stays private inside a folder that is shared."""
        return self.shared.get(innermost(path, [*self.shared, self.project]), "")

    @classmethod
    def read(cls, path: str) -> Rules:
        with open(path, encoding="utf-8") as file:
            means, *rest = json.load(file)
        return cls(Means(*means), *rest)
