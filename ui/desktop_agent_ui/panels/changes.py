"""The Changes tab: review, Apply, Discard and Undo."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from desktop_agent.events import MadeFile
from desktop_agent.folder import Change, ChangeSet, ChangeStore, Report
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.documents import has_pages
from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    Line,
    button,
    clear,
    column,
    drop_down,
    frame,
    paragraph,
    row,
)
from desktop_agent_ui.documents.pane import doubted_figures, made_by
from desktop_agent_ui.messages import confirm
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.panels.change_row import ChangeRow
from desktop_agent_ui.sheets.change_list import Target
from desktop_agent_ui.sheets.review import WorkbookReview
from desktop_agent_ui.sheets.workbook import open_workbook
from desktop_agent_ui.views.fit_scroll import SnugScrollArea
from desktop_agent_ui.views.full import fill_window

PAGE, COMPARED_UNASKED, MOST_KEPT = 40, 12, 20
# How often to look for what the command line, or the person in another program, has done.
LOOK_MS = 1500
Act = Callable[[ChangeStore], Report]


class ChangesTab(QWidget):
    # How many changes wait.
    counted = Signal(int)
    folder_changed = Signal()

    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._task: OpenTask | None = None
        self._sets: list[ChangeSet] = []
        self._shown: ChangeSet | None = None
        self._rows: list[ChangeRow] = []
        self._unticked: set[str] = set()
        self._acting = self._looking = False
        self._loads = Newest()
        self._picker = drop_down("The request whose changes are shown")
        self._picker.activated.connect(self._pick)
        self._summary = paragraph(role="muted")
        self._tick_all = button("", self._toggle_all, "quiet")
        self._kept = column()
        self._list = column(gap=18)
        self._more = button("", self._add_page, "link")
        self._apply = button("", self._apply_ticked, "primary")
        self._discard = button("Discard", self._discard_ticked)
        self._undo = button("", self._undo_applied)
        self._redo = button("Apply again", self._apply_undone)
        decide = row(self._apply, self._discard, gap=9)
        decide.setStretch(0, 5)
        decide.setStretch(1, 4)
        heading = row(self._summary, self._tick_all)
        heading.setStretch(0, 1)
        self._area = SnugScrollArea(
            "Changes", column(self._kept, self._list, self._more, gap=12, margins=(19, 6, 19, 6))
        )
        layout = column(
            column(self._picker, heading, gap=12, margins=(19, 16, 19, 0)),
            self._area,
            column(decide, row(self._undo, self._redo), margins=(19, 4, 19, 12)),
            STRETCH,
        )
        layout.setStretch(1, 1000)
        self.setLayout(layout)
        timer = QTimer(self, interval=LOOK_MS)
        timer.timeout.connect(self._look)
        timer.start()

    def show_task(self, task: OpenTask) -> None:
        self._task = task
        self._sets = []
        self._show(None)
        self.refresh()

    def refresh(self) -> None:
        self._loads.next()
        self._offer_actions()
        if self._task and self._task.log and not self._task.direct:
            backend, runs = self._backend, [run for run, _ in self._task.runs]
            run_in_background(
                self,
                lambda: [
                    found for run in runs if (found := backend.service.changes.get(run)).changes
                ],
                self._loads.only(self._loaded),
                self._loads.only(lambda problem: self._summary.setText(str(problem))),
            )

    def _look(self) -> None:
        shown, backend = self._shown, self._backend
        if shown is None or self._looking or self._acting or not self.isVisible():
            return

        def compare(now: ChangeSet) -> None:
            if now != shown:
                self.refresh()

        self._looking = True
        run_in_background(
            self,
            lambda: backend.service.changes.get(shown.run),
            self._loads.only(compare),
            self._loads.only(lambda problem: self._summary.setText(str(problem))),
            always=lambda: setattr(self, "_looking", False),
        )

    def _loaded(self, sets: list[ChangeSet]) -> None:
        if sets == self._sets:
            return
        known, self._sets = len(self._sets), sets
        same_run = [each for each in sets if self._shown and each.run == self._shown.run]
        # A new run's changes take the place of those that were being looked at.
        candidates = same_run if same_run and len(sets) == known else sets
        self._show(candidates[-1] if candidates else None)
        self.folder_changed.emit()

    def _pick(self, position: int) -> None:
        self._show(self._sets[position])

    def _show(self, changes: ChangeSet | None) -> None:
        if changes is None or self._shown is None or changes.run != self._shown.run:
            self._unticked = set()
            clear(self._kept)
        self._shown = changes
        requests = dict(self._task.runs) if self._task else {}
        self._picker.clear()
        self._picker.addItems([" ".join(requests[each.run][:120].split()) for each in self._sets])
        self._picker.setCurrentIndex(self._sets.index(changes) if changes else -1)
        self._picker.setVisible(len(self._sets) > 1)
        self._summary.setText(self._state_in_words())
        self._rebuild()
        waiting = {c.path for each in self._sets for c in each.changes if c.state == "waiting"}
        self.counted.emit(len(waiting))

    def _rebuild(self) -> None:
        clear(self._list)
        self._rows = []
        self._add_page()
        self._offer_actions()

    def _add_page(self) -> None:
        # What this request made must not be out of sight, below the review of an earlier one's.
        items = self._task.transcript.items if self._task and self._shown else ()
        made = {
            i.content.path for i in items if isinstance(i.content, MadeFile) and i.run == self._run
        }
        changes = sorted(self._changes(), key=lambda c: (c.state != "waiting", c.path not in made))
        page = []
        for change in changes[len(self._rows) : len(self._rows) + PAGE]:
            entry = ChangeRow(change, change.path not in self._unticked)
            if self._task and has_pages(change.path):
                doubted = doubted_figures(self._task.log, self._run, change.path)
                entry.set_document(made_by(self._backend, self._run, change.path), doubted)
            entry.ticked.connect(partial(self._tick, change.path))
            entry.replace_wanted.connect(partial(self._replace, change))
            entry.comparison_wanted.connect(partial(self._compare, [entry]))
            entry.sheet_wanted.connect(partial(self._open_sheet, change))
            self._list.addWidget(entry)
            page.append(entry)
        self._rows += page
        self._more.setText(f"Show more ({len(changes) - len(self._rows):,} left)")
        self._more.setVisible(len(changes) > len(self._rows))
        # What would be overwritten matters most, so each such file is compared without being asked.
        waiting = [entry for entry in page if entry.comparable and entry.change.state == "waiting"]
        overwrites = [entry for entry in waiting if entry.is_edit]
        others = [entry for entry in waiting if not entry.is_edit]
        self._compare(overwrites + others[:COMPARED_UNASKED])

    def _compare(self, entries: list[ChangeRow]) -> None:
        """Compare rows one after the other. The chain ends when its rows leave the list."""
        if not entries or self._shown is None:
            self._offer_actions()
            return
        backend, run, entry = self._backend, self._shown.run, entries[0]
        for each in entries:
            each.show_comparing()
        self._offer_actions()

        def show(comparison: Comparison) -> None:
            entry.show_comparison(comparison)
            self._compare(entries[1:])

        def fail(problem: Problem) -> None:
            entry.show_problem(problem)
            self._compare(entries[1:])

        if entry in self._rows:
            run_in_background(entry, lambda: backend.service.compare(run, entry.change), show, fail)

    def _open_sheet(self, change: Change, comparison: Comparison | None, at: Target | None) -> None:
        service, path = self._backend.service, change.path
        after = partial(service.made_sheet, self._run, path)
        if comparison and comparison.brief:
            before = partial(service.earlier_sheet, self._run, path)
            review = WorkbookReview(path, comparison, before, after, change.origin)
            fill_window(self, path, review)
            review.go_to(at)
        else:
            open_workbook(self, path, after)

    def _changes(self, state: str | None = None) -> list[Change]:
        changes = self._shown.changes if self._shown else ()
        return [change for change in changes if state in (None, change.state)]

    def _ticked(self) -> list[str]:
        return [c.path for c in self._changes("waiting") if c.path not in self._unticked]

    def _state_in_words(self) -> str:
        if self._task and self._task.direct:
            return "This task works on the folder itself, so there is no review and no undo."
        states = Counter(change.state for change in self._changes())
        if not states:
            return "No changes yet. What a run adds, changes, moves or deletes is listed here."
        if states["applied"]:
            waits = f" {states['waiting']:,} still waiting." if states["waiting"] else ""
            return f"{counted(states['applied'], 'change')} applied to your folder.{waits}"
        if states["waiting"]:
            return (
                "Your folder has not changed yet."
                if len(self._sets) == 1
                else "These have not been applied yet."
            )
        return "These changes were undone." if states["undone"] else "These changes were discarded."

    def _offer_actions(self) -> None:
        waiting, ticked, applied = (
            self._changes("waiting"),
            self._ticked(),
            self._changes("applied"),
        )
        free = not self._acting and not (self._task and self._task.running)
        drawn = not any(each.comparing and each.change.path in ticked for each in self._rows)
        self._apply.setToolTip("" if drawn else "Apply waits until the changes are compared.")
        for entry in self._rows:
            entry.offer_replace(free)
        self._apply.setText(f"Apply {counted(len(ticked), 'change')}")
        self._undo.setText(f"Undo {counted(len(applied), 'change')}")
        self._tick_all.setText("Tick all" if len(ticked) < len(waiting) else "Untick all")
        self._tick_all.setVisible(len(waiting) > 3)
        for control, offered, usable in (
            (self._apply, waiting, ticked if drawn else []),
            (self._discard, waiting, ticked),
            (self._undo, applied, applied),
            (self._redo, self._changes("undone"), self._changes("undone")),
        ):
            control.setVisible(bool(offered))
            control.setEnabled(free and bool(usable))
        self._area.setEnabled(not self._acting)
        self._area.setVisible(self._shown is not None)

    def _tick(self, path: str, ticked: bool) -> None:
        (self._unticked.discard if ticked else self._unticked.add)(path)
        self._offer_actions()

    def _toggle_all(self) -> None:
        waiting = {change.path for change in self._changes("waiting")}
        self._unticked = set() if waiting & self._unticked else waiting
        self._rebuild()

    @property
    def _run(self) -> str:
        assert self._shown
        return self._shown.run

    def _apply_ticked(self) -> None:
        self._apply_paths(self._ticked())

    def _apply_undone(self) -> None:
        self._apply_paths([change.path for change in self._changes("undone")])

    def _replace(self, change: Change) -> None:
        self._apply_paths([change.path], force=True)

    def _apply_paths(self, paths: list[str], force: bool = False) -> None:
        self._act("Applying…", partial(ChangeStore.apply, run=self._run, paths=paths, force=force))

    def _undo_applied(self) -> None:
        self._act("Undoing…", partial(ChangeStore.undo, run=self._run))

    def _discard_ticked(self) -> None:
        paths = self._ticked()
        discard = partial(ChangeStore.discard, run=self._run, paths=paths)
        confirm(
            self,
            f"Discard {counted(len(paths), 'change')}?",
            "Your folder stays as it is. To get this work back, you would run the task again.",
            "Discard",
            lambda: self._act("Discarding…", discard),
        )

    def _act(self, doing: str, act: Act) -> None:
        backend, task = self._backend, self._task

        def ended() -> None:
            self._acting = False
            self._summary.setText(self._state_in_words())
            self.refresh()

        def report(outcome: Report) -> None:
            if outcome.kept and task is self._task:
                self._kept.addWidget(_kept_notice(outcome, lambda: self._act(doing, act)))
                self._area.verticalScrollBar().setValue(0)

        self._acting = True
        clear(self._kept)
        self._summary.setText(doing)
        self._offer_actions()
        run_in_background(self, lambda: act(backend.service.changes), report, always=ended)


def _kept_notice(report: Report, retry: Callable[[], object]) -> QWidget:
    kept = report.kept
    heading = (
        "1 file was left as it is"
        if len(kept) == 1
        else f"{len(kept):,} files were left as they are"
    )
    layout = column(paragraph(heading, "strong"), gap=6, margins=(13, 10, 13, 11))
    for each in kept[:MOST_KEPT]:
        why = paragraph(f"{each.reason} {each.fix}".strip(), "small")
        layout.addLayout(column(Line(each.path), why, gap=1))
    if len(kept) > MOST_KEPT:
        layout.addWidget(paragraph(f"…and {len(kept) - MOST_KEPT:,} more", "small"))
    layout.addLayout(row(button("Retry", retry, "chip"), STRETCH))
    return frame(layout, "alert")
