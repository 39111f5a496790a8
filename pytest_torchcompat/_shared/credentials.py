"""Keeps credentials out of whatever is shown or stored.

A URL's password is known by its place. Any other secret is known by its value, which is learnt from
the environment and from the URLs that the user configured.
"""

from __future__ import annotations

import functools
import os
import re
from typing import Any, Pattern
from urllib.parse import quote, unquote

MASK = "***"
# A shorter value, such as `test`, is more often an ordinary word than the secret.
_SHORTEST = 6
_URL = re.compile(r"[A-Za-z][\w+.-]{0,20}:/+[^\s'\"<>]+")
# People paste passwords with `/` and `@` in them. The `git@` of an SSH address is no secret.
_USER = re.compile(r"(?<=://)(?!git@)(?:[^/\s'\"]+|[^/\s:@'\"\[]+:(?!\d+/)[^\s'\"]+)(?=@)")
_PARAMETER = re.compile(
    r"([?&][\w-]*(?:token|secret|passw\w*|credential|signature|sig|key|auth)=)([^&#\s'\"]+)", re.I
)
_VARIABLE = re.compile(
    r"(TOKEN|SECRETS?|PASSW(OR)?D|PASSPHRASE|CREDENTIALS?|APIKEY|(^|_)(KEY|PASS|PAT|AUTH|COOKIE)|_PWD)(_|$)",
    re.I,
)
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w=%-]{12,}|(?=.*[a-z])(?=.*[A-Z])[\w=%-]{16,}")
_INDEX_FOLDER = re.compile(r"\+?simple|whl|pypi|python|nightly|test|cpu|xpu|cu\d+|rocm[\d.]+|")
# pytest shortens a long value to its two ends.
_ENDS = re.compile(r"[\w+/=-]{6,200}(?=\.\.\.)|(?<=\.\.\.)[\w+/=-]{6,200}")
_ARGUMENTS = re.compile(r"[\[ ]")
# What a reader of our JSON acts on. None of it is free text.
_STRUCTURE = frozenset(
    {
        "outcome",
        "change",
        "verdict",
        "before",
        "after",
        "phase",
        "observed",
        "device",
        "location",
        "loss_location",
        "noun",
        "finding",
        "limits",
        "source",
        "root",
    }
)

_known: dict[str, str] = {}  # each secret, and what stands in its place


def learn_secret(value: str) -> None:
    if len(value) >= _SHORTEST:
        _learn(dict.fromkeys((value, unquote(value), quote(value, safe=""), repr(value)[1:-1]), MASK))


def learn_urls(text: str) -> None:
    for url in _URL.findall(text):
        for token in tokens_in(url):
            learn_secret(token)


def learn_index(url: str) -> None:
    """Some indexes take a token as a folder, so none of an index's unusual folders is shown."""
    learn_urls(url)
    host, path = _host_and_folders(url)[0], private_path(url)
    if path:
        _learn({f"{host}/{path}": f"{host}/{MASK}"})


def learn_environment() -> None:
    for name, value in list(os.environ.items()):
        if _VARIABLE.search(name) and not os.path.exists(value):
            for line in value.splitlines():  # a traceback indents each line of a private key
                learn_secret(line.strip())
        if re.search(r"INDEX|FIND_LINKS|PYTORCH_URL", name):
            for url in _URL.findall(value):
                learn_index(url)
        else:
            learn_urls(value)


def tokens_in(url: str) -> list[str]:
    """The URL's password, its secret parameters, and the folders that look like tokens."""
    passwords = [user.partition(":")[2] or user for user in _USER.findall(url)]
    parameters = [value for _, value in _PARAMETER.findall(url)]
    return [*passwords, *parameters, *filter(_LOOKS_RANDOM.fullmatch, _host_and_folders(url)[1])]


def private_path(index: str) -> str:
    """The path up to its last folder that is not one of every index's."""
    folders = _host_and_folders(index)[1]
    while folders and _INDEX_FOLDER.fullmatch(folders[-1]):
        folders.pop()
    return "/".join(folders)


def without_user(url: str) -> str:
    """The same address whoever asks for it. For keys and not for showing: its path may hold a token."""
    return re.sub(f"{_USER.pattern}@", "", url)


def hidden(text: str) -> str:
    """The text with every credential masked."""
    if "://" in text:
        text = _PARAMETER.sub(rf"\1{MASK}", _USER.sub(MASK, text))
    if not _known:
        return text
    text = _pattern().sub(lambda match: _known[match.group()], text)
    return _ENDS.sub(_hidden_end, text) if "..." in text else text


def hidden_id(test: str) -> str:
    """Only a test's parameters or a script's arguments can hold a secret. The rest must keep naming it."""
    start = _ARGUMENTS.search(test)
    return test[: start.start()] + hidden(test[start.start() :]) if start else test


def hidden_in(content: Any, key: str = "") -> Any:
    """A JSON value with every credential masked."""
    if isinstance(content, str):
        is_id = key in ("id", "test", "tests")
        return content if key in _STRUCTURE else hidden_id(content) if is_id else hidden(content)
    if isinstance(content, dict):
        return {name: hidden_in(value, name) for name, value in content.items()}
    return [hidden_in(item, key) for item in content] if isinstance(content, list) else content


def holds_token(record: bytes) -> bool:
    """Whether an address in another program's binary record has a secret as a folder or a parameter."""
    secrets = [os.fsencode(secret) for secret, mask in list(_known.items()) if mask == MASK]
    return any(b"/%s/" % secret in record or b"=%s" % secret in record for secret in secrets)


def _learn(secrets: dict[str, str]) -> None:
    if not secrets.keys() <= _known.keys():
        _known.update(secrets)
        _pattern.cache_clear()


@functools.lru_cache(maxsize=None)
def _pattern() -> Pattern[str]:
    """A short secret counts only as a whole word."""
    return re.compile(
        "|".join(
            re.escape(secret) if len(secret) >= 12 else rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])"
            for secret in sorted(_known, key=len, reverse=True)
        )
    )


def _hidden_end(match: re.Match[str]) -> str:
    end = match.group()
    return MASK if any(secret.startswith(end) or secret.endswith(end) for secret in list(_known)) else end


def _host_and_folders(url: str) -> tuple[str, list[str]]:
    scheme, _, rest = without_user(url).partition("://")
    host, *folders = re.split(r"[?#]", rest)[0].split("/")
    return host, [] if scheme.lower() == "file" else folders
