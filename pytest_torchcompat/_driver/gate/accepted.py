"""The reviewed file of regressions that a team upgrades with anyway.

Every check describes a finding, or a doubt, by its symptoms, so nothing here knows one check from another. An
entry covers a symptom if each key that it has fits. One that `--accept` wrote is exact: it has no wildcards,
and holds the gist of the message, which leaves out numbers and paths. Entries note the names that were used,
and the others are reported as stale.
"""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pytest_torchcompat._driver.gate.failures import gist, numbers_in
from pytest_torchcompat._driver.gate.results import CheckResult, Finding, Symptom, remark
from pytest_torchcompat._driver.run.item_names import ItemNames
from pytest_torchcompat._shared.credentials import MASK, hidden, known_secrets, learn_command
from pytest_torchcompat._shared.errors import UsageError, did_you_mean
from pytest_torchcompat._shared.hidden_ids import hidden_id, hidden_script, is_named_script
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._shared.settings import read_toml

_KEYS = ("reason", "check", "tests", "location", "error", "message", "code", "seen", "exact", "torch")
_LISTS = ("tests", "seen")
DEFAULT_CHECK = "errors"
# Entries from before the key `check` tell theirs by the start of their `error`.
_CHECKS_OF_OLDER_ENTRIES = {"drift": "values", "checkpoint": "checkpoints"}
_SAME_NUMBER = 0.05  # relative


def symptoms_of(finding: Finding) -> tuple[Symptom, ...]:
    if finding.symptoms:
        return finding.symptoms
    label = f"{finding.kind}: the {finding.subject}"
    seen = f"from {finding.old} to {finding.new}" if finding.old or finding.new else ""
    text = f"{label} changes {seen}" if seen else f"{label} {finding.message}"
    return tuple(Symptom(test, finding.location, label, text, seen=seen) for test in finding.tests or [""])


@dataclass
class Acceptance:
    reason: str
    tests: list[str]
    torch: ReleaseRange
    check: str = ""
    location: str = ""
    error: str = ""
    message: str = ""
    code: str = ""
    seen: list[str] = field(default_factory=list)
    exact: bool = False
    used: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._names: dict[str, list[str]] = {}  # by the id that each stands for
        for name in self.tests:
            self._names.setdefault(_id_of(name), []).append(name)
        self._patterns = {name: _pattern(name) for name in self.tests if "*" in name}

    @property
    def own_check(self) -> str:
        """The one that must have run before the entry can be called stale."""
        older = (check for start, check in _CHECKS_OF_OLDER_ENTRIES.items() if self.error.startswith(start))
        return self.check or next(older, DEFAULT_CHECK)

    def covers(self, check: str, symptom: Symptom, ids: ItemNames) -> bool:
        test = symptom.test
        if self.check not in ("", check) or (self.tests and not test) or not self._describes(symptom):
            return False
        spellings = (test, hidden_id(test))
        wider = () if self.exact else (ids.family(test), ids.file(test))
        names = [name for each in (*spellings, *wider) for name in self._names.get(each, [])]
        if not self.exact:
            names += [name for name, each in self._patterns.items() if any(map(each.fullmatch, spellings))]
        self.used.update(names if self.tests else [self.location])
        return bool(names) or not self.tests

    def seen_otherwise(self, symptom: Symptom) -> str:
        """What was accepted, if its numbers were others than they are now."""
        earlier = [text for text in self.seen or [self.message] if numbers_in(text)]
        is_same = any(_are_close(numbers_in(text), numbers_in(symptom.seen)) for text in earlier)
        return earlier[0] if earlier and not is_same else ""

    def _describes(self, symptom: Symptom) -> bool:
        if self.location not in ("", str(symptom.location), symptom.location.path):
            return False
        if self.code and hidden(self.code).split() != hidden(symptom.code).split():
            return False
        wanted, found = _without_secrets(gist(self.message)), _without_secrets(symptom.message)
        if self.exact:
            return (self.error, wanted) == (symptom.label, found)
        if not (symptom.is_failure or self.error or self.check):  # a failure was accepted, and nothing else
            return False
        return self.error in symptom.text and (not self.message or f" {wanted} " in f" {found} ")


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

    def reason_for(self, check: str, symptom: Symptom, release: Release | None) -> str:
        entries = self._covering(check, symptom, release)
        return entries[0].reason if entries else ""

    def applied_to(self, result: CheckResult, release: Release | None) -> CheckResult:
        """A finding or a doubt is accepted only with every one of its symptoms."""

        def reason_for_all(symptoms: tuple[Symptom, ...]) -> str:
            reasons = [self.reason_for(result.check, symptom, release) for symptom in symptoms]
            return reasons[0] if reasons and all(reasons) else ""

        findings = []
        for finding in result.findings:
            reason = reason_for_all(symptoms_of(finding))
            findings.append(
                self._noting_changes(replace(finding, accepted=reason), release) if reason else finding
            )
        doubts = [replace(doubt, accepted=reason_for_all(doubt.symptoms)) for doubt in result.doubts]
        return replace(result, findings=tuple(findings), doubts=tuple(doubts))

    def stale(self, release: Release | None, checked: Collection[str]) -> list[str]:
        return [
            f"{name} ({entry.reason})"
            for entry in self._in_force(release)
            for name in entry.tests or [entry.location]
            if name not in entry.used and entry.own_check in checked
        ]

    def _noting_changes(self, finding: Finding, release: Release | None) -> Finding:
        for symptom in symptoms_of(finding):
            earlier = self._covering(finding.check, symptom, release)[0].seen_otherwise(symptom)
            if earlier:
                note = remark("accepted-otherwise", symptom.test, was=earlier, now=symptom.seen)
                return replace(finding, notes=(*finding.notes, note))
        return finding

    def _covering(self, check: str, symptom: Symptom, release: Release | None) -> list[Acceptance]:
        return [entry for entry in self._in_force(release) if entry.covers(check, symptom, self.names)]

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


def _are_close(first: list[float], second: list[float]) -> bool:
    pairs = zip(first, second, strict=False)
    return len(first) == len(second) and all(math.isclose(*pair, rel_tol=_SAME_NUMBER) for pair in pairs)


def _read_entry(table: dict[str, Any]) -> Acceptance:
    fields: dict[str, Any] = {"tests": []}
    for key, value in table.items():
        if key not in _KEYS:
            raise UsageError(f"unknown key {key!r}{did_you_mean(key, _KEYS)}")
        texts = value if key in _LISTS and isinstance(value, list) else [value]
        if key == "exact":
            if not isinstance(value, bool):
                raise UsageError(f"exact must be true or false, not {value!r}")
        elif not all(isinstance(text, str) and text.strip() for text in texts):
            raise UsageError(f"{key} must be text, not {value!r}")
        fields[key] = texts if key in _LISTS else value
    if "reason" not in fields:
        raise UsageError("give the reason for accepting it")
    if not fields["tests"] and "location" not in fields:
        raise UsageError("name its tests, or a location")
    releases = fields.get("torch", "*").strip()
    fields["torch"] = ReleaseRange.parse(f"=={releases}" if releases[0].isdigit() else releases)
    return Acceptance(**fields)
