"""Counts optimizer steps and notes the loss of each, on every release from 1.0."""

from __future__ import annotations

import contextlib
import sys
from pathlib import Path
from typing import Any, Callable, Iterator

from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._tested.intercept.wrapping import wrap
from pytest_torchcompat._tested.session.failure import calling_line

Function = Callable[..., Any]
_LOW_PRECISION = ("torch.float16", "torch.bfloat16")
# In rounding errors. It is more than two releases differ by, so that a close decision tips here first.
_NUDGE = 32


class StepWatch:
    """A step is one update of the model, however many optimizers share it out.

    It is counted as the first of them steps. Its loss is the sum of the numbers that `backward()` was called
    on since the step before.
    """

    def __init__(self, project: Path, nudge: int, on_step: Callable[[float | None], None]) -> None:
        self.project, self.nudge, self.on_step = project, nudge, on_step
        self.count = 0
        self.location = UNKNOWN
        self.is_low_precision = self.has_gradients = self.has_optimizer = False
        self.backward_passes = 0
        self._stepped: set[int] = set()  # the optimizers that have had their part in the last update
        self._losses: list[float] = []
        self._other_loss: float | None = None  # for a step with no `backward()` of its own
        self._scale = 1.0
        self._within: set[str] = set()

    def install(self, torch: Any) -> None:
        self.torch, self._generator = torch, torch.Generator().manual_seed(self.nudge)
        wrap(torch.autograd, "backward", self._backward)
        wrap(torch.autograd, "grad", self._grad)
        for name in ("__init__", "__setstate__"):
            wrap(torch.optim.Optimizer, name, self._adopt)
        scalers = [getattr(getattr(owner, "amp", None), "GradScaler", None) for owner in (torch, torch.cuda)]
        wrap(next(filter(None, scalers), None), "scale", self._scaled)
        wrap(getattr(torch, "autocast", None), "__enter__", self._autocast)

    def _adopt(self, original: Function, optimizer: Any, *arguments: Any, **keywords: Any) -> None:
        """Each class has its own `step`. The wrappers of Lightning and Accelerate never come here."""
        original(optimizer, *arguments, **keywords)
        self.has_optimizer = True
        kind = type(optimizer)
        if not hasattr(kind.step, "is_counted"):
            wrap(kind, "step", self._step)
            kind.step.is_counted = True
        self._nudge(optimizer)

    def _step(self, original: Function, optimizer: Any, *arguments: Any, **keywords: Any) -> Any:
        if "step" in self._within:  # one optimizer is built on another
            return original(optimizer, *arguments, **keywords)
        earlier = len(self._losses)
        with self._entering("step"):
            result = original(optimizer, *arguments, **keywords)
        is_part_of_last = bool(self._stepped) and id(optimizer) not in self._stepped
        if is_part_of_last:
            self._stepped.add(id(optimizer))
            self._nudge(optimizer)
            return result
        self._stepped = {id(optimizer)}
        # A line search calls its closure as often as it likes, so only the first call counts.
        losses, self._losses = self._losses[: earlier + 1], []
        loss = self._other_loss = sum(losses) if losses else self._other_loss
        if self.count == 0:
            self.is_low_precision |= any(str(each.dtype) in _LOW_PRECISION for each in _parameters(optimizer))
        self.has_gradients = self.has_gradients or any(
            each.grad is not None for each in _parameters(optimizer)
        )
        self.count += 1
        self._nudge(optimizer)
        self.on_step(loss)
        return result

    def _backward(self, original: Function, tensors: Any, *arguments: Any, **keywords: Any) -> Any:
        self.backward_passes += 1
        loss = self._note(tensors)
        if loss is not None:
            self._losses.append(loss)
        with self._entering("backward"):
            return original(tensors, *arguments, **keywords)

    def _grad(self, original: Function, outputs: Any, *arguments: Any, **keywords: Any) -> Any:
        loss = self._note(outputs)
        if loss is not None:
            self._other_loss = loss
        with self._entering("backward"):
            return original(outputs, *arguments, **keywords)

    def _note(self, tensors: Any) -> float | None:
        if "backward" in self._within:
            return None
        self.has_gradients = True
        self._stepped = set()
        self.location = self.location or calling_line(sys._getframe(), self.project)
        loss, scale, self._scale = self._value(tensors), self._scale, 1.0
        return None if loss is None else loss / scale

    def _value(self, tensors: Any) -> float | None:
        listed = tensors if isinstance(tensors, (list, tuple)) else [tensors]
        try:
            self.is_low_precision |= any(str(each.dtype) in _LOW_PRECISION for each in listed)
            values = [float(each.item()) for each in listed if each.numel() == 1]
        except (AttributeError, RuntimeError, TypeError):  # no real tensor, as within `vmap`
            return None
        return sum(values) if values else None

    def _scaled(self, original: Function, scaler: Any, outputs: Any) -> Any:
        scaled = original(scaler, outputs)
        self._scale = float(scaler.get_scale()) or 1.0
        return scaled

    def _autocast(self, original: Function, autocast: Any) -> Any:
        self.is_low_precision |= bool(getattr(autocast, "_enabled", False))
        return original(autocast)

    def _nudge(self, optimizer: Any) -> None:
        """Move each parameter in its last few bits, to show what rounding alone does to the loss."""
        torch = self.torch
        for each in _parameters(optimizer) if self.nudge else []:
            if each.dtype.is_floating_point and "Uninitialized" not in type(each).__name__:
                noise = torch.rand(each.shape, generator=self._generator, device="cpu") * 2 - 1
                size = torch.finfo(each.dtype).eps * (1 if str(each.dtype) in _LOW_PRECISION else _NUDGE)
                each.data.add_(each.data * noise.to(each.device, each.dtype) * size)

    @contextlib.contextmanager
    def _entering(self, name: str) -> Iterator[None]:
        before = self._within
        self._within = {*before, name}
        try:
            yield
        finally:
            self._within = before


def _parameters(optimizer: Any) -> Iterator[Any]:
    return (each for group in getattr(optimizer, "param_groups", []) for each in group["params"])
