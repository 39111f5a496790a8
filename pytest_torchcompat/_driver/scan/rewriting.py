"""Finds the edits for one use of torch, where a rewrite fits it and exists on every release in question."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Sequence
from pathlib import Path

from pytest_torchcompat._driver.scan import rewrites
from pytest_torchcompat._driver.scan.call_edits import arguments_of, call_edits
from pytest_torchcompat._driver.scan.edits import Code, Edit
from pytest_torchcompat._driver.scan.judging import Judge
from pytest_torchcompat._driver.scan.reader import Reader, Reading
from pytest_torchcompat._driver.scan.rewrites import CallRewrite
from pytest_torchcompat._driver.scan.sources import Unit
from pytest_torchcompat._driver.scan.surroundings import Surroundings, has_effects
from pytest_torchcompat._driver.scan.uses import MEMBER, Use
from pytest_torchcompat._driver.scan.values import Scope
from pytest_torchcompat._shared.release import Release

_NOT_GIVEN = object()
_REWRITTEN = {
    *(each.old for each in rewrites.CALLS),
    *rewrites.NAMES,
    *rewrites.ADDED_KEYWORDS,
    *rewrites.WITH_DEVICE,
}


class Rewriter:
    def __init__(self, judges: Sequence[Judge]) -> None:
        self.judges = judges
        self._prepared = functools.lru_cache(maxsize=1)(
            lambda unit: (Code(unit.code), Surroundings(unit.tree))
        )
        self._works = functools.cache(self._works_everywhere)

    def edits(self, use: Use, unit: Unit) -> list[Edit]:
        module = use.path.rpartition(".")[0]
        is_in_question = use.path in _REWRITTEN or module == rewrites.DROPPED_KEYWORD[0]
        if use.kind == MEMBER or not (is_in_question or isinstance(use.node, ast.ImportFrom)):
            return []
        code, surroundings = self._prepared(unit)
        if isinstance(use.node, ast.ImportFrom):
            return self._import(use.node, code, unit.cell)
        if surroundings.is_in_text(use.node):  # within an f-string, another quote may end it
            return []
        if use.path in rewrites.NAMES and self._works(rewrites.NAMES[use.path]):
            new = _spelled(rewrites.NAMES[use.path], use, code)
            return [Edit(unit.cell, *code.span(use.node), new)] if new else []
        if not use.call:
            return []
        found = (self._call(each, use, code, surroundings) for each in rewrites.CALLS if each.old == use.path)
        return next(filter(None, found), []) or self._keywords(use, use.call, code)

    def _import(self, node: ast.ImportFrom, code: Code, cell: int) -> list[Edit]:
        table, (start, end) = self.judges[0].table, code.span(node)
        statements, kept = [], []
        for alias in node.names:
            path = f"{node.module}.{alias.name}"
            if path in rewrites.IMPORTS:
                statement = rewrites.IMPORTS[path].format(name=alias.asname or alias.name)
                statements.append(re.sub(r"\b(\w+) as \1$", r"\1", statement))
            elif table.of_name(path) or table.of_module(str(node.module)):
                return []
            else:
                kept.append(ast.unparse(alias))
        if not statements or "#" in code.of(node) or not all(map(self._works, statements)):
            return []
        statements[:0] = [f"from {node.module} import {', '.join(kept)}"] * bool(kept)
        line = code.lines[node.lineno - 1]
        margin, line_end = line[: node.col_offset], re.search(r"\r\n|\r|\n", code.text)
        between = "; " if margin.strip() else (line_end[0] if line_end else "\n") + margin
        return [Edit(cell, start, end, between.join(statements))]

    def _call(self, rewrite: CallRewrite, use: Use, code: Code, surroundings: Surroundings) -> list[Edit]:
        call, cell, parameters = use.call, use.context.cell, rewrite.parameters.split()
        assert call
        given = {
            **dict(zip(parameters, call.args, strict=False)),
            **{str(each.arg): each.value for each in call.keywords},
        }
        used = [name for argument in rewrite.arguments for name in re.findall(r"{(\w+)}", argument)]
        if len(given) < len(arguments_of(call)) or given.keys() - rewrite.when.keys() != set(used):
            return []
        for name, wanted in rewrite.when.items():
            value = (
                getattr(given[name], "value", None)
                if name in given
                else rewrite.defaults.get(name, _NOT_GIVEN)
            )
            if type(value) not in (bool, int) or value != wanted:
                return []
        is_reordered = used != [name for name in given if name in used]
        if any(isinstance(each, ast.Starred) for each in call.args) or (
            is_reordered and has_effects(given.values())
        ):
            return []
        sample = f"{rewrite.new}({', '.join(rewrite.arguments)})".format(**dict.fromkeys(used, "x"))
        is_too_early = any(judge.release < Release.parse(rewrite.since) for judge in self.judges)
        torch, callee = use.scope.name_for("torch"), _spelled(rewrite.new, use, code)
        if is_too_early or not (torch and callee and self._works(rewrite.around.format(sample))):
            return []
        around = surroundings.first_result_edits(call, rewrite, code, cell) if rewrite.first_result else []
        arguments = [_filled(each.replace("torch.", f"{torch}."), given, code) for each in rewrite.arguments]
        edits = call_edits(code, cell, call, callee, arguments)
        if around is None or not edits:
            return []
        (before, after), (start, end) = (
            rewrite.around.replace("torch.", f"{torch}.").split("{}"),
            code.span(call),
        )
        return [Edit(cell, start, start, before), *edits, Edit(cell, end, end, after), *around]

    def _keywords(self, use: Use, call: ast.Call, code: Code) -> list[Edit]:
        cell, old = use.context.cell, arguments_of(call)
        texts: list[str | None] = [code.of(each) for each in old]
        added, module = rewrites.ADDED_KEYWORDS.get(use.path, ""), use.path.rpartition(".")[0]
        names = [each.arg for each in call.keywords]
        if added and added.partition("=")[0] not in names and self._works(f"{use.path}(x, x, {added})"):
            return call_edits(code, cell, call, code.of(call.func), [*texts, added])
        general = rewrites.WITH_DEVICE.get(use.path)
        if (
            general
            and not call.args
            and self._works(f'{general}("cuda")')
            and (callee := _spelled(general, use, code))
        ):
            first = ", ".join(['"cuda"', *map(str, texts[:1])])
            return call_edits(code, cell, call, callee, [first, *texts[1:]])
        dropped = [each for each in call.keywords if (module, each.arg) == rewrites.DROPPED_KEYWORD]
        if dropped and not any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(dropped[0])):
            kept = [None if each is dropped[0] else text for each, text in zip(old, texts, strict=True)]
            return call_edits(code, cell, call, code.of(call.func), kept)
        return []

    def _works_everywhere(self, statement: str) -> bool:
        for judge in self.judges:
            reader = Reader(Reading(judge.table, judge.release, judge), judge, Scope(Path("new form")))
            reader.run(ast.parse(statement).body)
            if reader.raised:
                return False
        return True


def _spelled(new: str, use: Use, code: Code) -> str:
    """With the names that the file has for torch's modules; nothing if it has none that will do."""
    module, _, name = new.rpartition(".")
    if not new.startswith("torch."):
        return "" if any(use.scope.find(word) for word in re.findall(r"\w+", new)) else new
    if isinstance(use.node, ast.Attribute) and module == use.path.rpartition(".")[0]:
        return f"{code.of(use.node.value)}.{name}"
    torch = use.scope.name_for("torch")
    return torch and torch + new.removeprefix("torch")


def _filled(template: str, given: dict[str, ast.expr], code: Code) -> str:
    def argument(match: re.Match[str]) -> str:
        node = given[match[1]]
        needs_brackets = match[2] and not isinstance(
            node, ast.Name | ast.Attribute | ast.Call | ast.Subscript
        )
        return (f"({code.of(node)})" if needs_brackets else code.of(node)) + match[2]

    return re.sub(r"{(\w+)}(\.?)", argument, template)
