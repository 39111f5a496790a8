"""The scan against TorchFix on the same tree, and against itself on ten times as much."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from benchmarks.speed.timing import TORCHCOMPAT, Row, cost, side_by_side

TREE, PEER = "kornia==0.4.1", "torchfix==0.7.0"


def scan(scratch: Path) -> Iterator[Row]:
    uv = partial(cost, find_uv_bin(), cwd=scratch)
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", "one", TREE)
    uv("venv", "--python", sys.executable, "peer")
    uv("pip", "install", "--python", "peer", "--compile-bytecode", PEER)
    for number in range(10):
        shutil.copytree(scratch / "one", scratch / "ten" / str(number))
    ours = partial(cost, *TORCHCOMPAT, "scan", "--to", "2.16", cwd=scratch, codes=(1,), says="torch.solve")
    peer = partial(cost, scratch / "peer/bin/torchfix", "one", cwd=scratch, codes=(0, 1), says="torch.solve")
    one, theirs, ten = side_by_side(partial(ours, "one"), peer, partial(ours, "ten"), rounds=3)
    yield Row("`scan` of kornia 0.4.1", "TorchFix 0.7.0", one.seconds, theirs.seconds, 0.2)
    yield Row("`scan` of ten copies", "one", ten.seconds, one.seconds, 10)
