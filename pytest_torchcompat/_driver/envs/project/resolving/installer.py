"""Resolves and installs a list of needs, with torch held at the release under test.

Whatever any package asks of torch and its companions is overridden. When uv fails, the request gives up the
least that may answer the complaint, and uv is asked again, until it succeeds or nothing is left to give.
Afterwards, if an installed package excludes this torch, one more resolution without the overrides looks for
a version of it that does not.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from packaging.specifiers import SpecifierSet

from pytest_torchcompat._driver.envs.build_request import BuildRequest
from pytest_torchcompat._driver.envs.project.declarations.gathering import Gathering
from pytest_torchcompat._driver.envs.project.declarations.needs import COMPANIONS, TORCH_FAMILY, WITH, Need
from pytest_torchcompat._driver.envs.project.resolving import companions, pins
from pytest_torchcompat._driver.envs.project.resolving.further_indexes import POOLING, FurtherIndexes
from pytest_torchcompat._driver.envs.project.resolving.outcome import Installed, notes_on
from pytest_torchcompat._driver.envs.project.resolving.request import ResolverRequest, failed_build
from pytest_torchcompat._driver.envs.recipe import UnfitPython
from pytest_torchcompat._driver.envs.resolver import NEVER, Resolver
from pytest_torchcompat._driver.system.uv import Unreachable, UvFailed
from pytest_torchcompat._shared.errors import TorchcompatError

TRITON = "triton"
_NO_COMPANION = re.compile(rf"({'|'.join(COMPANIONS)})\S* ha(?:s|ve) no (?:usable )?wheels")


class Installer:
    def __init__(self, build: BuildRequest, scratch: Path, preferred: Mapping[str, list[str]]) -> None:
        self.build, self.resolver = build, Resolver(build, scratch)
        self.resolver.preferred = {name: each for name, each in preferred.items() if name not in TORCH_FAMILY}
        self.held = {"torch": build.torch}
        self.unisolated: list[str] = []
        self.further = FurtherIndexes(build)
        self.options: list[str] = []
        self.provided: list[str] = []

    def install(self, needs: list[Need], found: Gathering, is_final: bool = False) -> list[str]:
        """Make the environment hold the needs and nothing else. Gives notes for the report."""
        self.options = self.further.options(found.options)
        self.resolver.bound = found.bound
        self.provided = ["pytest-torchcompat", *found.local_names]  # the runner brings the plugin
        request = ResolverRequest([need for need in needs if need.name not in self.provided], self.build)
        first_failures: dict[str, str] = {}
        while True:
            try:
                resolved = self._resolve(request, floors=None)
                if is_final:
                    self.build.on_resolved(dict(re.findall(r"(?m)^([\w.-]+)==([^\s+]+)", resolved)))
                self.resolver.install(resolved)
                break
            except Unreachable as error:
                if not request.drop_unreachable(error.output):
                    raise
            except UvFailed as error:
                first_failures.setdefault(failed_build(error.output), str(error))
                if not (self._build_beside_torch(error.output) or request.concede(error.output)):
                    raise self._final_error(error, request, first_failures) from None
        self._respect_other_packages(request)
        return notes_on(needs, request, Installed(self.build))

    def _final_error(
        self, error: UvFailed, request: ResolverRequest, first_failures: dict[str, str]
    ) -> TorchcompatError:
        if lacking := _NO_COMPANION.search(error.output):
            return self._no_companion(lacking[1])
        # "It has no wheel" says less than the failed build that made us look for one.
        causes = (text for name, text in first_failures.items() if name and name in error.output)
        return TorchcompatError(
            f"cannot install the project's dependencies beside torch {self.build.release}. "
            f"{_way_on(request.pins_named_in(error.output))}"
            "Choose them with --extra, --group, --requirements and --with. "
            f"{next(causes, error)}"
        )

    def _respect_other_packages(self, request: ResolverRequest) -> None:
        """Where a package excludes this torch, look for a version of it that does not."""
        installed = Installed(self.build)
        broken = [pin for pin in installed.broken_pins() if pin.name in TORCH_FAMILY]
        if not broken:
            return
        # Against a cap, only a later version helps: an early one merely predates the cap.
        floors = [
            f"{pin.owner}>={installed.versions[pin.owner].partition('+')[0]}"
            for pin in broken
            if pins.is_too_new(installed.versions[pin.name], pin.versions)
        ]
        try:
            self.resolver.install(self._resolve(request, floors))
        except Unreachable:
            raise
        except UvFailed:
            self.resolver.install(self._resolve(request, floors=None))

    def _resolve(self, request: ResolverRequest, floors: list[str] | None) -> str:
        """Resolves until each companion that turns up, and triton, is held at a version that fits torch.

        Without `floors`, what any package asks of those is overridden. With them, it must be met.
        """
        while True:
            ranges = {name: companions.on_package_index(name, self.build.release) for name in COMPANIONS}
            held = list((ranges | self.held).values())
            constraints = request.lines("constrain")
            overrides = request.lines("override")
            overrides += [f"{name} ; {NEVER}" for name in self.provided]  # no index may supply these
            if floors is None:
                overrides += held
            else:
                constraints += [*floors, *held]
            self._use(self.options)
            resolved = self.resolver.resolve(
                [self.build.torch, *request.lines("install")],
                *(f"--only-binary={name}" for name in sorted(request.wheels_only)),
                constraints=constraints,
                overrides=overrides,
            )
            new = [name for name in COMPANIONS if name not in self.held and _line(name, resolved)]
            self.held.update({name: self._companion(name, request.declared.get(name)) for name in new})
            may_lack_triton = self.build.wheel.variant == "cpu" or TRITON in request.declared
            if may_lack_triton and TRITON not in self.held and _line(TRITON, resolved):
                self.held[TRITON] = self._triton(request)
            elif not new:
                return resolved

    def _triton(self, request: ResolverRequest) -> str:
        """Finds the triton that goes with this torch.

        A build for the CPU requires none, but imports any that it finds. The release's CUDA build names one.
        """
        self._use([])
        for torch in dict.fromkeys([self.build.torch, f"torch=={self.build.release}"]):
            try:
                if matching := _line(TRITON, self.resolver.resolve([torch])):
                    request.reasons[TRITON] = "it must match torch"
                    return matching
            except Unreachable:
                raise
            except UvFailed:
                continue
        return f"{TRITON}{request.declared.get(TRITON, '')}"

    def _companion(self, name: str, declared: SpecifierSet | None) -> str:
        # Pooled with others, an index of builds for another device could supply it.
        is_on_package_index = self.build.index.url == self.build.uv.indexes.default
        self._use([] if POOLING in self.options and is_on_package_index else self.options)
        for candidate in companions.candidates(name, self.build, declared):
            try:
                return _line(
                    name, self.resolver.resolve([self.build.torch, candidate], f"--only-binary={name}")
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

    def _use(self, options: list[str]) -> None:
        self.resolver.options = [
            *options,
            *(f"--no-build-isolation-package={name}" for name in self.unisolated),
        ]
        # `==2.6.0` would also take another index's 2.6.0+cpu.
        exact = [held.replace("==", "===") for held in self.held.values() if " @ " not in held]
        self.resolver.exact = exact if POOLING in options else []

    def _build_beside_torch(self, failure: str) -> bool:
        """Many extensions import torch in setup.py, and do not declare it."""
        name = re.search(r"Failed to (?:download and )?build `([\w.-]+)", failure)
        if not name or name[1] in self.unisolated or "No module named 'torch'" not in failure:
            return False
        self.unisolated.append(name[1])
        tools = ResolverRequest([Need(tool, "the build") for tool in ("wheel", "packaging")], self.build)
        self.resolver.install(self._resolve(tools, floors=None))
        return True


def _way_on(in_the_way: list[Need]) -> str:
    options = shlex.join(part for need in in_the_way for part in (WITH, pins.beyond(need)))
    named = ", ".join(map(str, in_the_way))
    return f"These pins stand in the way: {named}. To overrule them, add {options}\n" if in_the_way else ""


def _line(name: str, resolved: str) -> str:
    match = re.search(rf"(?m)^{name}(==| @ ).*", resolved)
    return match[0] if match else ""
