"""Finds an index's user name and password where uv would, for the one request that we make ourselves."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from urllib.parse import unquote, urlsplit

from pytest_torchcompat._driver.system.processes import capture
from pytest_torchcompat._driver.system.uv import Uv
from pytest_torchcompat._shared.credentials import learn_secret, without_user

Login = tuple[str, str]


def logins_for(url: str, uv: Uv) -> Iterator[Login | None]:
    """Yields the logins to try in turn. None stands for the one in the URL itself or in .netrc."""
    prefix = "UV_INDEX_" + re.sub(r"[\W_]", "_", uv.indexes.name_of(url)).upper()
    user = os.environ.get(f"{prefix}_USERNAME") or unquote(urlsplit(url).username or "")
    password = os.environ.get(f"{prefix}_PASSWORD")
    yield (user, password) if password else None
    if token := uv.stored_token(without_user(url), user):
        learn_secret(token)
        yield user or "__token__", token
    if uv.indexes.uses_keyring:
        yield from _in_keyring(without_user(url), user)


def _in_keyring(url: str, user: str) -> Iterator[Login]:
    keyring = shutil.which("keyring")
    if not keyring:
        return
    for service in (url, urlsplit(url).netloc):
        # Given a user it prints the password. Otherwise it prints both, each on a line.
        asked = [user] if user else ["--mode", "creds"]
        found = capture([keyring, "get", service, *asked], timeout=60)
        lines = found.stdout.splitlines()
        if user:
            lines.insert(0, user)
        if found.returncode == 0 and len(lines) == 2:
            name, password = lines
            learn_secret(password)
            yield name, password


def with_login_of(index: str, url: str) -> str:
    """A link gets the index's user and password only if it leads to the same server."""
    home, link = urlsplit(index), urlsplit(without_user(url))
    is_same_server = (home.scheme, home.netloc.rpartition("@")[2]) == (link.scheme, link.netloc)
    return link._replace(netloc=home.netloc).geturl() if is_same_server and "@" in home.netloc else url
