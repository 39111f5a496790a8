"""Which device each tensor is on. The storage decides, so views, `.data` and parameters follow."""

from __future__ import annotations

import os
import sys
import threading
from typing import Any, Iterable, NamedTuple, Sequence

import torch
from torch.multiprocessing.reductions import StorageWeakRef

import pytest_torchcompat
from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.tensors import plain_tensor, without_interception

CPU = -1
DEVICE_COUNT = simulation.device_count()
_LIBRARY = (os.path.dirname(torch.__file__), os.path.dirname(pytest_torchcompat.__file__))


class Place(NamedTuple):
    device: int  # an index, or CPU
    origin: tuple[str, str, int] | None = None  # the call, file and line that a CPU tensor came from
    is_pinned: bool = False


class _Thread(threading.local):
    device = 0
    backward_depth = 0
    function_inputs: Sequence[int | None] = ()  # the devices of the running custom Function's arguments


ON = [Place(index) for index in range(DEVICE_COUNT)]
NOWHERE = Place(CPU)  # made out of the simulation's sight
thread = _Thread()
# The weak reference keeps a freed storage's address from being used again while it is a key.
_table: dict[int, tuple[Place, Any]] = {}
_sweep_at = [4096]
_storage_of = (
    torch._C._TensorBase.untyped_storage if torch.__version__ < "2.2" else torch._C.TensorBase.untyped_storage
)
_quick_id = getattr(torch._C, "_storage_id", None)


def storage_of(tensor: Any) -> Any:
    """None for a tensor with no storage of its own, which is then not followed."""
    with without_interception():
        tensor = plain_tensor(tensor)
        try:
            if tensor.layout is not torch.strided:
                tensor = tensor._values() if tensor.is_sparse else tensor.values()
            return _storage_of(tensor) if tensor.is_cpu else None
        except (RuntimeError, NotImplementedError):
            return None


def key_of(tensor: Any) -> int:
    if _quick_id:
        try:
            key: int = _quick_id(tensor)
            if key in _table:
                return key
        except (RuntimeError, NotImplementedError):
            pass
    storage = storage_of(tensor)
    return 0 if storage is None else int(storage._cdata)


def place_at(key: int) -> Place:
    entry = _table.get(key)
    return entry[0] if entry else NOWHERE


def device_of(tensor: Any) -> int:
    return place_at(key_of(tensor)).device


def put(tensor: Any, place: Place) -> None:
    storage = storage_of(tensor)
    if storage is not None:
        put_storage(storage, place)


def put_storage(storage: Any, place: Place) -> None:
    _table[storage._cdata] = (place, StorageWeakRef(storage))
    if len(_table) > _sweep_at[0]:
        for key, (_, reference) in list(_table.items()):
            if reference.expired():
                _table.pop(key, None)
        _sweep_at[0] = 2 * len(_table) + 4096


def put_like(tensors: Iterable[Any], devices: Iterable[int | None]) -> None:
    """For gradients, which torch's engine makes without a call that we could see."""
    for tensor, device in zip(tensors, devices):
        if device is not None and device != CPU and isinstance(tensor, torch.Tensor):
            put(tensor, ON[device])


def bytes_on(device: int) -> int:
    entries = [reference for place, reference in list(_table.values()) if place.device == device]
    storages = (torch.UntypedStorage._new_with_weak_ptr(reference.cdata) for reference in entries)
    return sum(storage.nbytes() for storage in storages if storage is not None)


def made_here(call: str) -> Place:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_LIBRARY):
        frame = frame.f_back
    return Place(CPU, (call, frame.f_code.co_filename, frame.f_lineno))


def parse(device: Any) -> int | None:
    """The index that a device argument means, CPU, or None for another kind of device."""
    if type(device) is int:
        index = device
    else:
        with without_interception():
            device = torch.device(device)
        if device.type != "cuda":
            return CPU if device.type == "cpu" else None
        index = thread.device if device.index is None else device.index
    if not 0 <= index < DEVICE_COUNT:
        raise RuntimeError(f"CUDA error: invalid device ordinal (cuda-sim has {DEVICE_COUNT} devices)")
    return index


def name(device: int) -> str:
    return "cpu" if device == CPU else f"cuda:{device}"
