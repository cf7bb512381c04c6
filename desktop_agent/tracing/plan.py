"""Which steps have to run again to reach a number, and which files they need."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import get_args

from msgspec import Struct

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.syntax import parsed, tables_made
from desktop_agent.events import Input, Logged, RunEnded, RunStarted, StepFinished, StepStarted
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.versions import digest
from desktop_agent.problems import Problem
from desktop_agent.tracing.numbers import Untraced
from desktop_agent_sandbox.protocol.steps import Language

_CLOCK = re.compile(
    r"""(?i)\b(?:utc)?(?:now|today)\(|\(['"](?:now|today)['"]|\bcurrent_(?:date|time)"""
)
_CHANCE = re.compile(r"(?i)\brandom[.(]|\b(?:shuffle|train_test_split)\(|=.*\.sample\(")
_SEEDED = re.compile(r"seed\b|random_state|default_rng\(\s*\w")


class Needed(Struct, frozen=True):
    """A file that the steps read, as their run was given it."""

    path: str
    # Empty if it is not known, and then the file must be older than `since`.
    sha256: str
    since: float


class Plan(Struct, frozen=True):
    folder: Path
    steps: tuple[WorkStep, ...]
    inputs: tuple[Needed, ...]
    # With the files that the steps only change or delete.
    given: tuple[str, ...]
    packages: dict[str, str]
    # The steps that met tables under the names of structure mode.
    with_sure_names: frozenset[int]

    @property
    def seconds(self) -> float:
        return sum(result.seconds for _, _, result in self.steps)

    @property
    def size(self) -> int:
        """Of the files that have to be copied, in bytes."""
        files = (self.folder / path for path in self.given)
        return sum(file.stat().st_size for file in files if file.is_file())

    @property
    def may_differ(self) -> bool:
        """Whether the code may pick other rows each time that it runs."""
        code = "\n".join(step.code for _, step, _ in self.steps)
        is_later = any(date.fromtimestamp(each.since) != date.today() for each in self.inputs)
        return bool(
            (is_later and _CLOCK.search(code))
            or (_CHANCE.search(code) and not _SEEDED.search(code))
        )

    def require_inputs(self) -> None:
        for each in self.inputs:
            now = sha256_of(self.folder, each.path)
            if not (now == each.sha256 if each.sha256 else now and _is_older(self.folder, each)):
                raise changed(each.path, is_there=bool(now))


def changed(path: str, is_there: bool) -> Untraced:
    if is_there:
        return Untraced(f"{path} has changed since the step read it.")
    return Untraced(f"{path}, which the step read, is not in your folder now.")


def sha256_of(folder: Path, path: str) -> str:
    """Empty if there is no such file."""
    with (
        suppress(OSError, Problem),
        Directory.open(folder) as top,
        top.beside(path) as (where, name),
    ):
        if status := where.status(name):
            return digest(where, name, status.st_size)
    return ""


def _is_older(folder: Path, needed: Needed) -> bool:
    status = (folder / needed.path).stat()
    return max(status.st_mtime, status.st_ctime) <= needed.since


def finished_steps(log: Sequence[Logged]) -> list[WorkStep]:
    results = {e.event.step: e.event.result for e in log if isinstance(e.event, StepFinished)}
    return [
        WorkStep(logged.run, step, results[step.step])
        for logged in log
        if isinstance(step := logged.event, StepStarted) and step.step in results
    ]


def plan_for(log: Sequence[Logged], run: str) -> Plan:
    """The run's steps, after those of as many earlier runs as it takes variables from."""
    starts = {each.run: each for each in log if isinstance(each.event, RunStarted)}
    ends = {each.run: each.event for each in log if isinstance(each.event, RunEnded)}
    runs = list(starts)[: list(starts).index(run) + 1]
    every = [each for each in finished_steps(log) if each.run in runs and _is_repeated(each)]
    steps = [each for each in every if each.run == run]
    while _taken_by(steps) & _bound_by(earlier := every[: len(every) - len(steps)]):
        steps = [each for each in earlier if each.run == earlier[-1].run] + steps

    inputs, touched, written = dict[str, Needed](), list[str](), set[str]()
    for own, _, result in (each for each in steps if not each.result.queries):
        written |= {file.path for file in result.files if file.kind == "created"} - inputs.keys()
        known: Sequence[Input] = ends[own].inputs if own in ends else ()
        hashes = {each.path: each.sha256 for each in known}
        for path in (read.path for read in result.reads if read.path not in written):
            needed = Needed(path, hashes.get(path, ""), starts[own].time)
            # The person may have changed it between two runs, and only one version is left.
            if inputs.setdefault(path, needed).sha256 != needed.sha256 and needed.sha256:
                raise changed(path, is_there=True)
        touched += [file.path for file in result.files if file.path not in written]
        written |= {file.path for file in result.files}
    environment = ends[run].environment if run in ends else None
    start = starts[run].event
    assert isinstance(start, RunStarted)
    given = tuple(dict.fromkeys([*inputs, *touched]))
    packages = environment.added if environment else {}
    sure = frozenset(
        each.start.step for each in steps if _had_sure_names(each, starts[each.run], steps)
    )
    return Plan(Path(start.folder), tuple(steps), tuple(inputs.values()), given, packages, sure)


def _had_sure_names(work: WorkStep, run: Logged, steps: Sequence[WorkStep]) -> bool:
    assert isinstance(run.event, RunStarted)
    if any(read.numbered for read in work.result.reads):
        return True
    if run.event.script:
        # A script keeps the names for which it was written, whatever the mode of its run.
        return any("real_names" in each.start.code for each in steps if each.run == work.run)
    return run.event.privacy == "structure"


def _is_repeated(work: WorkStep) -> bool:
    """A failed step may have set variables first. Other languages pass on only files."""
    _, step, result = work
    if step.role != "work" or step.tool not in get_args(Language):
        return False
    return result.status in ("ok", "error") and (
        step.tool in ("python", "sql") or bool(result.files)
    )


def _bound_by(steps: Sequence[WorkStep]) -> set[str]:
    return {name for each in steps for name, is_bound in _names(each) if is_bound}


def _taken_by(steps: Sequence[WorkStep]) -> set[str]:
    """The names that they use before they have bound them."""
    first: dict[str, bool] = {}
    for each in steps:
        for name, is_bound in _names(each):
            first.setdefault(name, is_bound)
    return {name for name, is_bound in first.items() if not is_bound}


def _names(work: WorkStep) -> Iterator[tuple[str, bool]]:
    """Each name in the order in which it is met, and whether it is bound there."""
    _, step, result = work
    if step.tool == "python" and (tree := parsed(step.code)):
        yield from _in_python(tree)
    else:
        yield from _in_sql(step.code)
    yield from ((variable.name, True) for variable in result.variables)


def _in_sql(code: str) -> Iterator[tuple[str, bool]]:
    made = {name.lower() for name in tables_made(code)} if re.search("(?i)create", code) else ()
    yield from ((name, True) for name in made)
    for word in re.findall(r"(?i)(?:\bfrom|\bjoin|\bpivot|,)\s+\"?(\w+)", code):
        yield from ((word, False), (word.lower(), False))


def _in_python(node: ast.AST) -> Iterator[tuple[str, bool]]:
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Name(name, context):
            yield name, isinstance(context, ast.Store)
        case ast.AugAssign(ast.Name(name)):
            yield name, False
        case ast.alias(name, given):
            yield given or name.partition(".")[0], True
        case ast.FunctionDef(name) | ast.ClassDef(name):
            yield name, True
        case ast.Constant(str(text)):
            yield from ((name, False) for name in re.findall(r"@(\w+)", text))
            yield from _in_sql(text) if re.search(r"(?i)\bfrom\b", text) else ()
        case ast.Assign() | ast.NamedExpr():
            children.reverse()
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            own = {
                e.id for g in node.generators for e in ast.walk(g.target) if isinstance(e, ast.Name)
            }
            yield from (
                pair for child in children for pair in _in_python(child) if pair[0] not in own
            )
            return
    for child in children:
        yield from _in_python(child)
