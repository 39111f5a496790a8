"""Turns what an idiom returns into plain data, and compares such data."""

from __future__ import annotations

import math
from typing import Any


def plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # tensors, arrays and NumPy scalars
        value = value.tolist()
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    return str(value)


def same_value(first: Any, second: Any, tolerance: float) -> bool:
    if isinstance(first, (list, tuple)) and isinstance(second, (list, tuple)):
        return len(first) == len(second) and all(same_value(a, b, tolerance) for a, b in zip(first, second))
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(
            same_value(first[k], second[k], tolerance) for k in first
        )
    kinds = {type(first), type(second)}
    if float in kinds and kinds <= {int, float}:
        if math.isnan(first) or math.isnan(second):
            return math.isnan(first) and math.isnan(second)
        return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance / 100)
    return len(kinds) == 1 and bool(first == second)


def show(value: Any) -> str:
    """Like repr, but without the last digits, which vary from one processor to the next."""
    if isinstance(value, float):
        return repr(float(f"{value:.5g}"))
    if isinstance(value, list):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {show(item)}" for key, item in value.items()) + "}"
    return repr(value)
