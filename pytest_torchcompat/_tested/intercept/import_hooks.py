"""Acts when the project imports a module. Importing it earlier would defeat a conftest.py's variables."""

from __future__ import annotations

import contextlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable, ContextManager, Iterator


def around_import(name: str, context: Callable[[], ContextManager[None]]) -> None:
    """Run the module's code inside the context, whenever it comes to be imported."""
    sys.meta_path.insert(0, _Finder(name, context))


def once_imported(name: str, change: Callable[[Any], None]) -> None:
    """Hand the module over now if it is loaded, or else as soon as it is."""

    @contextlib.contextmanager
    def changing() -> Iterator[None]:
        yield
        change(sys.modules[name])

    if name in sys.modules:
        change(sys.modules[name])
    else:
        around_import(name, changing)


class _Finder:
    def __init__(self, name: str, context: Callable[[], ContextManager[None]]) -> None:
        self.name, self.context = name, context

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self.name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec.loader, self.context)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any, context: Callable[[], ContextManager[None]]) -> None:
        self.loader, self.context = loader, context

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        module.__loader__ = module.__spec__.loader = self.loader
        with self.context():
            self.loader.exec_module(module)
