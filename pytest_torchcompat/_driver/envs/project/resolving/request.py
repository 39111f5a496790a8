"""What uv is asked to resolve, and the concessions that may follow when it cannot.

Pins that cannot hold beside this torch yield at the start. After a failure, `concede` reads uv's message
and makes the first of these concessions that applies: take only wheels of a package that did not build,
give up a cap of our own, loosen a pin that has no wheel, loosen or override a pin that torch contradicts,
drop a guess, and force a limit that torch or the plugin needs. uv has no structured errors, so its English
is all there is to read.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pytest_torchcompat._driver.envs.build_request import BuildRequest
from pytest_torchcompat._driver.envs.project.declarations.needs import COMPANIONS, WITH, Need, Role
from pytest_torchcompat._driver.envs.project.resolving import pins
from pytest_torchcompat._driver.envs.recipe import OLDEST_PYTEST, working_versions
from pytest_torchcompat._shared.text import words

# These take minutes to compile, if they compile at all. Any other package gets one attempt.
_SLOW_TO_BUILD = words(
    "av cryptography faiss-cpu grpcio h5py llvmlite lxml matplotlib numba numpy onnx opencv-contrib-python "
    "opencv-python opencv-python-headless pandas pillow polars pyarrow pydantic-core safetensors "
    "scikit-image scikit-learn scipy sentencepiece spacy statsmodels tiktoken tokenizers"
).union(COMPANIONS)
# torch brings the ones that it needs. A frozen list has those of the torch that it was frozen with.
_CUDA_LIBRARY = re.compile(r"nvidia-(cu(?!tlass|dnn-frontend)[\w-]+|(nccl|nvjitlink|nvtx|nvshmem)(-cu\d+)?)")
TORCH_BRINGS_IT = "torch brings its own"
_TRITON = ("triton", "pytorch-triton")
_NAME = r"[A-Za-z0-9][\w.-]*"
_VERSIONS = r"(?:\[[^\]]*\])?(?:\{[^}]*\})?((?:[<>=!~]=?[\w.*+!]*[\w*](?:, ?(?=[<>=!~]))?)*)"


class ResolverRequest:
    def __init__(self, declared: list[Need], build: BuildRequest) -> None:
        self.release, self.python = build.release, build.python
        self.reasons: dict[str, str] = {}  # why a package may differ from its pin
        self.dropped: list[Need] = []
        self.limits = {
            Requirement(text).name: text for text in (OLDEST_PYTEST, *working_versions(self.release))
        }
        self.wishes = {"setuptools": "<81"}  # the last with pkg_resources, which old projects import
        self.forced: dict[str, str] = {}
        self.wheels_only = set(_SLOW_TO_BUILD)
        self._asked = {need.name: need.requirement for need in declared if need.origin == WITH}
        # As the project gives them, before any has yielded.
        self.declared = {need.name: need.requirement.specifier for need in declared if need.requirement}
        self.needs = [need for need in map(self._yielding, declared) if need]

    def lines(self, role: Role) -> list[str]:
        own = [need.text for need in self.needs if need.role == role]
        if role == "install":
            return [*own, "pytest", "numpy", "setuptools"]
        if role == "constrain":
            return [*own, *self.limits.values(), *(name + cap for name, cap in self.wishes.items())]
        return [*own, *self.forced.values()]

    def concede(self, failure: str) -> bool:
        """Give up the least that may answer uv's complaint. False if nothing is left to give."""
        text = " ".join(failure.split())
        steps = (
            self._avoid_build,
            self._give_up_wish,
            self._find_wheel,
            self._obey_torch,
            self._drop,
            self._force,
        )
        return any(step(text) for step in steps)

    def pins_named_in(self, failure: str) -> list[Need]:
        """Lists the project's own pins that keep a package in the failure from its later versions."""
        text = _without_build_output(failure)
        capped = [need for need in self.needs if need.origin != WITH and pins.beyond(need)]
        return [need for need in capped if _mentions(text, need.name)]

    def drop_unreachable(self, failure: str) -> bool:
        return self._drop(failure, lambda need: "://" in need.text)

    def _yielding(self, need: Need) -> Need | None:
        """The need, less any pin that stands in the way of this torch."""
        if need.requirement is None:
            return need
        name, versions = need.name, need.requirement.specifier
        if name == "torch" or name in COMPANIONS:
            self.reasons[name] = "it is the release under test" if name == "torch" else "it must match torch"
            return pins.with_versions(need) if name != "torch" and need.role == "install" else None
        if (name in _TRITON or _CUDA_LIBRARY.fullmatch(name)) and pins.bounds_of(versions, ("==",)):
            self.reasons[name] = TORCH_BRINGS_IT
            return pins.with_versions(need) if name == "triton" and need.role == "install" else None
        asked = self._asked.get(name) if need.origin != WITH else None
        if asked and not pins.overlap(versions, asked.specifier):
            self.reasons[name] = f"{WITH} asks for it"
            return pins.with_versions(need)
        if name in self.limits and not pins.overlap(versions, Requirement(self.limits[name]).specifier):
            self._blame_limit(name)
            if name == "pytest" and self.python.minor <= 13:
                self.wishes[name] = "<8"  # the nearest, as the plugins beside it are as old
            return pins.with_versions(need)
        return need

    def _avoid_build(self, text: str) -> bool:
        name = failed_build(text)
        if not name or name in self.wheels_only:
            return False
        self.wheels_only.add(name)
        return True

    def _give_up_wish(self, text: str) -> bool:
        for name, cap in self.wishes.items():
            if re.search(rf"{name}\S*{cap}\b", text):
                del self.wishes[name]
                return True
        return False

    def _find_wheel(self, text: str) -> bool:
        lacking = r"(?: has| have) no (?:usable )?wheels| (?:depends? on|requires?) Python"
        names = re.findall(rf"({_NAME}){_VERSIONS}(?:{lacking})", text)
        names += re.findall(rf"Wheels are (?:required|available) for `({_NAME})`()", text)
        return any(self._loosen(name, "the pinned version has no wheel for this Python") for name, _ in names)

    def _obey_torch(self, text: str) -> bool:
        pattern = rf"(?<![\w-])(torch|{'|'.join(COMPANIONS)}){_VERSIONS} depends on ({_NAME}){_VERSIONS}"
        for owner, _, raw, versions in re.findall(pattern, text):
            name = canonicalize_name(raw)
            if name in ("torch", "python") or not versions:
                continue
            reason = f"{owner} needs {name}{versions}"
            if self._loosen(name, reason):
                return True
            # Another package's pin stands against torch's, unless dropping a guess settles it.
            if (
                name not in self.forced
                and not self._mentioned_guesses(text)
                and "no usable wheels" not in text
            ):
                self.forced[name], self.reasons[name] = f"{name}{versions}", reason
                return True
        return False

    def _drop(self, text: str, condition: Callable[[Need], bool] = lambda _: True) -> bool:
        need = next(filter(condition, self._mentioned_guesses(text)), None)
        if need is None:
            return False
        self.needs.remove(need)
        self.dropped.append(need)
        return True

    def _force(self, text: str) -> bool:
        for name, limit in self.limits.items():
            if name not in self.forced and re.search(rf"depends? on {name}[<>=~{{]", text) and limit in text:
                self.forced[name] = limit
                self._blame_limit(name)
                return True
        return False

    def _loosen(self, name: str, reason: str) -> bool:
        name = canonicalize_name(name)
        before = self.needs
        self.needs = [(pins.loosened(need) or need) if need.name == name else need for need in before]
        if self.needs != before:
            self.reasons.setdefault(name, reason)
        return self.needs != before

    def _mentioned_guesses(self, text: str) -> list[Need]:
        """Those that uv says were required directly go first, then any other that it names."""
        text = _without_build_output(text)
        named = [
            need
            for need in self.needs
            if need.is_optional and _mentions(text, need.name) and self._is_worth_dropping(need)
        ]
        return sorted(named, key=lambda need: f"you require {need.name}" not in text)

    def _is_worth_dropping(self, need: Need) -> bool:
        is_bare = need.requirement and not (need.requirement.specifier or need.requirement.url)
        return not (is_bare and need.name in ("pytest", "numpy", "setuptools"))

    def _blame_limit(self, name: str) -> None:
        owner = "torchcompat" if name == "pytest" else f"torch {self.release}"
        self.reasons[name] = f"{owner} needs {self.limits[name]}"


def failed_build(failure: str) -> str:
    """The package from an index whose source uv could not build, if that is the complaint."""
    match = re.search(rf"Failed to (?:download and )?build `({_NAME})==", failure)
    return canonicalize_name(match[1]) if match else ""


def _without_build_output(failure: str) -> str:
    """A build's own output names all sorts of packages. uv puts those that it means in backticks."""
    if "Failed to" not in failure:
        return failure
    return " ".join(re.findall(r"`[^`]+`", failure))


def _mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text))
