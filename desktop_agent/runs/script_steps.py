"""A script's steps: the tools and packages that they need, and running them one by one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.reports import full_report
from desktop_agent.events import StepResult
from desktop_agent.policy import load_policy
from desktop_agent.presets import script
from desktop_agent.presets.drift import THOROUGH_SECONDS, Drift
from desktop_agent.presets.format import QueryInput
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.queries import queries_of
from desktop_agent.presets.script import Part
from desktop_agent.problems import Problem
from desktop_agent.runs.available_tools import find_sources, opened
from desktop_agent.settings import Places, Settings
from desktop_agent.tools.code import LANGUAGES, check_call
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.installs import may_install
from desktop_agent.tools.person import Asker
from desktop_agent.tools.step_runner import WARNINGS, StepRunner
from desktop_agent.tools.tool import Call, Toolbox, ToolSource
from desktop_agent_sandbox.protocol.text import some_of

GLANCE_SECONDS = 0.15
REPORT_TOKENS = 600
PRINTED_LINES, PRINTED_CHARACTERS = 30, 2000
LISTED = "`desktop-agent tools` and Settings list your tools, and say what is wrong with each."


class Drifted(Problem):
    """A script's input no longer has the shape that the script was made for."""

    def __init__(self, fault: str) -> None:
        super().__init__(f"The input has changed. {fault}", "Check the input.")
        self.fault = fault


class StepFailed(Problem):
    def __init__(self, call: Call, result: StepResult) -> None:
        error = result.error
        detail = f"{error.type}: {error.message}" if error else result.notice or result.status
        what = "A check" if call.role == "check" else f"The step “{call.caption}”"
        super().__init__(f"{what} failed. {detail[:500].rstrip(': ')}", "Check the input.")
        self.call = call
        self.result = result


class ScriptRunner(Struct, frozen=True):
    """Runs a script's steps, and stops where its input no longer has the recorded shape."""

    steps: StepRunner
    drift: Drift

    def run(
        self, parts: Sequence[script.Part], own_files: Collection[str] = ()
    ) -> list[StepResult]:
        """Raises `Drifted` or `StepFailed`. `own_files` are earlier outputs, which are no input."""
        # In the real folder nothing can be held back, so every file is checked first.
        direct = self.steps.run.direct
        if fault := self.drift.before(THOROUGH_SECONDS if direct else GLANCE_SECONDS):
            raise Drifted(fault)
        results: list[StepResult] = []
        for part in parts:
            results.append(result := self._step(part.call))
            reads = input_reads(results)
            if swallowed := [read.path for read in reads if read.path in own_files]:
                raise Drifted(f"The script read its own earlier output, {some_of(swallowed)}.")
            if fault := self.drift.in_reads(reads) or self.drift.in_queries(queries_of([result])):
                raise Drifted(f"{fault} What this run showed cannot be relied on.")
            if result.status != "ok":
                fault = self.drift.after(finished=False) if result.status == "error" else ""
                raise Drifted(fault) if fault else StepFailed(part.call, result)
            if part.variable:
                self._step(script.keeping(part.variable, result))
        if fault := self.drift.after(finished=True):
            raise Drifted(fault)
        return results

    def check(self, checks: Sequence[str], answer: str) -> None:
        for call in (check_call(check, answer) for check in checks):
            if (result := self._step(call)).status != "ok":
                raise StepFailed(call, result)

    def _step(self, call: Call) -> StepResult:
        run = self.steps.run

        def report(result: StepResult) -> str:
            """For a model that is asked a follow-up. The script's code may quote the data too."""
            told = full_report(result, REPORT_TOKENS)
            ran = prompt("script_ran", tool=call.tool, code=call.code, report=told)
            return Gate(run.settings).text(ran)

        run.cancel.check()
        result = self.steps.step(call, report)
        run.cancel.check()
        return result


def answer_text(results: Sequence[StepResult]) -> str:
    """Made of this run's output alone, so that no figure of an earlier answer comes back."""
    printed = ""
    # The last steps' lines, from as far back as they fit.
    for text in (result.stdout for result in reversed(results) if result.stdout.strip()):
        more = "\n\n".join(filter(None, [text.strip("\n"), printed]))
        if len(more) > PRINTED_CHARACTERS or more.count("\n") >= PRINTED_LINES:
            break
        printed = more
    if not printed:
        return "The script ran, with no model."
    # As an indented block, which no printed text can break out of.
    block = "\n".join(f"    {line}" for line in printed.splitlines())
    return f"The script ran, with no model. It printed:\n\n{block}"


def named_sources(
    names: Collection[str], places: Places, settings: Settings, folder: Path
) -> list[ToolSource]:
    found = find_sources(places, settings, folder) if names else []
    return [source for source in found if isinstance(source, ToolSource) and source.name in names]


@contextmanager
def script_tools(run: RunContext, parts: Sequence[Part]) -> Iterator[Toolbox]:
    """Whatever is missing or refused stops the script before its first step.

    Only the sources that it names are opened, and none before it is allowed.
    """
    sources = named_sources(
        {part.kit for part in parts if part.kit}, run.places, run.settings, run.folder
    )
    for source in sources:
        called = {part.call.tool for part in parts if part.kit == source.name}
        if source.reach != "sandbox" and source.name not in run.settings.tools_off:
            _require_consent(source, called, run.asker)
    with opened(sources, run) as others:
        toolbox = Toolbox((*LANGUAGES, *others.tools), others.withheld)
        for part in parts:
            if not toolbox.find(part.call.tool):
                why = toolbox.why_not(part.kit if part.kit in toolbox.withheld else part.call.tool)
                raise Problem(f"The step “{part.call.caption}” cannot be run: {why}.", LISTED)
        yield toolbox


def provide_packages(run: RunContext, pins: Mapping[str, str]) -> None:
    for name in pins:
        if not may_install(run.asker, name):
            raise Problem(
                f"The script needs the package “{name}”, and installing it has not been allowed.",
                "Pass --allow-install, or allow it in the preset's options.",
            )
    run.sandbox.add_packages(pins, run.recorder.progress, run.cancel)


def require_connections(run: RunContext, queries: Sequence[QueryInput]) -> None:
    given = {each.name for each in run.connections.connections}
    for name in sorted({query.connection for query in queries} - given):
        raise Problem(
            f"The script reads from the connection “{name}”, which has not been allowed.",
            f"Pass --connection {name}, or allow it in the preset's options.",
        )


def require_network(asker: Asker) -> None:
    if not load_policy().network:
        raise Problem("The script needs the network, which your administrator does not allow.")
    warning = "Its code and its tools could then send your data anywhere."
    if not asker.allows("network", "", "Allow this script to use the network?", warning):
        raise Problem(
            "The script needs the network, which has not been allowed.",
            "Pass --allow-network, or allow it when you are asked.",
        )


def _require_consent(source: ToolSource, called: set[str], asker: Asker) -> None:
    question = f"Allow this script to use the tool “{source.name}”?"
    by_name = all(asker.decided("tool", name) for name in called)
    if not by_name and not asker.allows("tool", source.name, question, WARNINGS[source.reach]):
        raise Problem(
            f"The script calls the tool “{source.name}”, which runs outside the sandbox and has "
            "not been allowed.",
            f"Pass --allow-tool {source.name}, or allow it in the preset's options.",
        )
    if source.reach == "network":
        require_network(asker)
