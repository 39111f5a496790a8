"""Tells a request that reads from one that may publish. Pure."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from urllib.parse import parse_qs, unquote, urlsplit

_READING_METHODS = ("GET", "HEAD", "OPTIONS", "PROPFIND")


def _always(body: bytes) -> bool:
    return True


def _is_download(body: bytes) -> bool:
    return bool(json.loads(body)["operation"] == "download")


def _is_query(body: bytes) -> bool:
    text = json.loads(body)["query"]
    return bool(text.strip()) and not re.search(r"\b(mutation|subscription)\b", text)


def _asks_for_access(body: bytes) -> bool:
    form = parse_qs(body.decode())
    return "grant_type" in form or form.get("Action", [""])[0].startswith("AssumeRole")


# The other requests that only read: a pattern of the method and path, and what the body must be.
_READS: dict[str, Callable[[bytes], bool]] = {
    r"POST .*?/api/(models|datasets|spaces)/[^/]+(/[^/]+)?/paths-info/[^/]+": _always,  # Hugging Face
    r"POST /api/validate-yaml": _always,
    r"POST .*/git-upload-pack": _always,  # git's fetch
    r"POST .*/objects/batch": _is_download,  # Git LFS
    r"POST .*/graphql": _is_query,
    r"POST .*/api/2\.0/(preview/)?mlflow/[\w-]+/(search|get-latest-versions)": _always,
    r"POST .*/v1/\w+\.\w+ApiService/(Get|List|Download)\w+": _always,  # Kaggle
    r"POST (/|.*/token)": _asks_for_access,  # OAuth, and Amazon's token service
    r"PUT /latest/api/token": _always,  # how a machine at Amazon gets the credentials to read
}


def may_read(method: str, target: str) -> bool:
    """False if no body could make it a read, so that none has to be waited for."""
    return bool(_checks_of_body(method, target))


def is_read(method: str, target: str, body: bytes) -> bool:
    try:
        return any(check(body) for check in _checks_of_body(method, target))
    except (ValueError, LookupError, TypeError, AttributeError):
        return False


def _checks_of_body(method: str, target: str) -> list[Callable[[bytes], bool]]:
    if method in _READING_METHODS:
        return [_always]
    path = urlsplit(target).path or "/"
    if ".." in unquote(path).split("/"):
        return []
    return [check for pattern, check in _READS.items() if re.fullmatch(pattern, f"{method} {path}")]
