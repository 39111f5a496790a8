"""The mode through which every call of torch reaches its handler."""

from __future__ import annotations

from typing import Any, Callable

import torch

from pytest_torchcompat._shared.text import words
from pytest_torchcompat._tested.intercept.simulation import attributes, gradients
from pytest_torchcompat._tested.intercept.simulation.operators import operator_for
from pytest_torchcompat._tested.intercept.tensors import name_of

__tracebackhide__ = True
Function = Callable[..., Any]
# These make no tensor, or only a view, which is where its base is.
_UNCONCERNED = words(
    "size dim ndimension numel nelement stride is_contiguous is_floating_point is_complex element_size item "
    "tolist data_ptr storage untyped_storage storage_offset requires_grad_ retain_grad view expand permute "
    "transpose unsqueeze squeeze t detach unbind chunk split __len__ __bool__ __int__ __float__ __index__ "
    "__hash__ __iter__ _set_grad_enabled"
)
_MAKE_TENSORS = frozenset({"real.__get__", "imag.__get__", "H.__get__", "mH.__get__"})


class SimulatedCuda(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.handlers: dict[Any, Function | None] = {}

    def __torch_function__(self, function: Function, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            handler = self.handlers[function]
        except KeyError:
            handler = self._handler_for(function)
            if not hasattr(function, "__self__") or not isinstance(function.__self__, type):
                self.handlers[function] = handler
        if handler is None:
            return function(*args, **kwargs) if kwargs else function(*args)
        return handler(function, *args, **kwargs) if kwargs else handler(function, *args)

    def _handler_for(self, function: Function) -> Function | None:
        call = name_of(function)
        qualified = getattr(function, "_qualified_op_name", getattr(function, "_name", "aten::"))
        if not qualified.startswith("aten::"):
            return operator_for(f"{call} (custom)")
        if call in ("backward", "grad"):
            return gradients.check_roots
        if call in attributes.HANDLERS:
            return attributes.HANDLERS[call]
        if call in _UNCONCERNED or ("." in call and call not in _MAKE_TENSORS):
            return None
        return operator_for(call)
