"""The files that were asked of pytest. One run of a command delivers them, and the others must not."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import pytest

from pytest_torchcompat._shared.wire.events import Emit, OutputsAsked

# Those of pytest, pytest-html, -reportlog, -json-report, -benchmark, allure-pytest and this plugin.
_OPTIONS = (
    *("xmlpath", "log_file", "debug", "htmlpath", "report_log", "json_report_file", "benchmark_json"),
    *("allure_report_dir", "torchcompat_results"),
)
_COVERAGE_SETTINGS = {"xml": "xml_output", "html": "html_dir", "json": "json_output", "lcov": "lcov_output"}


def discard_outputs(config: pytest.Config, options: argparse.Namespace) -> None:
    """Send them to this run's own temporary folder."""
    for name, path in _named(config, options).items():
        private = Path(tempfile.gettempdir(), f"torchcompat-{name}")
        setattr(options, name, str(private) if isinstance(path, str) else private)
    reports = getattr(options, "cov_report", None) or {}
    for kind in [kind for kind in reports if kind in _COVERAGE_SETTINGS]:
        reports[kind] = os.path.join(tempfile.gettempdir(), f"torchcompat-coverage-{kind}")


class Outputs:
    def __init__(self, config: pytest.Config, emit: Emit) -> None:
        self.emit = emit
        self.moved: dict[str, str] = {}
        if config.option.basetemp:  # pytest empties it, so two runs cannot share it
            asked = _absolute(config.option.basetemp)
            config.option.basetemp = self.moved[asked] = os.path.join(tempfile.gettempdir(), "basetemp")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        config = session.config
        paths = [_absolute(path) for path in (*_named(config, config.option).values(), *_of_coverage(config))]
        self.emit(OutputsAsked({**dict(zip(paths, paths)), **self.moved}))


def _named(config: pytest.Config, options: argparse.Namespace) -> dict[str, str | os.PathLike[str]]:
    values = {name: getattr(options, name, None) for name in _OPTIONS}
    if config.pluginmanager.has_plugin("logging"):
        values["log_file"] = values["log_file"] or config.getini("log_file")
    return {name: path for name, path in values.items() if path and isinstance(path, (str, os.PathLike))}


def _of_coverage(config: pytest.Config) -> list[str]:
    controller = getattr(config.pluginmanager.get_plugin("_cov"), "cov_controller", None)
    if controller is None:
        return []
    settings = controller.cov.config
    reports = [
        path or getattr(settings, _COVERAGE_SETTINGS.get(kind, ""), "")
        for kind, path in config.option.cov_report.items()
        if not kind.startswith("term")
    ]
    return [path for path in (settings.data_file, *reports) if path]


def _absolute(path: str | os.PathLike[str]) -> str:
    return os.path.abspath(os.path.expanduser(os.path.expandvars(path)))
