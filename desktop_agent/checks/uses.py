"""Following a result from the line that made it, through variables, SQL tables and files."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.syntax import parsed, tables_made

_FILLS = ("append", "extend", "update", "insert", "add")


class _Statement(NamedTuple):
    lines: range
    reads: set[str]
    # The names that it gives a new value, and those whose value it only alters.
    binds: set[str]
    alters: set[str]


class Uses:
    def __init__(self, steps: Sequence[WorkStep]) -> None:
        self._steps = steps
        self._statements: dict[int, list[_Statement]] = {}

    def of(self, first: WorkStep, line: int | None) -> Iterator[WorkStep]:
        """That step, and each later one that builds on what it made at this line."""
        names, files = set[str](), set[str]()
        for step in (each for each in self._steps if each.start.step >= first.start.step):
            statements = self._of_step(step)
            sources = [each for each in statements if step is first and line in each.lines]
            # Where the line is not known, all of the step may rest on it.
            whole = (step is first and not sources) or any(
                r.path in files for r in step.result.reads
            )
            used = whole
            for statement in statements:
                if whole or statement in sources or statement.reads & names:
                    names |= statement.binds | statement.alters
                    used = True
                elif step.result.status == "ok":
                    names -= statement.binds
            written = {file.path for file in step.result.files}
            files = files | written if used else files - written
            if used:
                yield step

    def _of_step(self, step: WorkStep) -> list[_Statement]:
        if step.start.step not in self._statements:
            self._statements[step.start.step] = _statements(step)
        return self._statements[step.start.step]


def _statements(step: WorkStep) -> list[_Statement]:
    code = step.start.code
    if step.start.tool == "python" and (tree := parsed(code)):
        return [_python(statement) for statement in tree.body]
    made = {variable.name for variable in step.result.variables} | _tables(code)
    return [_Statement(range(0), _words(code) - _tables(code), made, set())]


def _python(statement: ast.stmt) -> _Statement:
    reads, binds, alters = set[str](), set[str](), set[str]()
    for node in ast.walk(statement):
        match node:
            case ast.Name(name, ast.Store()) | ast.FunctionDef(name):
                binds.add(name)
            case ast.Name(name):
                reads.add(name)
            case ast.AugAssign(ast.Name(name)):
                reads.add(name)
            case ast.Subscript(owner, ctx=ast.Store()) | ast.Attribute(owner, ctx=ast.Store()):
                alters |= {each.id for each in ast.walk(owner) if isinstance(each, ast.Name)}
            case ast.Call(ast.Attribute(ast.Name(name), method)) if method in _FILLS:
                alters.add(name)
            case ast.Constant(str(text)) if re.search(r"(?i)\bfrom\b", text):
                reads |= _words(text) - _tables(text)
                binds |= _tables(text)
            case ast.Call(ast.Name("run_sql")):
                binds.add("sql_result")
    lines = range(statement.lineno, (statement.end_lineno or statement.lineno) + 1)
    return _Statement(lines, reads, binds, alters)


def _words(sql: str) -> set[str]:
    return set(re.findall(r"\w+", f"{sql} {sql.lower()}"))


def _tables(sql: str) -> set[str]:
    return {name.lower() for name in tables_made(sql)}
