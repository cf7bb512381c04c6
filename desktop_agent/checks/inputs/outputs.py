"""The data files that earlier steps made in a folder, and what each was made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.inputs.results import results
from desktop_agent.events import Logged, StepFinished, StepStarted
from desktop_agent.folder import Listing
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent_sandbox.protocol.tables import Read


class Output(NamedTuple):
    """One writing of a file that a step created."""

    run: str
    step: int
    size: int
    # As they were read then. Where one was an output itself, its own sources are here too.
    sources: frozenset[Read]


def outputs(log: Sequence[Logged]) -> dict[str, list[Output]]:
    """Each path's writings, oldest first. `log` holds the events of every task on the folder."""
    made: dict[str, list[Output]] = {}
    for step, reads in _writing_steps(log):
        sources = set(reads)
        for read in reads:
            if read.path in made:
                sources |= made[read.path][-1].sources
        gone = {file.size for file in step.result.files if file.kind == "deleted"}
        for file in step.result.files:
            # A file that was only moved, or the person's own that was edited, is no output.
            created = file.kind == "created" and file.size not in gone
            rewritten = file.kind == "changed" and (
                file.path in made or all(read.path != file.path for read in reads)
            )
            others = frozenset(read for read in sources if read.path != file.path)
            if (created or rewritten) and is_data_file(file.path) and others:
                output = Output(step.run, step.start.step, file.size, others)
                made.setdefault(file.path, []).append(output)
    return made


def made_from(log: Sequence[Logged], listing: Listing) -> dict[str, tuple[str, ...]]:
    """The outputs that are in the folder now, each with those of its sources that still are."""
    sizes = {file.path: file.size for file in listing.files}
    found = {}
    for path, writings in outputs(log).items():
        if current := [each for each in writings if each.size == sizes.get(path)]:
            found[path] = tuple(sorted({read.path for read in current[-1].sources} & sizes.keys()))
    return {path: sources for path, sources in found.items() if sources}


def _writing_steps(log: Sequence[Logged]) -> Iterator[tuple[WorkStep, list[Read]]]:
    """Each step that wrote a file, in order, with the reads that it rests on."""
    starts: dict[tuple[str, int], StepStarted] = {}
    task_of: dict[str, str] = {}
    reached: dict[int, str] = {}
    tasks: dict[str, list[WorkStep]] = defaultdict(list)
    order: dict[tuple[str, int], int] = {}
    for logged in log:
        run, event = logged.run, logged.event
        if isinstance(event, StepStarted):
            starts[run, event.step] = event
            # Events do not name their task, but a follow-up carries on its numbering of steps.
            reached[event.step] = task_of.setdefault(run, reached.get(event.step - 1, run))
        elif isinstance(event, StepFinished) and (start := starts.get((run, event.step))):
            tasks[task_of[run]].append(WorkStep(run, start, event.result))
            order[run, event.step] = logged.id
    writing = (steps for steps in tasks.values() if any(step.result.files for step in steps))
    found = [result for steps in writing for result in results(steps) if result.step.result.files]
    for result in sorted(found, key=lambda each: order[each.step.run, each.step.start.step]):
        yield result.step, [loaded.read for loaded in result.tables.values()]
