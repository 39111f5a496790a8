"""Finds the cases that explain an error or a warning. It prefers no answer to a wrong one.

A case declares its messages as patterns. Each pattern has a literal that every match must hold, which is
looked for first, since that is far quicker. A hit is then weighed: by whether the release gives that
message, by the case's clues in the text around it, and by the class of the error.
"""

from __future__ import annotations

import functools
import itertools
import re
from typing import Iterable, Iterator, NamedTuple

from pytest_torchcompat._shared.knowledge.case import CaseFile, expected
from pytest_torchcompat._shared.knowledge.catalogue import load_catalogue
from pytest_torchcompat._shared.knowledge.names.missing import (
    MOST_HITS,
    NEWER,
    OTHER_FRAMEWORKS,
    Missing,
    find_missing,
    history,
)
from pytest_torchcompat._shared.knowledge.normalize import alternatives, normalize, normalize_pattern
from pytest_torchcompat._shared.knowledge.translation import in_english
from pytest_torchcompat._shared.release import Release

_GRAM = 8
_WORTH_SAMPLING = 20_000
# Capitals tell torch.cuda from torch.FloatTensor, C++'s float from torch's Float, and a name from its typo.
_CAPITALS_MATTER = re.compile(r"A-Z|a-z|\b(float|double|long)\b|attribute|named?\b|keyword")
# CUDA's errors are the same for all. These include libraries that have no class named Tensor.
OTHER_GPU_USERS = re.compile(OTHER_FRAMEWORKS.pattern + "|jaxlib|onnxruntime|(?<![Oo]c)cupy|mxnet")
LAST_RESORT = (0, -1)  # a score below any other


class Wording(NamedTuple):
    """One wording by which a case shows itself."""

    file: CaseFile
    kind: str  # raises, warns, or reported for a wording that only its sources show
    classes: tuple[str, ...]
    declared: str
    pattern: str
    literal: str
    missing: Missing | None = None  # for a message that only says that a name is not there

    @property
    def holds_in_any_case(self) -> bool:
        return not _CAPITALS_MATTER.search(self.declared)


class Hit(NamedTuple):
    wording: Wording
    start: int
    end: int


class Match(NamedTuple):
    file: CaseFile
    fit: int  # 2 if the release gives this very message, 0 if the idiom works there, 1 otherwise
    clues: int
    score: tuple[int, ...]
    detail: str = ""
    replacement: str = ""  # for a removed name

    @property
    def fix(self) -> str:
        return f"{self.replacement} {self.file.case.fix}".strip()


class Matcher:
    def __init__(self, files: Iterable[CaseFile]) -> None:
        self.files = {file.id: file for file in files}
        self.wordings = [wording for file in self.files.values() for wording in _wordings(file)]

    def hits(self, text: str, any_case: bool = False) -> Iterator[Hit]:
        """Every wording in a normalized text. `any_case` is for a short one, which may be retyped."""
        lower = text.lower() if any_case else ""
        # A literal of two samples' length covers a whole sample, so most need not be looked for.
        samples = set(re.findall("." * _GRAM, text)) if len(text) > _WORTH_SAMPLING else None
        for wording in self.wordings:
            literal = wording.literal
            if samples and len(literal) >= 2 * _GRAM:
                possible = (literal[at : at + _GRAM] for at in range(_GRAM))
                if samples.isdisjoint(possible):
                    continue
            if literal in text or (any_case and literal.lower() in lower):
                flags = re.IGNORECASE if any_case and wording.holds_in_any_case else 0
                for found in itertools.islice(re.finditer(wording.pattern, text, flags), MOST_HITS):
                    yield Hit(wording, *found.span())
        for missing, start, end in find_missing(text):
            yield Hit(Wording(self.files[NEWER], "raises", (), "", repr(missing), "", missing), start, end)

    def match(self, error: str, message: str, context: str, release: Release | None) -> list[Match]:
        """Cases for one message, best first. `context` is the traceback or the code around it.

        Callers report a match as the cause, so a last resort, which only says where to look, is left out.
        """
        text = in_english(normalize(f"{error}: {message}"))
        around = normalize(context) + text
        matches = (weigh(hit.wording, error, around, release) for hit in self.hits(text))
        return rank(match for match in matches if match and match.fit and match.score != LAST_RESORT)


@functools.lru_cache(maxsize=None)
def corpus_matcher() -> Matcher:
    return Matcher(load_catalogue())


def weigh(wording: Wording, error: str, context: str, release: Release | None) -> Match | None:
    """How well a wording fits the normalized text around it; None if that rules the case out."""
    if wording.missing:  # behind any case that knows more about the name
        found = history(wording.missing, context, release)
        if found is None:
            return None
        file = corpus_matcher().files[found.case]
        return Match(
            file, fit=1, clues=0, score=(1, -1), detail=found.sentence, replacement=found.replacement
        )
    if "orch" not in context and OTHER_GPU_USERS.search(context):
        return None
    case = wording.file.case
    clues = sum(bool(re.search(normalize_pattern(clue)[0], context)) for clue in case.clues)
    if case.needs_clue and not clues:
        return None
    fit = fit_of(wording, release) if release else 1
    if case.last_resort:
        return Match(wording.file, fit, clues, LAST_RESORT)
    has_class = any(error.endswith(name) for name in wording.classes)
    # A case that has been seen to give the message goes before one that is only said to lead to it,
    # and, without clues, the case that claims nothing special is the likelier one.
    score = (fit > 0, clues, fit, wording.kind != "reported", has_class, not case.clues, len(wording.literal))
    return Match(wording.file, fit, clues, score)


def rank(matches: Iterable[Match]) -> list[Match]:
    best: dict[str, Match] = {}
    for match in sorted(matches, key=lambda match: match.score, reverse=True):
        best.setdefault(match.file.id, match)
    return list(best.values())


def _wordings(file: CaseFile) -> Iterator[Wording]:
    declared = [(each.kind, each.classes, each.pattern) for each in file.case.expectations()]
    reported = [("reported", (), pattern) for pattern in file.case.reported]
    for kind, classes, pattern in dict.fromkeys([*declared, *reported]):
        if kind in ("raises", "warns", "reported"):
            for part in alternatives(pattern):
                yield Wording(file, kind, classes, pattern, *normalize_pattern(part))


def fit_of(wording: Wording, release: Release) -> int:
    case = wording.file.case
    if wording.file.crosses_releases:
        return 1
    found = (expected(timeline, release) for timeline in (case.expect, *case.expect_on.values()))
    declared = [each for each in found if each]
    if any(wording.declared == (each.warning or each).pattern for each in declared):
        return 2
    # A reported wording may be a sibling's, with a timeline of its own.
    if wording.kind == "reported":
        return 1
    is_known_to_work = bool(declared) and all(each.kind == "works" for each in declared)
    return 0 if is_known_to_work else 1
