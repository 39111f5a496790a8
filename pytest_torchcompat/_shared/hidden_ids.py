"""The ids of tests and scripts as they are shown and stored: without secrets, and still distinct."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, Iterable, Mapping, Sequence

from pytest_torchcompat._shared.credentials import hidden, hidden_command, learn_command, learn_phrase

_ARGUMENTS = re.compile(r"[\[ ]")
_PLACE = re.compile(r" \(\d+ of \d+\)$")
# What a reader of our JSON acts on. None of it is free text.
_STRUCTURE = re.compile(
    "outcome|change|verdict|before|after|phase|observed|device|location|loss_location|noun|finding|limits|"
    "source|root|scope|level|case|torch|build|python|first_bad|last_good"
)

_scripts: dict[str, str] = {}  # the text of each script, and its id


def name_scripts(scripts: Sequence[str]) -> None:
    """Scripts that differ only in a secret are told apart by their order, as in `t.py --key *** (1 of 2)`.

    A digest would change with the secret, and would let a short one be guessed. The count keeps
    a script from taking the id of one that was removed.
    """
    for script in scripts:
        learn_command(_PLACE.sub("", script))
    alike: dict[str, list[str]] = {}
    for script in dict.fromkeys(scripts):
        alike.setdefault(hidden_script(script), []).append(script)
    for name, twins in alike.items():
        for number, script in enumerate(twins, 1):
            _scripts.setdefault(script, name if len(twins) == 1 else f"{name} ({number} of {len(twins)})")
            learn_phrase(script, _scripts[script])


def hidden_script(script: str) -> str:
    """The text with its secrets masked. It has no number, unless it had one already."""
    text = _PLACE.sub("", script)
    return _hidden_arguments(hidden_command(text)) + script[len(text) :]


def is_named_script(text: str) -> bool:
    return text in _scripts


def hidden_id(test: str) -> str:
    return _scripts.get(test) or _hidden_arguments(test)


def distinct_ids(tests: Iterable[str]) -> dict[str, str]:
    """Those that change. Tests that differ only in a secret are numbered, as in `test_login[***-2]`."""
    counts: Counter[str] = Counter()
    changed = {}
    for test in tests:
        name = hidden_id(test)
        if name != test:
            counts[name] += 1
            numbered = re.sub(r"(\]?)$", rf"-{counts[name]}\1", name, count=1)
            changed[test] = name if counts[name] == 1 else numbered
    return changed


def hidden_in(content: Any, ids: Mapping[str, str] | None = None, key: str = "") -> Any:
    """A JSON value with every credential masked. `ids` are from `distinct_ids`."""
    if isinstance(content, str):
        if key in ("id", "test", "tests"):
            return (ids or {}).get(content) or hidden_id(content)
        return content if _STRUCTURE.fullmatch(key) else hidden(content)
    if isinstance(content, dict):
        return {name: hidden_in(value, ids, name) for name, value in content.items()}
    return [hidden_in(item, ids, key) for item in content] if isinstance(content, list) else content


def _hidden_arguments(test: str) -> str:
    """Only a test's parameters or a script's arguments can hold a secret. The rest must keep naming it."""
    start = _ARGUMENTS.search(test)
    return test[: start.start()] + hidden(test[start.start() :]) if start else test
