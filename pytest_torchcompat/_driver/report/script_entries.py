"""What reports say of scripts: their losses, and the packages that they lack."""

from __future__ import annotations

import shlex
from collections.abc import Iterable

from pytest_torchcompat._driver.envs.project.distributions import package_for
from pytest_torchcompat._driver.report.chart import Chart
from pytest_torchcompat._driver.report.document import Entry, Fact, Section, entry, shortened
from pytest_torchcompat._driver.report.judgement import CHANGED_LOSS, NOISE, SAME_LOSS, Training
from pytest_torchcompat._shared.text import one_line, plural
from pytest_torchcompat._shared.wire.results import Cell


def script_sections(cells: list[tuple[str, Cell]]) -> list[Section]:
    """For a run. Each cell comes with its label."""
    runs = [(label, test, test.script) for label, cell in cells for test in cell.tests if test.script]
    trained = [
        Entry(f"{test.id} on {label}: loss {_course(list(script.loss))}")
        for label, test, script in runs
        if script.loss
    ]
    swallowed = [
        entry(f"{test.id} on {label}, at {error.location}", Fact("", one_line(error.summary)))
        for label, test, script in runs
        for error in script.swallowed
    ]
    skipped = [
        Entry(f"{test.id} on {label}: {test.message}") for label, test, _ in runs if test.outcome == "skipped"
    ]
    passed_over = dict.fromkeys(line for _, _, script in runs for line in script.passed_over)
    return [
        Section("Training", trained),
        Section("Errors of torch that a script caught", shortened(swallowed)),
        Section("Skipped", skipped),
        Section("Passed over in notebooks", list(map(Entry, passed_over))),
        Section(
            "Missing packages", lacking_entries(name for _, _, script in runs for name in script.lacking)
        ),
    ]


def lacking_entries(modules: Iterable[str]) -> list[Entry]:
    names = sorted(set(modules), key=str.lower)
    options = shlex.join(part for name in dict.fromkeys(map(package_for, names)) for part in ("--with", name))
    advice = (
        "These names are guessed from the imports, so nothing was installed. Check them and add the line to "
        "the command, or install them yourself if you gave your own interpreter."
    )
    heading = f"The scripts import what is not installed: {', '.join(names)}"
    return [entry(heading, Fact("add", options, is_code=True), Fact("note", advice))] if names else []


def training_entry(training: Training) -> Entry:
    old, new, step = training.baseline.loss, training.target.loss, training.parts_at
    chart = Chart(old, new, step)
    if step is None:
        parting = ""
    elif step > min(len(old), len(new)):
        parting = f"at step {step}, which only one side makes"
    else:
        parting = f"at step {step}, from {_number(old[step - 1])} to {_number(new[step - 1])}"
    findings = {
        SAME_LOSS: "the losses agree",
        CHANGED_LOSS: "the losses change",
        NOISE: "the losses part, as rounding or the script's own randomness would part them",
    }
    return entry(
        f"{training.test}: {findings.get(training.finding, 'the losses were not judged')}",
        Fact("loss", chart.text(), is_code=True, chart=chart),
        Fact("baseline", _course(old)),
        Fact("target", _course(new)),
        Fact("parting", parting),
        Fact("line", str(training.location)),
    )


def _course(losses: list[float | None]) -> str:
    if not losses:
        return "no optimizer step"
    return f"{_number(losses[0])} to {_number(losses[-1])} in {plural(len(losses), 'step')}"


def _number(loss: float | None) -> str:
    return "no finite loss" if loss is None else f"{loss:.6g}"
