"""Turns placeholders into private copies, just before a run writes to them."""

from __future__ import annotations

import contextlib
import os
import stat
from typing import Iterator

from pytest_torchcompat._shared.sandbox import kernel, mirror
from pytest_torchcompat._shared.sandbox.file_calls import EMPTY, LIST, MOVE, OF_THE_FILE, UNLINK, WALK
from pytest_torchcompat._shared.sandbox.rules import Rules, is_within, moved


class LinkedView:
    root = ""  # what the run sees is what everybody sees

    def __init__(self, rules: Rules) -> None:
        self.rules, self.draft = rules, os.path.join(rules.scratch, "draft")

    def enter(self) -> None:
        os.chdir(moved(self.rules.project, self.rules.tree))

    def open_folder(self, path: str, real: str) -> None:
        """Put a folder of placeholders where that one stood."""
        os.mkdir(self.draft)
        try:
            mirror.fill(real, self.draft, self.rules)
            with _unlocked(os.path.dirname(path)):
                kernel.exchange(self.draft, path)
        finally:
            self._discard_draft()
        os.chmod(path, mirror.mode_for_us(real))

    def prepare(self, effect: str, path: str) -> bool:
        """True if the path is the run's own from now on."""
        real = mirror.behind_placeholder(os.readlink(path)) if os.path.islink(path) else ""
        if real and os.path.isdir(real) and effect not in (MOVE, UNLINK):
            self.open_folder(path, real)
        elif real and effect in OF_THE_FILE:
            if not os.path.isfile(real):
                return False
            self._copy_file(path, real, with_content=effect != EMPTY)
        if effect in (LIST, WALK):
            self._open_subfolders(path)
        return is_within(path, self.rules.tree)

    def real_path(self, path: str) -> str:
        return path[len(self.rules.tree) :] if is_within(path, self.rules.tree) else path

    def _copy_file(self, path: str, real: str, with_content: bool) -> None:
        try:
            mirror.copy_file(real, self.draft, with_content)
            os.chmod(self.draft, mirror.mode_for_us(real))
            with _unlocked(os.path.dirname(path)):
                os.replace(self.draft, path)
        finally:
            self._discard_draft()

    def _open_subfolders(self, folder: str) -> None:
        """A walk does not follow links. In the project, those to folders stand for environments and git's."""
        if is_within(folder, self.rules.tree) and not is_within(self.real_path(folder), self.rules.project):
            for entry in [entry for entry in os.scandir(folder) if entry.is_symlink()]:
                with contextlib.suppress(OSError):
                    real = mirror.behind_placeholder(os.readlink(entry.path))
                    if real and os.path.isdir(real):
                        self.open_folder(entry.path, real)

    def _discard_draft(self) -> None:
        if os.path.isdir(self.draft) and not os.path.islink(self.draft):
            for name in os.listdir(self.draft):
                os.unlink(os.path.join(self.draft, name))
            os.rmdir(self.draft)
        elif os.path.lexists(self.draft):
            os.unlink(self.draft)


@contextlib.contextmanager
def _unlocked(folder: str) -> Iterator[None]:
    """What a folder holds may be writable where the folder itself is not."""
    mode = os.stat(folder).st_mode
    os.chmod(folder, mode | stat.S_IRWXU)
    try:
        yield
    finally:
        os.chmod(folder, mode)
