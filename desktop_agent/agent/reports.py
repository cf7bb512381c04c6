"""A step's result, as the model is told it when it may see values."""

from collections import Counter
from collections.abc import Iterator

from desktop_agent.agent.tokens import clip, estimate
from desktop_agent.checks.workbooks import advice
from desktop_agent.events import Chart, Display, FileChange, StepResult, Table
from desktop_agent_sandbox.protocol.steps import Save
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.protocol.text import counted, some_of

FILES_SHOWN = 12


def full_report(result: StepResult, tokens: int) -> str:
    error = result.error
    sections = {
        "stdout": result.stdout,
        "stderr": result.stderr,
        "value": result.value,
        "error": error and (error.traceback or f"{error.type}: {error.message}"),
        "files": some_of([_file(change) for change in result.files], FILES_SHOWN),
        "workbooks saved": "\n".join(map(_save, result.saves[:FILES_SHOWN])),
        "notes on reading": "\n".join(_notes(result.reads)),
        "warnings": "\n".join(result.warnings),
    }
    present = {name: text.strip("\n") for name, text in sections.items() if text and text.strip()}
    body = [f"{name}:\n{text}" for name, text in _share(present, tokens).items()]
    silent = result.status == "ok" and not present and not result.displays
    return "\n".join([*heading(result), *body, *(["(no output)"] if silent else [])])


def heading(result: StepResult) -> Iterator[str]:
    """The part of a report that holds nothing from the data."""
    yield f"status: {result.status}"
    if result.notice:
        yield result.notice
    shown = Counter(map(_noun, result.displays))
    if result.displays:
        things = " and ".join(counted(number, noun) for noun, number in sorted(shown.items()))
        yield f"The analyst now sees {things}."


def _noun(display: Display) -> str:
    if isinstance(display, Table):
        return "table"
    return "picture" if isinstance(display, Chart) and display.is_picture else "chart"


def _share(sections: dict[str, str], tokens: int) -> dict[str, str]:
    """Short sections stay whole, and the long ones divide what is left."""
    clipped = dict(sections)
    by_length = sorted(sections, key=lambda name: len(sections[name]))
    for done, name in enumerate(by_length):
        clipped[name] = clip(sections[name], tokens // (len(sections) - done))
        tokens -= estimate(clipped[name])
    return clipped


def _file(change: FileChange) -> str:
    digest = f", sha256 {change.sha256[:8]}" if change.sha256 else ""
    return f"{change.kind} {change.path} ({counted(change.size, 'byte')}{digest})"


def _save(save: Save) -> str:
    lines = (f"{save.path}:", *save.faults, advice(save), *save.changes, save.results)
    return "\n".join(filter(None, lines))


def _notes(reads: tuple[Read, ...]) -> Iterator[str]:
    paths_by_note: dict[str, list[str]] = {}
    for read in reads:
        for note in read.notes:
            paths_by_note.setdefault(note.text, []).append(read.path)
    for text, paths in paths_by_note.items():
        yield f"{some_of(paths, 3)}: {text}"
