"""A program that lays a private tree over the project's folder, and then becomes the tests' command.

    python -I -S mounting.py FOLDER PROJECT COMMAND...

The mount is an overlay in a namespace of its own, so it needs no root, no other process sees it, and it
ends with the run. FOLDER holds `tree`, which takes every write, and `project`, a link to the real one.
"""

import ctypes
import os
import sys

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_RECURSIVE, _SLAVE = 0x4000, 0x80000


def _check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def mount(folder: str, project: str) -> None:
    libc, user, group = ctypes.CDLL(None, use_errno=True), os.geteuid(), os.getegid()
    if libc.unshare(_NEW_MOUNTS):  # only root may
        _check(libc.unshare(_NEW_USERS | _NEW_MOUNTS))
        for name, text in (
            ("setgroups", "deny"),
            ("uid_map", f"{user} {user} 1"),
            ("gid_map", f"{group} {group} 1"),
        ):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(text)
    _check(libc.mount(None, b"/", None, ctypes.c_ulong(_RECURSIVE | _SLAVE), None))
    os.chdir(folder)  # relative names need no escaping among the options
    work = f"work-{os.getpid()}"
    os.mkdir(work)
    # Without `volatile`, the end of each run would wait for the whole disk to be flushed.
    options = f"lowerdir=project,upperdir=tree,workdir={work},userxattr,volatile"
    _check(libc.mount(b"overlay", os.fsencode(project), b"overlay", ctypes.c_ulong(0), options.encode()))
    os.chmod(f"{work}/work", 0o700)  # or it could not be deleted
    os.chdir(project)


def main() -> None:
    folder, project, *command = sys.argv[1:]
    # Python's own start-up may have added to os.environ.
    with open("/proc/self/environ", "rb") as file:
        variables = dict(entry.split(b"=", 1) for entry in file.read().split(b"\0") if b"=" in entry)
    try:
        mount(folder, project)
        if command:
            os.execve(command[0], command, variables)
    except OSError as error:
        sys.exit(f"cannot start in a private tree: {error}")


if __name__ == "__main__":
    main()
