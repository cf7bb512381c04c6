"""A run that a model drives."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.catalogs import with_connections
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.loop import Loop
from desktop_agent.agent.overview import describe_folder, describe_matches
from desktop_agent.agent.privacy import FolderView, Gate, written_by
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small.connections import with_remote
from desktop_agent.agent.small.job import Job, instructions, opening
from desktop_agent.agent.small.path import aids_for, can_help, carry_out, is_small
from desktop_agent.agent.small.tables import tables_in
from desktop_agent.agent.subject import describe_subject
from desktop_agent.cancel import Cancel, Progress
from desktop_agent.checks.assertions import Assertion
from desktop_agent.checks.inputs.outputs import made_from
from desktop_agent.checks.review import review
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.events import Briefed, Logged, RunEnded, RunStarted, StepStarted
from desktop_agent.folder import Entry, Listing
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.models.client import BuiltInModel
from desktop_agent.models.service import Models
from desktop_agent.runs import briefing, variables
from desktop_agent.runs.available_tools import ToolChoice
from desktop_agent.runs.profiles import PROFILE_SECONDS, UNHURRIED_SECONDS, completed, profile
from desktop_agent.runs.sub_agents import SubAgents
from desktop_agent.runs.task_sandbox import TaskSandbox
from desktop_agent.settings import Settings, notes_for
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.tables import MAYBE_DATA_SUFFIXES, FileInfo


class ModelRun:
    """Drives a task's runs, and remembers between them what the model was told of the folder."""

    def __init__(self, task_sandbox: TaskSandbox, models: Models) -> None:
        self._task_sandbox = task_sandbox
        self._models = models
        self._listing_told: Listing | None = None
        self._terms_told: object = None

    def work(
        self,
        request: str,
        checks: Sequence[Assertion],
        tools: Sequence[ToolChoice] | None,
        run: RunContext,
    ) -> RunEnded:
        if subject := next(run.recorder.in_run(RunStarted)).subject:
            log, blob = run.recorder.logged, run.recorder.blob
            request += f"\n\n{describe_subject(subject, Gate(run.settings), log, blob)}"
        profiles = self.profile(run.listing, run.sandbox, request, run.cancel, PROFILE_SECONDS)
        earlier = cache(partial(run.recorder.in_folder, run.folder))
        view = _view(run.settings, run.listing, profiles, request, earlier)
        run.sandbox.sure_names = not Gate(run.settings).shows_values
        notes = notes_for(run.settings, run.folder)
        budget = Budget(run.settings.limits, run.recorder)
        agents = SubAgents(run, self._models, budget, partial(_overview, run, view, request))

        with agents.steps(tools) as steps:
            conversation = Conversation(run, agents.model(), steps.toolbox)
            is_guided = tools is None and is_small(run.settings.model, conversation.traits)
            if is_guided := is_guided and can_help(steps.toolbox, request):
                profiles = self._every_profile(run, request)
                view = _view(run.settings, run.listing, profiles, request, earlier)
            run.recorder.progress("Asking the model…")
            loop = Loop(conversation, steps, budget, checks, partial(review, run, profiles))
            tables = with_remote(run, request, tables_in(view, request)) if is_guided else []
            job = Job(loop, request, view, tables, notes) if is_guided else None
            if job and (aids := aids_for(job)):
                loop = replace(loop, guide=partial(carry_out, job, aids))
            else:
                self._brief(run, conversation, view, request, notes)
            ending = loop.run()
        if isinstance(ending, RunEnded):
            return ending
        run.recorder.record(ending)
        return RunEnded("completed")

    def settle_variables(self, run: RunContext) -> None:
        """Keep the variables that a follow-up finds, or bring back those that a branch is given."""
        own, kept = self._task_sandbox, variables.last_kept(run.recorder.logged)
        if own.steps_seen is not None and not kept:
            variables.keep(run)
        elif own.steps_seen is None and kept:
            # First, as the variables come from a sandbox in which a model's code has run.
            self.profile(run.listing, run.sandbox, "", run.cancel, PROFILE_SECONDS)
            own.steps_seen = run.recorder.steps
            variables.restore(run, kept)

    def profile(
        self, listing: Listing, sandbox: Sandbox, request: str, cancel: Cancel, seconds: float
    ) -> dict[str, FileInfo]:
        own = self._task_sandbox
        # Once a model's code has run in it, a sandbox could pass values off as column names.
        untouched = sandbox if own.steps_seen is None else None
        return profile(
            own.folder, _data_files(listing, request), own.places, untouched, cancel, seconds
        )

    def _every_profile(self, run: RunContext, request: str) -> dict[str, FileInfo]:
        """A small model can use only the tables that it is told of, so they are worth a wait."""
        known = self.profile(run.listing, run.sandbox, request, run.cancel, UNHURRIED_SECONDS)
        if self._task_sandbox.steps_seen is None or not Gate(run.settings).shows_values:
            return known
        # What steps have made or changed. It is not kept, as a step could have forged it.
        files = _data_files(run.listing, request)
        return completed(known, files, run.sandbox, run.cancel, UNHURRIED_SECONDS)

    def read_ahead(
        self,
        settings: Settings,
        listing: Listing,
        profiles: Mapping[str, FileInfo],
        earlier: Callable[[], Sequence[Logged]],
        progress: Progress,
        cancel: Cancel,
    ) -> None:
        """Load the built-in model, and have it read what the first request will begin with."""
        model = self._models.open(settings.model, progress, cancel)
        traits = model.traits(cancel)
        if isinstance(model, BuiltInModel) and is_small(settings.model, traits):
            tables = tables_in(_view(settings, listing, profiles, "", cache(earlier)), "")
            notes = notes_for(settings, self._task_sandbox.folder)
            system = instructions(tables, "", notes, traits.context_tokens)
            model.read_ahead(
                model.complete({"model": traits.name, **opening(system)}), progress, cancel
            )

    def _brief(
        self,
        run: RunContext,
        conversation: Conversation,
        view: FolderView,
        request: str,
        notes: str,
    ) -> None:
        known = [logged.event for logged in conversation.known]
        told = [event.overview for event in known if isinstance(event, Briefed) and event.overview]
        overview, remarks = "", []
        # Columns can have other names under the other privacy.
        if told and self._listing_told and self._terms_told == _terms(run):
            ours = view.withheld | written_by(run.recorder.logged).keys()
            remarks.append(briefing.news(self._listing_told, run.listing, ours))
        else:
            overview = _overview(run, view, request, conversation.overview_tokens)
        if self._task_sandbox.steps_seen is None and any(isinstance(e, StepStarted) for e in known):
            remarks.append(prompt("variables_gone"))
        remarks.append(describe_matches(view, request))
        if notes:
            remarks.append(prompt("folder_notes", notes=notes))
        self._listing_told, self._terms_told = run.listing, _terms(run)
        message = "\n\n".join([*filter(None, remarks), f"Task: {request}"])
        conversation.brief("" if overview in told[-1:] else overview, message)


def _terms(run: RunContext) -> object:
    """What the model's overview depends on, besides the files."""
    return run.settings.privacy, run.connections.connections


def _overview(run: RunContext, view: FolderView, request: str, tokens: int) -> str:
    return with_connections(partial(describe_folder, view, request), run, request, tokens)


def _data_files(listing: Listing, request: str) -> list[Entry]:
    files = [file for file in listing.files if is_data_file(file.path)]
    files += [f for f in listing.files if f.path.lower().endswith(MAYBE_DATA_SUFFIXES)]
    return sorted(files, key=lambda file: file.path.rpartition("/")[2] not in request)


def _view(
    settings: Settings,
    listing: Listing,
    profiles: Mapping[str, FileInfo],
    request: str,
    earlier: Callable[[], Sequence[Logged]],
) -> FolderView:
    view = Gate(settings).folder(listing, profiles, request, earlier)
    return replace(view, made=made_from(earlier(), listing))
