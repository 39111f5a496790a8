"""Prints the names of the running torch and its companions. It runs in the interpreter that is measured."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import inspect
import json
import re
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

from pytest_torchcompat._shared.knowledge.names import CALL, MODULE, PACKAGES
from pytest_torchcompat._shared.knowledge.names.table import Names
from pytest_torchcompat._tested.probes.signatures import signature_names
from pytest_torchcompat._tested.probes.source_names import bound_names, has_listed_members, source_files

# Their signatures are wanted, and importing the package does not always load them.
_LAZY = (
    "torch.utils.data",
    "torch.utils.checkpoint",
    "torch.utils.cpp_extension",
    "torch.optim.lr_scheduler",
    "torch.onnx",
    "torch.export",
    "torch.hub",
    "torch.profiler",
    "torch.optim.swa_utils",
    "torch.distributed.fsdp",
    "torchvision.transforms.v2",
)
# Elsewhere, short names such as `load` or `Linear` repeat, and would blur the history of the known ones.
_EVERYDAY = re.compile(
    r"torch(\.(amp|autograd|cuda|cuda\.amp|distributed|distributed\.fsdp|distributions|export|fx|hub|jit|library"
    r"|nn|nn\.(functional|init|parallel|utils|utils\.rnn)|onnx|optim|optim\.(lr_scheduler|swa_utils)|profiler"
    r"|testing|utils\.(_pytree|checkpoint|cpp_extension|data)))?"
    r"|torchvision\.(datasets|io|models|models\.(detection|segmentation)|ops|utils)"
    r"|torchvision\.transforms(\.v2)?(\.functional)?|torchaudio(\.(functional|transforms))?"
)
# A build without CUDA lacks these in every release.
_OF_THE_BUILD = ("_cuda", "_cudnn", "_nccl", "_Cuda", "_CUDA", "_xpu", "_mps")


def _load(name: str) -> ModuleType | None:
    with contextlib.suppress(Exception, SystemExit):
        return importlib.import_module(name)
    return None


def _loaded(package: str) -> dict[str, ModuleType]:
    return {
        name: module
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] == package and isinstance(module, ModuleType)
    }


def _modules_and_members(package: str, home: Path) -> Iterator[str]:
    files, top = source_files(home), _load(package)
    members = {name: dir(module) for name, module in _loaded(package).items() if name != "torch.ops"}
    if top:  # submodules that load on first use
        children = [name.partition(".")[2] for name in files if name.count(".") == 1]
        members[package] += [child for child in children if _attribute(top, child)]
    for module in {*files, *members}:
        yield module + MODULE
        is_read = module not in members or (module in files and module.count(".") > 2)
        names = bound_names(module, files) if is_read else members[module]
        if not has_listed_members(module):
            continue
        for name in names:
            if name.isidentifier() and "__" not in name and not name.startswith(_OF_THE_BUILD):
                yield f"{module}.{name}"


def _attribute(owner: object, name: str) -> Any:
    with contextlib.suppress(Exception):
        return getattr(owner, name)


def _callables(package: str, torch: Any, known: Names) -> Iterator[str]:
    """Keywords and methods. The module is left out, as in error messages, so a class may move."""
    done = set()
    for path, module in _loaded(package).items():
        if not _EVERYDAY.fullmatch(path):
            continue
        for name, value in list(vars(module).items()):
            is_own = str(_attribute(value, "__module__")).partition(".")[0] == package
            if is_own and callable(value) and (inspect.isclass(value) or not name.startswith("_")):
                yield from signature_names(f"{path}.{name}", value)
            if is_own and callable(value) and not name.startswith("_") and (name, id(value)) not in done:
                done.add((name, id(value)))
                yield from _keywords(f"{package}:{name}", value)
                if inspect.isclass(value):
                    yield from _methods(f"{package}:{name}", value, torch)
                    inherited = (each for each in known.members(f"{package}:{name}") if hasattr(value, each))
                    yield from (f"{package}:{name}.{each}" for each in inherited)


def _methods(owner: str, cls: type, torch: Any) -> Iterator[str]:
    yield f"{owner}.{CALL}"
    for name in dir(cls) if cls is torch.Tensor else list(vars(cls)):
        if "__" not in name:
            yield f"{owner}.{name}"
            if not name.startswith("_") and inspect.isfunction(_attribute(cls, name)):
                yield from _keywords(f"{owner}.{name}", getattr(cls, name))


def _keywords(owner: str, function: Any) -> Iterator[str]:
    # A class's own `__new__`, such as Generic's, would hide the constructor's signature.
    underlying = function.__init__ if inspect.isclass(function) else function
    if not inspect.isfunction(inspect.unwrap(underlying)):
        return
    parameters = inspect.signature(underlying).parameters.values()
    named = [each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
    named = [name for name in named if name not in ("self", "cls")]
    is_wrapper = not named and any(each.kind == each.VAR_KEYWORD for each in parameters)
    if not is_wrapper or owner.startswith("torchvision"):
        yield from (f"{owner}{CALL}.{name}" for name in [CALL, *named])


def _operators(torch: Any) -> Iterator[str]:
    """Built-in functions have no signature, but take the keywords of their operator."""
    for schema in getattr(torch._C, "_jit_get_all_schemas", list)():
        space, _, name = schema.name.partition("::")
        if space == "aten" and "__" not in name and "Tensor" in str(schema):
            yield from (f"torch.ops.aten.{each}" for each in (CALL, name))
            keywords = [argument.name for argument in schema.arguments if argument.name.isidentifier()]
            yield from (f"aten:{name}{CALL}.{keyword}" for keyword in [CALL, *keywords] if keyword != "self")


def _add_overlooked(package: str, home: Path, found: set[str], known: Names) -> None:
    """Asks for each name that another release has, as `dir` and the source miss what is made on demand."""
    files = source_files(home)
    for module in sorted(known.rows):
        if module.partition(".")[0] != package or not found & {module + MODULE, module}:
            continue
        paths = {f"{module}.{each}" for each in known.members(module)} - found
        found.update(path for path in sorted(paths) if path.endswith(MODULE) and _load(path[: -len(MODULE)]))
        members = [path.rpartition(".")[2] for path in paths if path + MODULE not in found]
        found.update(
            f"{module}.{each}" for each in _offered(module, list(filter(str.isidentifier, members)), files)
        )


def _offered(module: str, members: list[str], files: dict[str, Path]) -> list[str]:
    parent, _, last = module.rpartition(".")
    if not members:
        return []
    loaded = _load(module) or _attribute(sys.modules.get(parent), last)
    if loaded:
        return [each for each in members if _has(loaded, each)]
    if module not in files:
        return []
    # It needs another package, so its source must do.
    source = files[module].read_text(encoding="utf-8")
    words = set(re.findall(r"\w+", source))
    is_open = parent and ("__getattr__" in words or "import *" in source)
    return [each for each in members if is_open or each in words]


def _has(owner: object, name: str) -> bool:
    with contextlib.suppress(Exception):
        return hasattr(owner, name)
    return False


def main() -> None:
    warnings.simplefilter("ignore")
    known = Names.read(Path(sys.argv[1]))
    sys.path[:0] = sys.argv[2:]  # the companions' folders
    torch = importlib.import_module("torch")
    specs = {package: importlib.util.find_spec(package) for package in PACKAGES}
    homes = {package: Path(spec.origin).parent for package, spec in specs.items() if spec and spec.origin}
    names = set(_operators(torch))
    for package, home in homes.items():
        names.update(_modules_and_members(package, home))
    for name in _LAZY:
        _load(name)
    for package in homes:
        names.update(_callables(package, torch, known))
    for package, home in homes.items():
        _add_overlooked(package, home, names, known)
    print("\n" + json.dumps(sorted(names)))
