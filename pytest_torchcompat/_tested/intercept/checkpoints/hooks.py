"""Puts handlers in the way of each call by which a project saves or loads with torch."""

from __future__ import annotations

import functools
import io
import os
import sys
import threading
from typing import Any, Callable, NamedTuple

from pytest_torchcompat._tested.intercept.import_hooks import once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap

__tracebackhide__ = True
Function = Callable[..., Any]
_thread = threading.local()


class FileCall(NamedTuple):
    function: Function
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    place: int | str  # of the file among the arguments

    @property
    def file(self) -> Any:
        return self.arguments[self.place] if isinstance(self.place, int) else self.keywords[self.place]

    def on(self, file: Any, **more: Any) -> Any:
        """Make the call with that file in the place of its own."""
        arguments = [file if at == self.place else each for at, each in enumerate(self.arguments)]
        keywords = {name: file if name == self.place else each for name, each in self.keywords.items()}
        return self.function(*arguments, **{**keywords, **more})


def watch(torch: Any, save: Callable[[FileCall], Any], load: Callable[[FileCall], Any]) -> None:
    folder = os.path.dirname(torch.__file__) + os.sep
    saving, loading = (functools.partial(_handle, folder, *each) for each in ((save, 1), (load, 0)))

    def watch_module(module: Any) -> None:
        wrap(module, "save", saving)
        wrap(module, "load", loading)

    watch_module(getattr(torch, "serialization", None))
    for name in ("save", "load"):  # one function under both names, or it could not be pickled
        if hasattr(torch, "serialization"):
            setattr(torch, name, getattr(torch.serialization, name))
    jit, compiled = getattr(torch, "jit", None), getattr(torch, "_C", None)
    watch_module(jit)
    once_imported("torch.export", watch_module)
    programs = [getattr(jit, name, None) for name in ("ScriptModule", "RecursiveScriptModule")]
    for kind in filter(None, [*programs, getattr(compiled, "ScriptFunction", None)]):
        wrap(kind, "save", saving)
        wrap(kind, "save_to_buffer", functools.partial(_save_to_buffer, saving))


def watch_restoring(torch: Any, restore: Callable[[Any, Callable[[], Any]], Any]) -> None:
    """`restore` gets the model or the optimizer, and the call of its `load_state_dict` to make."""

    def load_state(original: Function, owner: Any, *arguments: Any, **keywords: Any) -> Any:
        return restore(owner, lambda: original(owner, *arguments, **keywords))

    if hasattr(torch, "nn"):
        for kind in (torch.nn.Module, torch.optim.Optimizer):
            wrap(kind, "load_state_dict", load_state)


def _save_to_buffer(
    saving: Function, original: Function, program: Any, *arguments: Any, **keywords: Any
) -> bytes:
    buffer = io.BytesIO()
    saving(lambda saved, file: file.write(original(saved, *arguments, **keywords)), program, buffer)
    return buffer.getvalue()


def _handle(
    folder: str,
    handler: Callable[[FileCall], Any],
    at: int,
    original: Function,
    *arguments: Any,
    **keywords: Any,
) -> Any:
    """torch's own calls are left alone: it pickles each storage that way, and the shards of a checkpoint."""
    place = (
        at if len(arguments) > at else next((name for name in ("f", "filename") if name in keywords), None)
    )
    caller = sys._getframe(2).f_code.co_filename
    if place is None or getattr(_thread, "is_busy", False) or caller.startswith(folder):
        return original(*arguments, **keywords)
    _thread.is_busy = True
    try:
        return handler(FileCall(original, arguments, keywords, place))
    finally:
        _thread.is_busy = False
