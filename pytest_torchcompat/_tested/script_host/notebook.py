"""Runs a notebook's code cells in order, as a kernel would: in its folder, and as `__main__`."""

from __future__ import annotations

import ast
import builtins
import inspect
import linecache
import os
import sys
import types
from pathlib import Path
from typing import Any

from pytest_torchcompat._shared.location import cell_name
from pytest_torchcompat._shared.notebooks import CodeCell, read_cells
from pytest_torchcompat._tested.intercept.import_hooks import once_imported


class NoShell:
    """What `get_ipython()` gives. Its magics and shell commands do nothing, like those in a cell."""

    def __getattr__(self, name: str) -> Any:
        if name in ("run_line_magic", "run_cell_magic", "magic", "system"):
            return lambda *_, **__: None
        raise AttributeError(name)


def main() -> None:
    path = Path(sys.argv[1]).absolute()
    cells = read_cells(path)
    del sys.argv[0], sys.path[-1]
    os.chdir(path.parent)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(get_ipython=NoShell, __builtins__=builtins)
    vars(builtins).setdefault("display", lambda *values, **_: print(*values))
    once_imported("tqdm.notebook", _without_widgets)
    for cell in cells:
        try:
            _run(cell, cell_name(str(path), cell.number), vars(module))
        except Exception:
            if not cell.may_raise:
                raise


def _run(cell: CodeCell, name: str, names: dict[str, Any]) -> None:
    # Tracebacks and TorchScript read the source from there. With no time, it is never dropped as stale.
    linecache.cache[name] = (len(cell.code), None, cell.code.splitlines(True), name)
    code = compile(cell.code, name, "exec", getattr(ast, "PyCF_ALLOW_TOP_LEVEL_AWAIT", 0), dont_inherit=True)
    result = eval(code, names)
    if code.co_flags & inspect.CO_COROUTINE:
        import asyncio

        asyncio.run(result)


def _without_widgets(notebook: Any) -> None:
    plain = sys.modules["tqdm.std"]
    notebook.tqdm = notebook.tqdm_notebook = plain.tqdm
    notebook.trange = notebook.tnrange = plain.trange
