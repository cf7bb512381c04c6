"""A conversation about one folder."""

import logging
import secrets
from collections.abc import Callable
from functools import partial

from msgspec import Struct

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.loop import Loop
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.receipt import checked_answer
from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.engines.contract import EngineError
from desktop_agent.events import (
    Answered,
    Briefed,
    Chart,
    Logged,
    Noted,
    Outcome,
    RunEnded,
    RunStarted,
    StepFinished,
    StepStarted,
)
from desktop_agent.folder import ChangeStore, Listing, Selection
from desktop_agent.history.journal import Journal, Listener
from desktop_agent.history.log import Log
from desktop_agent.history.messages import known_to_model
from desktop_agent.history.wording import is_data_file, unverified
from desktop_agent.models import library
from desktop_agent.models.client import Model
from desktop_agent.models.keys import Keys
from desktop_agent.models.providers import check_model
from desktop_agent.problems import Problem
from desktop_agent.service import briefing, delivery
from desktop_agent.service.profiles import profile
from desktop_agent.service.workplace import Ready, Workplace
from desktop_agent.settings import ModelChoice, Privacy, Settings, load_settings
from desktop_agent.tools.code import Workbench
from desktop_agent_sandbox.protocol.tables import FileInfo


class RunSummary(Struct, frozen=True):
    run: str
    outcome: Outcome | None
    answer: str
    charts: list[str]
    unverified: list[str]
    reason: str
    remedies: tuple[str, ...]
    # The paths whose changes wait for review.
    waiting: list[str]


class Task:
    def __init__(self, workplace: Workplace, log: Log, changes: ChangeStore, keys: Keys) -> None:
        self._workplace = workplace
        self._log = log
        self._changes = changes
        self._keys = keys
        self.id = workplace.task
        self.folder = workplace.folder
        self.direct = workplace.direct
        self._listing_told: Listing | None = None
        self._last_start: RunStarted | None = None
        for logged in self.log:
            if isinstance(logged.event, RunStarted):
                self._last_start = logged.event

    @property
    def log(self) -> list[Logged]:
        return self._log.read(self.id)

    @property
    def model(self) -> ModelChoice | None:
        return self._last_start.model if self._last_start else None

    @property
    def privacy(self) -> Privacy | None:
        return self._last_start.privacy if self._last_start else None

    @property
    def selection(self) -> Selection:
        start = self._last_start
        return Selection(start.only, start.without) if start else Selection()

    def warm(self, selection: Selection, progress: Progress, cancel: Cancel) -> None:
        """Make the working copy and start the sandbox, while the person is still typing."""
        settings = load_settings(self._workplace.places.settings_file)
        with self._workplace.held(cancel):
            self._profile(
                self._workplace.prepare(settings, selection, progress, cancel), "", cancel
            )

    def run(
        self,
        request: str,
        settings: Settings,
        selection: Selection,
        listen: Listener,
        cancel: Cancel,
    ) -> RunSummary:
        """Do one request. However it ends, the last event is a `RunEnded`."""
        check_model(settings.model)
        library.preload()
        start = RunStarted(
            request,
            str(self.folder),
            settings.model,
            settings.privacy,
            self.direct,
            selection.only,
            selection.without,
        )
        with self._log.claim(self.id):
            journal = Journal(self._log, self.id, secrets.token_hex(4), listen)
            journal.record(start)
            self._last_start = start
            journal.record(_ending(partial(self._work, journal, request, settings, cancel)))
        return self.summary(journal.run)

    def summary(self, run: str) -> RunSummary:
        events = [logged.event for logged in self.log if logged.run == run]
        answer = next((event for event in events if isinstance(event, Answered)), Answered(""))
        ended = next((event for event in events if isinstance(event, RunEnded)), None)
        shown = [d for e in events if isinstance(e, StepFinished) for d in e.result.displays]
        changes = self._changes.get(run).changes
        return RunSummary(
            run=run,
            outcome=ended.outcome if ended else None,
            answer=answer.text,
            charts=[str(self._log.blob(chart.blob)) for chart in shown if isinstance(chart, Chart)],
            unverified=unverified(answer),
            reason=ended.reason if ended else "",
            remedies=ended.remedies if ended else (),
            waiting=[change.path for change in changes if change.state == "waiting"],
        )

    def close(self) -> None:
        """Free the sandbox and the working copy. The task can still run again."""
        self._workplace.close()

    def _work(self, journal: Journal, request: str, settings: Settings, cancel: Cancel) -> RunEnded:
        with self._workplace.held(cancel):
            steps_before = sum(1 for _ in journal.in_task(StepStarted))
            if self._workplace.steps_seen not in (None, steps_before):
                # Another process has carried the task on, so these variables are out of date.
                self._workplace.release()
            try:
                ready = self._workplace.prepare(settings, self.selection, journal.progress, cancel)
            except EngineError:
                self._workplace.release()
                raise
            ending = _ending(partial(self._converse, journal, ready, request, settings, cancel))
            if steps_now := sum(1 for _ in journal.in_run(StepStarted)):
                self._workplace.steps_seen = steps_before + steps_now

            staged = ready.files.stage(journal.run, self.id)
            moved = {change.path for change in staged.changes if change.kind == "moved"}
            delivery.show_files(journal, moved, ready.sandbox, cancel)
            if ending.outcome == "completed" and not self.direct:
                delivery.apply_changes(journal, self._changes, settings.apply)
            return ending

    def _converse(
        self, journal: Journal, ready: Ready, request: str, settings: Settings, cancel: Cancel
    ) -> RunEnded:
        already_told = set(journal.in_task(Noted))
        for note in briefing.notes_for_person(ready.listing):
            if note not in already_told:
                journal.record(note)
        profiles = self._profile(ready, request, cancel)
        journal.progress("Asking the model…")
        model = Model(settings.model, self._keys.for_request(settings.model))
        conversation = Conversation(journal, model, ready.environment, settings.privacy, cancel)
        self._brief(journal, conversation, ready, request, profiles)

        files = [file.path for file in ready.listing.files]
        columns = {c.name for info in profiles.values() for t in info.tables for c in t.columns}
        check_answer = partial(
            checked_answer,
            journal=journal,
            files=files,
            names=[*files, *columns],
            left_out=briefing.left_out(ready.listing),
        )
        timeout = settings.limits.step_timeout
        workbench = Workbench(ready.sandbox, ready.files.step_changes, journal, timeout)
        return Loop(
            journal, conversation, workbench, Budget(settings.limits), check_answer, cancel
        ).run()

    def _brief(
        self,
        journal: Journal,
        conversation: Conversation,
        ready: Ready,
        request: str,
        profiles: dict[str, FileInfo],
    ) -> None:
        known = known_to_model(journal.logged)
        told = [event.overview for event in known if isinstance(event, Briefed) and event.overview]
        private = (
            None
            if conversation.shows_values
            else briefing.Written.by(self._log.read_folder(self.folder))
        )
        overview, remarks = "", []
        if told and self._listing_told:
            ours = private or briefing.Written.by(journal.logged)
            remarks.append(briefing.news(self._listing_told, ready.listing, ours))
        else:
            tokens = conversation.overview_tokens
            overview = briefing.overview(ready.listing, profiles, request, private, tokens)
        if self._workplace.steps_seen is None and any(isinstance(e, StepStarted) for e in known):
            remarks.append(prompt("variables_gone"))
        self._listing_told = ready.listing
        message = "\n\n".join([*filter(None, remarks), f"Task: {request}"])
        conversation.brief(ready.engine, "" if overview in told[-1:] else overview, message)

    def _profile(self, ready: Ready, request: str, cancel: Cancel) -> dict[str, FileInfo]:
        tables = [file for file in ready.listing.files if is_data_file(file.path)]
        tables.sort(key=lambda file: file.path.rpartition("/")[2] not in request)
        # Once a model's code has run in it, a sandbox could pass values off as column names.
        untouched = ready.sandbox if self._workplace.steps_seen is None else None
        return profile(self.folder, tables, self._workplace.places, untouched, cancel)


def _ending(work: Callable[[], RunEnded]) -> RunEnded:
    try:
        return work()
    except Cancelled:
        return RunEnded("stopped", "You stopped this run.")
    except Problem as problem:
        return RunEnded("failed", problem.cause, (problem.fix,) if problem.fix else ())
    except OSError as error:
        return RunEnded(
            "failed", f"A file could not be used: {error}.", ("Check the disk, and try again.",)
        )
    except Exception as error:
        logging.getLogger(__name__).debug("A run failed", exc_info=True)
        reason = f"Desktop Agent itself went wrong: {type(error).__name__}: {error}"
        return RunEnded("failed", reason, ("Try again, and report it if it happens again.",))
