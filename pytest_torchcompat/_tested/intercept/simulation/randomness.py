"""A random stream for each device, apart from the CPU's, and generators that belong to a device."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import torch

from pytest_torchcompat._tested.intercept.simulation.placement import CPU, DEVICE_COUNT, name, parse

_Real = torch._C.Generator


class _AnyGenerator(type(_Real)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Real) if cls is Generator else super().__instancecheck__(instance)


class Generator(_Real, metaclass=_AnyGenerator):  # type: ignore[misc, valid-type]
    """Stands in for `torch.Generator`, which would ask the driver."""

    def __new__(cls, device: Any = "cpu") -> Any:
        if parse(device) in (CPU, None):
            return _Real(device)
        made = super().__new__(cls)
        made.claimed = torch.device(device)
        return made

    def __init__(self, device: Any = "cpu") -> None:
        pass

    @property
    def device(self) -> Any:
        return self.claimed

    def __reduce__(self) -> Any:
        return _restore, (self.claimed, self.get_state())


def _restore(device: Any, state: Any) -> Any:
    return Generator(device).set_state(state)


streams = tuple(Generator(f"cuda:{index}").manual_seed(torch.initial_seed()) for index in range(DEVICE_COUNT))


def check_generator(generator: Any, device: int) -> None:
    has = "cuda" if type(generator) is Generator else "cpu"
    needs = "cpu" if device == CPU else "cuda"
    if has != needs:
        raise RuntimeError(
            f"Expected a '{needs}' device type for generator but found '{has}'\n"
            f"[cuda-sim] The numbers are drawn on {name(device)}."
        )


@contextlib.contextmanager
def drawing_on(device: int) -> Iterator[None]:
    """The CPU's kernels draw from the CPU's generator, so it lends them the device's state."""
    own = torch.default_generator.get_state()
    torch.default_generator.set_state(streams[device].get_state())
    try:
        yield
    finally:
        streams[device].set_state(torch.default_generator.get_state())
        torch.default_generator.set_state(own)
