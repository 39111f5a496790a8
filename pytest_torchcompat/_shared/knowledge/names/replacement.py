"""Says what became of a removed name, as far as the table of names shows it.

Nothing records a move, so it is inferred. A module has moved to the one that now has most of its rarer
names. A name has moved to a module that gained it, in any spelling, within a series of when the old one
lost it. Failing that, a similar name that came as this one went is offered.
"""

from __future__ import annotations

import collections
import difflib
import functools
import re
import typing
from typing import NamedTuple

from pytest_torchcompat._shared.knowledge.names import CALL, MODULE, PACKAGES
from pytest_torchcompat._shared.knowledge.names.table import corpus_names
from pytest_torchcompat._shared.release import Release

# A name that more modules have is an ordinary word, or something that they all import.
_MOST_HOMES = 10
_ALIKE = 0.8


class _Present(NamedTuple):
    """What the newest measured release of each package has."""

    members: dict[str, set[str]]  # by owner
    homes: dict[str, list[str]]  # the modules that have a member
    spellings: dict[str, list[tuple[str, str]]]  # each module and member, by the member's plain form


def replacement_of(name: str) -> str:
    """A sentence, or nothing if the name left no trace."""
    owner, _, member = name.rpartition(".")
    similar = _renamed(owner, member)
    if member.endswith(MODULE):
        place = _new_home_of_module(name[: -len(MODULE)])
        return f"Most of what it held is now in {place}." if place else _at(owner, similar.rstrip(MODULE))
    if not _is_module(owner):
        dropped = "Call it without that keyword." if owner.endswith(CALL) else ""
        return f"Later releases have the similar name {similar}." if similar else dropped
    for library in (typing, collections):
        if member in library.__all__ and _is_common(member):
            return f"It was only Python's own {member}: import it from {library.__name__}."
    return _moved(owner, member) or _at(owner, similar)


def _at(owner: str, similar: str) -> str:
    return f"Later releases have the similar name {owner}.{similar}." if similar else ""


def _moved(owner: str, member: str) -> str:
    """Many modules have a name by chance, so a private one must have gained it as the old one lost it.

    A plain word, such as `Context`, counts only near its old home.
    """
    names, found = corpus_names(), []
    lost = names.span(f"{owner}.{member}")
    for home, spelling in _present().spellings.get(_plain(member), []):
        gained = names.span(f"{home}.{spelling}")
        is_new_there = lost and gained and abs(_place(gained.first) - _place(lost.last)) <= 1
        is_near = home.split(".")[: min(2, owner.count(".") + 1)] == owner.split(".")[:2]
        is_same_public_name = spelling == member and "._" not in home and is_near
        is_telling = not _is_common(member) and (is_near or not re.fullmatch(r"_?[A-Za-z][a-z]*", member))
        is_likely = (home == owner or is_telling) and (is_new_there or is_same_public_name)
        if is_likely or (spelling == member and home == _new_home_of_module(owner)):
            found.append((home, spelling))
    best = min(
        found, key=lambda each: (each[0] != owner, each[1] != member, _distance(owner, each[0])), default=None
    )
    return f"Later releases have the name at {'.'.join(best)}, perhaps with other arguments." if best else ""


def _plain(member: str) -> str:
    """The same for `T_co` and `_T_co`, or for `FILE_LIKE` and `FileLike`."""
    return member.replace("_", "").lower()


def _is_common(member: str) -> bool:
    return _count_of_homes()[member] > _MOST_HOMES


def _place(series: Release) -> int:
    return _series().index(series)


@functools.lru_cache(maxsize=None)
def _new_home_of_module(module: str) -> str:
    """The module that has at least half of the telling names that this one lost."""
    present = _present()
    lost = corpus_names().members(module) - present.members.get(module, set())
    telling = [name for name in lost if not _is_common(name)]
    counts = collections.Counter(home for name in telling for home in present.homes.get(name, []))
    likely = [home for home, count in counts.items() if 2 * count >= len(telling)]
    return min(likely, key=lambda home: (-counts[home], _distance(module, home)), default="")


def _distance(old: str, new: str) -> tuple[object, ...]:
    """Least for a public module of the same package, near the old one or of its name."""
    old_parts, new_parts = ([part.strip("_") for part in each.split(".")] for each in (old, new))
    shared = sum(old_parts[:count] == new_parts[:count] for count in range(1, len(old_parts) + 1))
    return not shared, old_parts[-1] != new_parts[-1], new.count("._"), -shared, len(new), new


def _renamed(owner: str, member: str) -> str:
    """A like name that came as this one went."""
    names = corpus_names()
    span = names.span(f"{owner}.{member}")
    if span is None:
        return ""
    added = [
        name
        for first, last, members in names.rows.get(owner, [])
        if Release.parse(last) > span.last and abs(_place(Release.parse(first)) - _place(span.last)) <= 1
        for name in members.split()
        if name.endswith(MODULE) == member.endswith(MODULE) and name != member
    ]
    similar = difflib.get_close_matches(member, added, n=1, cutoff=_ALIKE)
    return similar[0] if similar else ""


@functools.lru_cache(maxsize=None)
def _series() -> list[Release]:
    return sorted(map(Release.parse, corpus_names().listed))


@functools.lru_cache(maxsize=None)
def _present() -> _Present:
    names, present = corpus_names(), _Present({}, {}, {})
    spans = {package: names.span(package + MODULE) for package in PACKAGES}
    newest = {package: span.last.series for package, span in spans.items() if span}
    for owner, rows in names.rows.items():
        if not _is_module(owner):
            continue
        for _, last, members in rows:
            if last == newest.get(owner.partition(".")[0]):
                present.members.setdefault(owner, set()).update(members.split())
                for member in members.split():
                    present.homes.setdefault(member, []).append(owner)
                    present.spellings.setdefault(_plain(member), []).append((owner, member))
    return present


@functools.lru_cache(maxsize=None)
def _count_of_homes() -> collections.Counter[str]:
    """How many modules have ever had each member."""
    names = corpus_names()
    return collections.Counter(
        member for owner in filter(_is_module, names.rows) for member in names.members(owner)
    )


def _is_module(owner: str) -> bool:
    """An operator has the name of many a function, and is no place to import it from."""
    return ":" not in owner and CALL not in owner and not owner.startswith("torch.ops")
