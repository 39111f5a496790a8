"""Finds the known idioms in a whole log.

The log is normalized and searched in overlapping windows, so its size costs no memory. Each hit of a known
wording becomes a sighting, with the class in front of it and the traceback around it. Where several cases
claim the same words, that context decides. A known warning never explains an unknown error: it is then
listed as a bystander.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pytest_torchcompat._driver.atlas.restoration import SHORT, Phrase, completed, phrases_of, reworded
from pytest_torchcompat._shared.knowledge.matching import Hit, Match, Matcher, rank, weigh
from pytest_torchcompat._shared.knowledge.normalize import normalize
from pytest_torchcompat._shared.knowledge.translation import in_english
from pytest_torchcompat._shared.release import Release

BEFORE, AFTER = 4000, 1200
MOST_SIGHTINGS = 50
# These work on normalized text.
CLASS = re.compile(r"\w{0,30}(?:Error|Exception|Warning):|WARNING|\[W\d|[wW]arning\]")
ERROR = re.compile(r"Error:|Exception:|Traceback\(most|Segmentationfault|outofmemory")
IN_SOURCE = re.compile(r"(?:warn(?:_once|ing)?\(|raise[\w.]{1,50}\(|deprecated\(|match=|msg=\(?)[fr]?'")
START = "Traceback(mostrecentcalllast)"
MENTION = re.compile(r"orch[\w.'\" \t:=-]{1,70}?[12]\.\d")  # quick to find, unlike VERSION
VERSION = re.compile(
    r"(?i)(?P<about>\b(?:in|since|from|than|for|to|before|after|of|requires|install)[:\s]+)?"
    r"\b(?:py)?torch(?:\.__version__|[ _]version)?['\"]?[ \t:=-]{1,60}['\"v]?([12]\.\d{1,2}\.\d)"
)


@dataclass
class LogMatches:
    matches: list[Match] = field(default_factory=list)
    bystanders: list[Match] = field(default_factory=list)  # known warnings beside an unknown error
    release: Release | None = None


@dataclass(frozen=True)
class _Sighting:
    hit: Hit
    label: str  # the class or log level in front of the message
    context: str
    is_warning: bool


def search_log(pieces: Iterable[str], matcher: Matcher, given: Release | None = None) -> LogMatches:
    rest, start = iter(pieces), ""
    for piece in rest:
        start += piece
        if len(start) > SHORT:
            return _search(itertools.chain([start], rest), matcher, given)
    found = _search([start], matcher, given)
    if found.matches:
        return found
    restored = _search([reworded(start)], matcher, given, is_retyped=True)
    return restored if restored.matches else found


def _search(
    pieces: Iterable[str], matcher: Matcher, given: Release | None, is_retyped: bool = False
) -> LogMatches:
    phrases = phrases_of(matcher.wordings) if is_retyped else []
    releases: set[Release] = set()
    sightings: dict[tuple[str, str], list[_Sighting]] = {}
    has_error = False
    for offset, window, fresh in _windows(pieces, phrases, releases):
        has_error = has_error or bool(ERROR.search(window))
        for hit in matcher.hits(window, any_case=is_retyped):
            kept = sightings.setdefault((hit.wording.file.id, hit.wording.pattern), [])
            if hit.start in fresh and len(kept) < MOST_SIGHTINGS:
                kept.extend(_sight(hit, window, offset))
    release = given or (min(releases) if len(releases) == 1 else None)
    seen = [sighting for kept in sightings.values() for sighting in kept]
    seen.sort(key=lambda sighting: sighting.hit.start)  # of equals, the first failure is the cause
    # The log's own word on its release may be another environment's, so it only orders the cases.
    is_sure = given is not None
    errors = _best([each for each in seen if not each.is_warning], release, is_sure)
    warnings = _best([each for each in seen if each.is_warning], release, is_sure)
    if has_error and not errors:
        return LogMatches([], warnings, release)
    known = {match.file.id for match in errors}
    return LogMatches(errors + [match for match in warnings if match.file.id not in known], [], release)


def _windows(
    pieces: Iterable[str], phrases: list[Phrase], releases: set[Release]
) -> Iterator[tuple[int, str, range]]:
    """Yields normalized text, its offset, and the positions in it that are new and have their full context.

    It also adds to `releases` those that the log says it ran on.
    """
    window, offset, done = "", 0, 0
    for piece in pieces:
        releases.update(_releases_named_in(piece))
        window += completed(in_english(normalize(piece)), phrases)
        end = len(window) - AFTER
        if end > 2 * BEFORE:
            yield offset, window, range(done, end)
            dropped = end - BEFORE
            window = window[dropped:]
            offset += dropped
            done = BEFORE
    yield offset, window, range(done, len(window))


def _releases_named_in(text: str) -> Iterator[Release]:
    """Leaves out a release that a message is only about, as in "removed in PyTorch 2.9"."""
    for mention in MENTION.finditer(text):
        for found in VERSION.finditer(text, max(0, mention.start() - 24), mention.end() + 4):
            if found.end() > mention.end() and not found["about"]:
                yield Release.parse(found[2])


def _sight(hit: Hit, window: str, offset: int) -> Iterator[_Sighting]:
    """Yields nothing where the words are source code or a docstring that a traceback happens to show."""
    # What stands before the traceback belongs to another message.
    before = window[max(0, hit.start - BEFORE) : hit.start].rpartition(START)[2]
    lead = before[-900:]
    labels = list(CLASS.finditer(lead + window[hit.start : hit.end][:40]))
    label = labels[-1][0] if labels else ""
    since_label = lead[labels[-1].end() :] if labels else lead
    if IN_SOURCE.search(since_label[-200:]):
        return
    if hit.wording.kind == "warns" and not label and offset + hit.start > 300:
        return
    after = window[hit.start : hit.end + AFTER].partition(START)[0]
    yield _Sighting(
        hit._replace(start=hit.start + offset, end=hit.end + offset),
        label.rstrip(":"),
        before + after,
        _is_warning(hit.wording.kind, label, is_next_to_label=not since_label),
    )


def _is_warning(kind: str, label: str, is_next_to_label: bool) -> bool:
    if kind == "raises":  # an earlier release may only warn, in the same words
        return label.endswith("Warning:") and is_next_to_label
    if kind == "warns":
        return not label.endswith("Error:")
    return bool(label) and not label.endswith(("Error:", "Exception:"))  # a reported wording may be either


def _best(sightings: list[_Sighting], release: Release | None, is_sure: bool) -> list[Match]:
    """Of the cases that claim one message, keep those that its surroundings favour."""
    weighed = [(each.hit, weigh(each.hit.wording, each.label, each.context, release)) for each in sightings]
    fitting = [(hit, match) for hit, match in weighed if match and (match.fit or not is_sure)]

    def is_beaten(hit: Hit, match: Match) -> bool:
        return any(
            hit.start < other.end and other.start < hit.end and rival.score[:2] > match.score[:2]
            for other, rival in fitting
        )

    return rank(match for hit, match in fitting if not is_beaten(hit, match))
