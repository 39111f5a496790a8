"""Options and wiring. Plugin objects are registered only where they are used."""

from __future__ import annotations

import os
import sys
from typing import Any, Generator

import pytest

from pytest_torchcompat._tested.pytest_host import state

MARKERS = (
    "torch_device(*devices, count=1): run only on these devices; with compat_device, once on each",
    "torch_version(specifier): run only on these torch releases, such as '>=2.1,<2.6'",
    "torch_xfail(specifier='*', device=None, raises=None, match=None, reason=''): must fail there",
    "torch_slow: a corpus case that compiles or starts processes",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("torchcompat", "PyTorch compatibility")
    group.addoption(
        "--torchcompat-device",
        action="append",
        metavar="DEVICES",
        help="comma-separated devices to test on, all of which must be present (default: those present)",
    )
    group.addoption(
        "--torchcompat-results", metavar="FILE", help="write a results file for torchcompat report"
    )
    group.addoption(
        "--torchcompat-only", metavar="ID", help="run only this test or file, whatever characters its id has"
    )
    group.addoption("--torchcompat-plan", metavar="FILE", help="internal: set by the torchcompat command")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Any, None]:
    """Recording starts here, since an error in conftest.py ends pytest before it is configured."""
    options = early_config.known_args_namespace
    recorded = None
    if options.torchcompat_plan or options.torchcompat_results:
        from pytest_torchcompat._tested.pytest_host import recording

        with state.usage_errors():
            recorded = recording.start(early_config, options)
    _prepare_devices(early_config, options)
    outcome = yield
    if recorded and outcome.excinfo:
        recorded.conftest_failed(outcome.excinfo[1])


def _prepare_devices(config: pytest.Config, options: Any) -> None:
    option = options.torchcompat_device
    if option and option != ["cpu"]:
        from pytest_torchcompat._shared.device import parse_devices
        from pytest_torchcompat._tested.pytest_host import devices

        with state.usage_errors():
            devices.prepare(config, parse_devices(option), bool(options.torchcompat_plan))


def pytest_configure(config: pytest.Config) -> None:
    for line in MARKERS:
        config.addinivalue_line("markers", line)
    _prepare_devices(config, config.option)
    if state.FRESH_PROCESS in os.environ:
        from pytest_torchcompat._tested.pytest_host.cuda_watch import watch_cuda

        watch_cuda(config)
    if config.option.torchcompat_only:
        from pytest_torchcompat._shared.wire.plan import ALONE, Plan
        from pytest_torchcompat._tested.pytest_host.narrowing import Narrower

        wanted = Plan(only=[config.option.torchcompat_only], scope=ALONE)
        config.pluginmanager.register(Narrower(wanted), "torchcompat-only")
    if config.getoption("torchcompat_plan") or config.getoption("torchcompat_results"):
        from pytest_torchcompat._tested.pytest_host import recording

        with state.usage_errors():
            recording.start(config, config.option).attach()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    # Remote xdist workers check their own machines; this one may well have no GPU.
    workers = [] if state.is_worker(config) else config.getoption("tx", None) or []
    if config.getoption("torchcompat_device"):
        with state.usage_errors():
            selection = state.selection(config)
            if all("popen" in worker for worker in workers):
                selection.require_present()


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if state.FIXTURE in metafunc.fixturenames:
        from pytest_torchcompat._tested.pytest_host.parametrize import parametrize_devices

        parametrize_devices(metafunc)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    if any(mark.name in state.MARK_NAMES for item in session.items for mark in item.iter_markers()):
        from pytest_torchcompat._tested.pytest_host.enforcement import MarkEnforcer

        if not session.config.pluginmanager.has_plugin("torchcompat-marks"):
            session.config.pluginmanager.register(MarkEnforcer(), "torchcompat-marks")


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    reports = [*terminalreporter.stats.get("failed", []), *terminalreporter.stats.get("error", [])]
    if not reports or config.getoption("torchcompat_plan"):
        return
    # Under xdist, only the workers have imported torch.
    if "torch" in sys.modules or any("torch" in report.longreprtext for report in reports):
        from pytest_torchcompat._tested.pytest_host.hints import show_hints

        show_hints(terminalreporter, config, reports)


@pytest.fixture
def compat_device(request: pytest.FixtureRequest) -> Any:
    """The `torch.device` that this test runs on."""
    from pytest_torchcompat._tested.pytest_host.enforcement import device_for_fixture

    return device_for_fixture(request)
