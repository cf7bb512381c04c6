"""`changes`, `apply`, `discard` and `undo`."""

from collections.abc import Iterator

import click
from msgspec.structs import replace

from desktop_agent.cli.options import json_option
from desktop_agent.cli.terminal import say, say_aside, say_json
from desktop_agent.folder import Change, Report
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent_sandbox.protocol.review import CellChange, Comparison
from desktop_agent_sandbox.protocol.text import counted

COMPARED_UNASKED = 20
LINES_UNASKED = 40
VALUES_SHOWN = 10

run_argument = click.argument("run")
paths_argument = click.argument("paths", nargs=-1)


@click.command()
@run_argument
@paths_argument
@json_option
@click.pass_obj
def changes(service: Service, run: str, paths: tuple[str, ...], as_json: bool) -> None:
    """List what a run made, changed, moved and deleted. Name PATHS to see them in full."""
    _check(service, run)
    listed = [c for c in service.changes.get(run).changes if not paths or c.path in paths]
    edited = [c for c in listed if not c.is_dir and (paths or c.kind == "changed" or c.origin)]
    comparisons: dict[str, Comparison] = {}
    try:
        for change in edited if paths else edited[:COMPARED_UNASKED]:
            comparison = service.compare(run, change)
            comparisons[change.path] = replace(
                comparison, before_png=b"", after_png=b"", marks=(), document=None
            )
    except Problem as problem:
        say_aside(f"The contents cannot be compared. {problem}")
    if as_json:
        say_json({"run": run, "changes": listed, "comparisons": comparisons})
        return
    if not listed:
        say("This run has no change to those paths." if paths else "This run changed nothing.")
    for change in listed:
        say(_line(change), "red" if change.conflict else None)
        lines = list(_details(comparisons[change.path])) if change.path in comparisons else []
        for line in lines if paths else lines[:LINES_UNASKED]:
            say(line, indent=6)
        if not paths and (len(lines) > LINES_UNASKED or change in edited[COMPARED_UNASKED:]):
            say("Name this path after the run to see more.", indent=6)
    if any(change.state == "waiting" for change in listed):
        say(f"\nNext: desktop-agent apply {run}, or desktop-agent discard {run}")


@click.command()
@run_argument
@paths_argument
@click.option("--force", is_flag=True, help="Replace files that changed in the folder meanwhile.")
@json_option
@click.pass_obj
def apply(service: Service, run: str, paths: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Put a run's waiting changes, or only PATHS, into the folder."""
    _check(service, run)
    _print(service.changes.apply(run, paths or None, force), "Applied", as_json)


@click.command()
@run_argument
@paths_argument
@json_option
@click.pass_obj
def discard(service: Service, run: str, paths: tuple[str, ...], as_json: bool) -> None:
    """Drop a run's waiting changes, or only PATHS."""
    _check(service, run)
    _print(service.changes.discard(run, paths or None), "Discarded", as_json)


@click.command()
@run_argument
@json_option
@click.pass_obj
def undo(service: Service, run: str, as_json: bool) -> None:
    """Take back what a run put into the folder."""
    _check(service, run)
    _print(service.changes.undo(run), "Undid", as_json)


def _check(service: Service, run: str) -> None:
    if service.open_task(service.task_of(run)).direct:
        raise Problem(
            "That run worked directly in the folder, so it has no review and no undo.",
            f"`desktop-agent show {run}` shows what it did.",
        )


def _line(change: Change) -> str:
    box = "[x]" if change.state == "applied" else "[ ]"
    name = change.path + ("/" if change.is_dir else "")
    name = f"{change.source} -> {name}" if change.source else name
    facts = [change.state, "conflict" if change.conflict else "", change.reason]
    if change.origin and change.origin not in change.reason:
        facts.insert(1, f"made from {change.origin}")
    return f"{box} {change.kind:<8}{name} ({'; '.join(filter(None, facts))})"


def _details(comparison: Comparison) -> Iterator[str]:
    def sheet(name: str | None) -> str:
        return f"{name}!" if name else ""

    def place(cell: CellChange) -> str:
        called = ", ".join(filter(None, (cell.label, cell.heading)))
        return f"{sheet(cell.sheet)}{cell.cell}" + (called and f" ({called})")

    yield comparison.brief or comparison.summary
    yield from (f"Lost: {loss}" for loss in comparison.losses)
    yield from comparison.layout
    for cell in comparison.cells:
        before, after = cell.before or "(empty)", cell.after or "(empty)"
        yield f"{place(cell)}: {before} -> {after}"
    for row in comparison.rows:
        yield f"{sheet(row.sheet)}row {row.row} {row.kind}: {', '.join(row.values)}"
    for column in comparison.columns:
        values = ", ".join(column.values[:VALUES_SHOWN])
        yield f"{sheet(column.sheet)}column {column.column} {column.kind}: {values}"
    for cell in comparison.broken:
        yield f"Broken: {place(cell)}: {cell.after}" + (cell.result and f" gives {cell.result}")
    for cell in comparison.results:
        yield f"Result moved: {place(cell)}: {cell.before} -> {cell.after}"
    yield from comparison.diff.splitlines()
    if comparison.cut:
        yield "There are more changes than can be listed."


def _print(report: Report, verb: str, as_json: bool) -> None:
    if as_json:
        say_json(report)
    else:
        say(f"{verb} {counted(len(report.done), 'change')}.")
        for kept in report.kept:
            say(f"Kept {kept.path}. {kept.reason} {kept.fix}", "yellow")
    if report.kept:
        raise click.exceptions.Exit(1)
