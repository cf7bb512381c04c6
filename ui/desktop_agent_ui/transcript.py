"""A task's cards, newest last. A sub-agent's stand inside the card of the step that it does."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import assert_never

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from desktop_agent.events import (
    Answered,
    Asked,
    Chart,
    ChartPage,
    MadeFile,
    RunEnded,
    Table,
)
from desktop_agent.history.transcript import Content, Notice, Question, Remark, Request, Step
from desktop_agent.problems import Problem
from desktop_agent.tools.question import QUESTION
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.cards.answer import AnswerCard
from desktop_agent_ui.cards.displays import ChartCard, ChartPageCard, TableCard
from desktop_agent_ui.cards.file import FileCard
from desktop_agent_ui.cards.question import QuestionCard
from desktop_agent_ui.cards.step import StepCard
from desktop_agent_ui.cards.subjects import subject_of
from desktop_agent_ui.cards.text_cards import (
    ComparisonCard,
    EndingCard,
    LiveCard,
    NoticeCard,
    RemarkCard,
    RequestCard,
)
from desktop_agent_ui.messages import show_problem
from desktop_agent_ui.open_task import OpenTask
from desktop_agent_ui.rows.clicks import NumberClicks
from desktop_agent_ui.views.long_list import LongList
from desktop_agent_ui.views.table_model import Excerpt

USUAL_HEIGHTS: dict[type, int] = {Step: 35, Chart: 440, Table: 200, Answered: 120}
USUAL_HEIGHT = 56


class TranscriptView(LongList):
    # A request, and its subject.
    retry_wanted = Signal(str, object)
    redo_wanted = Signal(str, bool)
    run_chosen = Signal(str)
    subject_chosen = Signal(object)
    pin_wanted = Signal(str, object)
    settings_wanted = Signal()
    repair_wanted = Signal(object)
    rerun_wanted = Signal(object)

    def __init__(self, backend: Backend, task: OpenTask) -> None:
        live = LiveCard()
        super().__init__(live)
        self.setAccessibleName("Transcript")
        self._backend = backend
        self._task = task
        self._items = task.transcript.items
        self._live = live
        # An item is known by its position in `_items`. Each has a row, or shares that of its step.
        self._taken = 0
        self._rows: list[int] = []
        self._row_of: dict[int, int] = {}
        self._inside: dict[int, list[int]] = defaultdict(list)
        self._built: dict[int, QWidget] = {}
        self._pointed_out: Asked | None = None
        self._clicks = NumberClicks(self, backend, task)
        self._clicks.step_wanted.connect(self._show_step)
        self.dropped.connect(self._forget)
        task.grew.connect(self._catch_up)
        task.state_changed.connect(self._catch_up)
        self._catch_up()

    def build(self, row: int) -> QWidget:
        return self._card_at(self._rows[row])

    def take_focus(self) -> None:
        if self._task.waiting:
            self._question().offer_focus()
        else:
            self.setFocus()

    def _catch_up(self) -> None:
        task, new = self._task, range(self._taken, len(self._items))
        self._taken = new.stop
        for position in new:
            self._take(position)
        # Files are listed after the answer that may link to them.
        files_came = any(isinstance(item.content, MadeFile) for item in self._items[new.start :])
        for position, card in self._built.items():
            self._update(card, position)
            if files_came and isinstance(card, AnswerCard) and self._in_last_run(position):
                card.show_with(self._items)
        # While the sandbox is being prepared, the composer says how far that is.
        self._live.show_run(None if task.preparing.text else task.live)
        self.arrange()
        if task.waiting and task.waiting is not self._pointed_out:
            self._pointed_out = task.waiting
            card = self._question()
            # Keys that are meant for something else must not become the reply.
            if not (task.draft or isinstance(self.window().focusWidget(), QLineEdit)):
                card.offer_focus()

    def _take(self, position: int) -> None:
        item = self._items[position]
        if _only_asks(content := item.content):
            return
        if (outer := self._task.transcript.steps.get(item.within)) in self._row_of:
            self._row_of[position] = self._row_of[outer]
            self._inside[outer].append(position)
            if isinstance(card := self._built.get(outer), StepCard):
                card.nest(self._card_at(position))
            return
        row = self._row_of[position] = len(self._rows)
        self._rows.append(position)
        self.append(USUAL_HEIGHTS.get(type(content), USUAL_HEIGHT))
        if isinstance(content, (Answered, Request)):
            self.follow_as_far_as(row if isinstance(content, Answered) else None)

    def _update(self, card: QWidget, position: int) -> None:
        content, live = self._items[position].content, self._task.live
        if isinstance(card, StepCard) and isinstance(content, Step):
            card.show_step(content, live.output.get(content.number, "") if live else "")
        elif isinstance(card, QuestionCard) and isinstance(content, Question):
            card.show_reply(content.reply, open_here=content.asked is self._task.waiting)
        elif isinstance(card, EndingCard) and position < len(self._items) - 1:
            card.retire()

    def _card_at(self, position: int) -> QWidget:
        card = self._built[position] = self._card(position)
        self._update(card, position)
        self._clicks.watch(card, self._items[position])
        if isinstance(card, StepCard | AnswerCard | FileCard):
            card.unfolded.connect(partial(self._hold_in_view, position))
        if isinstance(card, ChartCard | TableCard):
            self._add_actions(card, position)
        if isinstance(card, StepCard):
            for inner in self._inside.get(position, ()):
                card.nest(self._card_at(inner))
        return card

    def _card(self, position: int) -> QWidget:
        items = self._items
        item = items[position]
        match content := item.content:
            case Request():
                return self._request_card(item.run)
            case Remark():
                remark = RemarkCard()
                remark.show_remark(content.text, content.reasoning)
                return remark
            case Step():
                return StepCard(content, self._task.direct)
            case Chart():
                return ChartCard(self._backend, content)
            case ChartPage():
                return ChartPageCard(self._backend, content)
            case Table():
                return TableCard(self._backend, content)
            case Answered():
                answer = AnswerCard(
                    self._backend, content, item.run, self._task.script_of(item.run)
                )
                answer.show_with(
                    items[:position] + [i for i in items[position:] if i.run == item.run]
                )
                return answer
            case MadeFile():
                return FileCard(self._backend, item.run, content)
            case Notice():
                return (ComparisonCard if content.compares else NoticeCard)(content.text)
            case Question():
                return QuestionCard(content.asked, partial(self._reply, content.asked))
            case RunEnded():
                return EndingCard(content, self._remedies(item.run, content))
            case _:
                assert_never(content)

    def _request_card(self, run: str) -> RequestCard:
        start = self._task.transcript.starts[run]
        actions: dict[str, Callable[[], object]] = {}
        if start.replaces:
            actions["Earlier version"] = partial(self.run_chosen.emit, start.replaces)
        if not start.script:
            actions["Edit"] = partial(self.redo_wanted.emit, run, False)
            actions["Try another model"] = partial(self.redo_wanted.emit, run, True)
        return RequestCard(start.request, start.subject.label if start.subject else "", actions)

    def _add_actions(self, card: ChartCard | TableCard, position: int) -> None:
        item = self._items[position]
        if not (shown := item.shown_by) or not isinstance(item.content, Chart | Table):
            return
        display, kind = item.content, "table" if isinstance(card, TableCard) else "chart"

        def ask(excerpt: Excerpt) -> None:
            try:
                self.subject_chosen.emit(subject_of(shown, display, excerpt))
            except Problem as problem:
                show_problem(self, problem)

        # A sub-agent's steps are unknown to the model that would be asked.
        if not item.within:
            card.add_action("Ask about this", ask, f"Ask about this {kind}")
        card.add_action("Pin", lambda _: self.pin_wanted.emit(item.run, shown), f"Pin this {kind}")

    def _forget(self, row: int) -> None:
        for position in self._with_inner(self._rows[row]):
            del self._built[position]

    def _with_inner(self, position: int) -> Iterator[int]:
        yield position
        for inner in self._inside.get(position, ()):
            yield from self._with_inner(inner)

    def _in_last_run(self, position: int) -> bool:
        return self._items[position].run == self._items[-1].run

    def _hold_in_view(self, position: int) -> QWidget:
        """What the person opens must not be pushed out of sight as the view follows the end."""
        self.keep(self._row_of[position])
        self.reveal(self._built[position])
        return self._built[position]

    def _question(self) -> QuestionCard:
        card = self._hold_in_view(len(self._items) - 1)
        assert isinstance(card, QuestionCard)
        return card

    def _reply(self, asked: Asked, text: str) -> None:
        if self._task.live:
            self._task.live.answer(asked, text)
            self.follow()

    def _remedies(self, run: str, ending: RunEnded) -> dict[str, Callable[[], object]]:
        if use := self._task.script_of(run):
            offered = {"Repair…": self.repair_wanted, "Run again…": self.rerun_wanted}
            usable = use.preset and ending.outcome == "failed"
            return {text: partial(wanted.emit, use) for text, wanted in offered.items() if usable}
        start = self._task.transcript.starts.get(run)
        match ending.outcome:
            case "failed" if start:
                return {
                    "Retry": lambda: self.retry_wanted.emit(start.request, start.subject),
                    "Settings": self.settings_wanted.emit,
                }
            case "limit":
                return {"Go on": lambda: self.retry_wanted.emit("Go on.", None)}
            case _:
                return {}

    def _show_step(self, step: int, printed: str) -> None:
        position = self._task.transcript.steps.get(step)
        if position in self._row_of and isinstance(card := self._hold_in_view(position), StepCard):
            card.point_at(printed)


def _only_asks(content: Content) -> bool:
    """The question's own card says all that this step would."""
    return isinstance(content, Step) and content.tool == QUESTION.name and content.role == "talk"
