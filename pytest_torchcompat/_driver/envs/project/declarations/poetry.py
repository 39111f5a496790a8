"""Turns Poetry's dependency tables into standard requirements."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet

from pytest_torchcompat._driver.envs.project.declarations.needs import Declared, parse_entry
from pytest_torchcompat._shared.errors import UsageError


def specifier(constraint: str) -> str:
    """`^1.2` as `>=1.2,<2.0`. A union, which the standard cannot spell, becomes its last choice."""
    return _standard(re.split(r"\|+", constraint)[-1])


def python_specifiers(constraint: str) -> list[str]:
    """One specifier for each choice of a union. A bare `3.9` means the series."""
    parts = (choice.strip() for choice in re.split(r"\|+", constraint))
    return [_standard(re.sub(r"^=*(\d+\.\d+)$", r"\1.*", choice)) for choice in parts]


def entries(
    dependencies: dict[str, Any], origin: str, folder: Path, optional: bool = False
) -> list[Declared]:
    """Those that are always installed, or with `optional` also those that only an extra brings."""
    return [
        parse_entry(requirement_text(name, choice, folder), origin, folder)
        for name, value in dependencies.items()
        for choice in choices(value)
        if name.lower() != "python" and (optional or not choice.get("optional"))
    ]


def requirement_text(name: str, choice: dict[str, Any], folder: Path) -> str:
    """Writes one entry as a standard requirement. uv's table of sources has the same keys as Poetry's."""
    extras = f"[{','.join(choice['extras'])}]" if choice.get("extras") else ""
    subdirectory = f"#subdirectory={choice['subdirectory']}" if "subdirectory" in choice else ""
    if "git" in choice:
        revision = next((f"@{choice[key]}" for key in ("rev", "tag", "branch") if key in choice), "")
        address = re.sub(r"^(\w+@[\w.-]+):", r"ssh://\1/", choice["git"]).removeprefix("git+")
        wanted = f" @ git+{address}{revision}{subdirectory}"
    elif "path" in choice:
        wanted = f" @ {(folder / choice['path']).resolve().as_uri()}"
    elif "url" in choice:
        wanted = f" @ {choice['url']}{subdirectory}"
    else:
        wanted = specifier(str(choice.get("version", "")))
    markers = " and ".join(f"({marker})" for marker in _markers(choice) if marker)
    return f"{name}{extras}{wanted}" + (f" ; {markers}" if markers else "")


def choices(value: object) -> list[dict[str, Any]]:
    values = value if isinstance(value, list) else [value]
    return [item if isinstance(item, dict) else {"version": item} for item in values]


def _standard(constraint: str) -> str:
    if not constraint.strip():
        return ""
    from poetry.core.packages.dependency import Dependency  # slow to import

    try:
        requirement = Dependency("any", constraint.strip()).base_pep_508_name
    except ValueError as error:
        raise UsageError(f"pyproject.toml: {error}") from None
    return requirement.partition("(")[2].rstrip(")")


def _markers(choice: dict[str, Any]) -> list[str]:
    ranges = []
    for versions in python_specifiers(str(choice.get("python", ""))):
        if versions:
            clauses = [
                f"python_full_version {each.operator} '{each.version}'" for each in SpecifierSet(versions)
            ]
            ranges.append(" and ".join(clauses))
    pythons = " or ".join(ranges)
    platform = f"sys_platform == '{choice['platform']}'" if "platform" in choice else ""
    return [choice.get("markers", ""), choice.get("marker", ""), platform, pythons]
