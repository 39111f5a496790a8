"""Names the known idiom behind a failure, at the end of a plain pytest run."""

from __future__ import annotations

import os
import sys
from typing import Any

import pytest

from pytest_torchcompat._shared.errors import TorchcompatError
from pytest_torchcompat._shared.knowledge.matching import Match, corpus_matcher
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.settings import read_toml
from pytest_torchcompat._shared.text import OFF_WORDS, one_line

_MOST_MESSAGES = 200


def show_hints(terminal: Any, config: pytest.Config, reports: list[Any]) -> None:
    if not _is_wanted(config):
        return
    alike: dict[str, list[Any]] = {}
    for report in reports:
        alike.setdefault(_message(report), []).append(report)
    found: dict[str, tuple[Match, list[str]]] = {}
    for message, group in list(alike.items())[:_MOST_MESSAGES]:
        error, _, text = message.partition(": ")
        matches = corpus_matcher().match(error, text, group[0].longreprtext[-8000:], _release())
        if matches:
            best = matches[0]
            _, tests = found.setdefault(best.file.id + best.detail, (best, []))
            tests.extend(report.nodeid for report in group)
    if found:
        terminal.section("torchcompat hints")
    for match, tests in found.values():
        file = match.file
        terminal.line(one_line(tests[0]) + (f" and {len(tests) - 1} more" if len(tests) > 1 else ""))
        terminal.line(f"  looks like {file.id}: {match.detail or file.title}\n  fix: {match.fix}")


def _message(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    marked = [line[1:].strip() for line in report.longreprtext.splitlines() if line.startswith("E ")]
    return str(crash.message if crash else "\n".join(marked))[:8000]


def _release() -> Release | None:
    try:
        return Release.parse(str(getattr(sys.modules.get("torch"), "__version__", "")))
    except TorchcompatError:
        return None


def _is_wanted(config: pytest.Config) -> bool:
    choice: object = os.environ.get("TORCHCOMPAT_HINTS", "").strip()
    if not choice:
        try:
            choice = read_toml(config.rootpath / "pyproject.toml")["tool"]["torchcompat"]["hints"]
        except (TorchcompatError, KeyError, TypeError):
            return True
    return str(choice).lower() not in OFF_WORDS
