"""Facts that the first files of schema 1 hold only as words. Nothing else reads a fact out of a message."""

from __future__ import annotations


def says_torch_is_broken(problems: list[str]) -> bool:
    return any(problem.startswith("torch cannot be imported") for problem in problems)


def value_in(observation: str) -> str:
    """Of `[0.0] for [1.0], with UserWarning: ...`"""
    return observation.partition(" for ")[0]


def has_warning_in(observation: str) -> bool:
    return ", with " in observation
