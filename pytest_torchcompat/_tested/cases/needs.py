"""Lets a case's set-up say that the machine lacks something."""

from __future__ import annotations


class UnmetNeed(Exception):
    pass


def require(condition: object, need: str) -> None:
    """For a case's set-up: skip it, as one that "needs" this, unless the condition holds."""
    if not condition:
        raise UnmetNeed(need)
