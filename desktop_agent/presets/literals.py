"""The texts and numbers that are written out in a script, each with its place."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from desktop_agent.checks.syntax import parsed
from desktop_agent.presets.script import MARK

# IPython's own lines, which Python cannot parse.
MAGIC = re.compile(r"(?m)^([ \t]*)([!%][a-z%].*)")
QUOTED = 160


class Literal(NamedTuple):
    """A text or a number in a script's code."""

    value: str | int | float
    node: ast.Constant
    # All that it is a part of, the nearest first, up to its statement.
    around: tuple[ast.AST, ...]

    @property
    def statement(self) -> ast.AST:
        return self.around[-1]

    @property
    def expression(self) -> ast.AST:
        """The largest one that it is in."""
        return (self.node, *self.around)[-2]

    @property
    def call(self) -> str:
        """The name of the nearest function that it is given to."""
        calls = (each.func for each in self.around if isinstance(each, ast.Call))
        return ast.unparse(next(calls, ast.Name(""))).rpartition(".")[2]

    @property
    def is_condition(self) -> bool:
        """Whether it helps to choose between two ways of going on."""
        chain = (self.node, *self.around)
        return self.call in ("where", "select", "astype") or any(
            inner is getattr(outer, "test", None) or inner in getattr(outer, "ifs", ())
            for inner, outer in zip(chain, self.around, strict=False)
        )


class Script:
    """A script's code, parsed."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.lines = code.split("\n")
        plain = MAGIC.sub(lambda line: f"{line[1]}shell({line[2]!r})", code)
        self.tree = parsed(code) or parsed(plain) or ast.Module([], [])
        self.literals = list(_literals(self.tree))

    def line_of(self, literal: Literal, part: str = "") -> int:
        """From 1. `part` is looked for, since a text may take many lines."""
        first, last = literal.node.lineno, literal.node.end_lineno or 0
        return next((at for at in range(first, last + 1) if part in self.lines[at - 1]), first)

    def quote(self, line: int) -> str:
        text = self.lines[line - 1].strip()
        return text if len(text) <= QUOTED else f"{text[:QUOTED]}…"

    def caption(self, line: int) -> str:
        """Of the step that the line is in."""
        marks = [text for text in self.lines[:line] if text.startswith(MARK)]
        return marks[-1].removeprefix(MARK).strip() if marks else ""


def _literals(tree: ast.AST) -> Iterator[Literal]:
    """Without docstrings, the messages of errors, and what stands in for a missing parameter."""
    waiting: list[tuple[ast.AST, tuple[ast.AST, ...]]] = [(tree, ())]
    while waiting:
        node, around = waiting.pop()
        match node:
            case ast.Constant(bool()) | ast.Raise():
                continue
            case ast.Expr(ast.Constant(str())) | ast.Call(ast.Attribute(ast.Name("params"), "get")):
                continue
            case ast.Constant(str() | int() | float() as value):
                yield Literal(value, node, around)
        within = (node,) if isinstance(node, ast.stmt) else (node, *around)
        children = [node.test] if isinstance(node, ast.Assert) else list(ast.iter_child_nodes(node))
        waiting += [(child, within) for child in reversed(children)]
