"""Matches the patterns by which a case says how its idiom is written. docs/corpus.md gives their syntax."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from typing import NamedTuple

from pytest_torchcompat._driver.scan.uses import MEMBER, Use
from pytest_torchcompat._shared.knowledge.case import CaseFile

ANY, ABSENT = "_", "absent"
_LITERAL_TYPES = {"int": int, "float": float, "str": str}


class Pattern(NamedTuple):
    file: CaseFile
    text: str
    is_certain: bool
    call: ast.Call | None

    @property
    def subject(self) -> str:
        """What the report calls it, such as `torch.load() without weights_only`."""
        name = self.text.partition("(")[0].removeprefix(ANY)
        keywords = {each.arg: ast.unparse(each.value) for each in self.call.keywords} if self.call else {}
        if not keywords:
            return name
        given = ", ".join(f"{keyword}=" for keyword, value in keywords.items() if value != ABSENT)
        absent = [keyword for keyword, value in keywords.items() if value == ABSENT]
        return f"{name}({given}) without {absent[0]}" if absent else f"{name}({given})"

    def matches(self, use: Use) -> bool:
        return self.call is None or (use.call is not None and _has_arguments(self.call, use.call))


class Patterns:
    def __init__(self, files: Iterable[CaseFile]) -> None:
        self._by_path: dict[str, list[Pattern]] = {}
        for file in files:
            for text in (*file.case.written_as, *file.case.may_be_written_as):
                node = ast.parse(text, mode="eval").body
                call = node if isinstance(node, ast.Call) else None
                pattern = Pattern(file, text, text in file.case.written_as, call)
                self._by_path.setdefault(ast.unparse(call.func if call else node), []).append(pattern)

    def matching(self, use: Use) -> list[Pattern]:
        if use.kind == MEMBER:
            candidates = self._by_path.get(f"{ANY}.{use.path}", [])
        else:
            candidates = self._by_path.get(use.path, [])
            # A pattern that is only a name covers all that lies below it.
            parts = use.path.split(".")
            above = (self._by_path.get(".".join(parts[:count]), []) for count in range(2, len(parts)))
            candidates = candidates + [each for found in above for each in found if each.call is None]
        return [pattern for pattern in candidates if pattern.matches(use)]


def _has_arguments(pattern: ast.Call, call: ast.Call) -> bool:
    wanted = [each for each in pattern.args if not (isinstance(each, ast.Constant) and each.value is ...)]
    is_open = len(wanted) < len(pattern.args)
    if not is_open and (
        len(wanted) != len(call.args) or any(isinstance(each, ast.Starred) for each in call.args)
    ):
        return False
    if len(call.args) < len(wanted) or not all(map(_is_like, wanted, call.args)):
        return False
    given = {each.arg: each.value for each in call.keywords}
    for keyword in pattern.keywords:
        if ast.unparse(keyword.value) == ABSENT:
            if keyword.arg in given or None in given:  # it may be within `**options`
                return False
        elif keyword.arg not in given or not _is_like(keyword.value, given[keyword.arg]):
            return False
    return True


def _is_like(pattern: ast.expr, node: ast.expr) -> bool:
    match pattern, node:
        case ast.Name(id="_"), _:
            return not isinstance(node, ast.Starred)
        case ast.Name(id=name), ast.Constant(value=value):
            return type(value) is _LITERAL_TYPES[name]
        case ast.Constant(value=wanted), ast.Constant(value=value):
            return type(wanted) is type(value) and wanted == value
        case ast.Tuple(elts=parts), ast.Tuple(elts=items) | ast.List(elts=items):
            return len(parts) == len(items) and all(map(_is_like, parts, items))
        case ast.Call(func=ast.Attribute(attr=method)), ast.Call(func=ast.Attribute(attr=name)):
            return method == name
    return False
