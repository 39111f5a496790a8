"""How time and memory grow with the input."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.start_up import ready
from benchmarks.speed.timing import TORCHCOMPAT, Cost, Row, cost, in_turn, side_by_side
from pytest_torchcompat._driver.cli.arguments import FORMATS
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.wire.results import Cell, Result
from pytest_torchcompat._shared.wire.results_file import write_results

_CELLS = 10
_FAILED = (1,)
_PROGRESS = "2026-01-05 10:20:30,123 - INFO - epoch 3 step {} loss 0.5678 lr 1e-3 torch.Size([32, 128])\n"
_ERROR = "TypeError: ReduceLROnPlateau.__init__() got an unexpected keyword argument 'verbose'\n"


def large_project(scratch: Path) -> Iterator[Row]:
    """The data set's files are sparse, so they take little disk unless something copies them."""
    for name in ("large", "small"):
        (scratch / name).mkdir()
        (scratch / name / "test_it.py").write_text("def test_it(): pass\n")
    for number in range(100_000):
        path = scratch / "large" / "data" / str(number // 1000) / f"{number}.bin"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.truncate(200_000)
    with ready(scratch) as interpreter:
        run = partial(cost, *TORCHCOMPAT, "run", "--torch", interpreter.path, "--", "test_it.py")
        large, small = side_by_side(
            *(partial(run, cwd=scratch / name) for name in ("large", "small")), rounds=3
        )
    work = "`run` of one test beside 20 GB in 100,000 files"
    yield Row(work, "the test alone", large.seconds, small.seconds, None)


def results(scratch: Path) -> Iterator[Row]:
    folders = [_write_cells(scratch / str(tests), tests) for tests in (100_000, 10_000)]
    large, small = side_by_side(*(partial(_judge, folder) for folder in folders), rounds=1, warm_up=False)
    work, against = "Merging, judging and reporting 10 cells of 100,000 tests", "10 of 10,000"
    yield Row(work, against, large.seconds, small.seconds, 12)
    yield Row("Its memory", against, large.megabytes, small.megabytes, 12, "MB")
    yield Row("Its memory", "1 GB", large.megabytes, 1000, 1, "MB")


def log(scratch: Path) -> Iterator[Row]:
    works = []
    for megabytes in (100, 10):
        with (scratch / f"{megabytes}.log").open("w") as file:
            file.writelines(map(_PROGRESS.format, range(megabytes * 10**6 // (len(_PROGRESS) + 4))))
            file.write(_ERROR)
        works.append(partial(cost, *TORCHCOMPAT, "explain", file.name, cwd=scratch, says="plateau-verbose"))
    large, small = side_by_side(*works, rounds=1, warm_up=False)
    yield Row("`explain` on a 100 MB log", "10 MB", large.seconds, small.seconds, None)
    yield Row("Its memory", "10 MB", large.megabytes, small.megabytes, None, "MB")


def _judge(folder: Path) -> Cost:
    """Merge the cells, report them in every format, and gate the first against the last."""
    files = [f"{number}.json" for number in range(_CELLS)]
    command = partial(cost, *TORCHCOMPAT, cwd=folder, codes=_FAILED)
    return in_turn(
        *(command("report", *files, "--format", form, "--output", f"report.{form}") for form in FORMATS),
        command("gate", "--from", files[0], "--to", files[-1], "--json", "gate.json", says="REGRESSED"),
    )


def _write_cells(folder: Path, tests: int) -> Path:
    for number in range(_CELLS):
        made = [_result(at, number) for at in range(tests)]
        release = f"2.{number}.0"
        write_results(folder / f"{number}.json", [Cell(release, "cpu", release, "3.12.1", True, made)])
    return folder


def _result(at: int, cell: int) -> Result:
    """In each cell another 1% fails, in 50 places, and 5% is skipped."""
    test = f"tests/unit/test_module_{at // 200}.py::TestLayer::test_forward[float32-case{at}]"
    duration = round((at * 7919 + cell) % 10007 / 10000, 4)
    if at % 100 == cell:
        location, traceback = (
            Location("package/layers.py", 1 + at // 100 % 50),
            f"    layer(inputs[{at}])\n" * 40,
        )
        return Result(test, "failed", duration, "", "RuntimeError", f"bad size {at}", location, traceback)
    if at % 20 == 15:
        return Result(test, "skipped", duration, message="needs cuda")
    return Result(test, "passed", duration)
