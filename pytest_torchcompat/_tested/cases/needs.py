"""What a case needs of the machine. An unmet need is a skip with its reason."""

from __future__ import annotations

import importlib.util
from typing import Container

from pytest_torchcompat._shared.knowledge.case import Case
from pytest_torchcompat._shared.systems import has, need_in_words
from pytest_torchcompat._tested.cases import extension


class UnmetNeed(Exception):
    pass


def require(condition: object, need: str) -> None:
    """For a case's set-up: skip it, as one that "needs" this, unless the condition holds."""
    if not condition:
        raise UnmetNeed(need)


def unmet_need(case: Case, system: str, overlays: Container[str]) -> str:
    """The first of those that the case declares; nothing if all are met."""
    for need in case.needs:
        if not has(system, need):
            return need_in_words(need)
    if case.needs_compiler and not extension.compiler():
        return "Linux and a C++ compiler: install one, or name it in CXX"
    for module in case.needs_modules:
        if importlib.util.find_spec(module) is None:
            return f"the package {module}"
    for requirement in (*case.packages, *case.fix_packages):
        if requirement not in overlays:
            return f"{requirement}, which `torchcompat run` adds where an index has a wheel for this build"
    return ""
