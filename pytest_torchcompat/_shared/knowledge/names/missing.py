"""Reads errors that say that a name or a keyword is not there, and says whether releases explain it.

A message is reduced to a kind, an owner and a name. Those give candidates in the table of names, likeliest
first, since a message seldom has the whole path. The first candidate that the table knows is compared with
the span in which its owner was measured: a name that starts later was added, and one that ends sooner was
removed.
"""

from __future__ import annotations

import functools
import itertools
import re
from typing import Iterator, NamedTuple

from pytest_torchcompat._shared.knowledge.names import CALL, MODULE, PACKAGES
from pytest_torchcompat._shared.knowledge.names.replacement import replacement_of
from pytest_torchcompat._shared.knowledge.names.table import SeriesSpan, corpus_names
from pytest_torchcompat._shared.release import Release

NEWER, REMOVED = "name-newer-than-torch", "name-removed-from-torch"

MOST_HITS = 20
TORCH_MODULE = r"(?P<owner>torch(?:vision|audio)?(?:\.[\w.]+)?)"
# For normalized text. Each starts with a literal, which keeps the search of a long log quick.
WORDINGS = [
    ("attribute", rf"module(?<!initializedmodule)'{TORCH_MODULE}'hasnoattribute'(?P<name>\w+)'"),
    ("attribute", rf"Can'tgetattribute'(?P<name>\w+)'on<module'{TORCH_MODULE}'"),
    ("import", rf"cannotimportname'(?P<name>\w+)'(?:from'{TORCH_MODULE}'|(?!from(?:'|partially)))"),
    ("module", rf"Nomodulenamed'{TORCH_MODULE}\.(?P<name>\w+)'(?!;'\w+'is)"),
    ("member", r"'(?P<owner>\w+)'(?:object)?hasnoattribute'(?P<name>\w+)'"),
    ("member", r"nonexistentattributeormethod'(?P<name>\w+)'oftype'(?P<owner>Tensor)'"),  # TorchScript's
    ("operator", r"Error:objecthasnoattribute(?P<name>\w+):"),  # TorchScript's, for a function of torch
    ("operator", r"'_OpNamespace'(?:'aten')?objecthasnoattribute'(?P<name>\w+)'"),
    ("operator", r"Unknownbuiltinop:aten::(?P<name>\w+)\."),  # in a model that another release scripted
    ("keyword", r"\(\)gotanunexpectedkeywordargument'(?P<name>\w+)'"),
    ("overload", r"\(\)receivedaninvalidcombinationofarguments-got\((?P<name>[^()]{0,200}=[^()]{0,200})\)"),
]
_PHRASES = (
    "hasnoattribute",
    "nonexistentattribute",
    "getattribute'",
    "cannotimportname'",
    "Nomodulenamed'torch",
    "()gotanun",
    "()rec",
    "Unknownbuiltinop",
)
_CALLEE = re.compile(r"(?:(\w+)\.)?(\w+)$")
USUAL_ALIASES = {"FSDP": "FullyShardedDataParallel", "DDP": "DistributedDataParallel"}
TELLING_NAME = re.compile(r"_|[a-z0-9][A-Z0-9]|\w{10}")  # of several words, or a long one
OTHER_FRAMEWORKS = re.compile("tensorflow|keras|paddle|mindspore|tinygrad")
SPEAKS_OF_TORCH = re.compile(r"torch|\b(?:F|nn|T|transforms)\.|Tensor")
# Python names the class in such a message from 3.10 on, and no earlier torch runs on that.
FIRST_WITH_CLASS_NAME = Release(1, 11)


class Missing(NamedTuple):
    kind: str
    owner: str
    name: str


class History(NamedTuple):
    case: str
    sentence: str
    replacement: str = ""


class _Candidate(NamedTuple):
    name: str  # in the table
    known_by: str  # the name whose span is all that was measured of this one
    shown: str
    since: Release = Release(0, 0)


def find_missing(text: str) -> Iterator[tuple[Missing, int, int]]:
    """What a normalized text says is missing, and where."""
    if not any(phrase in text for phrase in _PHRASES):
        return
    for kind, pattern in WORDINGS:
        for found in itertools.islice(re.finditer(pattern, text), MOST_HITS):
            owner = found.groupdict().get("owner") or ""
            if kind in ("keyword", "overload"):
                callee = re.search(r"[\w.]*$", text[max(0, found.start() - 80) : found.start()])
                owner = callee[0] if callee else ""
            yield Missing(kind, owner, found["name"]), found.start(), found.end()


def history(missing: Missing, context: str, release: Release | None) -> History | None:
    """None for a name that no release has, that all have, or that this release has."""
    for candidate in _candidates(missing, context):
        span, measured = _span_of(candidate.name), _span_of(candidate.known_by)
        if span and measured:
            return _explain(candidate, span, measured, release)
    return None


def _explain(
    candidate: _Candidate, span: SeriesSpan, measured: SeriesSpan, release: Release | None
) -> History | None:
    series = release and Release(release.major, release.minor)
    spans, measured_spans = corpus_names().spans(candidate.name), corpus_names().spans(candidate.known_by)
    has_own_gap = len(spans) > len(measured_spans)
    if series:
        is_in_gap = span.first < series < span.last and not _covers(spans, series)
        is_measured = _covers(measured_spans, series)
    else:  # where its first and last series explain nothing, only a gap can
        is_in_gap = span == measured and len(spans) > 1
        is_measured = has_own_gap
    stretches = " and ".join(_in_words(each, candidate.name) for each in spans)
    if is_in_gap:
        return History(REMOVED, f"{candidate.shown} exists {stretches}") if is_measured else None
    is_added = span.first > max(measured.first, candidate.since)
    is_removed = span.last < measured.last
    if series and (is_added or is_removed):
        is_added, is_removed = is_added and series < span.first, is_removed and series > span.last
    if not (is_added or is_removed):
        return None
    sentence = f"{candidate.shown} exists {stretches if has_own_gap else _in_words(span, candidate.name)}"
    # A module may be there while its parent does not load it, and then only an import is missing.
    module = _span_of(candidate.name + MODULE)
    if module and (module.first < span.first or module.last > span.last):
        sentence += f", but `import {candidate.name}` finds it {_in_words(module, candidate.name)}"
    if is_removed:
        return History(REMOVED, sentence, replacement_of(candidate.name))
    return History(NEWER, sentence)


def _covers(spans: list[SeriesSpan], series: Release) -> bool:
    return any(span.first <= series <= span.last for span in spans)


def _in_words(span: SeriesSpan, name: str) -> str:
    package = re.split(r"\W", name)[0]
    whose = f"the {package} of torch" if package in PACKAGES[1:] else "torch"
    newest = _span_of((package if package in PACKAGES else "torch") + MODULE) or span
    end = f"to {span.last.series}" if span.last < newest.last else "on"
    return f"from {whose} {span.first.series} {end}"


def _candidates(missing: Missing, context: str) -> Iterator[_Candidate]:
    """The names that the error may mean, likeliest first."""
    kind, owner, name = missing
    if kind == "import" and not owner:  # before Python 3.7 only the statement names the module
        statements = re.findall(rf"from{TORCH_MODULE}import[\w,(]*{name}", context)
        owner = statements[-1] if statements else ""
    if kind in ("attribute", "import", "module"):
        path = f"{owner}.{name}"
        if kind != "attribute":
            yield _Candidate(path + MODULE, owner + MODULE, path)
        if kind != "module":
            yield _Candidate(path, owner + MODULE, path)
    elif kind == "operator":
        yield _Candidate(f"torch.ops.aten.{name}", f"torch.ops.aten.{CALL}", f"torch.ops.aten.{name}")
    elif kind == "member":
        yield from _members("Tensor" if owner == "Parameter" else owner, name, context)
    elif kind == "keyword":
        yield from _keywords(owner, name, context)
    else:
        # NumPy's functions pass their defaults on to a tensor's method, as None.
        for keyword in re.findall(r"(\w+)=(?!NoneType)", name):
            for candidate in _keywords(owner, keyword, "torch"):
                if _span_of(candidate.name) != _span_of(candidate.known_by):
                    yield candidate


def _members(cls: str, name: str, context: str) -> Iterator[_Candidate]:
    if cls == "Tensor" and OTHER_FRAMEWORKS.search(context):
        return
    # Any model inherits from Module, whose own names are the long ones.
    owners = [cls]
    if name.count("_") > 1 or "nn/modules/module.py" in context:
        owners.append("Module")
    for owner in owners:
        for package in PACKAGES:
            yield _Candidate(f"{package}:{owner}.{name}", f"{package}:{owner}.{CALL}", f"{owner}.{name}")


def _keywords(callee: str, keyword: str, context: str) -> Iterator[_Candidate]:
    parts = _CALLEE.search(callee)
    if not parts:
        return
    cls, function = parts.groups("")
    called = [USUAL_ALIASES.get(name, name) for name in re.findall(r"(\w+)\(", context)[::-1]]
    if function == "init":  # normalized; a model's builder passes its keywords on to the class
        builders = [name for name in called if _span_of(f"torchvision:{name}{CALL}.weights")]
        names = [cls, *builders] if cls else [*_constructed(called), *builders]
        if not cls and "_" in keyword:  # with no frame, its keywords are still found nowhere else
            names.append("DataLoader")
    elif cls:
        names = [f"{cls}.{function}"]
        if cls.startswith("_"):  # a private class may only hold a public function
            names.append(function)
    else:
        names = [function, *(f"{owner}.{function}" for owner in ("Module", "Optimizer", "Tensor"))]
    for name in names:
        # Other libraries have a `load` or a `Resize` too.
        if SPEAKS_OF_TORCH.search(context) or "_" in keyword or TELLING_NAME.search(name):
            for package in ("torch", "aten", *PACKAGES[1:]):
                signature = f"{package}:{name}{CALL}"
                shown = f"the keyword {keyword} of {name}()"
                since = FIRST_WITH_CLASS_NAME if cls else Release(0, 0)
                yield _Candidate(f"{signature}.{keyword}", f"{signature}.{CALL}", shown, since)


def _constructed(called: list[str]) -> list[str]:
    """The class that the last frame calls."""
    classes = [name for name in called if name[0].isupper() and name != "Traceback"]
    return classes[:1]


@functools.lru_cache(maxsize=1024)
def _span_of(name: str) -> SeriesSpan | None:
    return corpus_names().span(name)
