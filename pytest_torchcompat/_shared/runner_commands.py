"""Keeps a CI runner, which reads commands from the log, from finding one in our output.

GitHub obeys a line that starts with `::`. It, Azure and TeamCity obey `##[` and its kin anywhere in a line.
"""

from __future__ import annotations

import re
import shlex
from typing import Iterable

# Each matches the one character that a format has to spell in another way.
_ANYWHERE = re.compile(r"#(?=#(?:vso|teamcity)?\[)")
_AT_THE_START = re.compile(r"(?m)^([^\S\n]*):(?=:)")


def inert(text: str) -> str:
    """For plain text, which has no escapes: a backslash breaks the command."""
    return _AT_THE_START.sub(r"\1:\\", _ANYWHERE.sub(r"#\\", text))


def inert_markup(markup: str) -> str:
    """For HTML, XML, and Markdown outside its code blocks."""
    return _AT_THE_START.sub(r"\1&#58;", _ANYWHERE.sub("&#35;", markup))


def inert_json(document: str) -> str:
    """No line of JSON starts within a string."""
    return _ANYWHERE.sub(r"\\u0023", document)


def shell_line(words: Iterable[str]) -> str:
    """A command that no format has to alter, so that it works when it is pasted."""
    return " ".join(map(_shell_word, words))


def _shell_word(word: str) -> str:
    if word.isprintable():
        return _ANYWHERE.sub("#''", shlex.quote(word))
    return "$'" + "".join(map(_escaped, word)) + "'"


def _escaped(letter: str) -> str:
    if letter.isprintable() and letter not in "\\'#":
        return letter
    return "".join(f"\\x{byte:02x}" for byte in letter.encode("utf-8", "surrogateescape"))
