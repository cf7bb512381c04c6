"""A run that a model drives."""

from collections.abc import Sequence
from functools import partial

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.loop import Loop
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.receipt import checked_answer
from desktop_agent.agent.small.conversation import SmallConversation, needs_help
from desktop_agent.cancel import Cancel
from desktop_agent.events import Briefed, RunEnded, StepStarted
from desktop_agent.folder import Listing
from desktop_agent.history.log import Log
from desktop_agent.history.messages import known_to_model
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.history.recorder import Recorder
from desktop_agent.models.service import Models
from desktop_agent.runs import briefing
from desktop_agent.runs.choosing import ToolChoice
from desktop_agent.runs.profiles import profile
from desktop_agent.runs.sub_agents import Team
from desktop_agent.runs.task_sandbox import Ready, TaskSandbox
from desktop_agent.settings import Settings
from desktop_agent.tools.checks import Check
from desktop_agent.tools.person import Asker
from desktop_agent_sandbox.protocol.tables import FileInfo


class Asking:
    """Remembers, between a task's runs, what the model has been told of the folder."""

    def __init__(self, workplace: TaskSandbox, log: Log, models: Models) -> None:
        self._workplace = workplace
        self._log = log
        self._models = models
        self._listing_told: Listing | None = None

    def work(
        self,
        request: str,
        checks: Sequence[Check],
        tools: Sequence[ToolChoice] | None,
        settings: Settings,
        cancel: Cancel,
        recorder: Recorder,
        ready: Ready,
        asker: Asker,
    ) -> RunEnded:
        workplace = self._workplace
        profiles = self.profile(ready, request, cancel)
        private = None
        if settings.privacy == "structure":
            private = briefing.Written.by(self._log.read_folder(workplace.folder))
            written = private.created | private.changed
            profiles = {path: info for path, info in profiles.items() if path not in written}
        files = [file.path for file in ready.listing.files]
        notes = settings.folder_notes.get(str(workplace.folder), "")
        budget = Budget(settings.limits, recorder)
        overview = partial(briefing.overview, ready.listing, profiles, request, private)
        team = Team(
            workplace, ready, self._models, settings, budget, asker, cancel, recorder, overview
        )

        with team.workbench(tools) as workbench:
            seat = team.seat(workbench)
            recorder.progress("Asking the model…")
            conversation: Conversation
            if tools is None and needs_help(seat, request):
                has_variables = workplace.steps_seen is not None
                conversation = SmallConversation(seat, request, profiles, files, has_variables)
            else:
                conversation = Conversation(seat)
            self._brief(recorder, conversation, ready, request, notes, profiles, private)
            ending = Loop(conversation, workbench, budget, checks).run()
        if isinstance(ending, RunEnded):
            return ending
        columns = {c.name for info in profiles.values() for t in info.tables for c in t.columns}
        names, left_out = [*files, *columns, notes], briefing.left_out(ready.listing)
        recorder.record(checked_answer(ending.text, recorder, files, names, left_out))
        return RunEnded("completed")

    def profile(self, ready: Ready, request: str, cancel: Cancel) -> dict[str, FileInfo]:
        workplace = self._workplace
        tables = [file for file in ready.listing.files if is_data_file(file.path)]
        tables.sort(key=lambda file: file.path.rpartition("/")[2] not in request)
        # Once a model's code has run in it, a sandbox could pass values off as column names.
        untouched = ready.sandbox if workplace.steps_seen is None else None
        return profile(workplace.folder, tables, workplace.places, untouched, cancel)

    def _brief(
        self,
        recorder: Recorder,
        conversation: Conversation,
        ready: Ready,
        request: str,
        notes: str,
        profiles: dict[str, FileInfo],
        private: briefing.Written | None,
    ) -> None:
        known = known_to_model(recorder.conversation)
        briefs = [event for event in known if isinstance(event, Briefed)]
        told = [brief.overview for brief in briefs if brief.overview]
        overview, remarks = "", []
        if told and self._listing_told:
            ours = private or briefing.Written.by(recorder.logged)
            remarks.append(briefing.news(self._listing_told, ready.listing, ours))
        else:
            tokens = conversation.overview_tokens
            described = profiles if conversation.wants_profiles else {}
            overview = briefing.overview(ready.listing, described, request, private, tokens)
        if self._workplace.steps_seen is None and any(isinstance(e, StepStarted) for e in known):
            remarks.append(prompt("variables_gone"))
        if notes:
            remarks.append(prompt("folder_notes", notes=notes))
        self._listing_told = ready.listing
        message = "\n\n".join([*filter(None, remarks), f"Task: {request}"])
        conversation.brief(ready.engine, "" if overview in told[-1:] else overview, message)
