"""Adds entries to the file of accepted regressions, and leaves the rest of it byte for byte."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from pytest_torchcompat._driver.gate.accepted import DEFAULT_CHECK, symptoms_of
from pytest_torchcompat._driver.gate.failures import numbers_in
from pytest_torchcompat._driver.gate.results import CheckResult, Symptom
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.hidden_ids import hidden_id
from pytest_torchcompat._shared.text import printable

_MOST_SEEN = 20


def add_entries(path: Path, reason: str, results: Sequence[CheckResult]) -> bool:
    """One for each kind of symptom that keeps the gate from passing. False if there is none."""
    alike: dict[tuple[tuple[str, str], ...], list[Symptom]] = {}
    for result in results:
        symptoms = [each for finding in result.findings if finding.blocks for each in symptoms_of(finding)]
        symptoms += [each for doubt in result.doubts if not doubt.accepted for each in doubt.symptoms]
        for symptom in symptoms:
            alike.setdefault(tuple(_description(result.check, symptom).items()), []).append(symptom)
    entries = [_entry(reason, dict(description), symptoms) for description, symptoms in alike.items()]
    if entries:
        data = path.read_bytes() if path.exists() else b""
        encoding = json.detect_encoding(data)  # the rest of the file must keep its bytes
        write_text(path, _with_entries(data.decode(encoding), entries), encoding)
    return bool(entries)


def _description(check: str, symptom: Symptom) -> dict[str, str]:
    """A failure is known by its tests, since its line moves with every edit. All else goes by its line."""
    is_known_by_line = bool(symptom.location) and not (symptom.is_failure and symptom.test)
    keys = {
        "check": "" if check == DEFAULT_CHECK else check,
        "location": str(symptom.location) if is_known_by_line else "",
        "error": symptom.label,
        "message": symptom.message,
        "code": symptom.code,
    }
    return {key: value for key, value in keys.items() if value}


def _entry(reason: str, description: dict[str, str], symptoms: list[Symptom]) -> dict[str, Any]:
    entry: dict[str, Any] = {"reason": printable(reason), "exact": True, **description}
    seen = list(dict.fromkeys(each.seen for each in symptoms if numbers_in(each.seen)))
    if 0 < len(seen) <= _MOST_SEEN:
        entry["seen"] = seen
    if "location" not in entry:
        entry["tests"] = list(dict.fromkeys(hidden_id(each.test) for each in symptoms))
    return entry


def _with_entries(text: str, entries: list[dict[str, Any]]) -> str:
    document = tomlkit.parse(text)
    line_end = "\r\n" if "\r\n" in text else "\n"
    listed = document.get("accept")
    if isinstance(listed, Array):  # written as `accept = [{...}]`, which no [[accept]] may follow
        listed.extend(entries)
        return document.as_string().replace("\r\n", "\n").replace("\n", line_end)
    for entry in (entry for entry in entries if "tests" in entry):
        entry["tests"] = tomlkit.item(entry["tests"]).multiline(True)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + tomlkit.dumps({"accept": entries})).replace("\n", line_end)
