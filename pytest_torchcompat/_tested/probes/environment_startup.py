"""Copied into a project's environment, where every Python process runs it as it starts.

It must work on Python 3.7, and imports little.
"""

from __future__ import annotations

import os
import sys
from importlib import machinery, util

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class BuiltModules:
    """Finds what the build generated or compiled, and what the tree keeps under another name.

    An entry has a `file`, a `folder` if it is a package, and an `alias` to show as `__file__`.
    """

    def __init__(self, modules: dict[str, dict[str, str]]) -> None:
        self.modules = modules

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> machinery.ModuleSpec | None:
        entry = self.modules.get(name)
        if entry is None:
            return None
        file, folders = entry["file"], [entry["folder"]] if "folder" in entry else None
        if path and file.endswith(".py") and "alias" not in entry:
            own = machinery.PathFinder.find_spec(name, path)
            if own and own.has_location:
                return None  # the tree has gained the file
        if not file:
            spec = machinery.ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = folders
            return spec
        if not os.path.isfile(file):
            return None
        found = util.spec_from_file_location(name, file, submodule_search_locations=folders)
        if found and "alias" in entry:
            found.origin = entry["alias"]
        return found


def start(roots: list[str], modules: dict[str, dict[str, str]]) -> None:
    """site reads a virtual environment's .pth files twice."""
    sys.path.extend(root for root in roots if root not in sys.path)
    if modules and not any(isinstance(finder, BuiltModules) for finder in sys.meta_path):
        sys.meta_path.insert(0, BuiltModules(modules))
