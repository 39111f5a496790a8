"""Judges a script's two loss curves.

Curves that part have changed unless something shows that rounding parted them. In this order:

1. A traced call changed before that step. That call is the finding, and the curves need none of their own.
2. Rounding grew outside the model, as in an iterative solver, and the trace leads from there to the loss.
3. The baseline parts from itself as far when its parameters are nudged in their last bits: the control.

An excuse leaves the later steps uncompared. If the baseline does not even repeat itself, that is a doubt.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from pytest_torchcompat._driver.checks.values.alignment import FREE, SUSPECT, UNEXPLAINED, Comparison
from pytest_torchcompat._driver.checks.values.curves import Curves, Losses
from pytest_torchcompat._driver.checks.values.drift import drift_finding
from pytest_torchcompat._driver.checks.values.flow import DOES_NOT_REACH, MAY_REACH, REACHES, way_to_loss
from pytest_torchcompat._driver.checks.values.search import TracedSides
from pytest_torchcompat._driver.gate.results import Finding, Remark, remark
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.launch import Side
from pytest_torchcompat._driver.system.processes import check_stop
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.location import UNKNOWN, Location
from pytest_torchcompat._shared.text import plural
from pytest_torchcompat._shared.wire.plan import Plan
from pytest_torchcompat._shared.wire.results import Result, ScriptRun

# What a script's two curves show.
SAME_LOSS, CHANGED_LOSS, NOISE, NOT_JUDGED = "same", "changed", "noise", "not-judged"
_MOST_CONTROLS = 2


@dataclass(frozen=True)
class Curve:
    loss: list[float | None] = field(default_factory=list)  # None where it is not known or not finite


@dataclass(frozen=True)
class Training:
    """One script's losses on both sides."""

    test: str
    baseline: Curve
    target: Curve
    finding: str = NOT_JUDGED
    parts_at: int | None = None  # the step, counted from 1
    location: Location = UNKNOWN  # of the line that parts them
    compared_steps: int = 0  # at which a change would have shown


@dataclass(frozen=True)
class JudgedLosses:
    training: Training
    finding: Finding | None = None
    doubt: Remark | None = None


class LossCheck:
    def __init__(
        self, before: Result, after: Result, runner: CellRunner, baseline: Side | None, has_failed: bool
    ) -> None:
        """`baseline` is None where it cannot be run again."""
        self.script, self.outcome, self.runner, self.baseline = before.id, before.outcome, runner, baseline
        self.before, self.after = before.script or ScriptRun(), after.script or ScriptRun()
        old, new = self.before.loss, self.after.loss
        # A failure of the target has been judged already. Here only the steps before it count.
        self.curves = Curves(old[: len(new)] if has_failed else old, new, self.before.is_low_precision)
        self.unjudged = Training(
            self.script, Curve(list(old)), Curve(list(new)), parts_at=self.curves.parts_at
        )
        self.controls: list[Losses] = []

    def judge(self, traced: TracedSides | None) -> JudgedLosses:
        step = self.curves.parts_at
        training = replace(self.unjudged, compared_steps=self.curves.compared_steps([]))
        if not step:
            return JudgedLosses(replace(training, finding=SAME_LOSS) if training.compared_steps else training)
        line = traced.changed_before(self.script, step) if traced else None
        if line:
            compared = training.compared_steps + 1
            return JudgedLosses(
                replace(training, finding=CHANGED_LOSS, location=line, compared_steps=compared)
            )
        first = traced.survey.first_difference.get(self.script) if traced else None
        way = DOES_NOT_REACH
        if traced and first and self._is_magnified_outside_the_model(first, step):
            way = way_to_loss(first.call, *traced.traces_of(self.script), step)
            if way == REACHES:
                return JudgedLosses(replace(training, finding=NOISE, location=first.call.location))
        is_changed = self.is_changed()
        training = replace(training, compared_steps=self.curves.compared_steps(self.controls))
        if not is_changed:
            return JudgedLosses(replace(training, finding=NOISE), doubt=self._doubt_about_noise(training))
        if first and way == MAY_REACH:
            return JudgedLosses(
                training, doubt=remark("noise-or-change", step=step, line=str(first.call.location))
            )
        line = first.call.location if first and _parts(first, step) else self.before.loss_location
        old, new = (_shown(losses, step) for losses in (self.curves.old, self.curves.new))
        training = replace(training, finding=CHANGED_LOSS, location=line)
        return JudgedLosses(training, drift_finding([self.script], line, "training", "loss", old, new))

    def is_changed(self) -> bool:
        """Runs as many controls as it takes. Each can only make the noise larger."""
        while self.baseline and len(self.controls) < _MOST_CONTROLS and self._may_be_changed():
            self.runner.progress.say(f"{self.script}: the losses part, so seeing what rounding alone does")
            self.controls.append(self._baselines_losses(nudge=len(self.controls) + 1))
        return self.curves.is_changed(self.controls)

    def is_shown_on(self, side: Side) -> bool | None:
        losses = self._losses_on(side, nudge=0)
        curves = Curves(self.curves.old, losses or (), self.curves.is_low_precision)
        return None if losses is None else curves.is_changed(self.controls)

    def _may_be_changed(self) -> bool:
        return self.curves.is_changed(self.controls) if self.controls else bool(self.curves.parts_at)

    def _doubt_about_noise(self, training: Training) -> Remark | None:
        """A nudge that parts the curves at a stroke proves nothing of a script that cannot repeat itself."""
        if self.baseline and any(self._with_baseline(control).is_changed([]) for control in self.controls):
            again = self._with_baseline(self._baselines_losses(nudge=0))
            if again.is_changed([]):
                return remark("not-repeatable", step=again.parts_at or 1)
        return None if training.compared_steps else remark("no-step-compared")

    def _with_baseline(self, losses: Losses) -> Curves:
        return Curves(self.before.loss, losses, self.curves.is_low_precision)

    def _is_magnified_outside_the_model(self, first: Comparison, step: int) -> bool:
        """As by a solver or an eigenvector's sign. Nudging the parameters would not show that."""
        call = first.call
        is_from_rounding = first.is_slight or first.verdict != UNEXPLAINED
        uses_parameters = call.is_tracked or call.op.endswith(".step") or call.op.startswith("clip_grad")
        is_in_time = call.step < step and (call.step >= step - 2 or not self.curves.parts_suddenly)
        return is_in_time and (first.verdict == FREE or (is_from_rounding and not uses_parameters))

    def _baselines_losses(self, nudge: int) -> Losses:
        assert self.baseline
        losses = self._losses_on(self.baseline, nudge)
        if losses is None:
            raise TorchcompatError(f"the losses of {self.script} part, and its control run failed")
        return losses

    def _losses_on(self, side: Side, nudge: int) -> Losses | None:
        cell = self.runner.run(side, Plan(only=[self.script], nudge=nudge))
        check_stop()
        found = (test.script for test in cell.tests if (test.id, test.outcome) == (self.script, self.outcome))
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
