"""Sees each change to a file before it is made. It gets the run a private copy, or refuses and says so."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import stat
from typing import Callable, Union

from pytest_torchcompat._shared.sandbox import kernel, landlock
from pytest_torchcompat._shared.sandbox.file_calls import (
    ATTRIBUTES,
    CREATE,
    EMPTY,
    ENTER,
    LINK,
    LIST,
    MOVE,
    UNLINK,
    WALK,
    WRITE,
    Touch,
    touches_of,
)
from pytest_torchcompat._shared.sandbox.linked_view import LinkedView
from pytest_torchcompat._shared.sandbox.mirror import behind_placeholder
from pytest_torchcompat._shared.sandbox.mounted_view import MountedView
from pytest_torchcompat._shared.sandbox.rules import DOWNLOADS, SHARED_MEMORY, Rules, is_within
from pytest_torchcompat._shared.sandbox.seccomp import SystemCall

View = Union[LinkedView, MountedView]
_MOST_LINKS = 40
# What a downloader rewrites in its cache, as opposed to what it has downloaded.
_BOOKKEEPING = (
    r"\.(lock|incomplete|part|partial|log)$|/(refs|\.locks|\.no_exist|xet)/|/(trusted_list|version\w*\.txt)$"
)


class FileMonitor:
    def __init__(self, rules: Rules, view: View, on_refusal: Callable[[str], None]) -> None:
        self.rules, self.view, self.on_refusal = rules, view, on_refusal
        self.own_memory: set[str] = set()  # what the run has made in the real folder of shared memory
        self.must_move_files = (
            not rules.means.mounts and 0 < rules.means.landlock < landlock.MOVES_FROM_VERSION
        )

    def answer(self, call: SystemCall) -> None:
        try:
            touches = touches_of(call)
        except OSError:  # it has ended, or hides its memory
            if self.rules.means.mounts or call.name == "chdir":
                call.go_on()
            else:
                call.end(errno.EPERM)
            return
        try:
            paths = [self._admit(touch, call.thread) for touch in touches]
            is_done = self.must_move_files and len(paths) == 2 and self._move(call, *paths)
        except OSError as error:
            call.end(error.errno or errno.EACCES)
            return
        if is_done:
            call.end()
        else:
            call.go_on()

    def free_memory(self) -> None:
        for path in list(self.own_memory):
            if os.path.isdir(path) and not os.path.islink(path):
                import shutil

                shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):
                os.unlink(path)

    def _admit(self, touch: Touch, thread: int) -> str:
        """Gives the path without links, or raises the error that the caller is to see."""
        path, descriptor = self._follow(touch, thread)
        seen = self.view.root + path
        if touch.effect in (ENTER, LIST, WALK):
            with contextlib.suppress(OSError):
                self.view.prepare(touch.effect, path)
            return path
        if descriptor:
            status = os.stat(descriptor)
            can_change = status.st_nlink and stat.S_IFMT(status.st_mode) in (stat.S_IFREG, stat.S_IFDIR)
        elif os.path.lexists(seen):
            can_change = touch.effect != CREATE
        else:
            can_change = touch.creates and os.path.isdir(os.path.dirname(seen))
        if not can_change:  # it is a pipe or the like, or the kernel has an error of its own to give
            return path
        try:
            is_admitted = self.view.prepare(touch.effect, path) or self._is_shared(touch.effect, path)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                self._refusal(touch, path)
                raise
            is_admitted = False
        if not is_admitted:
            raise self._refusal(touch, path)
        return path

    def _follow(self, touch: Touch, thread: int) -> tuple[str, str]:
        """Walks as the kernel will, and opens up placeholders. Also gives the descriptor that it ends at."""
        done, waiting, descriptor, links = "", touch.path.split("/")[::-1], "", 0
        while waiting:
            name = waiting.pop()
            if name in ("", ".", ".."):
                done = done.rpartition("/")[0] if name == ".." else done
                continue
            step = f"/proc/{thread}" if done == "/proc" and name.endswith("self") else f"{done}/{name}"
            try:
                text = os.readlink(self.view.root + step)
            except OSError:
                done = step
                continue
            is_last, real = not any(waiting), behind_placeholder(text)
            if real and touch.effect != LIST and isinstance(self.view, LinkedView):
                if is_last:
                    return step, ""
                with contextlib.suppress(OSError):
                    self.view.open_folder(step, real)
                    done = step
                    continue
            if is_last and not touch.follows:
                return step, descriptor
            if is_last and re.fullmatch(r"/proc/\d+(/task/\d+)?/fd", done):
                descriptor = step
            links += 1
            if links > _MOST_LINKS:
                raise OSError(errno.ELOOP, "")
            waiting += text.split("/")[::-1]
            done = "" if text.startswith("/") else done
        return done or "/", descriptor

    def _is_shared(self, effect: str, path: str) -> bool:
        sharing = self.rules.sharing_of(path)
        if sharing == DOWNLOADS:
            return not self._is_users_download(effect, path)
        if sharing:
            return True
        if is_within(os.path.dirname(path), SHARED_MEMORY) and not self.rules.means.mounts:
            return self._is_own_memory(effect, path)
        is_device = is_within(path, "/dev") and os.path.exists(path) and not _is_storage(path)
        return (is_device and effect in (WRITE, EMPTY, ATTRIBUTES)) or is_within(path, "/proc")

    def _is_users_download(self, effect: str, path: str) -> bool:
        """A run adds to a cache, and does not empty it."""
        if not os.path.lexists(path) or re.search(_BOOKKEEPING, path):
            return False
        status = os.lstat(path)
        if stat.S_ISDIR(status.st_mode) and effect != MOVE:
            return False
        return status.st_ctime < self.rules.began

    def _is_own_memory(self, effect: str, path: str) -> bool:
        entry = os.path.join(SHARED_MEMORY, path[len(SHARED_MEMORY) + 1 :].partition("/")[0])
        if not os.path.lexists(entry):
            self.own_memory.add(entry)
        is_own = entry in self.own_memory
        if effect == UNLINK and entry == path and not os.path.isdir(path):
            self.own_memory.discard(entry)
        return is_own

    def _refusal(self, touch: Touch, path: str) -> OSError:
        """It is reported only if the user could have made that change."""
        if touch.effect == LINK:
            return OSError(errno.EXDEV, "")  # programs then copy
        real = self.view.real_path(path)
        changed = real if touch.effect in (WRITE, EMPTY, ATTRIBUTES) and os.path.exists(real) else None
        place = changed or os.path.dirname(real)
        if os.path.exists(place) and os.statvfs(place).f_flag & os.ST_RDONLY:
            return OSError(errno.EROFS, "")
        is_owners_right = touch.effect == ATTRIBUTES and changed and os.stat(real).st_uid == os.geteuid()
        # Those who keep compiled code beside their source do without it.
        if (is_owners_right or os.access(place, os.W_OK)) and "__pycache__" not in real:
            self.on_refusal(real)
        return OSError(errno.EACCES, "")

    def _move(self, call: SystemCall, source: str, target: str) -> bool:
        """What Landlock's first version would refuse, though both ends are the run's to change."""
        if os.path.dirname(source) == os.path.dirname(target):
            return False
        if call.name.startswith("link"):
            os.link(source, target, follow_symlinks=False)
        else:
            kernel.rename(source, target, call.integer(4) if call.name == "renameat2" else 0)
        return True


def _is_storage(path: str) -> bool:
    return stat.S_IFMT(os.stat(path).st_mode) in (stat.S_IFBLK, stat.S_IFREG, stat.S_IFDIR)
