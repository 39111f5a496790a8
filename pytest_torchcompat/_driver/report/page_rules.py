"""The rules of `explain` and the answers of `changes`, as data for the atlas's page.

page/explain.js follows log_search.py with these, and tests/pages holds the page to both commands.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from pytest_torchcompat._driver.atlas import log_reader, log_search, restoration
from pytest_torchcompat._driver.atlas.changes import WORST_FIRST, changes_between
from pytest_torchcompat._driver.report.case_entries import CHANGE_TITLES
from pytest_torchcompat._shared.knowledge import normalize, translation
from pytest_torchcompat._shared.knowledge.case import CaseFile
from pytest_torchcompat._shared.knowledge.matching import (
    LAST_RESORT,
    OTHER_GPU_USERS,
    Wording,
    corpus_matcher,
    fit_of,
)
from pytest_torchcompat._shared.knowledge.names import CALL, PACKAGES, missing
from pytest_torchcompat._shared.knowledge.names.replacement import replacement_of
from pytest_torchcompat._shared.knowledge.names.table import corpus_names
from pytest_torchcompat._shared.knowledge.observations import Observations
from pytest_torchcompat._shared.release import Release, ReleaseRange
from pytest_torchcompat._shared.text import one_line

_DEVICE = "cpu"
# An escape or a set is kept whole, so that only a verbose pattern's own spaces are dropped.
_VERBOSE_PART = re.compile(r"(\\.|\[(?:\\.|[^\]])+\])|\s+")


def page_rules(observations: Observations) -> dict[str, object]:
    matcher = corpus_matcher()
    return {
        "log": _of_logs(),
        "cases": {file.id: _of_case(file) for file in matcher.files.values()},
        "wordings": list(map(_of_wording, matcher.wordings)),
        "names": _of_names(),
        "releases": [release.series for release in observations.releases(_DEVICE)],
        "kinds": [CHANGE_TITLES[kind] for kind in WORST_FIRST],
        "results": WORST_FIRST,
        "changes": [change for file in matcher.files.values() for change in _changes(file, observations)],
    }


def for_javascript(pattern: str | re.Pattern[str]) -> list[str]:
    """The source and the flags of the same pattern there."""
    compiled = re.compile(pattern)
    source = re.sub(r"^\(\?[a-z]+\)", "", compiled.pattern).replace("(?P<", "(?<").replace("{,", "{0,")
    if compiled.flags & re.VERBOSE:
        source = _VERBOSE_PART.sub(lambda part: part[1] or "", source)
    flags = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
    return [source, "".join(letter for letter, flag in flags.items() if compiled.flags & flag)]


def _of_logs() -> dict[str, object]:
    patterns = {
        "colours": log_reader.COLOURS,
        "boxes": log_reader.BOXES,
        "lineEnds": log_reader.LINE_ENDS,
        "escapes": log_reader.ESCAPES,
        "margin": log_reader.MARGIN,
        "entities": log_reader.ENTITIES,
        "prefixes": log_reader.PREFIXES,
        "label": log_search.CLASS,
        "error": log_search.ERROR,
        "inSource": log_search.IN_SOURCE,
        "otherGpuUsers": OTHER_GPU_USERS,
        "mention": log_search.MENTION,
        "version": log_search.VERSION,
    }
    return {
        "patterns": {name: for_javascript(pattern) for name, pattern in patterns.items()},
        "dropped": normalize.DROPPED,
        "quotes": "".join(map(chr, normalize.QUOTES)),
        "english": list(translation.ENGLISH.items()),
        "rewordings": [[for_javascript(old), new.replace("\\", "$")] for old, new in restoration.REWORDINGS],
        "phrases": restoration.phrases_of(corpus_matcher().wordings),
        "short": restoration.SHORT,
        "cut": restoration.CUT,
        "start": log_search.START,
        "before": log_search.BEFORE,
        "after": log_search.AFTER,
        "mostHits": missing.MOST_HITS,
        "lastResort": LAST_RESORT,
    }


def _of_case(file: CaseFile) -> dict[str, object]:
    clues = [for_javascript(normalize.normalize_pattern(clue)[0]) for clue in file.case.clues]
    return {"clues": clues, "needsClue": file.case.needs_clue, "lastResort": file.case.last_resort}


def _of_wording(wording: Wording) -> dict[str, object]:
    """Its fit is given from each release on at which the case's declaration changes."""
    case = wording.file.case
    keys = [] if wording.file.crosses_releases else itertools.chain(case.expect, *case.expect_on.values())
    edges = sorted({Release(0, 0), *(edge for key in keys for edge in ReleaseRange.parse(key).edges)})
    return {
        "case": wording.file.id,
        "kind": wording.kind,
        "classes": wording.classes,
        "pattern": for_javascript(wording.pattern),
        "literal": wording.literal,
        "holdsInAnyCase": wording.holds_in_any_case,
        "fits": [[str(edge), fit_of(wording, edge)] for edge in edges],
    }


def _of_names() -> dict[str, object]:
    names = corpus_names()
    newest = max(map(Release.parse, names.listed)).series
    # The signatures by path are the scan's alone.
    rows = {owner: each for owner, each in names.rows.items() if ":" in owner or CALL not in owner}
    ended = [
        f"{owner}.{member}"
        for owner, each in rows.items()
        for _, last, members in each
        for member in (members.split() if last != newest else [])
    ]
    return {
        "rows": rows,
        "replacements": {name: text for name in ended if (text := replacement_of(name))},
        "wordings": [[kind, for_javascript(pattern)] for kind, pattern in missing.WORDINGS],
        "module": for_javascript(missing.TORCH_MODULE)[0],
        "speaksOfTorch": for_javascript(missing.SPEAKS_OF_TORCH),
        "tellingName": for_javascript(missing.TELLING_NAME),
        "otherFrameworks": for_javascript(missing.OTHER_FRAMEWORKS),
        "firstWithClassName": str(missing.FIRST_WITH_CLASS_NAME),
        "aliases": list(missing.USUAL_ALIASES.items()),
        "packages": PACKAGES,
        "newer": missing.NEWER,
        "removed": missing.REMOVED,
    }


def _changes(file: CaseFile, observations: Observations) -> Iterator[dict[str, object]]:
    """Neighbours that were seen to do the same get one answer. `from` and `to` list their positions."""
    releases = observations.releases(_DEVICE)

    def behaviour(at: int) -> object:
        return at if file.crosses_releases else observations.at(file.id, _DEVICE, releases[at])

    runs = [list(run) for _, run in itertools.groupby(range(len(releases)), behaviour)]
    for old, new in itertools.permutations(runs, 2):
        after = observations.at(file.id, _DEVICE, releases[new[0]])
        for change in changes_between(releases[old[0]], releases[new[0]], _DEVICE, [file], observations):
            yield {
                "case": file.id,
                "from": old,
                "to": new,
                "kind": WORST_FIRST.index(change.kind),
                "since": change.since.series if change.since else None,
                "detail": one_line(change.detail, 200),
                "isRightNow": bool(change.kind == "differs" and after and after.kind != "differs"),
            }
