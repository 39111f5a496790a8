"""DataParallel's collectives and tensors shared between processes, which torch has for real GPUs only."""

from __future__ import annotations

from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch.multiprocessing import reductions
from torch.nn.parallel import _functions, comm

from pytest_torchcompat._tested.intercept.simulation import placement
from pytest_torchcompat._tested.intercept.tensors import without_interception
from pytest_torchcompat._tested.intercept.wrapping import wrap


def _scatter(_: Any, tensor: Any, devices: Any, chunk_sizes: Any = None, dim: int = 0, *__: Any) -> Any:
    chunks = tensor.split(list(chunk_sizes), dim) if chunk_sizes else tensor.chunk(len(devices), dim)
    return tuple(chunk.cuda(device) for chunk, device in zip(chunks, devices))


def _gather(_: Any, tensors: Any, dim: int = 0, destination: Any = None) -> Any:
    device = destination
    if destination is None:
        device = "cuda"
    elif destination == -1:
        device = "cpu"
    return torch.cat([tensor.to(device) for tensor in tensors], dim)


def _broadcast(_: Any, tensors: Any, devices: Any, buffer_size: int = 0) -> Any:
    return [[tensor.cuda(device) for tensor in tensors] for device in devices]


def _reduce_add(_: Any, inputs: Any, destination: Any = None, buffer_size: int = 0) -> Any:
    return tuple(sum(tensor.cuda(destination) for tensor in column) for column in zip(*inputs))


def replace_collectives() -> None:
    wrap(comm, "scatter", _scatter)
    wrap(comm, "gather", _gather)
    wrap(comm, "broadcast_coalesced", _broadcast)
    wrap(comm, "reduce_add_coalesced", _reduce_add)
    wrap(_functions, "_get_stream", lambda _, device: torch.cuda.current_stream(device))


def follow_shared_tensors() -> None:
    for kind in (torch.Tensor, torch.nn.Parameter):
        ForkingPickler.register(kind, _send)


def _send(tensor: Any) -> Any:
    device = placement.device_of(tensor)
    with without_interception():
        rebuild, arguments = reductions.reduce_tensor(tensor)
    return _receive, (rebuild, arguments, device)


def _receive(rebuild: Any, arguments: Any, device: int) -> Any:
    with without_interception():
        tensor = rebuild(*arguments)
    placement.put_like([tensor], [device])
    return tensor
