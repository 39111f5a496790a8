"""Sets up recording, for the supervisor's journal, for a results file, or for both."""

from __future__ import annotations

import argparse
import os
import sys
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any, Generator

import pytest

from pytest_torchcompat.model.credentials import learn_environment
from pytest_torchcompat.model.device import CPU, parse_devices
from pytest_torchcompat.model.ledger import Event
from pytest_torchcompat.model.location import project_file
from pytest_torchcompat.model.plan import Plan
from pytest_torchcompat.model.results import SESSION
from pytest_torchcompat.model.text import clip, one_line
from pytest_torchcompat.plugin import failure, state
from pytest_torchcompat.plugin.deprecations import DeprecationWatch
from pytest_torchcompat.plugin.exit_status import ExitWatch
from pytest_torchcompat.plugin.narrowing import Narrower
from pytest_torchcompat.plugin.outputs import Outputs, discard_outputs
from pytest_torchcompat.plugin.recorder import Recorder
from pytest_torchcompat.plugin.results_writer import ResultsWriter
from pytest_torchcompat.plugin.seeding import Seeder
from pytest_torchcompat.plugin.supervised import Journal, Resumer
from pytest_torchcompat.plugin.traced import Traced
from pytest_torchcompat.plugin.witness import Witness

_RECORDING: pytest.StashKey[Recording] = pytest.StashKey()


def start(config: pytest.Config, options: argparse.Namespace) -> Recording:
    if _RECORDING not in config.stash:
        config.stash[_RECORDING] = Recording(config, options)
    return config.stash[_RECORDING]


class Recording:
    def __init__(self, config: pytest.Config, options: argparse.Namespace) -> None:
        self.config = config
        self.project = config.invocation_params.dir
        plan_file = options.torchcompat_plan
        self.plan = Plan.read(Path(plan_file)) if plan_file and os.path.exists(plan_file) else Plan()
        learn_environment()
        if self.plan.journal:
            sys.argv[1:] = self.plan.arguments  # the project may parse it
            if not self.plan.keeps_outputs:
                discard_outputs(config, options)
        is_substitute = state.RELAY in os.environ  # its reports are recorded where they arrive
        self.journal = Journal("" if is_substitute else self.plan.journal)
        self.journal.dump_stack_on_request()
        self.writer = None
        if options.torchcompat_results and not is_substitute:
            path = self.project / os.path.expanduser(options.torchcompat_results)
            self.writer = ResultsWriter(path, options.torchcompat_device or [], self.project)
        self.devices = parse_devices(options.torchcompat_device or [])
        self.recorder = Recorder(self.emit)
        config.pluginmanager.register(_LastError(self), "torchcompat-last-error")
        self.watch = DeprecationWatch(self.project)
        self._start_seeding()
        if self.plan.traces:
            config.pluginmanager.register(
                Traced(Path(self.plan.traces), self.project, self.plan.is_thorough), "torchcompat-traced"
            )

    def emit(self, event: Event) -> None:
        self.journal.emit(event)
        if self.writer:
            self.writer.emit(event)

    def conftest_failed(self, error: BaseException) -> None:
        if type(error).__name__ != "ConftestImportFailure":
            return
        file = project_file(str(getattr(error, "path", "")), self.project)
        text = "".join(traceback.format_exception(type(error), error.__cause__ or error, error.__traceback__))
        self.emit(
            {
                "event": "result",
                "id": file or SESSION,
                "outcome": "error",
                "phase": "collect",
                "traceback": clip(text, failure.TRACEBACK_LIMIT),
                **failure.describe(error, self.project),
            }
        )
        self.emit({"event": "problem", "text": f"nothing ran: {file or 'conftest.py'} cannot be imported"})
        if self.writer:
            self.writer.end()

    def ended_in_error(self, error: BaseException) -> None:
        """Such as a warning that pytest turns into an error while it cleans up."""
        summary = one_line("; ".join(map(repr, getattr(error, "exceptions", [error]))), 600)
        self.emit({"event": "problem", "text": f"pytest ended with an error outside any test: {summary}"})
        if self.writer:
            self.writer.end()

    def attach(self) -> None:
        config, plugins = self.config, self.config.pluginmanager
        if state.is_worker(config):
            self.writer = None
            self.plan = replace(self.plan, **config.workerinput["torchcompat"])  # type: ignore[attr-defined]
        else:
            plugins.register(self.recorder, "torchcompat-recorder")
            plugins.register(self, "torchcompat-recording")
            plugins.register(ExitWatch(self.emit), "torchcompat-exit")
            if self.plan.journal:
                if not self.plan.keeps_outputs:
                    discard_outputs(config, config.option)  # pytest has parsed its options again
                plugins.register(Outputs(config, self.emit), "torchcompat-outputs")
        config.stash[state.PLAN] = self.plan
        self._start_seeding()  # a remote worker has only now learnt the plan
        if self.plan.only:  # before the resumer, which must not hide the wanted tests from it
            plugins.register(Narrower(self.plan), "torchcompat-narrower")
        if config.getoption("torchcompat_plan"):
            plugins.register(Resumer(self.plan, self.journal, state.is_worker(config)), "torchcompat-resumer")
        plugins.register(Witness(self.watch, self.plan, self.emit), "torchcompat-witness")

    def _start_seeding(self) -> None:
        plugins = self.config.pluginmanager
        if self.plan.seed is not None and not plugins.has_plugin("torchcompat-seeder"):
            seeder = Seeder(self.plan, self.project, self.devices == [CPU])
            plugins.register(seeder, "torchcompat-seeder")

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["torchcompat"] = vars(self.plan)
        # The workers run the tests, so theirs is the torch that counts.
        if self.config.pluginmanager.has_plugin("torchcompat-witness"):
            self.config.pluginmanager.unregister(name="torchcompat-witness")

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self) -> None:
        self.recorder.check_worker_exits()
        if self.writer:
            with state.usage_errors():
                self.writer.end()


class _LastError:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo and not isinstance(outcome.excinfo[1], pytest.UsageError):
            self.recording.ended_in_error(outcome.excinfo[1])
