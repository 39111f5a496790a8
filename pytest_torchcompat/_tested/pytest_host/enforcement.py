"""Applies the marks as tests run: skips, devices and strict expected failures."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Generator

import pytest

from pytest_torchcompat._shared.device import CPU, SIMULATED, Device
from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._tested.pytest_host import marks, state
from pytest_torchcompat._tested.pytest_host.cuda_watch import watch_cuda
from pytest_torchcompat._tested.session import installed_torch


@dataclass
class _ExpectedFailure:
    marks: list[marks.XfailMark]
    in_body: bool = False  # reports made now are those of subtests
    subtest_failed: bool = False


_EXPECTED: pytest.StashKey[_ExpectedFailure] = pytest.StashKey()


class MarkEnforcer:
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        try:
            reason = _prepare(item)
        except TorchcompatError as error:
            raise pytest.fail.Exception(f"{item.nodeid}: {error}", pytrace=False) from None
        if reason:
            # pytest's own hook runs next, and reports the skip at the test's line.
            item.add_marker(pytest.mark.skip(reason=reason))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, Any, None]:
        expected = item.stash.get(_EXPECTED, _ExpectedFailure([]))
        expected.in_body = True
        yield
        expected.in_body = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        report = (yield).get_result()
        expected = item.stash.get(_EXPECTED, None)
        if expected is None or call.when == "teardown" or item.config.getoption("runxfail", False):
            return
        if report.failed and call.excinfo:
            expected.subtest_failed = expected.in_body
            met = [mark for mark in expected.marks if mark.accepts(call.excinfo.value)]
            if met:
                _xfail(item, report, met[0])
            else:
                report.sections.append(("torch_xfail", f"this is another error: {expected.marks[0]}"))
        elif report.passed and call.when == "call" and not expected.in_body:
            if expected.subtest_failed:
                _xfail(item, report, expected.marks[0])
            elif _is_for_real_cuda(item, expected.marks):
                report.outcome = "skipped"
                report.longrepr = (str(item.path), 0, f"cuda-sim does not show this: {expected.marks[0]}")
            else:
                report.outcome = "failed"
                report.longrepr = f"[XPASS(strict)] the test passed, but {expected.marks[0]}"


def device_for_fixture(request: pytest.FixtureRequest) -> Any:
    torch = installed_torch.load()
    if torch is None:
        pytest.skip("needs torch; torch is not installed")
    device, reason = _choose_device(request.node)
    if reason:
        pytest.skip(reason)
    _note_device(request.node, device)
    return torch.device(str(device.in_torch))


def _note_device(item: pytest.Item, device: Device) -> None:
    state.facts(item)["device"] = str(device)
    if device.kind == "cuda":
        watch_cuda(item.config)


def _xfail(item: pytest.Item, report: pytest.TestReport, mark: marks.XfailMark) -> None:
    report.outcome = "skipped"
    report.wasxfail = str(mark)
    state.facts(item)["declared"] = True


def _is_for_real_cuda(item: pytest.Item, applying: list[marks.XfailMark]) -> bool:
    is_simulated = state.facts(item).get("device", "").startswith(SIMULATED)
    return is_simulated and all(
        mark.devices and all(device.kind != SIMULATED for device in mark.devices) for mark in applying
    )


def _marks_of(item: pytest.Item) -> list[pytest.Mark]:
    callspec = getattr(item, "callspec", None)
    return list(marks.closest_first(item, callspec.marks if callspec else []))


def _prepare(item: pytest.Item) -> str:
    """The reason to skip the test, if any. Every mark is checked first, so a skip hides no mistake."""
    found = _marks_of(item)
    versions = marks.read_all(marks.torch_version, found)
    xfails = marks.read_all(marks.torch_xfail, found)
    has_device_mark = bool(marks.read_all(marks.torch_device, found))

    release = installed_torch.release() if versions or xfails else None
    for version in versions:
        if release is None or release not in version.releases:
            state.facts(item)["declared"] = release is not None
            fact = f"this is {release}" if release else "torch is not installed"
            why = f" ({version.reason})" if version.reason else ""
            return f"needs torch {version.releases}; {fact}{why}"
    if not (has_device_mark or xfails):
        return ""
    device, reason = _choose_device(item)
    if reason:
        return reason
    _note_device(item, device)
    applying = [mark for mark in xfails if release and mark.applies(release, device)]
    if applying:
        item.stash[_EXPECTED] = _ExpectedFailure(applying)
    return ""


def _choose_device(item: pytest.Item) -> tuple[Device, str]:
    """The device that the test runs on, and the reason to skip if there is none."""
    selection = state.selection(item.config)
    found = marks.read_all(marks.torch_device, _marks_of(item))
    count = found[0].count if found else 1
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    if state.FIXTURE in parameters:
        candidates = [Device.parse(str(parameters[state.FIXTURE]))]
    elif found:
        candidates = [device for listed in found[0].devices for device in selection.narrow(listed)]
    else:
        candidates = selection.asked[:1] or [CPU]
    reasons = []
    for device in candidates:
        reasons.append(selection.why_not(device, count))
        if not reasons[-1]:
            return device, ""
    state.facts(item)["needs_other_device"] = not any(map(selection.is_selected, candidates))
    need = " or ".join(str(device) if count == 1 else f"{count} {device} devices" for device in candidates)
    return candidates[0], f"needs {need}; {'; '.join(dict.fromkeys(reasons))}"
