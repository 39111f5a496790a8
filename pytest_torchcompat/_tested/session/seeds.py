"""Gives each file and each item the same random numbers on every release, unless the project seeds.

The three global generators are seeded before each item. A generator that asks the system for its seed, such
as NumPy's `default_rng()`, gets the next of a series that starts anew with each item.
"""

from __future__ import annotations

import contextlib
import os
import random
import sys
import zlib
from types import ModuleType
from typing import Any, Callable, Iterator

from pytest_torchcompat._tested.intercept.import_hooks import around_import, once_imported
from pytest_torchcompat._tested.intercept.wrapping import wrap


class Seeds:
    """A generator that the project has seeded is left alone from then on, as plain pytest leaves it."""

    def __init__(self, seed: int, on_cpu: bool) -> None:
        self.seed = self.current = seed
        self.on_cpu = on_cpu
        self.seeded_by_project: set[str] = set()
        self.seed_functions: dict[str, Callable[[int], None]] = {}
        self.torch_seed: int | None = None  # the last that we gave it
        self._series, self._forks = random.Random(seed), 0
        self._watch(random)
        wrap(random.Random, "seed", self._seed_own_generator)
        once_imported("numpy.random", self._watch)
        once_imported("numpy.random", self._replace_numpys_entropy)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(before=self._count_fork, after_in_child=self._branch_series)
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
        self._series, self._forks = random.Random(self.current), 0
        for name, seed in self.seed_functions.items():
            if name not in self.seeded_by_project:
                seed(self.current)
        self._seed_torch()

    def _watch(self, module: ModuleType) -> None:
        """Python and NumPy do not tell what they were seeded with, so their `seed` is watched."""
        original = self.seed_functions[module.__name__] = module.seed

        def seed(*arguments: Any, **keywords: Any) -> Any:
            self.seeded_by_project.add(module.__name__)
            if all(each is None for each in (*arguments, *keywords.values())):
                return original(self._series.getrandbits(32))
            return original(*arguments, **keywords)

        # So that it can still be pickled, as a DataLoader's worker_init_fn is.
        seed.__module__, seed.__qualname__ = module.__name__, "seed"
        vars(module)["seed"] = seed
        original(self.current)

    def _seed_own_generator(
        self, original: Callable[..., None], generator: Any, a: Any = None, *rest: Any, **keywords: Any
    ) -> None:
        """Not the standard library's own: tempfile would give every process the same names."""
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals is vars(random):
            frame = frame.f_back
        is_from_standard_library = os.path.dirname(frame.f_code.co_filename) == os.path.dirname(
            random.__file__
        )
        if a is None and not is_from_standard_library:
            a = self._series.getrandbits(64)
        original(generator, a, *rest, **keywords)

    def _replace_numpys_entropy(self, module: ModuleType) -> None:
        """Every generator of NumPy 1.17 or later that is given no seed asks this one function."""
        for owner in (getattr(module, name, None) for name in ("bit_generator", "_bit_generator")):
            wrap(owner, "randbits", lambda _, bits: self._series.getrandbits(bits))

    def _count_fork(self) -> None:
        self._forks += 1

    def _branch_series(self) -> None:
        """Or each worker of a DataLoader would draw the same numbers."""
        self._series, self._forks = random.Random(self._series.getrandbits(64) + self._forks), 0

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
        series, self._series = self._series, random.Random(self.current)
        yield
        random.setstate(state)
        self.seeded_by_project, self._series = before, series
        torch = sys.modules["torch"]
        for owner in (torch, getattr(torch, "random", None)):
            wrap(owner, "seed", lambda _: torch.manual_seed(self._series.getrandbits(32)).initial_seed())
        self._seed_torch()
