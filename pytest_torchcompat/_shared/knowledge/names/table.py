"""The first and last series in which each name was seen, and its file."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, NamedTuple

from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.knowledge.catalogue import corpus_folder
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire.results_file import SCHEMA, read_document

FILE_NAME = "names.json"


class SeriesSpan(NamedTuple):
    first: Release
    last: Release


@dataclass
class Names:
    listed: set[str] = field(default_factory=set)  # series
    # By owner: first series, last series and members, as in the file. A look-up unpacks one owner only.
    rows: dict[str, list[list[str]]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path | None = None) -> Names:
        path = path or corpus_folder() / FILE_NAME
        content = read_document(path) if path.exists() else {}
        names = cls(set(content.get("series", [])))
        for owner, *row in content.get("names", []):
            names.rows.setdefault(owner, []).append(row)
        return names

    def span(self, name: str) -> SeriesSpan | None:
        owner, _, member = name.rpartition(".")
        for first, last, members in self.rows.get(owner, []):
            if f" {member} " in f" {members} ":
                return SeriesSpan(Release.parse(first), Release.parse(last))
        return None

    def record(self, release: Release, names: Iterable[str]) -> None:
        series = Release(release.major, release.minor)
        self.listed.add(series.series)
        owners: dict[str, list[str]] = {}
        for name in names:
            owner, _, member = name.rpartition(".")
            owners.setdefault(owner, []).append(member)
        for owner, members in owners.items():
            self._widen(owner, members, series)

    def write(self, path: Path) -> None:
        series = json.dumps(sorted(self.listed, key=Release.parse))
        lines = [json.dumps([owner, *row]) for owner, rows in sorted(self.rows.items()) for row in rows]
        write_text(
            path, f'{{"schema": {SCHEMA}, "series": {series}, "names": [\n' + ",\n".join(lines) + "\n]}\n"
        )

    def _widen(self, owner: str, members: list[str], series: Release) -> None:
        spans: dict[str, SeriesSpan] = {}
        for first, last, known in self.rows.get(owner, []):
            spans.update(dict.fromkeys(known.split(), SeriesSpan(Release.parse(first), Release.parse(last))))
        for member in members:
            span = spans.get(member, SeriesSpan(series, series))
            spans[member] = SeriesSpan(min(span.first, series), max(span.last, series))
        groups: dict[SeriesSpan, list[str]] = {}
        for member, span in sorted(spans.items()):
            groups.setdefault(span, []).append(member)
        self.rows[owner] = [
            [span.first.series, span.last.series, " ".join(group)] for span, group in sorted(groups.items())
        ]
