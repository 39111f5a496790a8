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
    """Each to try once the last was refused. None stands for what the URL itself or .netrc has."""
    prefix = "UV_INDEX_" + re.sub(r"[\W_]", "_", uv.indexes.name_of(url)).upper()
    user = os.environ.get(f"{prefix}_USERNAME") or unquote(urlsplit(url).username or "")
    password = os.environ.get(f"{prefix}_PASSWORD")
    yield (user, password) if password else None
    if token := uv.stored_token(without_user(url), user):
        learn_secret(token)
        yield user or "__token__", token
    keyring = shutil.which("keyring") if uv.indexes.uses_keyring else None
    for service in (without_user(url), urlsplit(without_user(url)).netloc) if keyring else ():
        asked = [user] if user else ["--mode", "creds"]
        found = capture([str(keyring), "get", service, *asked], timeout=60)
        lines = [user] * bool(user) + found.stdout.splitlines()
        if found.returncode == 0 and len(lines) == 2:
            learn_secret(lines[1])
            yield lines[0], lines[1]


def with_login_of(index: str, url: str) -> str:
    """A link gets the index's user and password only if it leads to the same server."""
    home, link = urlsplit(index), urlsplit(without_user(url))
    is_same_server = (home.scheme, home.netloc.rpartition("@")[2]) == (link.scheme, link.netloc)
    return link._replace(netloc=home.netloc).geturl() if is_same_server and "@" in home.netloc else url
