"""Tells whether two messages, or two failures, say the same thing."""

from __future__ import annotations

import re

from pytest_torchcompat._shared.wire.results import Result

_PARTICULARS = re.compile(r"0x[0-9a-f]+|(?:/[^\s/'\"]+){2,}|[-+]?\b\d[\d.e+-]*")


def gist(message: str) -> str:
    """The first line's words, without the numbers, addresses and paths that vary from test to test."""
    first = next((line for line in message.splitlines() if line.strip()), "")
    return " ".join(re.findall(r"\w+", _PARTICULARS.sub(" ", first[:1000].lower())))


def signature(failure: Result) -> tuple[str, ...]:
    """Equal for two results with one cause. It starts with the kind of error and the line."""
    # An assertion's text is the values that it saw, which differ for every test.
    is_told_by_line = failure.is_assertion and failure.location
    return (
        failure.error or failure.outcome,
        str(failure.location),
        "" if is_told_by_line else gist(failure.message),
    )
