"""Adds entries to the file of accepted regressions, and leaves the rest of it byte for byte."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import Array

from pytest_torchcompat.gate.accepted import Finding
from pytest_torchcompat.gate.judgement import Drift
from pytest_torchcompat.model.credentials import hidden_id
from pytest_torchcompat.model.files import BYTE_ORDER_MARK, decode, encoding_of, write_text
from pytest_torchcompat.model.results import Result
from pytest_torchcompat.model.text import printable


def add_entries(path: Path, reason: str, failures: list[tuple[str, Result]], drift: list[Drift]) -> None:
    tests: dict[Finding, dict[str, None]] = {}
    for test, failure in failures:
        tests.setdefault(Finding.of_failure(failure)._replace(location="", text=""), {})[hidden_id(test)] = (
            None
        )
    described: list[dict[str, Any]] = [
        {"error": finding.kind, "message": finding.message, "code": finding.code, "tests": list(names)}
        for finding, names in tests.items()
    ]
    described += [{"location": each.location, "error": Finding.of_drift(each).kind} for each in drift]
    entries = [
        {"reason": printable(reason), "exact": True, **{key: value for key, value in each.items() if value}}
        for each in described
    ]
    data = path.read_bytes() if path.exists() else b""
    mark = BYTE_ORDER_MARK if data.decode(encoding_of(data)).startswith(BYTE_ORDER_MARK) else ""
    write_text(path, mark + _with_entries(decode(data), entries), encoding_of(data))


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
