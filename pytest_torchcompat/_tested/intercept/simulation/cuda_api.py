"""Stand-ins for `torch.cuda` and `torch.accelerator`. Whatever has none asks the driver, and is refused."""

from __future__ import annotations

import abc
import collections
import contextlib
import time
import types
import uuid
from typing import Any, Callable

import torch
from torch.cuda._utils import _get_device_index

from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._tested.intercept import simulation
from pytest_torchcompat._tested.intercept.simulation import placement
from pytest_torchcompat._tested.intercept.simulation.build import RELEASE
from pytest_torchcompat._tested.intercept.simulation.placement import CPU, DEVICE_COUNT, thread
from pytest_torchcompat._tested.intercept.simulation.randomness import streams
from pytest_torchcompat._tested.intercept.simulation.transfers import start_cuda
from pytest_torchcompat._tested.intercept.wrapping import wrap

NAME = "Simulated CUDA device"
_MEMORY = 80 * 2**30
_CAPABILITY = (8, 0)
_CUDA_VERSION = "12.4"
_LEGACY_TYPES = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")


def _index(device: Any = None) -> int:
    index = placement.parse("cuda" if device is None else getattr(device, "idx", device))
    if index is None or index == CPU:
        raise ValueError(f"Expected a cuda device, but got: {device}")
    return index


def _exchange_device(device: Any) -> int:
    if type(device) is int and device < 0:
        return -1
    previous, thread.device = thread.device, _index(device)
    return previous


def _set_device(device: Any) -> None:
    _exchange_device(_get_device_index(device))  # torch's own, which refuses a device with no number


def _nothing(*_: Any, **__: Any) -> None:
    return None


def _allocated(device: Any = None) -> int:
    return placement.bytes_on(_index(device))


def _free_and_total(device: Any = None) -> tuple[int, int]:
    if device is not None:
        _get_device_index(device, optional=Release(2, 5) <= RELEASE)
    return _MEMORY - _allocated(device), _MEMORY


class Event:
    """All work is done by the time that a call returns, so there is never anything to wait for."""

    def __init__(self, enable_timing: bool = False, *_: Any, **__: Any) -> None:
        self.is_timed = enable_timing
        self.time: float | None = None

    def record(self, stream: Any = None) -> None:
        self.time = time.perf_counter()

    def elapsed_time(self, end_event: Event) -> float:
        kind = ValueError if Release(2, 8) <= RELEASE else RuntimeError
        if not (self.is_timed and end_event.is_timed):
            raise kind("Both events must be created with argument 'enable_timing=True'.\n[cuda-sim]")
        if self.time is None or end_event.time is None:
            raise kind("Both events must be recorded before calculating elapsed time.\n[cuda-sim]")
        return 1000 * (end_event.time - self.time)

    def query(self) -> bool:
        return True

    wait = synchronize = _nothing


class Stream:
    cuda_stream = priority = 0

    def __init__(self, device: Any = None, *_: Any, **__: Any) -> None:
        self.device_index = _index(device)
        self.device = torch.device("cuda", self.device_index)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def query(self) -> bool:
        return True

    def is_capturing(self) -> bool:
        return False

    def __enter__(self) -> Stream:
        return self

    wait_event = wait_stream = synchronize = __exit__ = _nothing


def _properties(device: Any = None) -> Any:
    """Figures like an A100's, under the names that this release has. A build without CUDA gets them all."""
    index = _index(device)
    known = {
        **dict.fromkeys(["name", "gcnArchName"], NAME),
        **dict.fromkeys(["is_integrated", "is_multi_gpu_board", "pci_device_id", "pci_domain_id"], 0),
        "major": _CAPABILITY[0],
        "minor": _CAPABILITY[1],
        "total_memory": _MEMORY,
        "multi_processor_count": 108,
        "warp_size": 32,
        "max_threads_per_block": 1024,
        "max_threads_per_multi_processor": 2048,
        "regs_per_multiprocessor": 65_536,
        "shared_memory_per_block": 48 * 1024,
        "shared_memory_per_block_optin": 163 * 1024,
        "shared_memory_per_multiprocessor": 164 * 1024,
        "L2_cache_size": 40 * 2**20,
        "clock_rate": 1_410_000,
        "memory_clock_rate": 1_593_000,
        "memory_bus_width": 5120,
        "pci_bus_id": index + 1,
        "uuid": uuid.UUID(int=index + 1),
        "xcc_count": None,
    }
    real = getattr(torch._C, "_CudaDeviceProperties", None)
    names = [name for name in known if hasattr(real, name)] or list(known)
    return types.SimpleNamespace(**{name: known[name] for name in names})


def _seed_all(seed: int) -> None:
    for stream in streams:
        stream.manual_seed(int(seed))


def _stand_ins() -> dict[str, Callable[..., Any]]:
    default_streams = [Stream(index) for index in range(DEVICE_COUNT)]
    no_effect = (
        "synchronize empty_cache ipc_collect set_stream reset_peak_memory_stats reset_max_memory_allocated "
        "reset_max_memory_cached reset_accumulated_memory_stats set_per_process_memory_fraction "
        "set_sync_debug_mode range_push range_pop mark"
    )
    memory = "memory_allocated max_memory_allocated memory_reserved max_memory_reserved memory_cached"
    return {
        **dict.fromkeys(no_effect.split(), _nothing),
        **dict.fromkeys(memory.split(), _allocated),
        **dict.fromkeys(["is_available", "is_bf16_supported", "is_tf32_supported"], lambda *_, **__: True),
        **dict.fromkeys(
            ["current_device", "current_device_index", "current_device_idx"], lambda: thread.device
        ),
        **dict.fromkeys(["set_device", "set_device_index", "set_device_idx"], _set_device),
        **dict.fromkeys(["_exchange_device", "_maybe_exchange_device"], _exchange_device),
        **dict.fromkeys(
            ["current_stream", "default_stream"], lambda device=None: default_streams[_index(device)]
        ),
        "init": start_cuda,
        "_lazy_init": lambda: simulation.refuse("a call that needs the CUDA driver"),
        "device_count": lambda: DEVICE_COUNT,
        "current_accelerator": lambda check_available=False: torch.device("cuda"),
        "device_index": lambda device: torch.cuda.device(-1 if device is None else device),
        "stream": lambda stream: contextlib.nullcontext(),
        "is_current_stream_capturing": lambda: False,
        "get_device_properties": _properties,
        "get_device_name": lambda device=None: _properties(device).name,
        "get_arch_list": lambda: ["sm_{}{}".format(*_CAPABILITY)],
        "can_device_access_peer": lambda device, peer_device: True,
        "mem_get_info": _free_and_total,
        "memory_stats": lambda device=None: collections.defaultdict(lambda: _allocated(device)),
        "memory_summary": lambda device=None, abbreviated=False: f"{NAME}: {_allocated(device)} bytes",
        "manual_seed": lambda seed: _nothing(streams[thread.device].manual_seed(int(seed))),
        "manual_seed_all": _seed_all,
        "seed": lambda: _nothing(streams[thread.device].seed()),
        "seed_all": lambda: _seed_all(streams[0].seed()),
        "initial_seed": lambda: streams[thread.device].initial_seed(),
        "get_rng_state": lambda device="cuda": streams[_index(device)].get_state(),
        "set_rng_state": lambda new_state, device="cuda": _nothing(
            streams[_index(device)].set_state(new_state)
        ),
        "make_graphed_callables": lambda *_, **__: simulation.refuse("CUDA graphs"),
        "graph_pool_handle": lambda: simulation.refuse("CUDA graphs"),
    }


class _LegacyType(type):
    """`torch.cuda.FloatTensor` and its kin."""

    cpu_type: Any
    dtype: Any

    def __call__(cls, *arguments: Any, device: Any = None) -> Any:
        return cls.cpu_type(*arguments).cuda(device)

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance, torch.Tensor) and instance.is_cuda and instance.dtype is cls.dtype


def _set_default_tensor_type(original: Callable[..., None], kind: Any) -> None:
    name = kind if isinstance(kind, str) else f"{kind.__module__}.{kind.__name__}"
    original(name.replace(".cuda.", ".") if ".cuda." in name else kind)
    torch.set_default_device("cuda" if ".cuda." in name else None)


def _complete_build() -> None:
    """Answers that a CUDA build gives with no GPU, and that a build without CUDA lacks."""
    answers = {
        "_nccl_version": 2 << 32 | 21 << 16 | 5,
        "_nccl_version_suffix": b"",
        "_cuda_getAllocatorBackend": "native",
        "_cuda_memorySnapshot": {"segments": [], "device_traces": []},
    }
    for name, answer in answers.items():
        if not hasattr(torch._C, name):
            setattr(torch._C, name, lambda *_, answer=answer: answer)
    torch.version.cuda = torch.version.cuda or _CUDA_VERSION


def replace_cuda_api() -> None:
    _complete_build()
    cuda = torch.cuda
    modules = [cuda, cuda.memory, cuda.random, cuda.graphs, cuda.nvtx, getattr(torch, "accelerator", None)]
    for name, stand_in in _stand_ins().items():
        for module in modules:
            # Each name gets a function of its own, since dynamo keeps a table by identity.
            wrap(module, name, lambda _, *args, _call=stand_in, **keywords: _call(*args, **keywords))
    wrap(cuda, "get_device_capability", lambda _, device=None: _CAPABILITY)
    wrap(cuda.CUDAGraph, "__new__", lambda *_, **__: simulation.refuse("CUDA graphs"))
    wrap(torch.backends.cuda, "is_built", lambda _: True)
    wrap(torch._C, "_get_accelerator", lambda *_: torch.device("cuda"))
    wrap(torch.backends.cudnn, "is_acceptable", lambda _, tensor: False)
    wrap(torch.Tensor, "record_stream", _nothing)
    wrap(torch, "set_default_tensor_type", _set_default_tensor_type)
    for own, real in ((Stream, cuda.Stream), (Event, cuda.Event)):
        for base in real.__bases__:  # from 2.2 to 2.5 dynamo insists on these abstract classes
            if isinstance(base, abc.ABCMeta):
                base.register(own)
    cuda.Stream, cuda.Event, cuda.default_generators = Stream, Event, streams
    for kind in _LEGACY_TYPES:
        cpu_type = getattr(torch, f"{kind}Tensor")
        facts = {"cpu_type": cpu_type, "dtype": cpu_type.dtype, "is_cuda": True, "__module__": "torch.cuda"}
        setattr(cuda, f"{kind}Tensor", _LegacyType(f"{kind}Tensor", (), facts))
