"""Adds entries to the file of accepted regressions, and leaves the rest of it byte for byte."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from pytest_torchcompat._driver.gate.accepted import Finding
from pytest_torchcompat._driver.report.judgement import Drift
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.hidden_ids import hidden_id
from pytest_torchcompat._shared.location import UNKNOWN
from pytest_torchcompat._shared.text import printable


def add_entries(path: Path, reason: str, failures: list[tuple[str, Finding]], drift: list[Drift]) -> None:
    tests: dict[Finding, dict[str, None]] = {}
    for test, failure in failures:
        tests.setdefault(failure._replace(location=UNKNOWN, text=""), {})[hidden_id(test)] = None
    described: list[dict[str, Any]] = [
        {"error": finding.kind, "message": finding.message, "code": finding.code, "tests": list(names)}
        for finding, names in tests.items()
    ]
    described += [{"location": str(each.location), "error": Finding.of_drift(each).kind} for each in drift]
    entries = [
        {"reason": printable(reason), "exact": True, **{key: value for key, value in each.items() if value}}
        for each in described
    ]
    data = path.read_bytes() if path.exists() else b""
    encoding = json.detect_encoding(data)
    write_text(path, _with_entries(data.decode(encoding), entries), encoding)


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
