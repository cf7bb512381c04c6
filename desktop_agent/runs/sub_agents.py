"""A run's agents. Each has its own conversation, and all share one sandbox, budget and Stop."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.budget import Budget
from desktop_agent.agent.catalogs import with_table_search
from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.loop import Loop
from desktop_agent.agent.privacy import Gate
from desktop_agent.events import Answered, RunEnded, StepResult
from desktop_agent.models.client import Model
from desktop_agent.models.service import Models
from desktop_agent.presets.format import Preset
from desktop_agent.presets.parameters import Value, filled, values_for
from desktop_agent.problems import Problem
from desktop_agent.runs import agent_tools
from desktop_agent.runs.agent_tools import SubAgent
from desktop_agent.runs.available_tools import AvailableTools, ToolChoice, opened
from desktop_agent.runs.by_script import run_script
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import ToolFailed, ToolSource, Use

# How many agents may stand below the first.
DEEPEST = 3


class SubAgents(Struct, frozen=True):
    """Gives one agent its model and its tools, and runs the agents that it calls in turn."""

    run: RunContext
    models: Models
    budget: Budget
    # What a model is told of the folder, within so many tokens.
    overview: Callable[[int], str]
    depth: int = 0

    @contextmanager
    def steps(self, tools: Sequence[ToolChoice] | None) -> Iterator[StepRunner]:
        """None: every tool that the person has switched on."""
        run = self.run
        available = AvailableTools(run.places, run.settings, run.folder, self._delegate)
        sources = [
            source
            for source in (available.everything() if tools is None else available.chosen(tools))
            if self.depth < DEEPEST
            or not (isinstance(source, ToolSource) and source.kind == agent_tools.KIND)
        ]
        with opened(sources, run) as toolbox:
            yield StepRunner(run, with_table_search(toolbox, run))

    def model(self) -> Model:
        run = self.run
        return self.models.open(run.settings.model, run.recorder.progress, run.cancel)

    def _delegate(self, called: SubAgent, use: Use) -> StepResult:
        settings = replace(self.run.settings, model=called.model or self.run.settings.model)
        run = replace(self.run, settings=settings, recorder=self.run.recorder.nested(use.step))
        below = replace(self, run=run, depth=self.depth + 1)
        try:
            if (preset := called.preset) is None:
                return below._converse(called, use.arguments["task"])
            typed = {name: str(value) for name, value in use.arguments.items()}
            values = values_for(preset, typed, run.folder)
            if preset.runs_script:
                return below._run_script(preset, values)
            return below._converse(called, filled(preset.text, values))
        except Problem as problem:
            return self._failed(str(problem))

    def _converse(self, called: SubAgent, request: str) -> StepResult:
        agent = called.agent
        tools = [tool.name for tool in LANGUAGES] if agent.tools is None else agent.tools
        with self.steps(tools) as steps:
            toolbox = steps.toolbox
            if toolbox.withheld and not toolbox.tools:
                raise ToolFailed("; ".join(map(toolbox.why_not, toolbox.withheld)))
            conversation = Conversation(self.run, self.model(), toolbox, agent.instructions)
            # An agent that only searches the web has no need to know what the folder holds.
            runs_code = any(tool.fences for tool in toolbox.tools)
            overview = self.overview(conversation.overview_tokens) if runs_code else ""
            conversation.brief(overview, f"Task: {request}")
            checks = called.preset.checks if called.preset else ()
            ending = Loop(conversation, steps, self.budget, checks).run()
        if isinstance(ending, RunEnded):
            return self._failed(f"The agent did not finish. {ending.reason}")
        return StepResult("ok", value=ending.text)

    def _run_script(self, preset: Preset, values: dict[str, Value]) -> StepResult:
        # The preset's own runs go on being compared with each other, and not with this one.
        ending = run_script(preset, values, None, self.run)
        if ending.outcome != "completed":
            return self._failed(ending.reason)
        answer = [*self.run.recorder.in_run(Answered)][-1].text
        told = Gate(self.run.settings).text(answer, "The script ran. The analyst sees its results.")
        return StepResult("ok", value=told)

    def _failed(self, fault: str) -> StepResult:
        """What an agent's step gives is told to its caller, and a fault may quote a value."""
        told = Gate(self.run.settings).text(fault, "It failed. The analyst is told why.")
        if told != fault:
            self.run.recorder.note_once(fault)
        raise ToolFailed(told)
