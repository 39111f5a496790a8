"""The files that were asked of pytest. Each run writes its own, and the driver delivers those of one."""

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


def divert_outputs(config: pytest.Config, options: argparse.Namespace) -> dict[str, str]:
    """Send them to this run's own temporary folder. Gives the way from each that was asked for to that."""
    diverted: dict[str, str] = {}

    def divert(name: str, path: str | os.PathLike[str]) -> str:
        folder, asked = os.path.join(tempfile.gettempdir(), f"torchcompat-{name}"), _absolute(path)
        if os.path.dirname(asked) == folder:
            return asked
        os.makedirs(folder, exist_ok=True)
        diverted[asked] = os.path.join(folder, os.path.basename(asked))
        return diverted[asked]

    for name, path in _named(config, options).items():
        setattr(options, name, divert(name, path) if isinstance(path, str) else Path(divert(name, path)))
    reports = getattr(options, "cov_report", None) or {}
    for kind in [kind for kind in reports if kind in _COVERAGE_SETTINGS and reports[kind]]:
        reports[kind] = divert(f"coverage-{kind}", reports[kind])
    return diverted


class Outputs:
    def __init__(self, config: pytest.Config, diverted: dict[str, str], emit: Emit) -> None:
        self.emit = emit
        self.diverted = diverted
        if config.option.basetemp:  # pytest empties it, so two runs cannot share it
            asked = _absolute(config.option.basetemp)
            config.option.basetemp = self.diverted[asked] = os.path.join(tempfile.gettempdir(), "basetemp")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        in_place = {_absolute(path) for path in _of_coverage(session.config)} - {*self.diverted.values()}
        self.emit(OutputsAsked({**{path: path for path in in_place}, **self.diverted}))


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
