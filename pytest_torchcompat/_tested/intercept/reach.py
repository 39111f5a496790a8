"""Keeps a TorchFunctionMode on where torch would switch it off."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import threading
from typing import Any, Callable, Iterator

import torch
from torch.overrides import _get_current_function_mode_stack, _pop_mode, _push_mode

from pytest_torchcompat._tested.intercept.tensors import without_interception
from pytest_torchcompat._tested.intercept.wrapping import wrap

# Positions in CPython's type object, which are the same on every Python that those releases run on.
_TP_AS_SEQUENCE, _SQ_ITEM, _SQ_ASS_ITEM = 13, 3, 5


def is_on(mode: Any) -> bool:
    return any(active is mode for active in _get_current_function_mode_stack())


@contextlib.contextmanager
def inside(mode: Any) -> Iterator[None]:
    """A mode is off while it handles a call, and so for the code that the call runs in turn."""
    with contextlib.nullcontext() if is_on(mode) else mode:
        yield


def switch_on(mode: Any) -> None:
    if not is_on(mode):
        _push_mode(mode)


def everywhere(mode: Any) -> None:
    """In this thread and in every later one."""
    switch_on(mode)
    atexit.register(_clear_modes)  # torch cannot free a mode once Python has shut down
    _route_indexing()

    def bootstrap(original: Callable[..., None], thread: threading.Thread) -> None:
        switch_on(mode)
        try:
            original(thread)
        finally:
            _clear_modes()

    wrap(threading.Thread, "_bootstrap_inner", bootstrap)


def around_backward(handler: Callable[..., Any]) -> None:
    """Call `handler(run, outputs, gradients, *rest)` in place of each run of the autograd engine."""
    engine = torch.autograd.Variable._execution_engine

    class Engine:
        def __getattr__(self, name: str) -> Any:
            return getattr(engine, name)

        def run_backward(self, *arguments: Any, **keywords: Any) -> Any:
            return handler(engine.run_backward, *arguments, **keywords)

    torch.autograd.Variable._execution_engine = Engine()


@functools.lru_cache(maxsize=None)
def _route_indexing() -> None:
    """Older releases show a mode `x[i]` only if some part of the index is not a tensor."""

    def index(original: Callable[..., Any], tensor: Any, *arguments: Any) -> Any:
        if torch.overrides.has_torch_function_unary(tensor) and _get_current_function_mode_stack():
            return torch.overrides.handle_torch_function(original, (tensor,), tensor, *arguments)
        return original(tensor, *arguments)

    class Probe(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, *_: Any, **__: Any) -> None:
            return None

    with without_interception():
        positions = torch.zeros(1, dtype=torch.long)
    with Probe():
        is_seen = positions[positions] is None
    if not is_seen:
        wrap(torch.Tensor, "__getitem__", index)
        wrap(torch.Tensor, "__setitem__", index)
        _keep_from_being_a_sequence(torch.Tensor)
        torch.Tensor.__init_subclass__ = classmethod(_keep_from_being_a_sequence)


def _keep_from_being_a_sequence(kind: Any) -> None:
    """A `__getitem__` in Python fills two slots that torch leaves empty, and `torch.tensor([x, y])` minds."""
    slots = ctypes.POINTER(ctypes.c_void_p)
    methods = ctypes.cast(ctypes.cast(id(kind), slots)[_TP_AS_SEQUENCE], slots)
    methods[_SQ_ITEM] = methods[_SQ_ASS_ITEM] = None
    for subclass in kind.__subclasses__():
        _keep_from_being_a_sequence(subclass)


def _clear_modes() -> None:
    while _get_current_function_mode_stack():
        _pop_mode()
