"""The reviewed file of regressions that a team upgrades with anyway."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pytest_torchcompat._driver.gate.signatures import gist
from pytest_torchcompat._driver.report.judgement import Drift
from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.credentials import MASK, hidden, known_secrets, learn_command
from pytest_torchcompat._shared.errors import UsageError, did_you_mean
from pytest_torchcompat._shared.hidden_ids import hidden_id, hidden_script, is_named_script
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._shared.settings import read_toml
from pytest_torchcompat._shared.wire.results import Result

_KEYS = ("reason", "tests", "location", "error", "message", "code", "exact", "torch")


class Finding(NamedTuple):
    """What an entry is held against."""

    location: Location
    text: str  # the outcome, the error's class and its message
    kind: str = ""
    message: str = ""
    code: str = ""
    is_drift: bool = False

    @classmethod
    def of_failure(cls, failure: Result, is_checkpoint: bool = False) -> Finding:
        start = "checkpoint: " * is_checkpoint
        text, kind = (
            f"{failure.outcome}: {start}{failure.summary}",
            start + (failure.error or failure.outcome),
        )
        return cls(failure.location, text, kind, gist(hidden(failure.message)), failure.code)

    @classmethod
    def of_drift(cls, drift: Drift) -> Finding:
        kind = f"drift: the {drift.what} of {drift.op}"
        return cls(drift.location, f"{kind} changes from {drift.old} to {drift.new}", kind, is_drift=True)


@dataclass
class Acceptance:
    reason: str
    tests: list[str]
    torch: ReleaseRange
    location: str = ""
    error: str = ""
    message: str = ""
    code: str = ""
    exact: bool = False
    used: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._names: dict[str, list[str]] = {}  # by the id that each stands for
        for name in self.tests:
            self._names.setdefault(_id_of(name), []).append(name)
        self._patterns = {name: _pattern(name) for name in self.tests if "*" in name}

    def covers(self, test: str, finding: Finding, ids: ItemNames) -> bool:
        if not self._describes(finding):
            return False
        spellings = (test, hidden_id(test))
        wider = () if self.exact else (ids.family(test), ids.file(test))
        names = [name for each in (*spellings, *wider) for name in self._names.get(each, [])]
        if not self.exact:
            names += [name for name, each in self._patterns.items() if any(map(each.fullmatch, spellings))]
        self.used.update(names if self.tests else [self.location])
        return bool(names) or not self.tests

    def _describes(self, finding: Finding) -> bool:
        if self.location not in ("", str(finding.location), finding.location.path):
            return False
        if self.code and hidden(self.code).split() != hidden(finding.code).split():
            return False
        wanted, found = _without_secrets(gist(self.message)), _without_secrets(finding.message)
        if self.exact:
            return (self.error, wanted) == (finding.kind, found)
        if finding.is_drift and not self.error:  # a failure was accepted, not other numbers
            return False
        return self.error in finding.text and (not self.message or f" {wanted} " in f" {found} ")


class Accepted:
    def __init__(self, path: Path, names: ItemNames, must_exist: bool = False) -> None:
        if must_exist and not path.exists():
            raise UsageError(f"there is no file of accepted regressions at {path}")
        self.path, self.names = path, names
        content = read_toml(path)
        tables = content.pop("accept", [])
        if content or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            unknown = f"unknown key {next(iter(content))!r}: " if content else ""
            raise UsageError(f"{path}: {unknown}write each entry as an [[accept]] table")
        self.entries = []
        for number, table in enumerate(tables, 1):
            try:
                self.entries.append(_read_entry(table))
            except UsageError as error:
                raise UsageError(f"{path}: entry {number}: {error}") from None

    def reason_for(self, test: str, finding: Finding, release: Release | None) -> str:
        reasons = [
            entry.reason for entry in self._in_force(release) if entry.covers(test, finding, self.names)
        ]
        return reasons[0] if reasons else ""

    def stale(self, release: Release | None, unchecked: tuple[str, ...]) -> list[str]:
        """`unchecked` are the kinds of finding that this gate did not look for."""
        return [
            f"{name} ({entry.reason})"
            for entry in self._in_force(release)
            for name in entry.tests or [entry.location]
            if name not in entry.used and not entry.error.startswith(unchecked)
        ]

    def _in_force(self, release: Release | None) -> list[Acceptance]:
        return [entry for entry in self.entries if release is not None and release in entry.torch]


def _id_of(name: str) -> str:
    """An entry may spell out a script's secret. It then stands for the script with that very secret."""
    if "::" in name:
        return name
    learn_command(name)  # it is shown once it is stale
    if MASK in name:
        return hidden_script(name)
    return hidden_id(name) if is_named_script(name) else name


def _pattern(name: str) -> re.Pattern[str]:
    """The stars of a mask are no wildcards, or they would take in scripts with further arguments."""
    parts = re.split(r"(\*{3}|\*)", name)
    return re.compile("".join(".*" if part == "*" else re.escape(part) for part in parts))


def _without_secrets(words: str) -> str:
    """An entry may be from before a secret was known as one, and its message then has the secret's words."""
    for secret in filter(None, map(gist, known_secrets())):
        words = re.sub(rf"\b{re.escape(secret)}\b", "", words)
    return " ".join(words.split())


def _read_entry(table: dict[str, Any]) -> Acceptance:
    tests = table.get("tests", [])
    tests = [tests] if isinstance(tests, str) else tests
    for key, value in table.items():
        if key not in _KEYS:
            raise UsageError(f"unknown key {key!r}{did_you_mean(key, _KEYS)}")
        texts = tests if key == "tests" and isinstance(tests, list) else [value]
        if key == "exact":
            if not isinstance(value, bool):
                raise UsageError(f"exact must be true or false, not {value!r}")
        elif not all(isinstance(text, str) and text.strip() for text in texts):
            raise UsageError(f"{key} must be text, not {value!r}")
    if "reason" not in table:
        raise UsageError("give the reason for accepting it")
    if not tests and "location" not in table:
        raise UsageError("name its tests, or a location")
    releases = table.get("torch", "*").strip()
    torch = ReleaseRange.parse(f"=={releases}" if releases[0].isdigit() else releases)
    return Acceptance(**{**table, "tests": tests, "torch": torch})
