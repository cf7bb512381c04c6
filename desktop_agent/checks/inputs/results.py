"""Which tables each step's result rests on, and which results still stand.

A step rests on what it read, and on the steps that set the variables it uses. So a look at a file
is no part of a later total, and a total that was worked out again replaces the first.
"""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.syntax import parsed, tables_made
from desktop_agent_sandbox.protocol.tables import Read

# A path and a sheet.
TableKey = tuple[str, str | None]

SQL_USES = re.compile(r"(?i)\b(?:from|join)\s+\"?(\w+)")
CHANGES_IN_PLACE = re.compile(r"(\w+)\.(?:append|extend|update|pop|remove|\w+\(.*inplace=True)")


class Loaded(NamedTuple):
    """A read, and the step that made it."""

    read: Read
    step: WorkStep


class Result(NamedTuple):
    """A step, with all that went into it."""

    step: WorkStep
    # In order, and ending with `step`.
    steps: tuple[WorkStep, ...]
    tables: dict[TableKey, Loaded]

    @property
    def code(self) -> str:
        return "\n".join(step.start.code for step in self.steps)

    @property
    def frames(self) -> list[tuple[str, int]]:
        """The name and the number of rows of each table that these steps left in a variable."""
        return [
            (variable.name, variable.shape[0])
            for step in self.steps
            for variable in step.result.variables
            if variable.type == "DataFrame" and variable.shape
        ]


def results(steps: Iterable[WorkStep]) -> list[Result]:
    """One for each of a task's steps."""
    found: list[Result] = []
    setter: dict[str, Result] = {}
    for step in steps:
        code = step.start.code
        uses = _uses(code) | set(SQL_USES.findall(code))
        parents = {p.step.start.step: p for name in uses if (p := setter.get(name))}
        own = {(read.path, read.sheet): Loaded(read, step) for read in step.result.reads}
        tables: dict[TableKey, Loaded] = {}
        before: dict[int, WorkStep] = {}
        for _, parent in sorted(parents.items()):
            # A step that reads the files again may still use an earlier step's list of them.
            if not (own and _covers(own, parent.tables)):
                tables |= parent.tables
                before |= {each.start.step: each for each in parent.steps}
        result = Result(step, (*(before[n] for n in sorted(before)), step), tables | own)
        found.append(result)
        sets = [variable.name for variable in step.result.variables]
        sets += tables_made(code) + CHANGES_IN_PLACE.findall(code)
        setter |= dict.fromkeys(sets, result)
    return found


def standing(every: Sequence[Result], run: str, quoted: Collection[int]) -> list[Result]:
    """The results that a run's answer or files rest on. `quoted`: the steps behind its figures."""
    worked = [result for result in every if result.step.result.status == "ok"]
    kept: list[Result] = []
    written: set[str] = set()
    for result in reversed(worked):
        step = result.step
        is_quoted = step.start.step in quoted
        writes = {file.path for file in step.result.files if file.kind != "deleted"} - written
        written |= {file.path for file in step.result.files}
        later = {key for each in kept for key in each.tables}
        redone = _covers(later, result.tables) or (
            not is_quoted and not step.result.displays and not later.isdisjoint(result.tables)
        )
        if step.run == run:
            stands = bool(writes) or not redone
        else:
            # An answer with no step of its own repeats an earlier one.
            stands = is_quoted and not redone and worked[-1].step.run != run
        if stands and result.tables:
            kept.append(result)
    return kept[::-1]


def _covers(later: Collection[TableKey], earlier: Collection[TableKey]) -> bool:
    """Whether the later reads are the earlier ones over again, give or take a few."""
    again = {path for path, _ in later}
    shared = sum(path in again for path, _ in earlier)
    return shared > 0 and (shared * 2 > len(earlier) or len(earlier) == 2)


@lru_cache(maxsize=512)
def _uses(code: str) -> frozenset[str]:
    """The names that Python code reads before it sets them."""
    tree = parsed(code)
    used: set[str] = set()
    own: set[str] = set()
    for statement in tree.body if tree else ():
        nodes = list(ast.walk(statement))
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        for loop in (node for node in nodes if isinstance(node, ast.For | ast.comprehension)):
            own |= {node.id for node in ast.walk(loop.target) if isinstance(node, ast.Name)}
        added_to = {id(node.target) for node in nodes if isinstance(node, ast.AugAssign)}
        names = [node for node in nodes if isinstance(node, ast.Name)]
        # On one line, as in `df = df.dropna()`, the reading comes first.
        for name in sorted(names, key=lambda n: (n.lineno, isinstance(n.ctx, ast.Store))):
            if name.id not in own and (isinstance(name.ctx, ast.Load) or id(name) in added_to):
                used.add(name.id)
            elif isinstance(name.ctx, ast.Store) and not isinstance(statement, ast.Assign):
                own.add(name.id)
        own |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return frozenset(used)
