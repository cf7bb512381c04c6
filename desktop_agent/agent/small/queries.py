"""A query that can be trusted: the model writes several, and two must give the same rows."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small import dialect, follow_ups, wording
from desktop_agent.agent.small.connections import step_for
from desktop_agent.agent.small.faults import FINDS_NOTHING, faults
from desktop_agent.agent.small.job import KIND, Declined, Done, Job, Unanswerable, code_in
from desktop_agent.agent.small.measures import unrecorded_units
from desktop_agent.agent.small.needs import require_column
from desktop_agent.agent.small.omissions import ALL_COLUMNS
from desktop_agent.agent.small.tables import NUMBERS, mentions, named_in
from desktop_agent.checks.evidence import Doubt
from desktop_agent.events import StepResult, Table
from desktop_agent.history.log import grid_or_empty
from desktop_agent.tools.tool import Call
from desktop_agent_sandbox.protocol.tables import Cell, Grid

QUERY_TOKENS = 220
# So many are compared. One more is allowed for an attempt that fails.
MOST_READINGS = 3
CAPTION_LENGTH = 90
NONE_OF_THESE = "None of these"


class Wanted(Struct, frozen=True):
    """What a query is for."""

    kind: str
    # What its rows must be, if the request alone does not say.
    aim: str = ""
    verb: str = "SELECT"
    # The step that runs it. Without this, it only needs its tables.
    step: Callable[[str], str] | None = None
    # Why rows cannot serve, in the app's own words, if they cannot.
    unfit: Callable[[Grid], str] = lambda grid: ""

    @property
    def is_read(self) -> bool:
        """Whether its rows are for a person to read, and not for a file."""
        return self.kind in ("question", "chart")


class Attempt(Struct, frozen=True):
    query: str
    code: str
    # None if it failed.
    grid: Grid | None
    doubts: tuple[Doubt, ...]
    # A column that it looked for, and that no table has.
    invented: str = ""

    @property
    def is_sound(self) -> bool:
        return self.grid is not None and not self.doubts


class Chosen(Struct, frozen=True):
    # More than one where they disagree, and the person has not chosen.
    readings: Sequence[Attempt]
    warnings: tuple[str, ...] = ()


def answer(job: Job) -> Done:
    require_column(job)
    chosen = choose(job, Wanted("question"))
    shown = [wording.result(job, run(job, reading)) for reading in chosen.readings]
    if len(shown) > 1:
        shown = [
            f"**Reading {chr(ord('A') + at)}**\n\n{text}\n\nFrom {wording.code(reading.query)}"
            for at, (reading, text) in enumerate(zip(chosen.readings, shown, strict=True))
        ]
    earlier = follow_ups.told(job, chosen.readings[0].query)
    lacks = unrecorded_units(job.request, job.tables, chosen.readings[0].query)
    text = "\n\n".join([*shown, earlier.text]).strip()
    return Done(text, (*chosen.warnings, *earlier.warnings, *lacks))


def run(job: Job, reading: Attempt) -> Grid:
    """As a step of the work itself, which a saved script repeats."""
    caption = textwrap.shorten(job.request, CAPTION_LENGTH, placeholder="…")
    grid = _rows(job, job.loop.step(Call("sql", reading.code, caption)))
    if grid is None:
        raise Declined("The query failed when it was run again.")
    return grid


def choose(job: Job, wanted: Wanted) -> Chosen:
    attempts: list[Attempt] = []
    for attempt in _attempts(job, wanted):
        if not attempts and mentions(job.request, attempt.invented):
            # Told to do without what was asked for, the model would answer another question.
            raise Unanswerable(_invented(job, [attempt])[0])
        twin = next((each for each in attempts if _confirms(attempt, each)), None)
        attempts.append(attempt)
        sound = [each for each in attempts if each.is_sound]
        # One that is doubted does not outvote one that is not.
        if twin and (twin.is_sound or not sound):
            doubts = (doubt.text for doubt in twin.doubts)
            if twin is not attempts[0] and attempts[0].is_sound:
                # The likeliest query is right about as often as two others that agree.
                return _disagreement(job, [attempts[0], twin], ())
            return Chosen([twin], (*doubts, *_dissent(job, twin, sound), *_lacks(job, attempts)))
        if len(sound) == MOST_READINGS:
            break
    if len(sound) > 1:
        return _disagreement(job, sound, _invented(job, attempts))
    if not sound and (lacks := _invented(job, attempts)):
        raise Unanswerable(lacks[0])
    if not (worked := sound or [each for each in attempts if each.grid]):
        raise Declined(f"The model wrote no query that works. {attempts[-1].doubts[0].text}")
    alone = "The model could not confirm this result with a second query, so it may be wrong."
    doubts = (doubt.text for doubt in worked[0].doubts)
    return Chosen(worked[:1], (alone, *doubts, *_invented(job, attempts)))


def _attempts(job: Job, wanted: Wanted) -> Iterator[Attempt]:
    """Shown its faulty query, such a model writes it again. So it gets only the lesson."""
    tried: dict[str, Attempt] = {}
    lessons = [job.failed_check()]
    for number in range(MOST_READINGS + 1):
        job.run.recorder.progress("Checking with another query…" if number else "Asking the model…")
        notes = [" ".join(note.split()) for note in (wanted.aim, *dict.fromkeys(lessons)) if note]
        comments = "".join(f"-- {note}\n" for note in notes)
        begun = f"{KIND} {wanted.kind}\n```sql\n{comments}{wanted.verb}"
        order = prompt("small_query", verb=wanted.verb, aim=" ".join(notes))
        # A word that matched a cell by chance can lead every query to the wrong table.
        thread = job.thread(has_hints=number < 2 or any(each.grid for each in tried.values()))
        reply = job.ask(thread, QUERY_TOKENS, number, begun, order, (";", "```", "INTO "))
        query = follow_ups.with_conditions(job, dialect.statement(code_in(reply)))
        query = dialect.mend(query, job.tables, job.request if wanted.is_read else "")
        same = " ".join(query.split())
        attempt = tried[same] = tried.get(same) or _try(job, wanted, query)
        yield attempt
        if not any(each.is_sound for each in tried.values()):
            lessons.append(prompt("small_failed", fault=job.gate.doubts(attempt.doubts)[0]))


def _try(job: Job, wanted: Wanted, query: str) -> Attempt:
    verbs = (wanted.verb, "WITH") if wanted.verb == "SELECT" else (wanted.verb,)
    step = wanted.step or partial(step_for, tables=job.tables)
    code = step(query) if query.upper().startswith(verbs) else ""
    if not code or (not wanted.step and not named_in(query, job.tables)):
        names = ", ".join(table.name for table in job.tables)
        advice = f"Write one {wanted.verb} statement on these tables: {names}."
        return Attempt(query, "", None, (Doubt("It used none of your tables.", advice),))
    result = job.loop.step(Call("sql", code, "Try a query", role="trial"))
    if (grid := _rows(job, result)) is None:
        doubt, invented = dialect.explain(result, query, job.tables)
        return Attempt(query, code, None, (doubt,), invented)
    if unfit := wanted.unfit(grid):
        return Attempt(query, code, None, (Doubt("Its rows did not suit the job.", unfit),))
    found = faults(job.meant, job.tables, query, result, grid, wanted.kind == "question")
    return Attempt(query, code, grid, tuple(found))


def _rows(job: Job, result: StepResult) -> Grid | None:
    tables = [display for display in result.displays if isinstance(display, Table)]
    worked = result.status == "ok" and tables
    return grid_or_empty(job.run.recorder.blob(tables[-1].blob)) if worked else None


def _confirms(later: Attempt, earlier: Attempt) -> bool:
    """One that is doubted is confirmed too, if the model was told and keeps to its result."""
    if not (later.grid and earlier.grid) or later.is_sound != earlier.is_sound:
        return False
    # It lists the rows that the other counts.
    is_listed = later.grid.rows > 1 and list(map(list, earlier.grid.cells)) == [[later.grid.rows]]
    return is_listed or agree(later.grid, earlier.grid)


def agree(one: Grid, other: Grid) -> bool:
    """Whatever their names and order. One may have further columns, or be the other's top row."""
    if one.rows == other.rows > 2 and (amounts := _amounts(one)) and amounts == _amounts(other):
        # Its labels say the same in other words, as 2025-03 and March do.
        return True
    few, many = sorted((one, other), key=lambda grid: len(grid.columns))
    rows = None
    if one.rows != other.rows:
        top = min(one, other, key=lambda grid: grid.rows)
        if top.rows != 1 or not any(column.type == "text" for column in top.columns):
            return False
        rows = 1
    left = [[_rough(cell) for cell in cells[:rows]] for cells in many.cells]
    wanted, picked = [[_rough(cell) for cell in cells[:rows]] for cells in few.cells], []
    for cells in wanted:
        if (twin := next((each for each in left if sorted(each) == sorted(cells)), None)) is None:
            return False
        left.remove(twin)
        picked.append(twin)
    return sorted(zip(*wanted, strict=True)) == sorted(zip(*picked, strict=True))


def _amounts(grid: Grid) -> list[str]:
    """Those of the last column, if no two are alike."""
    amounts = sorted(map(_rough, grid.cells[-1]))
    is_telling = len(grid.columns) > 1 and len(set(amounts)) == len(amounts)
    return amounts if is_telling and grid.columns[-1].type in NUMBERS else []


def _rough(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return f"{cell:.2f}" if abs(cell) >= 0.1 else f"{cell:.2g}"
    return str(cell)


def _dissent(job: Job, chosen: Attempt, sound: Sequence[Attempt]) -> Iterator[str]:
    for other in sound:
        # Bare rows are no rival to a figure that is worked out from such rows.
        is_bare = ALL_COLUMNS.match(other.query) and chosen.grid and chosen.grid.rows == 1
        if other.grid and not (is_bare or _confirms(other, chosen)):
            shown = job.gate.text(f": {_glimpse(other)}")
            yield f"Two of the model's queries gave this result, but a third gave another{shown}."


def _glimpse(attempt: Attempt) -> str:
    """The first rows of an edited table may not be among those that change."""
    if attempt.grid and not attempt.query.upper().startswith("UPDATE"):
        return wording.glimpse(attempt.grid)
    return " ".join(attempt.query.split())


def _lacks(job: Job, attempts: Sequence[Attempt]) -> tuple[str, ...]:
    """Told that a value is in no row, a model may simply drop the condition."""
    first = attempts[0]
    is_changed = first.grid and not _confirms(attempts[-1], first)
    dropped = is_changed and any(doubt.advice in FINDS_NOTHING for doubt in first.doubts)
    told = "The model's first query found no rows, so it changed the conditions. Check them."
    return (*_invented(job, attempts), *[told] * bool(dropped))


def _invented(job: Job, attempts: Sequence[Attempt]) -> tuple[str, ...]:
    """A later attempt makes slips of its own, which say nothing about the request."""
    names = dict.fromkeys(
        attempt.invented
        for attempt in attempts
        if attempt.invented and (attempt is attempts[0] or mentions(job.request, attempt.invented))
    )
    return tuple(
        f"The model looked for “{re.sub('_', ' ', name)}”, which none of your tables has."
        for name in names
    )


def _disagreement(job: Job, readings: list[Attempt], warnings: tuple[str, ...]) -> Chosen:
    told = "The model is not sure what you mean: its queries gave different results."
    if job.run.asker.attended:
        named = {f"Reading {chr(ord('A') + at)}": each for at, each in enumerate(readings)}
        listed = [
            f"{name}: {wording.glimpse(each.grid)}\n{' '.join(each.query.split())}"
            for name, each in named.items()
            if each.grid
        ]
        question = "\n\n".join([f"{told} Which is right?", *listed])
        if (reply := job.run.asker.question(question, (*named, NONE_OF_THESE))) not in named:
            raise Declined(f"{told} You chose none of them.")
        return Chosen([named[str(reply)]], warnings)
    return Chosen(readings, (f"{told} Check the query, or ask again more exactly.", *warnings))
