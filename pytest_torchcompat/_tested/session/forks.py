"""Lets a fork of an interpreter that has imported torch do what a new Python would."""

from __future__ import annotations

import atexit
import contextlib
import os
import runpy
import sys
import threading
import types
from typing import Callable, NoReturn

from pytest_torchcompat._tested.intercept.wrapping import wrap

_WORTH_IMPORTING_ONCE = ("torch.", "_pytest.")


def can_run(arguments: list[str]) -> bool:
    """Python's own options, such as -O, act only as it starts."""
    return arguments[0] in ("-c", "-m") or not arguments[0].startswith("-")


def note_imports(listing: int) -> None:
    """As this process and its forks end, they list what the next ones should not have to import."""
    before, opened = set(sys.modules), os.fstat(listing)

    def note_and_exit(original: Callable[[int], None], status: int) -> None:
        names = [name for name in list(sys.modules) if name.startswith(_WORTH_IMPORTING_ONCE)]
        with contextlib.suppress(OSError):
            if os.path.samestat(os.fstat(listing), opened):  # a test may have closed it, and opened another
                os.write(listing, "".join(f"{name}\n" for name in names if name not in before).encode())
        original(status)

    wrap(os, "_exit", note_and_exit)


def run_and_exit(arguments: list[str], first: Callable[[], None] = lambda: None) -> NoReturn:
    """`arguments` are Python's. It ends without taking torch apart, which can take as long as the work."""
    status = 1
    try:
        first()
        status = _status_of(arguments)
        # `os._exit` skips what Python does at its end: it waits for threads that are no daemons, and then
        # calls the exit handlers. Neither step has a public name.
        threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def wait_for(pid: int) -> int:
    """The exit status, or the signal's number as a negative one."""
    status = os.waitpid(pid, 0)[1]
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _status_of(arguments: list[str]) -> int:
    try:
        _run(*arguments)
    except SystemExit as ending:
        if ending.code is None or isinstance(ending.code, int):
            return (ending.code or 0) % 256
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException as error:
        sys.last_value = error
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def _run(first: str, *rest: str) -> None:
    if first == "-m":
        sys.path.insert(0, os.getcwd())
        sys.argv[:] = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.path.insert(0, "")
        sys.argv[:] = [first, *rest[1:]]
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        exec(compile(rest[0], "<string>", "exec", dont_inherit=True), vars(module))
    else:
        sys.path.insert(0, os.path.dirname(os.path.realpath(first)))
        sys.argv[:] = [first, *rest]
        runpy.run_path(first, run_name="__main__")
