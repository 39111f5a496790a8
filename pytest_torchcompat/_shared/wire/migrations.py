"""Facts that the first files of schema 1 hold only as words. Nothing else reads a fact out of a message."""

from __future__ import annotations


def says_torch_is_broken(problems: list[str]) -> bool:
    return any(problem.startswith("torch cannot be imported") for problem in problems)


def value_in(observation: str) -> str:
    """Of `[0.0] for [1.0], with UserWarning: ...`"""
    return observation.partition(" for ")[0]


def has_warning_in(observation: str) -> bool:
    return ", with " in observation


def with_twins_numbered(scripts: list[str]) -> list[str]:
    """Of scripts that differed only in a secret, the second had `-2]` in place of its last character."""
    renamed = {}
    for first in (script for script in scripts if "***" in script):
        later = [f"{first[:-1]}-{number}]" for number in range(2, len(scripts) + 1)]
        twins = [script for script in (first, *later) if script in scripts]
        if len(twins) > 1:
            renamed.update({each: f"{first} ({at} of {len(twins)})" for at, each in enumerate(twins, 1)})
    return [renamed.get(script, script) for script in scripts]
