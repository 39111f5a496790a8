"""Tells uv of the indexes that are declared to other tools, and how those tools search them."""

from __future__ import annotations

import functools
from dataclasses import dataclass

from pytest_torchcompat._driver.envs.build_request import BuildRequest
from pytest_torchcompat._driver.envs.project.declarations.needs import PACKAGE_INDEX_FIRST, IndexOption
from pytest_torchcompat._driver.system.package_index import PYPI_URL

POOLING = "--index-strategy=unsafe-best-match"


@dataclass(frozen=True)
class FurtherIndexes:
    build: BuildRequest

    def options(self, declared: list[IndexOption]) -> list[str]:
        """pip takes the best version from any index, and uv stops at the first that has the name.

        uv's way keeps a public package from posing as a private one, so it holds if any index relies on it.
        """
        is_guarded = self.build.uv.indexes.further_of_uv or any(each.goes_first for each in declared)
        options = list(declared)
        if not is_guarded:
            options += self._of_pip
        texts = (self._of_package_index if each == PACKAGE_INDEX_FIRST else each.text for each in options)
        arguments = list(dict.fromkeys(texts))
        if not is_guarded and any(each.is_pooled for each in options):
            arguments.append(POOLING)
        return arguments

    @property
    def _of_package_index(self) -> str:
        url = self.build.uv.indexes.default or PYPI_URL
        name = self.build.uv.indexes.name_of(url)
        return f"--index={name}={url}" if name else f"--index={url}"

    @functools.cached_property
    def _of_pip(self) -> list[IndexOption]:
        return [IndexOption(f"--index={url}", is_pooled=True) for url in self.build.releases.further_of_pip()]
