"""Reads a log in pieces of bounded size, and takes off what terminals, CI systems and forums add."""

from __future__ import annotations

import codecs
import html
import json
import re
from collections.abc import Iterator
from typing import IO

from pytest_torchcompat._shared.errors import UsageError

LIMIT = 256 * 2**20
_PIECE = 2**20
_SNIFF = 8192

COLOURS = re.compile(r"(?:\x1b|\ufffd|\u241b|\\x1b|\\u001b|\\033|\^\[)\[[0-9;?]*[A-Za-z]|\[[0-9;]{1,12}m")
BOXES = re.compile("[\u2500-\u259f\u2771]+")
ENTITIES = re.compile(r"&(?:quot|apos|lt|gt|amp|#x?[0-9a-f]{2});|<br ?/?>")
_PREFIX = r"""
    [>|]+ | E(?=\s) | \#\d+\ [\d.]+ | \d+:(?=\s) | [\w.-]{1,40}\ +\|(?=\s)
    | \d{4}[-/]\d\d[-/]\d\d (?:[T\ ][\d:.,]+ (?:Z|[+-][\d:]+)?)? :?
    | \d\d:\d\d:[\d.,]+ | [IWEF]\d{4}(?=\s)
    | \[ (?:rank|default|Worker|pod/|INFO|WARN|ERROR|DEBUG|std|\d|[\w/]+\.py:) [^\]\n]{0,80} \] :?
    | \( [^()\n]{0,60} pid=\d+ [^()\n]{0,40} \)
    | (?:-\ )? (?:INFO|ERROR|DEBUG|CRITICAL|stderr) \b (?::[\w.]*:|:|\ -|\ \d\d-\d\d)?
    | -(?:\ [\w.]+\ -)?(?=\s)
"""
PREFIXES = re.compile(rf"^(?:[ \t]*(?:{_PREFIX})){{1,8}}", re.MULTILINE | re.VERBOSE)


def too_large(name: str) -> UsageError:
    return UsageError(f"{name} is over the limit of {LIMIT >> 20} MB: pass the part around the error")


def read_pieces(stream: IO[bytes], name: str) -> Iterator[str]:
    """Cleaned text. A piece ends at a line's end wherever the log has one."""
    data = stream.read(_PIECE)
    decoder = codecs.getincrementaldecoder(_encoding(data[:_SNIFF], name))("replace")
    total, rest = 0, ""
    while data:
        total += len(data)
        if total > LIMIT:
            raise too_large(name)
        text = rest + decoder.decode(data)
        end = text.rfind("\n") + 1 or len(text)
        yield _clean(text[:end])
        rest, data = text[end:], stream.read(_PIECE)
    yield _clean(rest)


def _encoding(start: bytes, name: str) -> str:
    encoding = json.detect_encoding(start)
    text = start.decode(encoding, "replace")
    controls, latin = (len(re.findall(f"[{each}]", text)) for each in ("\x00-\x06\x0e-\x1a\x1c-\x1f", "\t-~"))
    if controls > len(text) / 25 or latin < len(text) / 25:
        raise UsageError(f"{name} is binary, not a log: pass the text of the error")
    return encoding


def _clean(text: str) -> str:
    text = COLOURS.sub("", text).replace("\r", "\n").replace("\\n", "\n")
    text = ENTITIES.sub(lambda match: html.unescape(match[0]) if match[0][0] == "&" else "\n", text)
    return PREFIXES.sub("", text if text.isascii() else BOXES.sub("", text))
