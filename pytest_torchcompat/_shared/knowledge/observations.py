"""What real runs of the corpus observed, and its compact file. Whatever is not here is not measured."""

from __future__ import annotations

import itertools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, NamedTuple

from pytest_torchcompat._shared.errors import TorchcompatError, UsageError
from pytest_torchcompat._shared.files import write_text
from pytest_torchcompat._shared.knowledge.case import CaseFile
from pytest_torchcompat._shared.knowledge.catalogue import corpus_folder, load_catalogue
from pytest_torchcompat._shared.release import Release
from pytest_torchcompat._shared.wire import migrations
from pytest_torchcompat._shared.wire.results import OBSERVED, Cell, Result
from pytest_torchcompat._shared.wire.results_file import SCHEMA, read_document

# That of the package index's wheels, which `explain`, `changes` and the page speak of.
ATLAS_SYSTEM = "linux x86_64 with-cuda wheel"


class Observation(NamedTuple):
    kind: str  # empty if the case's own set-up failed, which says nothing about the idiom
    detail: str
    value: str = ""  # the wrong one, where it differs
    also_warns: bool = False

    @classmethod
    def of(cls, test: Result) -> Observation:
        return cls(test.observed, test.observation, test.value, test.also_warns)

    def __str__(self) -> str:
        return f"{self.kind or 'an error outside the marked statements'}: {self.detail}"


class Build(NamedTuple):
    device: str
    release: Release
    build: str
    python: str


class ObservedSpan(NamedTuple):
    first: Release
    last: Release
    observation: Observation

    @property
    def label(self) -> str:
        return self.first.series if self.first == self.last else f"{self.first.series} to {self.last.series}"


@dataclass
class Observations:
    """The observations of one system. One build stands for each series on each device."""

    builds: list[Build] = field(default_factory=list)
    # By case, then by device, release and the release that built the artefact, if another did.
    seen: dict[str, dict[tuple[str, Release, str], Observation]] = field(default_factory=dict)
    system: str = ""

    def releases(self, device: str) -> list[Release]:
        return sorted(build.release for build in self.builds if build.device == device)

    def at(self, case: str, device: str, release: Release, built_on: str = "") -> Observation | None:
        return self.seen.get(case, {}).get((device, release, built_on))

    def spans(self, case: str, device: str, by_kind: bool = False) -> list[ObservedSpan]:
        """Runs of neighbouring releases that agree, in everything or in kind. A gap ends a run."""
        row = [(release, self.at(case, device, release)) for release in self.releases(device)]
        runs = itertools.groupby(row, lambda pair: pair[1] and (pair[1].kind if by_kind else pair[1]))
        groups = [list(group) for _, group in runs]
        return [ObservedSpan(group[0][0], group[-1][0], group[-1][1]) for group in groups if group[-1][1]]

    def pairs(self, case: str) -> list[tuple[str, Release, str, Observation]]:
        return [(*key, seen) for key, seen in sorted(self.seen.get(case, {}).items()) if key[2]]

    def record(self, cell: Cell) -> None:
        """Add a finished cell. Only one that ran all of a series' cases replaces that series' build."""
        if self.system not in ("", cell.system):
            raise TorchcompatError(
                f"the file holds observations of {self.system}, and this is {cell.system}: "
                f"record it apart, as in {file_name_for(cell.system)}"
            )
        new = Build(cell.device, Release.parse(cell.torch), cell.build, cell.python)
        for old in list(self.builds):
            if (old.device, old.release.series) == (new.device, new.release.series):
                new = self._succeed(old, new, {test.case for test in cell.tests})
                self.builds.remove(old)
        self.builds, self.system = sorted([*self.builds, new]), cell.system
        for test in cell.tests:
            if test.case and test.observed:
                key = (cell.device, new.release, "" if test.built_on == cell.torch else test.built_on)
                self.seen.setdefault(test.case, {})[key] = Observation.of(test)

    def keep_only(self, cases: Iterable[str]) -> None:
        self.seen = {case: self.seen[case] for case in cases if case in self.seen}

    def cells(self) -> list[Cell]:
        files = {file.id: file for file in load_catalogue()}
        cells = {
            (each.device, each.release): Cell(
                str(each.release), each.device, each.build, each.python, complete=True, system=self.system
            )
            for each in self.builds
        }
        for case, row in self.seen.items():
            for (device, release, built_on), seen in row.items():
                name = f"{case}[{device}-built-on-{built_on}]" if built_on else f"{case}[{device}]"
                result = Result(
                    name,
                    _outcome(files.get(case), cells[device, release], release, built_on, seen),
                    case=case,
                    observed=seen.kind,
                    observation=seen.detail,
                    value=seen.value,
                    also_warns=seen.also_warns,
                )
                cells[device, release].tests.append(result._replace(built_on=built_on))
        return list(cells.values())

    def write(self, path: Path) -> None:
        """One line for each span, so that a refresh shows in a diff as what it changed."""
        devices = sorted({build.device for build in self.builds})
        tables: dict[str, list[list[object]]] = {
            "builds": [[each.device, str(each.release), each.build, each.python] for each in self.builds],
            "spans": [
                [case, device, str(span.first), str(span.last), *_row(span.observation)]
                for case in sorted(self.seen)
                for device in devices
                for span in self.spans(case, device)
            ],
            "pairs": [
                [case, device, built_on, str(release), *_row(seen)]
                for case in sorted(self.seen)
                for device, release, built_on, seen in self.pairs(case)
            ],
        }
        parts = [
            f'"{name}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]" for name, rows in tables.items()
        ]
        system = [f'"system": {json.dumps(self.system)}'] if self.system else []
        write_text(path, "{" + ",\n".join([f'"schema": {SCHEMA}', *system, *parts]) + "}\n")

    def _succeed(self, old: Build, new: Build, ran: set[str]) -> Build:
        """The build that stands for the series once `new` has run these cases."""
        held = [(case, key) for case, row in self.seen.items() for key in row if key[:2] == old[:2]]
        if ran.issuperset(case for case, _ in held):
            if old.build != new.build:
                for case, key in held:
                    del self.seen[case][key]
            return new
        if old.release != new.release:
            raise TorchcompatError(
                f"the series was observed on {old.release}: run these cases on that release, "
                f"or the whole corpus on {new.release}"
            )
        return old._replace(build=_joined(old.build, new.build), python=_joined(old.python, new.python))


def _joined(listed: str, another: str) -> str:
    return ", ".join(dict.fromkeys([*listed.split(", "), another]))


def _outcome(file: CaseFile | None, cell: Cell, release: Release, built_on: str, seen: Observation) -> str:
    """Whether what was seen is of the kind that the case declares now."""
    if file is None:
        return "skipped"
    declared = file.declared(
        file.case.timeline(cell.device, cell.system), release, Release.parse(built_on) if built_on else None
    )
    if declared and declared.kind == "undefined":
        return "skipped"
    return "passed" if declared and declared.kind == seen.kind else "failed"


def packaged_path() -> Path:
    return corpus_folder() / "observations.json"


def file_name_for(system: str) -> str:
    """Names the file of observations for any system but the atlas's own."""
    return f"observations-{system.replace(' ', '-')}.json"


def observed_series() -> set[tuple[str, str, str]]:
    """Each system, device and series of which the corpus ships observations."""
    contents = map(read_document, corpus_folder().glob("observations*.json"))
    return {
        (content.get("system", ""), device, Release.parse(torch).series)
        for content in contents
        for device, torch, *_ in content["builds"]
    }


def read_observations(path: Path | None = None) -> Observations:
    path = path or packaged_path()
    content = read_document(path)
    try:
        return _from_document(content)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise UsageError(f"{path} is not a valid file of observations: {error!r}") from None


def _from_document(content: dict[str, Any]) -> Observations:
    found = Observations(
        [Build(device, Release.parse(torch), *rest) for device, torch, *rest in content["builds"]],
        system=content.get("system", ""),
    )
    positions = {(build.device, str(build.release)): at for at, build in enumerate(found.builds)}
    for case, device, first, last, *facts in content["spans"]:
        row, seen = found.seen.setdefault(case, {}), _observation(*facts)
        for build in found.builds[positions[device, first] : positions[device, last] + 1]:
            row[device, build.release, ""] = seen
    for case, device, built_on, torch, *facts in content["pairs"]:
        release = found.builds[positions[device, torch]].release
        found.seen.setdefault(case, {})[device, release, built_on] = _observation(*facts)
    return found


def _row(seen: Observation) -> tuple[object, ...]:
    return seen if seen.kind == "differs" else seen[:2]


def _observation(kind: str, detail: str, *more: Any) -> Observation:
    if kind not in OBSERVED:
        raise ValueError(f"unknown observation {kind}")
    if kind == "differs" and not more:
        more = (migrations.value_in(detail), migrations.has_warning_in(detail))
    return Observation(kind, detail, *more)
