"""The tools that run code in the task's sandbox."""

from functools import partial

from msgspec.structs import replace

from desktop_agent.events import OutputGrew, StepResult
from desktop_agent.tools.displays import kept_displays
from desktop_agent.tools.installs import Installer
from desktop_agent.tools.network import follow_the_run, offer_network
from desktop_agent.tools.tool import Call, Tool, Use
from desktop_agent.tools.toolbox import Toolbox
from desktop_agent_sandbox.protocol.steps import Environment, Language

PARAMETERS = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}


def check_call(check: str, answer: str) -> Call:
    """A check sees the task's variables, and the answer's text as `answer_text`."""
    return Call("python", f"answer_text = {answer!r}\n{check}", "Run your check", role="check")


def _run(language: Language, use: Use) -> StepResult:
    bench = use.bench
    installer, restarted = Installer(bench), follow_the_run(bench)
    output = bench.sandbox.run(
        language,
        use.arguments["code"],
        bench.timeout,
        bench.cancel,
        lambda text: bench.recorder.tell(OutputGrew(use.step, text)),
        installer.grant,
    )
    notices = (restarted, output.notice, installer.notice, offer_network(bench, output))
    return StepResult(
        status=output.status,
        stdout=output.stdout,
        stderr=output.stderr,
        value=output.value,
        error=output.error,
        notice=" ".join(filter(None, notices)),
        displays=tuple(kept_displays(output, bench)),
        reads=output.reads,
        warnings=output.warnings,
        variables=output.variables,
        installed=installer.installed,
    )


def _language(name: Language, description: str, *other_names: str) -> Tool:
    return Tool(name, description, PARAMETERS, partial(_run, name), fences=(name, *other_names))


PYTHON = _language(
    "python", "Run Python in the folder. Variables are kept between calls.", "python3", "py"
)
JAVASCRIPT = _language(
    "javascript", "Run a Node.js script in the folder.", "js", "node", "nodejs", "mjs", "cjs"
)
LANGUAGES = (
    PYTHON,
    _language("bash", "Run a bash script in the folder.", "sh", "shell"),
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
    if environment.node or JAVASCRIPT not in toolbox.tools:
        return toolbox
    reason = "the sandbox has no Node.js (“desktop-agent doctor” gives the fix)"
    return replace(
        toolbox,
        tools=tuple(tool for tool in toolbox.tools if tool != JAVASCRIPT),
        withheld={**toolbox.withheld, JAVASCRIPT.name: reason},
    )
