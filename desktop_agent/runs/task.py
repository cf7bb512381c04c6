"""A conversation about one folder."""

import copy
import logging
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Cancelled, Progress
from desktop_agent.engines.contract import EngineError
from desktop_agent.events import (
    Answered,
    Chart,
    Event,
    Logged,
    Noted,
    Outcome,
    RunEnded,
    RunStarted,
    ScriptUse,
    StepFinished,
    Subject,
)
from desktop_agent.folder import ChangeStore, Selection
from desktop_agent.history.log import Log
from desktop_agent.history.private_folders import PrivateFolders, Ruling
from desktop_agent.history.receipt_text import unverified
from desktop_agent.history.recorder import Listener, Recorder
from desktop_agent.history.transcript import Transcript
from desktop_agent.models.providers import check_model, is_built_in
from desktop_agent.models.service import Models
from desktop_agent.policy import NETWORK_OFF, load_policy
from desktop_agent.problems import Problem
from desktop_agent.runs import briefing, delivery
from desktop_agent.runs.preview import PreviewRecorder
from desktop_agent.runs.profiles import UNHURRIED_SECONDS
from desktop_agent.runs.task_sandbox import TaskSandbox
from desktop_agent.settings import ModelChoice, Privacy, Settings, load_settings, private_among
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.installs import restore_packages
from desktop_agent.tools.person import NOBODY, Asker, Person

if TYPE_CHECKING:
    from desktop_agent.checks.assertions import Assertion
    from desktop_agent.runs.available_tools import ToolChoice
    from desktop_agent.runs.by_model import ModelRun

Work = Callable[[RunContext], RunEnded]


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
    # The doubts that were still open when the run ended, each a sentence for the person.
    warnings: list[str] = []


class Opening(Struct, frozen=True):
    """What a run begins with, besides its request."""

    subject: Subject | None = None
    # The run whose place it takes.
    replaces: str = ""
    events: tuple[Event, ...] = ()


PLAIN = Opening()


class Task:
    """A conversation about one folder. It starts each run, and records how the run ends."""

    def __init__(
        self, task_sandbox: TaskSandbox, log: Log, changes: ChangeStore, models: Models
    ) -> None:
        self._sandbox = task_sandbox
        self._log = log
        self._changes = changes
        self._models = models
        self.id = task_sandbox.task
        self.folder = task_sandbox.folder
        self.direct = task_sandbox.direct
        # Set where "apply all" was chosen in advance, by someone who could not see a warning.
        self.heeds_warnings = False
        self._last_start = next(reversed(log.starts(self.id).values()), None)

    @cached_property
    def _by_model(self) -> "ModelRun":
        # A script's run has no use for the agent, which is slow to import.
        from desktop_agent.runs.by_model import ModelRun

        return ModelRun(self._sandbox, self._models)

    @property
    def log(self) -> list[Logged]:
        return self._log.read(self.id)

    @property
    def model(self) -> ModelChoice | None:
        """None until a run has had one. A script runs with none chosen."""
        start = self._last_start
        return start.model if start and start.model.name else None

    @property
    def privacy(self) -> Privacy | None:
        return self._last_start.privacy if self._last_start else None

    @property
    def network(self) -> bool:
        """Whether it was on when the last run ended."""
        last_run = next(reversed(self._log.starts(self.id)), "")
        return Transcript(self._log.read_run(last_run)).network

    @property
    def connections(self) -> tuple[str, ...]:
        """The names of those that its last run was given."""
        return self._last_start.connections if self._last_start else ()

    @property
    def selection(self) -> Selection:
        start = self._last_start
        return Selection(start.only, start.without) if start else Selection()

    def choose_privacy(self, privacy: Privacy) -> None:
        """The person's choice, which the folder keeps for later tasks."""
        self._folders().choose(self.folder, privacy)

    def next_privacy(
        self, usual: Privacy, selection: Selection, chosen: Privacy | None = None
    ) -> Ruling:
        """A follow-up stays private until the person chooses otherwise."""
        ruling = self.ruling(self.privacy or usual, selection, chosen)
        keeps = self.privacy == "structure" and not chosen
        return replace(ruling, privacy="structure") if keeps else ruling

    def ruling(self, usual: Privacy, given: Selection, chosen: Privacy | None = None) -> Ruling:
        # In the real folder, code can read even what was left out.
        given = Selection() if self.direct else given
        return self._folders().ruling(self.folder, usual, given.only, given.without, chosen)

    def _folders(self) -> PrivateFolders:
        folders = PrivateFolders(self._sandbox.places)
        folders.inherit(self._log.last_private)
        return folders

    def warm(self, selection: Selection, progress: Progress, cancel: Cancel) -> None:
        """Make the working copy, the sandbox and the model ready, while the person is typing."""
        settings = load_settings(self._sandbox.places.settings_file)
        with self._sandbox.held(cancel):
            ready = self._sandbox.prepare(settings, selection, progress, cancel, self.network)
            profiles = self._by_model.profile(
                ready.listing, ready.sandbox, "", cancel, UNHURRIED_SECONDS
            )
        privacy = self.next_privacy(settings.privacy, selection).privacy
        settings = replace(settings, model=self.model or settings.model, privacy=privacy)
        # No other model may get anything before the person sends a request.
        if is_built_in(settings.model):
            earlier = partial(self._log.read_folder, self.folder)
            # A run meets the same problem, and says so.
            with suppress(Problem):
                self._by_model.read_ahead(
                    settings, ready.listing, profiles, earlier, progress, cancel
                )

    def run(
        self,
        request: str,
        settings: Settings,
        selection: Selection,
        listen: Listener,
        cancel: Cancel,
        checks: "Sequence[Assertion]" = (),
        person: Person = NOBODY,
        tools: "Sequence[ToolChoice] | None" = None,
        opening: Opening = PLAIN,
    ) -> RunSummary:
        """Have a model do one request. Without `tools`, it has all that are switched on."""
        check_model(settings.model)

        def work(run: RunContext) -> RunEnded:
            self._by_model.settle_variables(run)
            return self._by_model.work(request, checks, tools, run)

        return self.perform(
            request, settings, selection, work, listen, cancel, person=person, opening=opening
        )

    def preview(
        self,
        request: str,
        settings: Settings,
        selection: Selection,
        cancel: Cancel,
        person: Person = NOBODY,
        subject: Subject | None = None,
    ) -> dict[str, Any]:
        """What `run` would send first. Nothing is sent, and nothing is recorded."""
        check_model(settings.model)
        self._models.preload(settings.model)
        if private_among(settings, person.allows.connections):
            settings = replace(settings, privacy="structure")
        recorder = PreviewRecorder(self._log, self.id, "preview", lambda update: None)
        recorder.record(self._start(request, settings, selection, None, person, Opening(subject)))
        # A copy, since the original remembers what the model has been told.
        work = partial(copy.copy(self._by_model).work, request, (), None)
        with self._sandbox.held(cancel):
            asker = Asker(person, recorder, cancel)
            run = self._context(recorder, settings, selection, asker, cancel)
            return recorder.first_request(partial(work, run))

    def perform(
        self,
        request: str,
        settings: Settings,
        selection: Selection,
        work: Work,
        listen: Listener,
        cancel: Cancel,
        script: ScriptUse | None = None,
        person: Person = NOBODY,
        opening: Opening = PLAIN,
    ) -> RunSummary:
        """One run: prepare, work, deliver. However it goes, the last event is a `RunEnded`."""
        # Whoever asks, a private folder stays private.
        ruling = self.ruling("full", selection)
        if reason := private_among(settings, person.allows.connections):
            ruling = Ruling("structure", reason)
        if ruling.privacy == "structure":
            settings = replace(settings, privacy="structure")
        start = self._start(request, settings, selection, script, person, opening)
        with self._log.claim(self.id):
            recorder = Recorder(self._log, self.id, secrets.token_hex(4), listen)
            for event in (start, *opening.events):
                recorder.record(event)
            if ruling.reason and not script and Noted(ruling.reason) not in recorder.in_task(Noted):
                recorder.record(Noted(ruling.reason))
            self._last_start = start
            always = (*person.allows.tools, *settings.tools_allowed)
            person = replace(person, allows=replace(person.allows, tools=always))
            asker = Asker(person, recorder, cancel)
            if person.allows.network and not start.network:
                recorder.note_once(NETWORK_OFF)

            def attempt() -> RunEnded:
                if script is None:
                    # Before the sandbox, whose first start takes minutes.
                    self._models.check(settings.model)
                    self._models.preload(settings.model)
                return self._in_sandbox(recorder, work, settings, asker, cancel)

            recorder.record(_ending(attempt))
        return self._summary(recorder.run, [e for e in recorder.logged if e.run == recorder.run])

    def summary(self, run: str) -> RunSummary:
        return self._summary(run, self._log.read_run(run))

    def _summary(self, run: str, log: list[Logged]) -> RunSummary:
        events, own = [each.event for each in log], [e.event for e in log if not e.within]
        answer = next((event for event in own if isinstance(event, Answered)), Answered(""))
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
            warnings=list(answer.receipt.warnings),
        )

    def close(self) -> None:
        """Free the sandbox and the working copy. The task can still run again."""
        self._sandbox.close()

    def _start(
        self,
        request: str,
        settings: Settings,
        selection: Selection,
        script: ScriptUse | None,
        person: Person,
        opening: Opening,
    ) -> RunStarted:
        return RunStarted(
            request,
            str(self.folder),
            settings.model,
            settings.privacy,
            self.direct,
            selection.only,
            selection.without,
            script,
            person.allows.network and load_policy().network,
            settings.apply,
            settings.limits,
            settings.sandbox,
            subject=opening.subject,
            replaces=opening.replaces,
            connections=person.allows.connections,
        )

    def _context(
        self,
        recorder: Recorder,
        settings: Settings,
        selection: Selection,
        asker: Asker,
        cancel: Cancel,
    ) -> RunContext:
        if self._sandbox.steps_seen not in (None, recorder.steps):
            # Another process has carried the task on, so these variables are out of date.
            self._sandbox.release()
        try:
            return self._sandbox.context(settings, selection, recorder, asker, cancel)
        except EngineError:
            self._sandbox.release()
            raise

    def _in_sandbox(
        self, recorder: Recorder, work: Work, settings: Settings, asker: Asker, cancel: Cancel
    ) -> RunEnded:
        with self._sandbox.held(cancel):
            steps_before = recorder.steps
            run = self._context(recorder, settings, self.selection, asker, cancel)
            restore_packages(run)
            already_told = set(recorder.in_task(Noted))
            for note in briefing.notes_for_person(run.listing):
                if note not in already_told:
                    recorder.record(note)
            ending = _ending(partial(work, run))
            if recorder.steps > steps_before:
                self._sandbox.steps_seen = recorder.steps

            inputs = delivery.hash_inputs(run)
            staged = run.files.stage(recorder.run, self.id)
            moved = {change.path for change in staged.changes if change.kind == "moved"}
            delivery.show_files(run, moved)
            if not self.direct:
                delivery.apply_changes(run, self._changes, ending.outcome, self.heeds_warnings)
            environment = replace(run.environment, added=run.sandbox.added)
            return replace(ending, inputs=inputs, environment=environment)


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
