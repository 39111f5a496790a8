"""Judges a script's two loss curves, with what the traces show and with control runs of the baseline."""

from __future__ import annotations

from dataclasses import dataclass, field

from pytest_torchcompat._driver.checks.values.alignment import FREE, SUSPECT, UNEXPLAINED, Comparison
from pytest_torchcompat._driver.checks.values.curves import Curves, Losses
from pytest_torchcompat._driver.checks.values.search import DriftSearch
from pytest_torchcompat._driver.report.judgement import (
    CHANGED_LOSS,
    NOISE,
    SAME_LOSS,
    Curve,
    Drift,
    Training,
)
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.processes import check_stop
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._shared.wire.results import PASSES, ScriptRun

_MOST_CONTROLS = 2


@dataclass
class LossCheck:
    script: str
    before: ScriptRun
    after: ScriptRun
    runner: CellRunner
    baseline: Side | None  # None where it cannot be run again
    controls: list[Losses] = field(default_factory=list)

    def __post_init__(self) -> None:
        old, new = self.before.loss, self.after.loss
        self.curves = Curves(old, new, self.before.is_low_precision)
        self.training = Training(
            self.script, Curve(list(old)), Curve(list(new)), parts_at=self.curves.parts_at
        )

    def judge(self, search: DriftSearch | None) -> Drift | None:
        """Gives a finding only for a change that no traced call accounts for."""
        training, step = self.training, self.curves.parts_at
        training.finding, training.compared_steps = (
            NOISE if step else SAME_LOSS,
            self.curves.compared_steps([]),
        )
        if not step:
            return None
        sites = search.drifted.items() if search else ()
        changed = [(site.tests.get(self.script, step), operation.location) for operation, site in sites]
        earlier = [each for each in changed if each[0] < step]
        if earlier:  # the latest is the likeliest, as the curves agreed for longer after the others
            training.finding, training.location = CHANGED_LOSS, max(earlier, key=lambda each: each[0])[1]
            training.compared_steps += 1
            return None
        first = search.first_difference.get(self.script) if search else None
        if first and self._is_magnified_outside_the_model(first, step):
            training.location = first.call.location
            return None
        is_changed = self.is_changed()
        training.compared_steps = self.curves.compared_steps(self.controls)
        if not is_changed:
            return None
        training.finding = CHANGED_LOSS
        training.location = (
            first.call.location if first and _parts(first, step) else self.before.loss_location
        )
        old, new = (_shown(losses, step) for losses in (self.curves.old, self.curves.new))
        return Drift(
            test=self.script,
            tests=[self.script],
            location=training.location,
            op="training",
            what="loss",
            old=old,
            new=new,
        )

    def is_shown_on(self, side: Side) -> bool | None:
        losses = self._losses_on(side, Plan(only=[self.script]))
        curves = Curves(self.curves.old, losses or (), self.curves.is_low_precision)
        return None if losses is None else curves.is_changed(self.controls)

    def _is_magnified_outside_the_model(self, first: Comparison, step: int) -> bool:
        """As by a solver or an eigenvector's sign. Nudging the parameters would not show that."""
        is_from_rounding = first.is_slight or first.verdict != UNEXPLAINED
        uses_parameters = (
            "1" in first.call.tracked
            or first.call.op.endswith(".step")
            or first.call.op.startswith("clip_grad")
        )
        is_in_time = first.call.step < step and (
            first.call.step >= step - 2 or not self.curves.parts_suddenly
        )
        return is_in_time and (first.verdict == FREE or (is_from_rounding and not uses_parameters))

    def is_changed(self) -> bool:
        """One control that parts as far is enough to clear it."""
        while self.baseline and self.curves.parts_at and len(self.controls) < _MOST_CONTROLS:
            if self.controls and not self.curves.is_changed(self.controls):
                break
            self.runner.progress.say(f"the losses part: measuring what rounding alone does to {self.script}")
            control = self._losses_on(self.baseline, Plan(only=[self.script], nudge=len(self.controls) + 1))
            if control is None:
                raise TorchcompatError(f"the losses of {self.script} part, and its control run failed")
            self.controls.append(control)
        return self.curves.is_changed(self.controls)

    def _losses_on(self, side: Side, plan: Plan) -> Losses | None:
        cell = self.runner.run(side, plan)
        check_stop()
        found = (test.script for test in cell.tests if test.id == self.script and test.outcome in PASSES)
        return next((script.loss for script in found if script), None)


def _parts(first: Comparison, step: int) -> bool:
    """Whether that call comes just in time to part the curves. An update shows in the next step's loss."""
    steps_before = step - first.call.step
    return (first.verdict, steps_before) in ((UNEXPLAINED, 1), (SUSPECT, 1), (SUSPECT, 2))


def _shown(losses: Losses, step: int) -> str:
    if step > len(losses):
        return f"it ends after {plural(len(losses), 'step')}"
    loss = losses[step - 1]
    return f"{'no finite number' if loss is None else f'{loss:.6g}'} at step {step}"
