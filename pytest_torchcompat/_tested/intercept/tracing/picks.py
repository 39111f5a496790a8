"""The elements that a call's indices point to. Other indices are a tie only if these are the same."""

from __future__ import annotations

import re
from typing import Any

# For each operator, the position of `dim` among its arguments and the default.
_DIMENSIONS: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys(["argmax", "argmin"], (1, None)),
    **dict.fromkeys(
        ["sort", "argsort", "mode", "max", "min", "median", "nanmedian", "cummax", "cummin"], (1, -1)
    ),
    **dict.fromkeys(["topk", "kthvalue"], (2, -1)),
}
_POOL = re.compile(
    r"(?:adaptive_|fractional_|Adaptive|Fractional)?(?:max_pool|MaxPool)([123])d(?:_with_indices)?"
)


def picked(op: str, arguments: Any, keywords: Any, inputs: list[Any], outputs: list[Any]) -> Any:
    """None for a call that gives no indices, or that promises their order."""
    pool = _POOL.fullmatch(op)
    gives_indices = len(outputs) == 2 or op.startswith("arg")
    if not (pool or op in _DIMENSIONS) or not gives_indices or keywords.get("stable"):
        return None
    source, indices = inputs[0].detach(), outputs[-1]
    if pool:
        return source.flatten(-int(pool[1])).gather(-1, indices.flatten(-int(pool[1])))
    position, default = _DIMENSIONS[op]
    dim = (
        arguments[position]
        if len(arguments) > position
        else keywords.get("dim", keywords.get("axis", default))
    )
    if dim is None:
        return source.reshape(-1)[indices]
    return source.gather(dim, indices if indices.dim() == source.dim() else indices.unsqueeze(dim))
