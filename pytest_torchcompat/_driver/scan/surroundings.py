"""What the code around a call does with its result."""

from __future__ import annotations

import ast
from collections.abc import Iterable

from pytest_torchcompat._driver.scan.edits import Code, Edit
from pytest_torchcompat._driver.scan.rewrites import CallRewrite
from pytest_torchcompat._shared.text import words

# These draw no random numbers and change nothing, so it does not matter which is called first.
_HARMLESS = words(
    "t transpose permute view reshape expand expand_as unsqueeze squeeze contiguous clone detach to float "
    "double cpu cuda eye ones zeros ones_like zeros_like mm bmm matmul size sum mean diag cat stack repeat "
    "flip inverse solve"
)


def has_effects(arguments: Iterable[ast.expr]) -> bool:
    """Whether their order may matter: one does something, and another is more than a plain name."""
    calls = [
        [each for each in ast.walk(argument) if isinstance(each, ast.Call | ast.NamedExpr)]
        for argument in arguments
    ]
    is_doing = any(
        getattr(getattr(each, "func", None), "attr", "") not in _HARMLESS for found in calls for each in found
    )
    return is_doing and sum(map(bool, calls)) > 1


class Surroundings:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}

    def is_in_text(self, node: ast.AST) -> bool:
        return any(isinstance(each, ast.JoinedStr) for each in self._ancestors(node))

    def first_result_edits(
        self, call: ast.Call, rewrite: CallRewrite, code: Code, cell: int
    ) -> list[Edit] | None:
        """None unless the first result is the only one that is used."""
        parent, end = self.parents[call], code.span(call)[1]
        match parent:
            case ast.Subscript(slice=ast.Constant(value=0)) | ast.Attribute() if parent.value is call:
                is_first = getattr(parent, "attr", rewrite.first_result) == rewrite.first_result
                taken = Edit(cell, end, code.span(parent)[1], "")
                if not is_first or not code.text[taken.start : taken.end].startswith(("[", ".")):
                    return None
                return [taken] * rewrite.is_single
            case ast.Assign(targets=[ast.Tuple(elts=[first, ast.Name() as second]) as pair]):
                if self._is_read(second) or isinstance(first, ast.Starred) or "#" in code.of(pair):
                    return None
                return [Edit(cell, *code.span(pair), code.of(first))] * rewrite.is_single
        return None

    def _is_read(self, name: ast.Name) -> bool:
        """Outside a function, another file or cell may read any name but `_`."""
        functions = (
            each for each in self._ancestors(name) if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)
        )
        function = next(functions, None)
        if function is None and name.id != "_":
            return True
        return any(
            (isinstance(each, ast.Name) and each.id == name.id and not isinstance(each.ctx, ast.Store))
            or (isinstance(each, ast.Global | ast.Nonlocal) and name.id in each.names)
            or (isinstance(each, ast.AugAssign) and getattr(each.target, "id", "") == name.id)
            for each in ast.walk(function or self.tree)
        )

    def _ancestors(self, node: ast.AST) -> Iterable[ast.AST]:
        while node in self.parents:
            yield (node := self.parents[node])
