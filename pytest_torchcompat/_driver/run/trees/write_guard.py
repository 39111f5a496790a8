"""Learns of each write to the user's large files before it happens, by Linux's file leases."""

from __future__ import annotations

import contextlib
import json
import logging
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

_log = logging.getLogger(__name__)
_HOLDER = Path(__file__).with_name("lease_holder.py")
_MOST_HOLDERS = 32
_SPARE_DESCRIPTORS = 20


@contextlib.contextmanager
def guarding(paths: list[str], before_write: Callable[[list[str]], None]) -> Iterator[list[str]]:
    """Gives the paths that cannot be guarded. A writer waits until `before_write` has returned."""
    if sys.platform != "linux":
        yield paths
        return
    import resource

    # A lease takes a descriptor, and a process has only so many.
    share = resource.getrlimit(resource.RLIMIT_NOFILE)[1] - _SPARE_DESCRIPTORS
    guarded, unguarded = paths[: share * _MOST_HOLDERS], paths[share * _MOST_HOLDERS :]
    with contextlib.ExitStack() as stack:
        holders = [
            stack.enter_context(_holder(guarded[at : at + share])) for at in range(0, len(guarded), share)
        ]
        for holder in holders:
            assert holder.stdout
            unguarded += json.loads(holder.stdout.readline())
            threading.Thread(target=_serve, args=(holder, before_write), daemon=True).start()
        yield unguarded


@contextlib.contextmanager
def _holder(paths: list[str]) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, "-I", "-S", str(_HOLDER)]
    _log.debug("a process of %s guards %d linked files", sys.executable, len(paths))
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as holder:
        try:
            print(json.dumps(paths), file=holder.stdin, flush=True)
            yield holder
        finally:
            holder.kill()


def _serve(holder: subprocess.Popen[str], before_write: Callable[[list[str]], None]) -> None:
    assert holder.stdout
    with contextlib.suppress(BrokenPipeError, ValueError):  # the command is ending
        for line in holder.stdout:
            before_write(json.loads(line))
            print(file=holder.stdin, flush=True)
