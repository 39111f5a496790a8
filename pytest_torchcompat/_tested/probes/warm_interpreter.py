"""Imports torch once, and then forks for each request of the supervisor.

It runs as `python -c`, with the number of a socket and the modules to import, before anything of
torchcompat is on the path. It runs no operation, so it has none of torch's threads, which a fork would lose.

It writes `ready` on the socket, and then reads one line of JSON for each request. The fork answers with its
process id, and the parent with the exit status once the fork has ended.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import os
import socket
import sys
import warnings
from typing import IO, Any


def load(names: list[str]) -> None:
    gc.disable()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in names:
            with contextlib.suppress(Exception):
                importlib.import_module(name)
    if os.environ.get("TORCHINDUCTOR_CACHE_DIR", "").startswith(os.environ["TMPDIR"]):
        del os.environ["TORCHINDUCTOR_CACHE_DIR"]  # torch has set it, and each fork needs its own
    gc.freeze()
    gc.enable()


def serve(channel: IO[str]) -> dict[str, Any]:
    """Returns only in a fork, with its request."""
    load(sys.argv[2:])
    print("ready", file=channel, flush=True)
    for line in channel:
        request: dict[str, Any] = json.loads(line)
        load(request["modules"])
        child = os.fork()
        if child == 0:
            os.setsid()
            print(os.getpid(), file=channel, flush=True)  # only now can its whole group be ended
            return request
        status = os.waitpid(child, 0)[1]
        print(
            -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status),
            file=channel,
            flush=True,
        )
    os._exit(0)


def become(request: dict[str, Any]) -> None:
    """Take on all that a fresh process would have started with."""
    log = os.open(request["log"], os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(log, stream)
    os.close(log)
    os.environ.update(request["variables"])
    if "tempfile" in sys.modules:
        vars(sys.modules["tempfile"])["tempdir"] = None
    os.chdir(request["folder"])
    sys.path[:1] = os.environ["PYTHONPATH"].split(os.pathsep)
    sys.path[:] = dict.fromkeys(sys.path)
    if request["rules"]:
        sys.dont_write_bytecode = False  # or each fork would compile the sandbox again
        warden = importlib.import_module("pytest_torchcompat._shared.sandbox.warden")
        sys.dont_write_bytecode = True
        warden.confine(request["rules"])
    sys.path_importer_cache.clear()
    sys.modules.pop("sitecustomize", None)
    importlib.import_module("sitecustomize")


if __name__ == "__main__":
    with socket.socket(fileno=int(sys.argv[1])) as connection, connection.makefile("rw") as lines:
        asked = serve(lines)
    learnt = os.open(asked["learnt"], os.O_WRONLY | os.O_APPEND)  # the sandbox would not let it be opened
    become(asked)
    forks = importlib.import_module("pytest_torchcompat._tested.session.forks")
    forks.note_imports(learnt)
    forks.run_and_exit(asked["arguments"])
