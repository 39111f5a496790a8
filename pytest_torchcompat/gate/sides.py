"""Gets the results of the baseline and of the target: by running the tests, or from a file."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from pytest_torchcompat.environments.interpreter import Interpreter
from pytest_torchcompat.environments.processes import stop_requested
from pytest_torchcompat.environments.provider import Provider
from pytest_torchcompat.environments.targets import Target
from pytest_torchcompat.gate.bench import Bench
from pytest_torchcompat.model.device import Device
from pytest_torchcompat.model.errors import TorchcompatError, UsageError
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.release import Release
from pytest_torchcompat.model.results import Cell, merge, tally
from pytest_torchcompat.model.results_file import read_results
from pytest_torchcompat.model.trace import OLDEST_TRACED


@dataclass
class Side:
    cell: Cell
    target: Target | None = None  # None for stored results
    release: Release | None = None
    interpreter: Interpreter | None = None

    @classmethod
    def parse(cls, text: str, option: str, device: Device | None) -> Side:
        """`device` is None where the user named none, and stored results may then be of any."""
        if text.lower().endswith(".json"):
            return cls(_stored_cell(Path(text), device))
        return cls(Cell(text, ""), Target.parse(text).single(option))


@contextlib.contextmanager
def tested(sides: list[Side], bench: Bench, provider: Provider, for_drift: bool) -> Iterator[None]:
    """Fill in the sides' cells, and hold their environments for reruns."""
    try:
        _run_first(sides, bench, provider, for_drift)
        yield
    finally:
        for side in sides:
            if side.interpreter:
                side.interpreter.close()


def _run_first(sides: list[Side], bench: Bench, provider: Provider, for_drift: bool) -> None:
    live = [side for side in sides if side.target]
    for side in live:
        side.cell.device = str(bench.device)
        with _noting_failure(side):
            _resolve(side, bench, provider)
        if for_drift and side.release and side.release < OLDEST_TRACED:
            raise UsageError(f"--drift needs torch {OLDEST_TRACED.series} or later, not {side.release}")
    if any(side.cell.problems for side in live):
        return _abandon(live)
    # The older release leads, since it allows fewer versions of everything else.
    live.sort(key=lambda side: (side.interpreter is None, side.release))
    like = next((side.interpreter for side in live if side.interpreter), None)
    releases = [side.release for side in live if side.release and not side.interpreter]
    recipe = bench.subject.recipe
    python = provider.shared_python(releases, bench.device, recipe, like) if releases else None
    running: list[tuple[Side, Future[Cell]]] = []
    with ThreadPoolExecutor(bench.jobs) as pool:
        try:
            for side in live:
                with _noting_failure(side):
                    assert side.release
                    side.interpreter = side.interpreter or provider.provide(
                        side.release, bench.device, recipe, python, like
                    )
                    like = like or side.interpreter
                    running.append(
                        (side, pool.submit(_run, side, bench, side is sides[-1] or len(live) == 1))
                    )
                if not side.interpreter:
                    break
        except BaseException:
            stop_requested.set()
            raise
    for side, future in running:
        side.cell = future.result()
    return _abandon([side for side in live if not side.interpreter])


def _resolve(side: Side, bench: Bench, provider: Provider) -> None:
    assert side.target
    if side.target.releases is None:
        side.interpreter = provider.existing(side.target)
        side.release = side.interpreter.release
    else:
        (side.release,) = side.target.resolve(provider.releases, bench.device)
        provider.releases.offers(side.release, bench.device)  # fail before the other side is built
    side.cell.torch = str(side.release)


def _run(side: Side, bench: Bench, keeps_outputs: bool) -> Cell:
    assert side.interpreter and side.target
    cell = bench.run_whole(side.interpreter, bench.device, Plan(keeps_outputs=keeps_outputs))
    cell.targets = [side.target.text]
    bench.progress.say(f"torch {cell.label}: {tally(cell)}")
    return cell


def _abandon(sides: list[Side]) -> None:
    for side in sides:
        side.cell.problems = side.cell.problems or ["not run, since the other side could not be"]


@contextlib.contextmanager
def _noting_failure(side: Side) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except TorchcompatError as error:
        side.cell.problems.append(str(error))


def _stored_cell(path: Path, device: Device | None) -> Cell:
    every = merge(read_results(path))
    cells = [cell for cell in every if device is None or cell.device == str(device)]
    if not cells:
        return Cell(
            "unknown", str(device or "cpu"), problems=[f"{path} has no results for {device or 'any cell'}"]
        )
    if len(cells) > 1:
        raise UsageError(
            f"{path} holds several cells ({', '.join(cell.label for cell in cells)}), and the gate compares "
            "one with one: choose with --device, or store each release in a file of its own"
        )
    return cells[0]
