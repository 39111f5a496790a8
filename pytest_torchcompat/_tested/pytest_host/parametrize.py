"""Gives a test that uses `compat_device` one run for each of its devices."""

from __future__ import annotations

from typing import Iterable

import pytest

from pytest_torchcompat._shared.device import CPU
from pytest_torchcompat._shared.errors import TorchcompatError, UsageError
from pytest_torchcompat._tested.pytest_host import marks, state


def parametrize_devices(metafunc: pytest.Metafunc) -> None:
    # A mark on a `pytest.param` shows only on the calls made so far, which have no public name.
    calls = metafunc._calls
    if any(state.FIXTURE in call.params for call in calls):
        return
    every = [name for call in calls for name in _device_names(metafunc, call.marks)]
    metafunc.parametrize(
        state.FIXTURE, list(dict.fromkeys(every or _device_names(metafunc, []))), indirect=True
    )
    metafunc._calls[:] = [
        call for call in metafunc._calls if call.params[state.FIXTURE] in _device_names(metafunc, call.marks)
    ]


def _device_names(metafunc: pytest.Metafunc, parameter_marks: Iterable[pytest.Mark]) -> list[str]:
    selection = state.selection(metafunc.config)
    try:
        found = marks.read_all(marks.torch_device, marks.closest_first(metafunc.definition, parameter_marks))
    except UsageError:
        return [str(CPU)]  # reported when the test is set up, so that its neighbours still run
    if found:
        return [str(device) for listed in found[0].devices for device in selection.narrow(listed)]
    try:
        return [str(device) for device in selection.devices()]
    except TorchcompatError as error:
        pytest.fail(f"{metafunc.definition.nodeid}: {error}", pytrace=False)
