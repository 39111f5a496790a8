"""The process that trials run in: one that serves a single request, or one that forks for each.

A fork costs milliseconds where importing torch costs seconds, and it leaves no trace for the next
case: no warning that is given once, no global default, no crash. Forking is safe because the
serving process never runs an operation, and so has started no threads.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import sys
import warnings
from pathlib import Path
from typing import IO

from pytest_torchcompat._shared.device import HIDE_OTHER_GPUS, SIMULATED
from pytest_torchcompat._shared.lasting_imports import lasting_imports
from pytest_torchcompat._tested.cases.trial import TrialRequest, perform
from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.other_gpus import hide_other_gpus
from pytest_torchcompat._tested.session.forks import wait_for

OUTPUT = "output.txt"


def main() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # some cases are meant to crash
    if HIDE_OTHER_GPUS in os.environ:
        hide_other_gpus()
    if sys.argv[1:] not in ([], [SIMULATED]):
        _run(TrialRequest(**json.loads(sys.argv[1])))
    else:
        _serve()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with lasting_imports(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        importlib.import_module("torch")
        # Optimizers import this on first use, which would take seconds in every fork.
        with contextlib.suppress(Exception):
            importlib.import_module("torch._dynamo")
        if sys.argv[1:]:
            simulation.install()
    for line in sys.stdin:
        children = [_fork(TrialRequest(**request), replies) for request in json.loads(line)]
        print(json.dumps(list(map(wait_for, children))), file=replies, flush=True)


def _fork(request: TrialRequest, replies: IO[str]) -> int:
    child = os.fork()
    if child == 0:
        replies.close()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        _run(request)
    return child


def _run(request: TrialRequest) -> None:
    try:
        output = os.open(Path(request.scratch) / OUTPUT, os.O_WRONLY | os.O_CREAT)
        os.dup2(output, 1)
        os.dup2(output, 2)
        perform(request)
    finally:
        os._exit(0)
