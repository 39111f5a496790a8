"""Notes the numbers that a script takes out of tensors. Unlike tracing, that works on every release."""

from __future__ import annotations

import collections
import contextlib
import math
import os
import sys
import threading
from pathlib import Path
from typing import Any, Callable

from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.wire.events import Emit, Read
from pytest_torchcompat._tested.intercept.wrapping import wrap
from pytest_torchcompat._tested.session.failure import calling_line

_READERS = ("item", "tolist", "numpy", "__float__", "__int__", "__format__", "__repr__")
_MOST_AT_A_LINE = 20


def watch_readings(torch: Any, project: Path, emit: Emit) -> None:
    counts: collections.Counter[Location] = collections.Counter()
    busy, owner = threading.Lock(), (os.getpid(), threading.get_ident())  # others read in any order

    def read(original: Callable[..., Any], tensor: Any, *arguments: Any, **keywords: Any) -> Any:
        is_ours = os.path.dirname(sys._getframe(2).f_code.co_filename) == os.path.dirname(__file__)
        if is_ours or busy.locked() or (os.getpid(), threading.get_ident()) != owner:
            return original(tensor, *arguments, **keywords)
        with busy:  # one reader calls another
            result = original(tensor, *arguments, **keywords)
            caller = sys._getframe(2)
            is_torchs = str(caller.f_globals.get("__name__")).startswith("torch.")
            location = calling_line(caller, project)
            counts[location] += not is_torchs
            if location and not is_torchs and counts[location] <= _MOST_AT_A_LINE:
                with contextlib.suppress(RuntimeError, TypeError):  # it holds no plain numbers
                    emit(Read(str(location), str(tensor.dtype).partition(".")[2], _number(tensor)))
        return result

    os.environ["TORCHDYNAMO_DISABLE"] = "1"  # the compiler knows these methods by their identity
    for name in _READERS:
        wrap(torch.Tensor, name, read)


def _number(tensor: Any) -> float | None:
    """Its value, or the mean size of its elements."""
    values = tensor.detach().double()
    number = float((values if values.numel() == 1 else values.abs()).mean().item())
    return number if math.isfinite(number) else None
