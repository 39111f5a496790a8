"""The series in which each name was seen, and their file."""

from __future__ import annotations

import functools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable, NamedTuple

from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.knowledge.catalogue import corpus_folder
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire.results_file import SCHEMA, read_document

FILE_NAME = "names.json"
CUDA_GAPS = "cuda_gaps.json"  # in the same form: the dtypes that each operator lacks on CUDA
_series = functools.lru_cache(maxsize=None)(Release.parse)  # a few dozen, in every row


class SeriesSpan(NamedTuple):
    first: Release
    last: Release


@dataclass
class Names:
    listed: set[str] = field(default_factory=set)  # series
    # By owner: first series, last series and members, as in the file. A name that went and came back has
    # a row for each stretch. A look-up unpacks one owner only.
    rows: dict[str, list[list[str]]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path | None = None) -> Names:
        path = path or corpus_folder() / FILE_NAME
        content = read_document(path) if path.exists() else {}
        names = cls(set(content.get("series", [])))
        for owner, *row in content.get("names", []):
            names.rows.setdefault(owner, []).append(row)
        return names

    def spans(self, name: str) -> list[SeriesSpan]:
        owner, _, member = name.rpartition(".")
        return [
            SeriesSpan(_series(first), _series(last))
            for first, last, members in self.rows.get(owner, [])
            if f" {member} " in f" {members} "
        ]

    def span(self, name: str) -> SeriesSpan | None:
        """From its first series to its last, over any gaps."""
        spans = self.spans(name)
        return SeriesSpan(spans[0].first, spans[-1].last) if spans else None

    def members(self, owner: str) -> set[str]:
        return {member for *_, members in self.rows.get(owner, []) for member in members.split()}

    def record(self, release: Release, names: Iterable[str]) -> None:
        before = sorted(self.listed, key=Release.parse)
        self.listed.add(release.series)
        order = sorted(self.listed, key=Release.parse)
        found: dict[str, list[str]] = {owner: [] for owner in self.rows}
        for name in names:
            owner, _, member = name.rpartition(".")
            found.setdefault(owner, []).append(member)
        for owner, members in found.items():
            seen = {member: {release.series} for member in members}
            for first, last, known in self.rows.get(owner, []):
                stretch = before[before.index(first) : before.index(last) + 1]
                for member in known.split():
                    seen.setdefault(member, set()).update(stretch)
            self.rows[owner] = _rows(seen, order)

    def write(self, path: Path) -> None:
        series = json.dumps(sorted(self.listed, key=Release.parse))
        lines = [json.dumps([owner, *row]) for owner, rows in sorted(self.rows.items()) for row in rows]
        write_text(
            path, f'{{"schema": {SCHEMA}, "series": {series}, "names": [\n' + ",\n".join(lines) + "\n]}\n"
        )


@functools.lru_cache(maxsize=None)
def corpus_names() -> Names:
    return Names.read()


def _rows(seen: dict[str, set[str]], order: list[str]) -> list[list[str]]:
    groups: dict[tuple[int, int], list[str]] = {}
    for member, series in sorted(seen.items()):
        presence = "".join("1" if each in series else "0" for each in order)
        for stretch in re.finditer("1+", presence):
            groups.setdefault(stretch.span(), []).append(member)
    return [[order[start], order[end - 1], " ".join(group)] for (start, end), group in sorted(groups.items())]
