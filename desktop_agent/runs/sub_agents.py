"""A run's agents. Each has its own conversation, and all share one sandbox, budget and Stop."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.conversation import Conversation, Seat
from desktop_agent.agent.loop import Loop
from desktop_agent.cancel import Cancel
from desktop_agent.events import Answered, RunEnded, StepResult
from desktop_agent.history.recorder import Recorder
from desktop_agent.models.service import Models
from desktop_agent.presets.format import Preset
from desktop_agent.presets.parameters import Value, filled, values_for
from desktop_agent.problems import Problem
from desktop_agent.runs import agent_tools
from desktop_agent.runs.agent_tools import SubAgent
from desktop_agent.runs.available_tools import opened
from desktop_agent.runs.by_script import ScriptRun
from desktop_agent.runs.choosing import Stock, ToolChoice
from desktop_agent.runs.task_sandbox import Ready, TaskSandbox
from desktop_agent.settings import Settings
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.person import Asker
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import ToolFailed, ToolSource, Use

# How many agents may stand below the first.
DEEPEST = 3


class Team(Struct, frozen=True):
    """As one of its agents sees it."""

    workplace: TaskSandbox
    ready: Ready
    models: Models
    settings: Settings
    budget: Budget
    asker: Asker
    cancel: Cancel
    recorder: Recorder
    # What a model is told of the folder, within so many tokens.
    overview: Callable[[int], str]
    depth: int = 0

    @contextmanager
    def workbench(self, tools: Sequence[ToolChoice] | None) -> Iterator[StepRunner]:
        """None: every tool that the person has switched on."""
        stock = Stock(self.workplace.places, self.settings, self.workplace.folder, self._delegate)
        kits = [
            kit
            for kit in (stock.everything() if tools is None else stock.chosen(tools))
            if self.depth < DEEPEST
            or not (isinstance(kit, ToolSource) and kit.kind == agent_tools.KIND)
        ]
        with opened(kits, self.settings, self.asker.online, self.recorder, self.cancel) as toolbox:
            timeout = self.settings.limits.step_timeout
            yield self.ready.workbench(toolbox, self.recorder, self.asker, timeout, self.cancel)

    def seat(self, workbench: StepRunner, instructions: str = "") -> Seat:
        model = self.models.open(self.settings.model, self.recorder.progress, self.cancel)
        return Seat(
            self.recorder,
            model,
            workbench.toolbox,
            self.ready.environment,
            self.settings.privacy,
            self.asker.online,
            self.cancel,
            instructions,
        )

    def _delegate(self, member: SubAgent, use: Use) -> StepResult:
        below = replace(
            self,
            settings=replace(self.settings, model=member.model or self.settings.model),
            recorder=self.recorder.nested(use.step),
            depth=self.depth + 1,
        )
        try:
            if (preset := member.preset) is None:
                return below._converse(member, use.arguments["task"])
            typed = {name: str(value) for name, value in use.arguments.items()}
            values = values_for(preset, typed, self.workplace.folder)
            if preset.runs_script:
                return below._run_script(preset, values)
            return below._converse(member, filled(preset.text, values))
        except Problem as problem:
            return self._failed(str(problem))

    def _converse(self, member: SubAgent, request: str) -> StepResult:
        agent = member.agent
        tools = [tool.name for tool in LANGUAGES] if agent.tools is None else agent.tools
        with self.workbench(tools) as workbench:
            toolbox = workbench.toolbox
            if toolbox.withheld and not toolbox.tools:
                raise ToolFailed("; ".join(map(toolbox.why_not, toolbox.withheld)))
            conversation = Conversation(self.seat(workbench, agent.instructions))
            # An agent that only searches the web has no need to know what the folder holds.
            runs_code = any(tool.fences for tool in toolbox.tools)
            overview = self.overview(conversation.overview_tokens) if runs_code else ""
            conversation.brief(self.ready.engine, overview, f"Task: {request}")
            checks = member.preset.checks if member.preset else ()
            ending = Loop(conversation, workbench, self.budget, checks).run()
        if isinstance(ending, RunEnded):
            return self._failed(f"The agent did not finish. {ending.reason}")
        return StepResult("ok", value=ending.text)

    def _run_script(self, preset: Preset, values: dict[str, Value]) -> StepResult:
        where = self.workplace
        # The preset's own runs go on being compared with each other, and not with this one.
        with tempfile.TemporaryDirectory() as scratch:
            memory = Path(scratch, "previous.json")
            script = ScriptRun(
                where.places, where.folder, where.direct, preset, values, self.settings, memory
            )
            ending = script.work(self.cancel, self.recorder, self.ready, self.asker)
        if ending.outcome != "completed":
            return self._failed(ending.reason)
        if self.settings.privacy == "structure":
            return StepResult("ok", value="The script ran. The analyst sees its results.")
        return StepResult("ok", value=[*self.recorder.in_run(Answered)][-1].text)

    def _failed(self, fault: str) -> StepResult:
        """What an agent's step gives is told to its caller, and a fault may quote a value."""
        if self.settings.privacy == "full":
            raise ToolFailed(fault)
        self.recorder.note_once(fault)
        raise ToolFailed("It failed. The analyst is told why.")
