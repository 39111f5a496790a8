"""Gives each file and each item the same random numbers on every release, unless the project seeds."""

from __future__ import annotations

import contextlib
import random
import sys
import zlib
from types import ModuleType
from typing import Any, Callable, Iterator

from pytest_torchcompat._tested.intercept.import_hooks import around_import, once_imported


class Seeds:
    """A generator that the project has seeded is left alone from then on, as plain pytest leaves it."""

    def __init__(self, seed: int, on_cpu: bool) -> None:
        self.seed = self.current = seed
        self.on_cpu = on_cpu
        self.seeded_by_project: set[str] = set()
        self.seed_functions: dict[str, Callable[[int], None]] = {}
        self.torch_seed: int | None = None  # the last that we gave it
        self._watch(random)
        once_imported("numpy.random", self._watch)
        around_import("torch", self._importing_torch)
        self.reseed("")

    @contextlib.contextmanager
    def forgetting(self) -> Iterator[None]:
        """A seed that the project gives in this block holds only until the next `reseed`."""
        self._notice_torch_seed()
        before = set(self.seeded_by_project)
        yield
        self.seeded_by_project, self.torch_seed = before, None

    def reseed(self, item: str) -> None:
        self.current = zlib.crc32(f"{self.seed} {item}".encode("utf-8", "backslashreplace"))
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
        original(self.current)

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
    def _importing_torch(self) -> Iterator[None]:
        """Releases differ in how many numbers they draw while they load."""
        state, before = random.getstate(), set(self.seeded_by_project)
        yield
        random.setstate(state)
        self.seeded_by_project = before
        self._seed_torch()
