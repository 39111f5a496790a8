"""The hosts that `--allow-upload` names."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import Iterable

from pytest_torchcompat._shared.errors import UsageError

ANY_HOST = "*"
_ADDRESS = re.compile(
    r"(?:(?P<scheme>\w+)://)?(?:[^/]*@)?"
    r"(?:\[(?P<bracketed>[\da-f:.]+)\]|(?P<name>[\w*.-]+?)\.?)(?::(?P<port>\d{1,5}))?(?:[/?].*)?"
)
_USUAL_PORTS = {"http": 80, "https": 443}


def host_and_port(address: str) -> tuple[str, int]:
    """Reads a URL, `host` or `host:port`. An open port is 0, and the host is empty if there is none."""
    match = _ADDRESS.fullmatch(address.strip().lower())
    if not match:
        return "", 0
    return match["bracketed"] or match["name"], int(match["port"] or _USUAL_PORTS.get(match["scheme"], 0))


def written(host: str, port: int = 0) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"{name}:{port}" if port else name


def host_pattern(text: str) -> str:
    host, port = host_and_port(text)
    if not host:  # the text is not repeated, as it may hold a password
        raise UsageError("expected a host, such as huggingface.co, localhost:5000, *.example.com or [::1]")
    return written(host, port)


def is_among(host: str, port: int, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(host, name) and only in (0, port) for name, only in map(host_and_port, patterns))
