"""Remembers what blocked a gate, for `--last-failed`. The record is in the cache, not in the project."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from pytest_torchcompat._driver.envs.cache import Cache, digest
from pytest_torchcompat._driver.gate.procedure import Decision
from pytest_torchcompat._driver.gate.verdict import INCONCLUSIVE
from pytest_torchcompat._driver.run.workload import Workload
from pytest_torchcompat._shared.credentials import hidden, hidden_words
from pytest_torchcompat._shared.errors import TorchcompatError, UsageError
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.hidden_ids import hidden_id
from pytest_torchcompat._shared.settings import Settings
from pytest_torchcompat._shared.wire.plan import ALONE, FILE, SUITE, Plan
from pytest_torchcompat._shared.wire.results import SESSION


@dataclass(frozen=True)
class LastFailed:
    path: Path
    workload: Workload
    scripts: list[str]

    @classmethod
    def of(cls, settings: Settings, workload: Workload, asked: object) -> LastFailed:
        """There is one record for each project, choice of tests or scripts, and whatever else was `asked`."""
        # A digest would let a short secret be guessed, and a new secret would lose the record.
        scripts = list(map(hidden_id, settings.scripts))
        arguments = scripts or list(map(hidden, hidden_words(workload.arguments)))
        key = digest(str(settings.project), asked, arguments, scripts)
        return cls(Cache(settings).folder / "blocked" / f"{key}.json", workload, settings.scripts)

    def plan(self) -> Plan:
        try:
            record = json.loads(self.path.read_text(encoding="utf-8"))
            only, scope = list(record["tests"]), str(record["scope"])
        except (OSError, ValueError, KeyError, TypeError):
            only, scope = [], ALONE
        if not only:
            raise UsageError(
                "--last-failed has nothing to run: nothing has blocked a gate here between these sides, "
                "with these checks and arguments. Run the gate without it"
            )
        texts = {hidden_id(script): script for script in self.scripts}
        return Plan(only=[] if SESSION in only else [texts.get(test, test) for test in only], scope=scope)

    def remember(self, decision: Decision, unstable: Collection[str]) -> None:
        """A gate with no verdict proves nothing fixed, so the record stays."""
        if decision.verdict == INCONCLUSIVE:
            return
        findings = [finding for finding in decision.findings if finding.blocks]
        # A finding that belongs to no test is looked for again whatever runs.
        blocking = [test for finding in findings for test in finding.tests]
        if findings and not blocking:
            blocking = [SESSION]
        scopes = {finding.scope for finding in findings}
        family = self.workload.names.family
        # An id that will differ next time, or that holds a secret, is kept without its parameters.
        tests = [
            family(test) if family(test) in unstable or hidden_id(test) != test else test for test in blocking
        ]
        kept = [
            hidden_id(test) if test in self.scripts or hidden_id(test) == test else SESSION for test in tests
        ]
        record = {
            "tests": list(dict.fromkeys(kept)),
            "scope": next((scope for scope in (SUITE, FILE) if scope in scopes), ALONE),
        }
        with contextlib.suppress(TorchcompatError, OSError):  # the verdict needs no record
            if tests:
                write_text(self.path, json.dumps(record))
            else:
                self.path.unlink(missing_ok=True)
