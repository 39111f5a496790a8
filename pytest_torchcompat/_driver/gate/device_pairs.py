"""Pairs the tests of two devices, whose ids differ by their device parameter. Pure."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.device import CPU, Device
from pytest_torchcompat._shared.wire.results import Cell, Result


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


def with_other_ids(cell: Cell, own_ids: Mapping[str, str]) -> Cell:
    if not own_ids:
        return cell
    known_as: dict[str, list[str]] = {}
    for other, own in own_ids.items():
        known_as.setdefault(own, []).append(other)
    return replace(
        cell,
        tests=[
            test._replace(id=name)
            for test in cell.tests
            for name in known_as.get(test.id, [] if test.id in own_ids else [test.id])
        ],
    )


def _is_for_another(test: Result, old: Device, new: Device) -> bool:
    """On the CPU the project's own `skipif` counts too, if it asks for the baseline's kind of device."""
    asks_for_it = new == CPU and re.search(rf"(?<![a-z])({old.in_torch.kind}|gpu)", test.message.lower())
    return test.outcome == "skipped" and bool(test.needs_other_device or asks_for_it)
