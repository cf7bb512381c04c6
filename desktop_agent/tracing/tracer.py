"""From a number that the person points at to the rows behind it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import assert_never

from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.checks.figures.claims import written_numerals
from desktop_agent.events import Answered, Figure, Logged, MadeFile
from desktop_agent.history.log import read_grid
from desktop_agent.problems import Problem
from desktop_agent.runs.tasks import Tasks
from desktop_agent.tracing import choosing
from desktop_agent.tracing.numbers import (
    FIRST_ROWS,
    InAnswer,
    InChart,
    InTable,
    Number,
    Trace,
    Untraced,
    written,
)
from desktop_agent.tracing.plan import Plan, finished_steps, plan_for, sha256_of
from desktop_agent.tracing.replay import Replay
from desktop_agent.tracing.searching import (
    ON_THE_SERVER,
    Search,
    found,
    in_answer,
    in_chart,
    in_table,
)
from desktop_agent_sandbox.protocol.jobs import ShowRows
from desktop_agent_sandbox.protocol.lineage import Lineage, RowSet

# A sandbox that nobody has asked about for so long is ended.
IDLE_SECONDS = 300.0
# Steps that took longer, or whose files are larger, are run again only when the person asks.
AHEAD_SECONDS, AHEAD_BYTES = 10.0, 256 << 20


class Tracer:
    """It keeps the sandbox of the last run that it was asked about. Any thread may call it."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._lock = threading.Lock()
        self._closing = Cancel()
        self._replay: Replay | None = None
        self._timer: threading.Timer | None = None
        # What `prepare` last began, and how to stop it.
        self._ahead: tuple[Plan, Cancel] | None = None

    def trace(
        self,
        number: Number,
        cancel: Cancel,
        most_rows: int = FIRST_ROWS,
        left_out_of: int | None = None,
    ) -> Trace:
        """With `left_out_of`, the rows that this part of it left out."""
        log = self._log(number.run)
        text, step = self._text(number), None
        try:
            search = self._search(number, log)
            step = search.step
            plan = plan_for(log, search.run)
            self._make_way_for(plan)
            with self._replayed(plan, cancel) as (replay, either):
                sighting = found(search, replay, either)
                step = sighting.step
                lineage = replay.ask(ShowRows(sighting.number, most_rows, left_out_of), either)
            _require_true(lineage, plan)
        except Untraced as untraced:
            lineage = Lineage(reason=str(untraced))
        return Trace(text, step, lineage)

    def figures(self, run: str, text: str) -> list[Figure]:
        """Those of the run's answer that are written so, or else that come to the same."""
        answer = _answer(self._log(run), run)
        every = [
            next(
                (known for known in answer.figures if known.start < n.end and known.end > n.start),
                Figure(answer.text[n.start : n.end], n.start, n.end, 0),
            )
            for n in written_numerals(answer.text)
        ]
        return [each for each in every if each.text == text.strip()] or [
            each for each in every if _amounts(each.text) == _amounts(text)
        ]

    def is_number(self, cell: InTable) -> bool:
        return not isinstance(self._row(cell)[cell.column], str | bool | None)

    def prepare(self, run: str, cancel: Cancel) -> None:
        """Runs quick steps again ahead of a click. Whatever goes wrong is left for the click."""
        with suppress(Untraced, Problem, Cancelled, OSError):
            plan = plan_for(self._log(run), run)
            if plan.inputs and plan.seconds <= AHEAD_SECONDS and plan.size <= AHEAD_BYTES:
                self._make_way_for(plan)
                ahead = self._ahead
                own = ahead[1] if ahead and not ahead[1].is_set() else Cancel()
                self._ahead = plan, own
                with cancel.waking(own.set), self._replayed(plan, own):
                    pass

    def close(self) -> None:
        self._closing.set()
        self._release()

    def _make_way_for(self, plan: Plan) -> None:
        """Nothing waits for another run's steps that were only run in case of a click."""
        if (ahead := self._ahead) and ahead[0] != plan:
            ahead[1].set()

    def _log(self, run: str) -> list[Logged]:
        return self._tasks.log.read(self._tasks.log.task_of(run))

    def _text(self, number: Number) -> str:
        match number:
            case InAnswer():
                return number.figure.text
            case InChart():
                return written(number.mark.value)
            case InTable():
                return written(self._row(number)[number.column])
            case _:
                assert_never(number)

    def _row(self, number: InTable) -> tuple[str | float | bool | None, ...]:
        table = number.table.table if isinstance(number.table, MadeFile) else number.table
        assert table
        grid = read_grid(self._tasks.log.blob(table.blob))
        return tuple(cells[number.row] for cells in grid.cells)

    def _search(self, number: Number, log: Sequence[Logged]) -> Search:
        steps = finished_steps(log)
        own = [each for each in steps if each.run == number.run]
        match number:
            case InAnswer():
                return in_answer(number, _answer(log, number.run), steps)
            case InChart():
                return in_chart(number)
            case InTable():
                return in_table(number, self._row(number), own)
            case _:
                assert_never(number)

    @contextmanager
    def _replayed(self, plan: Plan, cancel: Cancel) -> Iterator[tuple[Replay, Cancel]]:
        if not plan.inputs:
            fetches = any(each.result.queries for each in plan.steps)
            raise Untraced(ON_THE_SERVER if fetches else "Its steps read none of your files.")
        plan.require_inputs()
        either = Cancel()
        with cancel.waking(either.set), self._closing.waking(either.set), self._lock:
            either.check()
            try:
                if not self._replay or self._replay.plan != plan:
                    self._end()
                    self._replay = Replay(self._tasks, plan, either)
                    # A file may have changed just before it was copied.
                    plan.require_inputs()
            except BaseException:
                self._end()
                raise
            try:
                yield self._replay, either
            except (Problem, Cancelled):
                # The kernel may have been lost, and with it all that was traced.
                self._end()
                raise
            finally:
                self._end_when_idle()

    def _end_when_idle(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(IDLE_SECONDS, self._release)
        self._timer.daemon = True
        self._timer.start()

    def _release(self) -> None:
        with self._lock:
            self._end()

    def _end(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._replay:
            self._replay.close()
        self._replay = self._timer = None


def _amounts(text: str) -> list[tuple[float, bool]]:
    return [(each.size, each.negative) for each in written_numerals(text)]


def _answer(log: Sequence[Logged], run: str) -> Answered:
    own = (each.event for each in log if each.run == run and not each.within)
    return next((event for event in own if isinstance(event, Answered)), Answered(""))


def _require_true(lineage: Lineage, plan: Plan) -> None:
    """The lines must be those of the files in the folder now, and the sandbox is not trusted."""
    if lineage.reason:
        raise Untraced(lineage.reason[:500])
    if not lineage.parts or not all(_fits(p.rows, len(lineage.sheets)) for p in lineage.parts):
        raise Untraced(choosing.NOT_FOUND)
    read = {read.path for _, _, result in plan.steps for read in result.reads}
    checked = {(each.path, each.sha256) for each in plan.inputs if each.sha256}
    for path, sha256 in {(sheet.file, sheet.sha256) for sheet in lineage.sheets} - checked:
        if path not in read:
            raise Untraced(choosing.NOT_FOUND)
        if sha256_of(plan.folder, path) != sha256:
            raise Untraced(
                f"Its rows are in {path} as the task wrote it, which is not how your folder has it."
            )


def _fits(rows: RowSet, sheets: int) -> bool:
    grid = rows.grid
    lengths = {len(cells) for cells in grid.cells}
    is_whole = len(grid.cells) == len(grid.columns) and len(lengths) == 1
    is_placed = len(rows.sheets) == len(rows.lines) == grid.rows >= max(lengths, default=0)
    is_placed &= len(rows.records) in (0, grid.rows)
    return is_whole and is_placed and set(rows.sheets) <= set(range(sheets))
