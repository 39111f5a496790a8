"""Making text from tests and logs safe and short enough to show."""

from __future__ import annotations

import re
import signal

from pytest_torchcompat._shared.credentials import hidden

OFF_WORDS = ("false", "off", "no", "none")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Control characters, direction overrides, and code points that XML and UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text without credentials or colour codes, and with whatever could steer a terminal spelt out."""
    plain = hidden(_COLOUR.sub("", text)).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], plain)


def one_line(text: str, limit: int = 400) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= limit else line[: limit - 3] + "..."


def clip(text: str, limit: int) -> str:
    """Cut the middle out of a long text: errors say the most at their two ends."""
    text = hidden(text)  # half of a secret would no longer be recognised
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {len(text) - limit} characters cut ...]\n{text[-(limit // 2) :]}"


def last_lines(text: str, count: int = 6) -> str:
    return "\n".join(text.strip().splitlines()[-count:])


def first_few(names: list[str], most: int) -> str:
    return ", ".join(names if len(names) <= most else [*names[:most], "..."])


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def describe_exit(status: int) -> str:
    """`SIGSEGV` for a process that a signal ended, otherwise `exit status N`."""
    try:
        return signal.Signals(-status).name
    except ValueError:
        return f"exit status {status}"


def words(text: str) -> frozenset[str]:
    """A set of names, written without a line and two quotes for each."""
    return frozenset(text.split())
