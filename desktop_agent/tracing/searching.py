"""Finding a figure, a cell or a mark among what the steps showed when they ran again."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from desktop_agent.cancel import Cancel
from desktop_agent.checks.evidence import WorkStep
from desktop_agent.events import Answered, MadeFile, Mark, Table
from desktop_agent.tracing import choosing
from desktop_agent.tracing.numbers import InAnswer, InChart, InTable, Untraced
from desktop_agent.tracing.plan import Plan
from desktop_agent.tracing.replay import Replay
from desktop_agent_sandbox.protocol.jobs import FindCell, FindNumber
from desktop_agent_sandbox.protocol.lineage import Sighting, StoredCell

ON_THE_SERVER = (
    "Its steps fetched rows from a connection. Those rows are on the server, which the app does "
    "not ask again by itself."
)
_NOT_WORKED_OUT: dict[Mark, str] = {
    "typed": "It was typed into the code, and not worked out from your rows.",
    "derived": "No step worked it out. It follows from other figures of the answer.",
    "sign": "The steps gave it with the opposite sign.",
    "label": "The steps gave it under another name than the answer does.",
    "not_found": "No step worked it out.",
}


class Search(NamedTuple):
    """How to find a number among what a run's steps show."""

    run: str
    step: int | None
    is_telling: bool
    find: Callable[[Replay, Cancel], Sighting]


def in_answer(number: InAnswer, answer: Answered, steps: Sequence[WorkStep]) -> Search:
    """A figure's step is 0 if the checks passed over it, as they do the size of a table."""
    figure = number.figure
    if figure.step is None:
        raise Untraced(_NOT_WORKED_OUT[figure.mark])
    written = choosing.Written(figure, answer.text)
    job = FindNumber(written.ranges, ["text", "table"])
    return Search(
        next((run for run, step, _ in steps if step.step == figure.step), number.run),
        figure.step or None,
        choosing.is_telling(written.numeral.size),
        lambda replay, cancel: written.choose(replay.ask(job, cancel)),
    )


def in_chart(number: InChart) -> Search:
    def find(replay: Replay, cancel: Cancel) -> Sighting:
        every = replay.ask(FindNumber([choosing.around(mark.value)], ["chart"]), cancel)
        # A chart may be drawn in one step, and shown again in a later one.
        earlier = [each for each in every if each.step <= step]
        return choosing.choose_mark([e for e in earlier if e.step == step] or earlier, mark)

    step, mark = number.step, number.mark
    return Search(number.run, step, choosing.is_telling(mark.value), find)


def in_table(
    number: InTable, row: tuple[str | float | bool | None, ...], steps: Sequence[WorkStep]
) -> Search:
    value, place = row[number.column], None
    if isinstance(value, str | bool | None):
        raise Untraced("It is not a number.")
    if isinstance(number.table, MadeFile):
        path = number.table.path
        writers = [
            step.step for _, step, result in steps if any(f.path == path for f in result.files)
        ]
        if not writers:
            raise Untraced(choosing.NOT_FOUND)
        step = writers[-1]
    elif shown_by := number.shown_by:
        step = shown_by.step
        before = (
            each.result.displays[: shown_by.place] for each in steps if each.start.step == step
        )
        place = sum(isinstance(display, Table) for display in next(before, ()))
    else:
        raise Untraced("It was not worked out by a step.")
    job = FindCell(StoredCell(step, place, number.row, number.column, row))

    def find(replay: Replay, cancel: Cancel) -> Sighting:
        if sighting := replay.ask(job, cancel):
            return sighting
        raise Untraced(choosing.NOT_FOUND)

    return Search(number.run, step, choosing.is_telling(value), find)


def found(search: Search, replay: Replay, cancel: Cancel) -> Sighting:
    failed = [step for step in replay.failed if step <= (search.step or step)]
    try:
        sighting = search.find(replay, cancel)
    except Untraced:
        if not failed:
            raise
        raise _failure(replay.plan, failed[0]) from None
    if search.step in failed and sighting.step != search.step:
        raise _failure(replay.plan, failed[0])
    if not sighting.rows_key:
        raise Untraced(sighting.reason[:500])
    if not search.is_telling:
        # A small number could be the same by chance, though its rows are not.
        if failed and failed[0] < sighting.step:
            raise _failure(replay.plan, failed[0])
        if replay.plan.may_differ:
            raise Untraced("The code uses the date or chance, so it may pick other rows each time.")
    return sighting


def _failure(plan: Plan, number: int) -> Untraced:
    if any(step.step == number and result.queries for _, step, result in plan.steps):
        return Untraced(ON_THE_SERVER)
    return Untraced(f"Step {number} went another way when it was run again with no network.")
