"""What a run with equal draws notes of the samplers that it has replaced. Any of its processes may append."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Iterator, NamedTuple

USES, SAMPLES = "sampler-uses.jsonl", "sampler-samples.jsonl"


class SamplerCall(NamedTuple):
    name: str
    dtype: str
    settings: str  # the arguments that shape its distribution, as a JSON list


class SamplerUse(NamedTuple):
    call: SamplerCall
    item: str
    location: str


class SamplerSample(NamedTuple):
    """What the real sampler draws from a fixed seed."""

    call: SamplerCall
    checksum: int
    quantiles: list[float]  # evenly spaced; none where it refuses the call


def append(path: Path, record: SamplerUse | SamplerSample) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")


def read_uses(folder: Path) -> list[SamplerUse]:
    return [SamplerUse(*fields) for fields in _records(folder / USES)]


def read_samples(folder: Path) -> dict[SamplerCall, SamplerSample]:
    return {fields[0]: SamplerSample(*fields) for fields in _records(folder / SAMPLES)}


def copy_notes(source: Path, destination: Path) -> None:
    """Adds one run's notes to another's."""
    for use in read_uses(source):
        append(destination / USES, use)
    for sample in read_samples(source).values():
        append(destination / SAMPLES, sample)


def _records(path: Path) -> Iterator[list[Any]]:
    # A worker that lives on may be writing the last line.
    for line in path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else ():
        call, *rest = json.loads(line)
        yield [SamplerCall(*call), *rest]
