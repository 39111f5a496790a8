"""Copied into a project's environment, where every Python process runs it as it starts.

It must work on Python 3.7, and imports little.
"""

from __future__ import annotations

import marshal
import os
import sys
from importlib import machinery, util

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

_SITE_PACKAGES = os.path.dirname(__file__)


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


class CachingLoader(machinery.SourceFileLoader):
    """Keeps the bytecode of installed packages, which the runner forbids for the tree's sake."""

    def source_to_code(self, data: Any, path: Any, *more: Any, **options: Any) -> CodeType:  # type: ignore[override]
        code = super().source_to_code(data, path, *more, **options)
        if sys.dont_write_bytecode and isinstance(data, bytes) and os.path.isfile(path):
            fields = (0, int(os.stat(path).st_mtime), len(data))
            header = b"".join((field & 0xFFFFFFFF).to_bytes(4, "little") for field in fields)
            self.set_data(util.cache_from_source(path), util.MAGIC_NUMBER + header + marshal.dumps(code))
        return code


def _installed_packages_hook(path: str) -> machinery.FileFinder:
    if not (path + os.sep).startswith(_SITE_PACKAGES + os.sep) or not os.path.isdir(path):
        raise ImportError(path)
    return machinery.FileFinder(
        path,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (CachingLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def start(roots: list[str], modules: dict[str, dict[str, str]]) -> None:
    if _installed_packages_hook in sys.path_hooks:
        return  # site reads a virtual environment's .pth files twice
    sys.path.extend(root for root in roots if root not in sys.path)
    if modules:
        sys.meta_path.insert(0, BuiltModules(modules))
    sys.path_hooks.insert(0, _installed_packages_hook)
    sys.path_importer_cache.pop(_SITE_PACKAGES, None)
