"""The tools that run code in the task's sandbox, and offer the network to a step that missed it."""

from functools import partial

from msgspec.structs import replace

from desktop_agent.cancel import Cancelled
from desktop_agent.events import OutputGrew, StepResult
from desktop_agent.history.receipt_text import NETWORK_WARNING
from desktop_agent.policy import NETWORK_OFF, load_policy
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.displays import kept_displays
from desktop_agent.tools.installs import Installer
from desktop_agent.tools.queries import Fetcher
from desktop_agent.tools.tool import Call, Tool, Toolbox, Use
from desktop_agent_sandbox.protocol.steps import Environment, Language, StepOutput

PARAMETERS = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
NETWORK_QUESTION = "The code tried to reach the network, which is off. Turn it on for this task?"
TRIED = "The code tried to reach the network"
RESTARTED = "Python was restarted for that, so variables and imports are lost. Files are kept."


def check_call(check: str, answer: str) -> Call:
    """A check sees the task's variables, and the answer's text as `answer_text`."""
    return Call("python", f"answer_text = {answer!r}\n{check}", "Run your check", role="check")


def _run(language: Language, use: Use) -> StepResult:
    run = use.run
    installer, restarted = Installer(run), _set_network(run)
    fetcher = Fetcher(run, use.arguments["code"])
    output = run.sandbox.run(
        language,
        use.arguments["code"],
        run.timeout,
        run.cancel,
        lambda text: run.recorder.tell(OutputGrew(use.step, text)),
        installer.grant,
        fetcher.serve,
    )
    notices = (
        restarted,
        output.notice,
        installer.notice,
        fetcher.notice,
        _offer_network(run, output),
    )
    return StepResult(
        status=output.status,
        stdout=output.stdout,
        stderr=output.stderr,
        value=output.value,
        error=output.error,
        notice=" ".join(filter(None, notices)),
        displays=tuple(kept_displays(output, run)),
        reads=output.reads,
        warnings=output.warnings,
        findings=output.findings,
        saves=output.saves,
        variables=output.variables,
        installed=installer.installed,
        queries=fetcher.finish(),
    )


def _language(name: Language, description: str, *other_names: str) -> Tool:
    return Tool(name, description, PARAMETERS, partial(_run, name), fences=(name, *other_names))


PYTHON = _language(
    "python", "Run Python in the folder. Variables are kept between calls.", "python3", "py"
)
BASH = _language("bash", "Run a bash script in the folder.", "sh", "shell")
JAVASCRIPT = _language(
    "javascript", "Run a Node.js script in the folder.", "js", "node", "nodejs", "mjs", "cjs"
)
LANGUAGES = (
    PYTHON,
    BASH,
    _language(
        "sql",
        "Run DuckDB SQL on files (FROM 't.csv'), SQLite tables and DataFrames. "
        "Python gets the last rows as sql_result.",
        "duckdb",
        "sqlite",
    ),
    JAVASCRIPT,
)


def usable_in(environment: Environment, toolbox: Toolbox) -> Toolbox:
    """The toolbox without the languages that the sandbox lacks."""
    programs = ((BASH, "bash", environment.bash), (JAVASCRIPT, "Node.js", environment.node))
    withheld = {
        tool.name: f"the sandbox has no {program} (“desktop-agent doctor” gives the fix)"
        for tool, program, is_there in programs
        if not is_there and tool in toolbox.tools
    }
    if not withheld:
        return toolbox
    return replace(
        toolbox,
        tools=tuple(tool for tool in toolbox.tools if tool.name not in withheld),
        withheld={**toolbox.withheld, **withheld},
    )


def _set_network(run: RunContext) -> str:
    """Turn the sandbox's network on or off, as the run has it. Gives what the model is told."""
    return "" if run.sandbox.set_online(run.asker.online, run.cancel) else RESTARTED


def _offer_network(run: RunContext, output: StepOutput) -> str:
    """Gives what the model is told, which is nothing if the step did not want the network."""
    if run.asker.online or not _missed_it(output) or run.cancel.is_set():
        return ""
    if not load_policy().network:
        run.recorder.note_once(NETWORK_OFF)
        return f"{TRIED}, but this computer's administrator does not allow it. Do not try again."
    try:
        if run.asker.allows("network", "", NETWORK_QUESTION, NETWORK_WARNING):
            again = "The analyst has now turned it on, so try again."
            return f"{TRIED}, which was off. {again} {_set_network(run)}".strip()
    except Cancelled:
        # What the step did is still to be recorded.
        return ""
    if run.asker.attended:
        return f"{TRIED}, and the analyst has chosen to keep it off. Do not try again."
    run.recorder.note_once(
        f"{TRIED}, which is off. To allow that, run the task with --allow-network. "
        "The code could then send this task's files to anyone."
    )
    return f"{TRIED}, but there is no network. The analyst can turn it on, with --allow-network."


def _missed_it(output: StepOutput) -> bool:
    # DuckDB gives up before it connects, for want of the extension that it would download.
    return output.missed_network or bool(output.error and "httpfs" in output.error.message)
