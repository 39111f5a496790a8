"""Gives a test the same id on both sides, so that the checks can take an id for what it says.

Two devices' ids differ by their device parameter. An id may also hold a time or an address. Such ids are
paired by their position, but only if the baseline does not repeat them itself: otherwise the upgrade has
changed them.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import NamedTuple

from pytest_torchcompat._driver.gate.first_runs import FirstRun
from pytest_torchcompat._driver.run.cell_runner import CellRunner
from pytest_torchcompat._driver.run.item_names import ItemNames, align, renamed_families, with_other_ids
from pytest_torchcompat._shared.device import CPU, Device
from pytest_torchcompat._shared.wire.plan import ALONE, Plan
from pytest_torchcompat._shared.wire.results import Cell, Result
from pytest_torchcompat._shared.wire.results_file import with_hidden_ids


class PairedRuns(NamedTuple):
    baseline: FirstRun
    target: FirstRun
    unstable: frozenset[str]  # the families whose ids change on every run


def paired(baseline: FirstRun, target: FirstRun, runner: CellRunner) -> PairedRuns:
    names = runner.workload.names
    if baseline.cell.device != target.cell.device and baseline.device != target.device:
        cells = pair_devices(baseline.cell, target.cell, names)
        baseline = replace(baseline, cell=cells.baseline, own_ids=cells.own_ids)
        target = replace(target, cell=cells.target)
    if not (baseline.side and target.side):  # a file holds no secret, not even in an id
        baseline, target = (replace(run, cell=with_hidden_ids(run.cell)) for run in (baseline, target))
    renamed = renamed_families(baseline.cell, target.cell, names)
    if not renamed or not baseline.side:
        return PairedRuns(baseline, target, frozenset())
    again = runner.run(baseline.side, Plan(only=renamed, scope=ALONE))
    unstable = frozenset(renamed).intersection(renamed_families(baseline.cell, again, names))
    return PairedRuns(
        baseline, replace(target, cell=align(target.cell, baseline.cell, unstable, names)), unstable
    )


class Paired(NamedTuple):
    baseline: Cell  # under the target's ids
    target: Cell
    own_ids: dict[str, str]  # the baseline's, by the target's


def pair_devices(baseline: Cell, target: Cell, names: ItemNames) -> Paired:
    old_device, new_device = Device.parse(baseline.device), Device.parse(target.device)
    before, after = ({test.id: test for test in cell.tests} for cell in (baseline, target))
    ran_before, ran_after = (
        {test.id for test in cell.tests if test.outcome != "skipped"} for cell in (baseline, target)
    )

    def neutral(test: str) -> str:
        return names.without_device(names.without_device(test, old_device), new_device)

    # The baseline's test for its own device stands first, and a placeholder for the target's only after it.
    partners = {neutral(test): test for test in before if test not in ran_before and neutral(test) != test}
    partners.update(
        {name: test for test in before if (name := names.without_device(test, old_device)) != test}
    )
    own_ids = {
        test: partners[name]
        for test in after
        if test not in ran_before and (name := names.without_device(test, new_device)) in partners
    }
    # A test for the baseline's device alone is listed as `cuda` where `cuda-sim` is not selected.
    for test in after.keys() - before.keys() - own_ids.keys():
        if after[test].needs_other_device and neutral(test) in partners:
            own_ids[test] = partners[neutral(test)]
    # Once a test has run on the target's device, its forms for other devices are not missed.
    covered = {neutral(test) for test in ran_after if names.without_device(test, new_device) != test}
    spare = {
        test
        for test in {*before, *after} - ran_after
        if neutral(test) in covered and names.without_device(test, new_device) != neutral(test)
    }
    spare |= {test for test in before.keys() - after.keys() - ran_before if neutral(test) in covered}
    own_ids.update({test: test for test in own_ids.values() if test in after})
    old = with_other_ids(baseline, own_ids)
    return Paired(
        replace(old, tests=[test for test in old.tests if test.id not in spare]),
        replace(
            target,
            tests=[
                test._replace(declared=True) if _is_for_another(test, old_device, new_device) else test
                for test in target.tests
                if test.id not in spare
            ],
        ),
        own_ids,
    )


def _is_for_another(test: Result, old: Device, new: Device) -> bool:
    """On the CPU the project's own `skipif` counts too, if it asks for the baseline's kind of device."""
    asks_for_it = new == CPU and re.search(rf"(?<![a-z])({old.in_torch.kind}|gpu)", test.message.lower())
    return test.outcome == "skipped" and bool(test.needs_other_device or asks_for_it)
