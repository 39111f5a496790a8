"""Shows a run every file at its own path, under overlays that send each write to the run's tree.

Whatever has no overlay is read-only, and gets one when the run first writes there. The warden stays
outside the view, and its later mounts arrive inside.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import stat

from pytest_torchcompat._shared.sandbox import kernel, mirror, mounts
from pytest_torchcompat._shared.sandbox.file_calls import (
    ATTRIBUTES,
    EMPTY,
    ENTER,
    LINK,
    MOVE,
    OF_THE_FILE,
    WRITE,
)
from pytest_torchcompat._shared.sandbox.rules import (
    KERNEL_FOLDERS,
    SHARED_MEMORY,
    Rules,
    innermost,
    is_within,
)

# Others are left alone until they are written to: a network's may be slow or dead, and is read at full speed.
_LOCAL_DISKS = {"ext2", "ext3", "ext4", "xfs", "btrfs", "bcachefs", "f2fs", "zfs", "tmpfs", "overlay"}
_SYSTEM_FOLDERS = ("/bin", "/boot", "/etc", "/lib", "/nix", "/run", "/sbin", "/snap", "/sys", "/usr", "/var")
_MOST_OVERLAYS_IN_A_FOLDER = 40
_OTHER_PROGRAMS_MEMORY = ("torch_", "sem.", "nccl-", "psm_", "__KMP_")
_PRIVATE, _READ_ONLY, _SHARED = "private", "read-only", "shared"


class MountedView:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.tree, self.root = rules, rules.tree, os.path.join(rules.scratch, "root")
        self.has_strangers = mounts.enter_namespace()
        self.disks, self.sockets = mounts.Disks(), mounts.socket_files()
        self.layers: dict[str, str] = {}  # what is mounted at each path of the view
        self.work_folders = (f"{rules.scratch}/work/{os.getpid()}-{number}" for number in itertools.count())
        self._build()

    def enter(self) -> None:
        mounts.unshare()
        mounts.change_root(self.root)
        os.chdir(self.rules.project)
        if os.geteuid():  # a fork would keep those that came with the user namespace
            kernel.drop_capabilities()

    def prepare(self, effect: str, path: str) -> bool:
        """True if the path is the run's own from now on."""
        seen = self.root + path
        is_folder = os.path.isdir(seen) and not os.path.islink(seen)
        is_kernels = innermost(path, KERNEL_FOLDERS) and not is_within(path, SHARED_MEMORY)
        if is_kernels or self._layer_of(path) == _SHARED:
            return False
        if self.layers.get(path) == _READ_ONLY and not is_folder:
            return self._replace_bound_file(path, effect)
        folder = path if is_folder and effect in (ENTER, ATTRIBUTES) else os.path.dirname(path)
        if not self._takes_writes(folder):
            if not (os.access(folder, os.W_OK) or os.access(path, os.W_OK)):
                return False
            self._add_layer(folder)
        if effect in (*OF_THE_FILE, MOVE) and self._is_a_strangers(path):
            draft = os.path.join(os.path.dirname(seen), f".torchcompat-{os.getpid()}")
            self._copy(path, draft, effect)
            os.replace(draft, seen)
        return True

    def real_path(self, path: str) -> str:
        return path

    def _build(self) -> None:
        project = self.rules.project
        os.makedirs(self.root, exist_ok=True)
        for folder in (project, *self.rules.likely):
            self._make_upper(folder)
        self._split("/")
        if os.path.isdir(SHARED_MEMORY):
            self._make_upper(SHARED_MEMORY)
            mounts.mount_memory(self.tree + SHARED_MEMORY)
            self._split(SHARED_MEMORY)
        for place in sorted(self.rules.shared, key=len):
            self._bind(place, place, _SHARED)
            if place != project and is_within(project, place):
                self._overlay(project)
        if self._layer_of(project) == _READ_ONLY:
            raise OSError(f"no overlay can lie on {project}")
        mounts.set_propagation(self.root, mounts.SHARED)

    def _show(self, folder: str, is_crowded: bool = False) -> None:
        disk, upper = self.disks.of(folder), self.tree + folder
        is_likely = any(is_within(place, folder) for place in (self.rules.project, *self.rules.likely))
        is_wanted = is_likely or bool(os.listdir(upper))  # an earlier process of this run wrote there
        is_ordinary = disk.kind in _LOCAL_DISKS and "rw" in disk.options and folder not in _SYSTEM_FOLDERS
        if folder in ("/dev", "/proc"):
            self._bind(folder, folder, _SHARED)
            return
        if disk.kind != "autofs" and (is_wanted or (is_ordinary and not is_crowded)):
            with contextlib.suppress(OSError):
                self._make_private(folder)
                return
        self._show_read_only(folder)
        for name in os.listdir(upper):
            if os.path.isdir(os.path.join(folder, name)):
                self._show(os.path.join(folder, name), is_crowded=True)

    def _make_private(self, folder: str) -> None:
        """An overlay would hide the disks inside a folder, so then each entry gets a mount of its own."""
        self._make_upper(folder)
        if self.disks.inside(folder):
            self._split(folder)
        else:
            self._overlay(folder)

    def _overlay(self, folder: str) -> None:
        work = next(self.work_folders)
        os.makedirs(work)
        mounts.overlay(folder, self.tree + folder, work, self.root + folder)
        self.layers[folder] = _PRIVATE
        for path in (path for path in self.sockets if is_within(path, folder)):
            with contextlib.suppress(OSError):  # nothing connects through an overlay
                mounts.bind(path, self.root + path)

    def _split(self, folder: str) -> None:
        entries = list(os.scandir(folder))
        self._bind(self.tree + folder, folder, _PRIVATE)
        is_crowded = (
            sum(entry.is_dir(follow_symlinks=False) for entry in entries) > _MOST_OVERLAYS_IN_A_FOLDER
        )
        for entry in entries:
            own = self.tree + entry.path
            with contextlib.suppress(FileNotFoundError, FileExistsError, PermissionError):
                if entry.is_symlink():
                    os.symlink(os.readlink(entry.path), own)
                elif entry.is_dir():
                    os.makedirs(own, exist_ok=True)
                    self._show(entry.path, is_crowded)
                elif not (folder == SHARED_MEMORY and entry.name.startswith(_OTHER_PROGRAMS_MEMORY)):
                    if not os.path.lexists(own):
                        os.close(os.open(own, os.O_CREAT, 0))
                    if not stat.S_IMODE(os.lstat(own).st_mode):  # else it is an earlier process's copy
                        self._show_read_only(entry.path)

    def _show_read_only(self, path: str) -> None:
        self._bind(path, path, _READ_ONLY)
        try:
            mounts.make_read_only(self.root + path, self.disks.of(path))
        except OSError:
            mounts.unmount(self.root + path)
            raise
        for point in self.disks.inside(path):
            with contextlib.suppress(OSError):  # what we cannot reach, the run cannot
                mounts.make_read_only(self.root + point, self.disks.of(point))

    def _bind(self, source: str, path: str, layer: str) -> None:
        mounts.bind(source, self.root + path)
        self.layers[path] = layer
        if path == "/":  # or each bind of a folder around the view would hold the view again
            mounts.set_propagation(self.root, mounts.UNBINDABLE)

    def _make_upper(self, folder: str) -> None:
        """With those around it, since the kernel cannot copy a stranger's folder."""
        if folder != "/":
            self._make_upper(os.path.dirname(folder))
        os.makedirs(self.tree + folder, exist_ok=True)
        if not is_within(folder, self.rules.project):
            os.chmod(self.tree + folder, mirror.mode_for_us(folder))

    def _layer_of(self, path: str) -> str:
        return self.layers[innermost(path, self.layers)]

    def _takes_writes(self, folder: str) -> bool:
        if self._layer_of(folder) != _PRIVATE:
            return False
        if not self.has_strangers or folder == "/":
            return True
        try:
            os.chown(self.root + folder, -1, -1)  # changes nothing, once the kernel has copied the folder
        except OSError:
            self._takes_writes(os.path.dirname(folder))  # the overlay must itself copy those that it can
            return False
        return True

    def _add_layer(self, folder: str) -> None:
        """The mounts that it covers are put back on top."""
        inner = {
            path: layer for path, layer in self.layers.items() if path != folder and is_within(path, folder)
        }
        outermost = [path for path in inner if not innermost(os.path.dirname(path), inner)]
        with contextlib.ExitStack() as stack:
            covered = {path: mounts.held(self.root + path, stack) for path in outermost}
            self._make_private(folder)
            for path, handle in covered.items():
                mounts.bind(handle, self.root + path)
        self.layers.update(inner)

    def _is_a_strangers(self, path: str) -> bool:
        """Such a file the kernel refuses to copy. One of the user's other groups makes it so too."""
        if not self.has_strangers or os.path.lexists(self.tree + path):
            return False
        try:
            status = os.lstat(self.root + path)
        except OSError:
            return False
        return stat.S_ISREG(status.st_mode) and mirror.NOBODY in (status.st_uid, status.st_gid)

    def _replace_bound_file(self, path: str, effect: str) -> bool:
        if not os.path.isfile(path):
            return effect in (WRITE, EMPTY)  # a pipe or a device, for which nothing is read-only
        draft = os.path.join(os.path.dirname(self.tree + path), f".torchcompat-{os.getpid()}")
        self._copy(path, draft, effect)
        mounts.unmount(self.root + path)
        del self.layers[path]
        os.replace(draft, self.tree + path)
        return True

    def _copy(self, path: str, target: str, effect: str) -> None:
        mirror.copy_file(path, target, with_content=effect in (WRITE, ATTRIBUTES, LINK, MOVE))
        os.chmod(target, mirror.mode_for_us(path))
