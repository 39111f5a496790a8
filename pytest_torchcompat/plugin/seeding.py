"""Gives collection and each test the same random numbers on every release, unless the project seeds."""

from __future__ import annotations

import contextlib
import random
import re
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any, Callable, Generator, Iterator

import pytest

from pytest_torchcompat.interception.import_hooks import around_import
from pytest_torchcompat.model.node_ids import stem_of
from pytest_torchcompat.model.plan import Plan

# Plugins that draw a seed of their own for each run, and how their option looks when it is not given.
_SEED_OPTIONS = {"randomly_seed": "default", "random_order_seed": "default:", "hypothesis_seed": "None"}
# An address, a time or a temporary name, which the other side's id will not share.
_UNSTABLE = re.compile(r"(?=[a-f]*\d)[0-9a-f]{6}|\d\d:\d\d|tmp\w{8}|torchcompat-")


class Seeder:
    """A generator that the project has seeded is left alone from then on, as plain pytest leaves it."""

    def __init__(self, plan: Plan, project: Path, on_cpu: bool) -> None:
        assert plan.seed is not None
        self.plan, self.project, self.on_cpu = plan, project, on_cpu
        self.current = plan.seed
        self.seeded_by_project: set[str] = set()
        self.seed_functions: dict[str, Callable[[int], None]] = {}
        self.torch_seed: int | None = None  # the last that we gave it
        self._watch(random)
        if "numpy.random" in sys.modules:
            self._watch(sys.modules["numpy.random"])
        around_import("numpy.random", self._importing_numpy)
        around_import("torch", self._importing_torch)
        self._reseed("")

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> None:
        for name, unset in _SEED_OPTIONS.items():
            if hasattr(config.option, name) and str(getattr(config.option, name)).startswith(unset):
                setattr(
                    config.option, name, self.plan.seed if name == "randomly_seed" else str(self.plan.seed)
                )

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        # No variation here: ids may come from random parameters, and a rerun must find the same ones.
        if isinstance(collector, pytest.File):
            self._reseed(str(collector.nodeid))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, Any, None]:
        name = str(item.nodeid).replace(str(self.project), "")
        parameters = name[len(stem_of(name)) :]
        if _UNSTABLE.search(parameters) and hasattr(item, "callspec"):
            name = f"{stem_of(name)} {sorted(item.callspec.indices.items())}"
        self._reseed(f"{self.plan.variation} {name}")
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_call(self) -> Generator[None, Any, None]:
        """In traces a test's own seed ends with it, or one that drifts would spoil all after it."""
        self._notice_torch_seed()
        before = set(self.seeded_by_project)
        yield
        if self.plan.traces:
            self.seeded_by_project, self.torch_seed = before, None

    def _reseed(self, subject: str) -> None:
        self.current = zlib.crc32(f"{self.plan.seed} {subject}".encode("utf-8", "backslashreplace"))
        for name, seed in self.seed_functions.items():
            if name not in self.seeded_by_project:
                seed(self.current)
        self._seed_torch()

    def _watch(self, module: ModuleType) -> None:
        """Python and NumPy do not tell what they were seeded with, so their `seed` is watched."""
        original = self.seed_functions[module.__name__] = module.seed

        def seed(*arguments: Any, **keywords: Any) -> Any:
            self.seeded_by_project.add(module.__name__)
            return original(*arguments, **keywords)

        # So that it can still be pickled, as a DataLoader's worker_init_fn is.
        seed.__module__, seed.__qualname__ = module.__name__, "seed"
        vars(module)["seed"] = seed

    def _notice_torch_seed(self) -> None:
        generator = getattr(sys.modules.get("torch"), "default_generator", None)
        if generator is not None and self.torch_seed not in (None, generator.initial_seed()):
            self.seeded_by_project.add("torch")

    def _seed_torch(self) -> None:
        self._notice_torch_seed()
        torch = sys.modules.get("torch")
        # torch.manual_seed formats the whole stack for each accelerator, which takes milliseconds.
        owner = getattr(torch, "default_generator", torch) if self.on_cpu else torch
        seed = getattr(owner, "manual_seed", None)
        if seed and "torch" not in self.seeded_by_project:
            with contextlib.suppress(RuntimeError):  # a broken GPU is the test's to report
                seed(self.current)
                self.torch_seed = self.current

    @contextlib.contextmanager
    def _importing_numpy(self) -> Iterator[None]:
        yield
        self._watch(sys.modules["numpy.random"])
        self.seed_functions["numpy.random"](self.current)

    @contextlib.contextmanager
    def _importing_torch(self) -> Iterator[None]:
        """Releases differ in how many numbers they draw while they load."""
        state, before = random.getstate(), set(self.seeded_by_project)
        yield
        random.setstate(state)
        self.seeded_by_project = before
        self._seed_torch()
