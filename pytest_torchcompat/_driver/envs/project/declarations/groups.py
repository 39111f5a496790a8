"""Named sets of requirements outside a package's metadata, as each tool declares them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from dependency_groups import resolve
from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.project.declarations import pipfile, poetry
from pytest_torchcompat._driver.envs.project.declarations.needs import Declared, Local, parse_entries, table
from pytest_torchcompat._driver.envs.project.declarations.package import Package
from pytest_torchcompat._driver.envs.project.declarations.requirements_file import read_lines
from pytest_torchcompat._driver.envs.project.declarations.setup_files import read_ini
from pytest_torchcompat._shared.errors import UsageError
from pytest_torchcompat._shared.settings import read_toml

# A group is read only once it is chosen, so that a fault in another one does no harm.
Reader = Callable[[], list[Declared]]
_HATCH_NAMES = {"hatch-test": "test", "default": "dev"}


def declared_groups(package: Package) -> dict[str, list[Reader]]:
    groups = defaultdict(list)
    for name, reader in _readers(package):
        groups[str(canonicalize_name(name))].append(reader)
    return dict(groups)


def tox_entries(package: Package) -> list[Declared]:
    """What tox installs in every test environment. Lines for some factors only are left out."""
    path = package.folder / "tox.ini"
    config = read_ini(path)
    lines = config.get("testenv", "deps", fallback="").splitlines()
    extras = re.findall(r"(?m)(?:^|,)\s*([\w.-]+)\s*(?=,|$)", config.get("testenv", "extras", fallback=""))
    for name, document in (
        ("tox.toml", read_toml(path.with_suffix(".toml"))),
        ("pyproject.toml", package.tool("tox")),
    ):
        base = table(document, "env_run_base")
        if base and not lines and not extras:
            path, lines, extras = package.folder / name, base.get("deps", []), base.get("extras", [])
    plain = (re.sub(r"\{tox_?(inidir|root)\}", ".", line).strip() for line in lines if isinstance(line, str))
    usable = [line for line in plain if "{" not in line and not re.match(r"[\w!,. -]+:\s", line)]
    own = [Local(package.folder, path.name, tuple(extras))] if extras else []
    return [*read_lines(usable, path, package.folder), *own]


def _readers(package: Package) -> Iterator[tuple[str, Reader]]:
    folder = package.folder
    for name in table(package.pyproject, "dependency-groups"):
        yield name, partial(_standard_group, package, name)
    for name in package.tool("poetry", "group"):
        yield name, partial(_poetry_group, package, name, parents=())
    if declared := package.tool("poetry", "dev-dependencies"):
        yield "dev", partial(poetry.entries, declared, "group dev", folder)
    for tool in ("uv", "rye"):
        if texts := package.tool(tool).get("dev-dependencies"):
            yield "dev", partial(parse_entries, texts, "group dev", folder)
    for name, texts in package.tool("pdm", "dev-dependencies").items():
        yield name, partial(parse_entries, texts, f"group {name}", folder)
    environments = {**package.tool("hatch", "envs"), **table(read_toml(folder / "hatch.toml"), "envs")}
    for name in environments:
        yield _HATCH_NAMES.get(name, name), partial(_hatch_environment, package, environments, name)
    if table(read_toml(folder / pipfile.NAME), "dev-packages"):
        yield "dev", partial(pipfile.read_pipfile, folder / pipfile.NAME, "dev-packages")
    if texts := package.setup.get("tests_require"):
        yield "test", partial(parse_entries, texts, "tests_require", folder)


def _standard_group(package: Package, name: str) -> list[Declared]:
    try:
        texts = resolve(table(package.pyproject, "dependency-groups"), name)
    except (LookupError, TypeError, ValueError) as error:
        raise UsageError(f"pyproject.toml: dependency group {name!r}: {error}") from None
    return parse_entries(texts, f"group {name}", package.folder)


def _poetry_group(package: Package, name: str, parents: tuple[str, ...]) -> list[Declared]:
    group = package.tool("poetry", "group", name)
    entries = poetry.entries(table(group, "dependencies"), f"group {name}", package.folder)
    for included in group.get("include-groups", []):
        if included not in parents:
            entries += _poetry_group(package, included, (*parents, name))
    return entries


def _hatch_environment(package: Package, environments: dict[str, object], name: str) -> list[Declared]:
    own = table(environments, name)
    stands_alone = own.get("detached") or name == "hatch-test"
    inherited = {} if stands_alone else table(environments, own.get("template", "default"))
    values = {**inherited, **own}
    origin = f"hatch environment {name}"
    texts = [*values.get("dependencies", []), *values.get("extra-dependencies", [])]
    entries = parse_entries(texts, origin, package.folder)
    for group in values.get("dependency-groups", []):
        entries += _standard_group(package, group)
    return [*entries, Local(package.folder, origin, tuple(values.get("features", [])))]
