"""What is tested: a project or the corpus, and the command and variables that pytest gets for it."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest_torchcompat
from pytest_torchcompat.corpus.catalogue import corpus_folder, load_catalogue
from pytest_torchcompat.environments.cache import Cache
from pytest_torchcompat.environments.project import ProjectRecipe
from pytest_torchcompat.environments.project.tree import source_folders
from pytest_torchcompat.environments.recipe import Recipe
from pytest_torchcompat.environments.targets import Target
from pytest_torchcompat.model.device import HIDDEN_GPUS, Device
from pytest_torchcompat.model.node_ids import file_of
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.source import source_digest
from pytest_torchcompat.runner.trees.snapshot import PrivateTree, Snapshot
from pytest_torchcompat.runner.trees.taking import snapshot_of
from pytest_torchcompat.settings import Settings

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_NOT_PACKAGES = frozenset({"build", "dist", "docs", "examples", "test", "tests", "third_party", "vendor"})


@dataclass(frozen=True)
class Subject:
    folder: Path
    arguments: list[str]  # the user's, for pytest
    recipe: Recipe
    is_corpus: bool = False
    import_folders: list[Path] = field(default_factory=list)
    packages: dict[str, str] = field(default_factory=dict)
    overlays: list[str] = field(default_factory=list)  # what cases put in front of the environment
    overruling: list[str] = field(default_factory=list)  # our arguments that must come after the user's
    snapshot: Snapshot | None = None  # the corpus needs none: each case runs in an empty folder
    source: str = ""

    def command(self, device: Device, plan: Path) -> list[str]:
        """Python's arguments."""
        return [
            *("-m", "pytest", "-p", "torchcompat"),
            f"--torchcompat-plan={plan}",
            f"--torchcompat-device={device}",
            "--continue-on-collection-errors",
            f"--override-ini=cache_dir={plan.parent / 'pytest-cache'}",
            *(f"--ignore={folder.relative_to(self.folder)}" for folder in self.recipe.foreign_folders()),
            *self.arguments,
            *self.overruling,
        ]

    def environment(
        self, python: str, device: Device, plugin: Path, threads: int | None, plan: Plan
    ) -> dict[str, str]:
        variables = dict(os.environ)
        inherited = [
            os.path.abspath(entry) for entry in variables.get("PYTHONPATH", "").split(os.pathsep) if entry
        ]
        variables["PYTHONPATH"] = os.pathsep.join([str(plugin), *inherited])
        variables["PATH"] = os.pathsep.join([os.path.dirname(python), *os.get_exec_path()])
        variables["PYTHONDONTWRITEBYTECODE"] = "1"
        # A resumed process must collect the same ids, also where they come from a set.
        if not variables.get("PYTHONHASHSEED", "").isdigit() and not plan.is_plain:
            variables["PYTHONHASHSEED"] = "0"
        if self.is_corpus:
            variables.pop("PYTEST_ADDOPTS", None)
        if plan.traces:  # traces can be compared only if they are summed in one order
            variables.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
        elif threads and not plan.is_plain and not any(name in variables for name in _THREAD_VARIABLES):
            variables.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))
        return {**variables, **HIDDEN_GPUS} if device.computes_on_cpu else variables


def corpus_subject(folder: Path, arguments: list[str]) -> Subject:
    """The corpus has the same ids, `cases/<topic>/...`, in a checkout and in a wheel."""
    cases = corpus_folder()
    paths = [str(cases.parent / argument) for argument in arguments if _names_cases(argument, cases)]
    others = [argument for argument in arguments if not _names_cases(argument, cases)]
    isolation = ["-c", os.devnull, f"--rootdir={cases.parent}", f"--confcutdir={cases}"]
    paths = paths or [str(cases)]
    chosen = [file.case for file in load_catalogue() if str(file.path).startswith(tuple(map(file_of, paths)))]
    overlays = sorted(
        {requirement for case in chosen for requirement in (*case.packages, *case.fix_packages)}
    )
    return Subject(folder, [*isolation, *others, *paths], Recipe(), is_corpus=True, overlays=overlays)


def checked_project(settings: Settings, arguments: list[str], targets: Iterable[Target | None]) -> Subject:
    """Faults in its declarations are refused now, if any target will need them."""
    recipe = ProjectRecipe(settings)
    if any(target and target.releases for target in targets):
        recipe.check()
    return project_subject(settings.project, arguments, recipe)


def project_subject(folder: Path, arguments: list[str], recipe: Recipe) -> Subject:
    return Subject(
        folder, arguments, recipe, import_folders=source_folders(folder), packages=_packages(folder)
    )


@contextlib.contextmanager
def as_it_stands(subject: Subject, settings: Settings, needs_source: bool) -> Iterator[Subject]:
    """The project with a snapshot, from which each run gets its private tree."""
    if subject.is_corpus:
        yield subject
        return
    cache = Cache(settings).folder.resolve()
    with snapshot_of(subject.folder, cache) as snapshot:
        source = source_digest(subject.folder, cache) if needs_source else ""
        yield replace(subject, snapshot=snapshot, source=source)


def expose_plugin(folder: Path) -> Path:
    """Make a folder that offers the plugin, and nothing else of this environment, to another Python.

    It loads by its entry point, which also covers a project that has the plugin installed already.
    """
    package = Path(pytest_torchcompat.__file__).resolve().parent
    metadata = folder / f"pytest_torchcompat-{pytest_torchcompat.__version__}.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text(
        f"Metadata-Version: 2.1\nName: pytest-torchcompat\nVersion: {pytest_torchcompat.__version__}\n"
    )
    (metadata / "entry_points.txt").write_text("[pytest11]\ntorchcompat = pytest_torchcompat.plugin\n")
    try:
        (folder / package.name).symlink_to(package, target_is_directory=True)
    except OSError:
        shutil.copytree(package, folder / package.name)
    return folder


def customize_start(plugin: Path, subject: Subject, tree: PrivateTree, plan: Plan) -> None:
    """Add to the plugin's folder what every Python of the run does first."""
    program = (Path(pytest_torchcompat.__file__).parent / "plugin" / "sitecustomize.py").read_text(
        encoding="utf-8"
    )
    arguments = (
        list(map(str, subject.import_folders)),
        plan.is_plain,
        str(tree.project),
        tree.prefix,
        tree.shared,
    )
    (plugin / "sitecustomize.py").write_text(f"{program}\nstart(*{arguments!a})\n", encoding="utf-8")


def _names_cases(argument: str, cases: Path) -> bool:
    return Path(argument).parts[:1] == (cases.name,)


def _packages(folder: Path) -> dict[str, str]:
    """The project's top-level packages, in its root or one folder down."""
    packages: dict[str, str] = {}
    for marker in (*folder.glob("[!.]*/__init__.py"), *folder.glob("[!.]*/*/__init__.py")):
        relative = marker.parent.relative_to(folder)
        is_nested = len(relative.parts) > 1 and (marker.parents[1] / "__init__.py").exists()
        if not is_nested and _NOT_PACKAGES.isdisjoint(relative.parts):
            packages.setdefault(relative.name, relative.as_posix())
    return packages
