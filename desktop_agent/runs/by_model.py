"""A run that a model drives."""

from collections.abc import Sequence
from functools import cache, partial

from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.loop import Loop
from desktop_agent.agent.overview import describe_folder, describe_matches
from desktop_agent.agent.privacy import FolderView, Gate, written_by
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small.conversation import SmallConversation, needs_help
from desktop_agent.agent.small.preload import without_outputs
from desktop_agent.cancel import Cancel
from desktop_agent.checks.assertions import Assertion
from desktop_agent.checks.inputs.outputs import made_from
from desktop_agent.checks.review import review
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.events import Briefed, RunEnded, StepStarted
from desktop_agent.folder import Listing
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.models.service import Models
from desktop_agent.runs import briefing
from desktop_agent.runs.available_tools import ToolChoice
from desktop_agent.runs.profiles import PROFILE_SECONDS, profile
from desktop_agent.runs.sub_agents import SubAgents
from desktop_agent.runs.task_sandbox import TaskSandbox
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.tables import MAYBE_DATA_SUFFIXES, FileInfo


class ModelRun:
    """Drives a task's runs, and remembers between them what the model was told of the folder."""

    def __init__(self, task_sandbox: TaskSandbox, models: Models) -> None:
        self._task_sandbox = task_sandbox
        self._models = models
        self._listing_told: Listing | None = None
        self._privacy_told = ""

    def work(
        self,
        request: str,
        checks: Sequence[Assertion],
        tools: Sequence[ToolChoice] | None,
        run: RunContext,
    ) -> RunEnded:
        profiles = self.profile(run.listing, run.sandbox, request, run.cancel, PROFILE_SECONDS)
        earlier = cache(partial(run.recorder.in_folder, run.folder))
        view = Gate(run.settings).folder(run.listing, profiles, request, earlier)
        view = replace(view, made=made_from(earlier(), run.listing))
        run.sandbox.sure_names = not Gate(run.settings).shows_values
        notes = run.settings.folder_notes.get(str(run.folder), "")
        budget = Budget(run.settings.limits, run.recorder)
        agents = SubAgents(run, self._models, budget, partial(describe_folder, view, request))

        with agents.steps(tools) as steps:
            model = agents.model()
            run.recorder.progress("Asking the model…")
            conversation: Conversation
            if tools is None and needs_help(run, model, steps.toolbox, request):
                has_variables = self._task_sandbox.steps_seen is not None
                tables = without_outputs(request, view.profiles, view.made)
                conversation = SmallConversation(
                    run, model, steps.toolbox, request, tables, has_variables
                )
            else:
                conversation = Conversation(run, model, steps.toolbox)
            self._brief(run, conversation, view, request, notes)
            ending = Loop(conversation, steps, budget, checks, partial(review, run, profiles)).run()
        if isinstance(ending, RunEnded):
            return ending
        run.recorder.record(ending)
        return RunEnded("completed")

    def profile(
        self, listing: Listing, sandbox: Sandbox, request: str, cancel: Cancel, seconds: float
    ) -> dict[str, FileInfo]:
        own = self._task_sandbox
        tables = [file for file in listing.files if is_data_file(file.path)]
        tables += [f for f in listing.files if f.path.lower().endswith(MAYBE_DATA_SUFFIXES)]
        tables.sort(key=lambda file: file.path.rpartition("/")[2] not in request)
        # Once a model's code has run in it, a sandbox could pass values off as column names.
        untouched = sandbox if own.steps_seen is None else None
        return profile(own.folder, tables, own.places, untouched, cancel, seconds)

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
        if told and self._listing_told and self._privacy_told == run.settings.privacy:
            ours = view.withheld | written_by(run.recorder.logged).keys()
            remarks.append(briefing.news(self._listing_told, run.listing, ours))
        else:
            described = view if conversation.wants_profiles else view.without_profiles()
            overview = describe_folder(described, request, conversation.overview_tokens)
        if self._task_sandbox.steps_seen is None and any(isinstance(e, StepStarted) for e in known):
            remarks.append(prompt("variables_gone"))
        if conversation.wants_profiles:
            remarks.append(describe_matches(view, request))
        if notes:
            remarks.append(prompt("folder_notes", notes=notes))
        self._listing_told, self._privacy_told = run.listing, run.settings.privacy
        message = "\n\n".join([*filter(None, remarks), f"Task: {request}"])
        conversation.brief("" if overview in told[-1:] else overview, message)
