"""The versions of what is installed, read from folder names: reading the metadata is far slower."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Iterable

_METADATA = re.compile(r"([\w.]+)-([^-]+)(?:-py[\d.]+)?\.(?:dist|egg)-info")


def installed_packages(import_folders: Iterable[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for folder in import_folders:
        with contextlib.suppress(OSError):
            for match in filter(None, map(_METADATA.fullmatch, sorted(os.listdir(folder or ".")))):
                found.setdefault(re.sub(r"[_.]+", "-", match.group(1)).lower(), match.group(2))
    return found
