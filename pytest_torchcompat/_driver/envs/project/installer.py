"""Resolves and installs a list of needs, with torch held at the target."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_torchcompat._driver.envs.project import companions, pins
from pytest_torchcompat._driver.envs.project.companions import COMPANIONS
from pytest_torchcompat._driver.envs.project.needs import WITH, Need
from pytest_torchcompat._driver.envs.project.outcome import Installed, notes_on
from pytest_torchcompat._driver.envs.project.request import ResolverRequest, failed_build
from pytest_torchcompat._driver.envs.recipe import BuildRequest, UnfitPython
from pytest_torchcompat._driver.system.uv import Unreachable, UvFailed
from pytest_torchcompat._shared.errors import TorchcompatError

_TORCH_FAMILY = ("torch", *COMPANIONS)
_NO_COMPANION = re.compile(rf"({'|'.join(COMPANIONS)})\S* ha(?:s|ve) no (?:usable )?wheels")


class Installer:
    """Files are named relative to `scratch`, as uv splits some paths at spaces."""

    def __init__(self, build: BuildRequest, scratch: Path, preferred: Mapping[str, list[str]]) -> None:
        self.build, self.scratch = build, scratch
        self.preferred = {name: versions for name, versions in preferred.items() if name not in _TORCH_FAMILY}
        self.held = {"torch": build.torch}
        self.unisolated: list[str] = []
        self.options: list[str] = []
        self.provided: list[str] = []

    def install(self, needs: list[Need], options: list[str], local: Iterable[str]) -> list[str]:
        """Make the environment hold the needs and nothing else. Gives notes for the report."""
        self.options = list(dict.fromkeys(options))
        self.provided = ["pytest-torchcompat", *local]  # the runner brings the plugin
        request = ResolverRequest([need for need in needs if need.name not in self.provided], self.build)
        first_failures: dict[str, str] = {}
        while True:
            try:
                self._sync(self._resolve(request, floors=None))
                break
            except Unreachable as error:
                if not request.drop_unreachable(error.output):
                    raise
            except UvFailed as error:
                first_failures.setdefault(failed_build(error.output), str(error))
                if not (self._build_beside_torch(error.output) or request.concede(error.output)):
                    if lacking := _NO_COMPANION.search(error.output):
                        raise self._no_companion(lacking[1]) from None
                    # "It has no wheel" says less than the failed build that made us look for one.
                    causes = (text for name, text in first_failures.items() if name and name in error.output)
                    raise TorchcompatError(
                        f"cannot install the project's dependencies beside torch {self.build.release}. "
                        f"{_way_on(request.pins_named_in(error.output))}"
                        "Choose them with --extra, --group, --requirements and --with. "
                        f"{next(causes, error)}"
                    ) from None
        self._respect_other_packages(request)
        return notes_on(needs, request, Installed(self.build))

    def _respect_other_packages(self, request: ResolverRequest) -> None:
        """Where a package excludes this torch, look for a version of it that does not."""
        installed = Installed(self.build)
        broken = [pin for pin in installed.broken_pins() if pin.name in _TORCH_FAMILY]
        if not broken:
            return
        # Against a cap, only a later version helps: an early one merely predates the cap.
        floors = [
            f"{pin.owner}>={installed.versions[pin.owner].partition('+')[0]}"
            for pin in broken
            if pins.is_too_new(installed.versions[pin.name], pin.versions)
        ]
        try:
            self._sync(self._resolve(request, floors))
        except Unreachable:
            raise
        except UvFailed:
            self._sync(self._resolve(request, floors=None))

    def _resolve(self, request: ResolverRequest, floors: list[str] | None) -> str:
        """Without floors, what any package asks of torch and its companions is overridden."""
        while True:
            ranges = {name: companions.on_package_index(name, self.build.release) for name in COMPANIONS}
            held = list((ranges | self.held).values())
            overrides = [
                *request.lines("override"),
                *(f"{name} ; python_version < '0'" for name in self.provided),
            ]
            resolved = self._compile(
                [self.build.torch, *request.lines("install")],
                [*request.lines("constrain"), *(floors or []), *([] if floors is None else held)],
                [*overrides, *(held if floors is None else [])],
                *(f"--only-binary={name}" for name in sorted(request.wheels_only)),
            )
            new = [name for name in COMPANIONS if name not in self.held and _line(name, resolved)]
            if not new:
                return resolved
            self.held.update({name: self._companion(name) for name in new})

    def _companion(self, name: str) -> str:
        for candidate in companions.candidates(name, self.build):
            try:
                return _line(
                    name, self._compile([self.build.torch, candidate], [], [], f"--only-binary={name}")
                )
            except Unreachable:
                raise
            except UvFailed:
                continue
        raise self._no_companion(name)

    def _no_companion(self, name: str) -> UnfitPython:
        return UnfitPython(
            f"the project needs {name}, and no release of it goes with torch {self.build.release} "
            f"on Python {self.build.python.version}"
        )

    def _compile(self, wanted: list[str], constraints: list[str], overrides: list[str], *options: str) -> str:
        # uv keeps the versions in its output file wherever it can.
        preferred = [
            f"{name}=={version}" for name, versions in self.preferred.items() for version in versions
        ]
        output = self._file("resolved.txt", preferred)
        self._uv(
            *("compile", self._file("wanted.in", wanted), "--output-file", output, *options),
            *("--constraints", self._file("constraints.txt", constraints)),
            *("--overrides", self._file("overrides.txt", overrides), "--no-header", "--no-annotate"),
        )
        return (self.scratch / output).read_text(encoding="utf-8")

    def _sync(self, resolved: str) -> None:
        self._uv("install", "--exact", "--no-deps", "--requirements", self._file("resolved.txt", [resolved]))

    def _build_beside_torch(self, failure: str) -> bool:
        """Many extensions import torch in setup.py, and do not declare it."""
        name = re.search(r"Failed to (?:download and )?build `([\w.-]+)", failure)
        if not name or name[1] in self.unisolated or "No module named 'torch'" not in failure:
            return False
        self.unisolated.append(name[1])
        tools = ResolverRequest([Need(tool, "the build") for tool in ("wheel", "packaging")], self.build)
        self._sync(self._resolve(tools, floors=None))
        return True

    def _uv(self, command: str, *arguments: str) -> None:
        self.build.uv.run(
            *("pip", command, *arguments, "--python", str(self.build.interpreter), *self.options),
            *("--build-constraints", self._file("build-constraints.txt", [self.build.torch])),
            *(f"--no-build-isolation-package={name}" for name in self.unisolated),
            cwd=self.scratch,
        )

    def _file(self, name: str, lines: list[str]) -> str:
        (self.scratch / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name


def _way_on(in_the_way: list[Need]) -> str:
    options = shlex.join(part for need in in_the_way for part in (WITH, pins.beyond(need)))
    named = ", ".join(map(str, in_the_way))
    return f"These pins stand in the way: {named}. To overrule them, add {options}\n" if in_the_way else ""


def _line(name: str, resolved: str) -> str:
    match = re.search(rf"(?m)^{name}(==| @ ).*", resolved)
    return match[0] if match else ""
