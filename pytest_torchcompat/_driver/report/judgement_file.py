"""The JSON form of the gate's judgement."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

from pytest_torchcompat._driver.report.judgement import CHANGES, EXIT_CODES, Change, Judgement
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.hidden_ids import distinct_ids, hidden_in, name_scripts
from pytest_torchcompat._shared.location import Location
from pytest_torchcompat._shared.wire.results import Stop
from pytest_torchcompat._shared.wire.results_file import document, stop_from_json

_KEYS = [field.name for field in dataclasses.fields(Change)]


def dumps_judgement(judgement: Judgement) -> str:
    content = as_json(dataclasses.replace(judgement, tests=[]))
    tests = [{key: getattr(test, key) for key in _KEYS if getattr(test, key)} for test in judgement.tests]
    ids = distinct_ids(test.id for test in judgement.tests)
    content["tests"] = tests
    return document(**(hidden_in(content, ids) if ids else content))


def as_json(record: Any) -> dict[str, Any]:
    return dataclasses.asdict(record, dict_factory=_with_written_locations)


def is_judgement(content: dict[str, Any]) -> bool:
    return "verdict" in content and "cells" not in content


def judgements_from_document(content: dict[str, Any], path: Path) -> tuple[list[Judgement], list[str]]:
    """Of one gate or of a report on several, with the targets that this report found missing."""
    gates, missing = content.get("gates", [content]), content.get("missing", [])
    if not (gates and isinstance(gates, list) and isinstance(missing, list)):
        raise UsageError(f"{path} is not a valid report on gates: `gates` must list their judgements")
    return [judgement_from_document(each, path) for each in gates], list(map(str, missing))


def judgement_from_document(content: dict[str, Any], path: Path) -> Judgement:
    import cattrs  # slow to import

    converter = cattrs.Converter()
    for kind in (str, int, bool):  # cattrs would convert a value of another type
        converter.register_structure_hook(kind, _checked)
    converter.register_structure_hook(Location, lambda text, _: Location.parse(_checked(text, str)))
    converter.register_structure_hook(Stop, lambda record, _: stop_from_json(record))
    try:
        judgement = converter.structure(content, Judgement)
        faults = [f"unknown verdict {judgement.verdict!r}"] * (judgement.verdict not in EXIT_CODES)
        faults += [
            f"test {each.id!r} has the unknown change {each.change!r}"
            for each in judgement.tests
            if each.change not in CHANGES
        ]
    except cattrs.BaseValidationError as error:
        faults = cattrs.transform_error(error)
    if faults:
        raise UsageError(f"{path} is not a valid result of torchcompat gate: {faults[0]}")
    if judgement.noun == "script":
        name_scripts([test.id for test in judgement.tests])  # an earlier release stored their secrets
    return judgement


def _checked(value: Any, kind: type) -> Any:
    if type(value) is not kind:
        raise TypeError(value)
    return value


def _with_written_locations(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key: _written(value) for key, value in fields}


def _written(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_written, value))
    if isinstance(value, Stop):
        return value._asdict()
    return str(value) if isinstance(value, Location) else value
