"""A script is a Python file whose `# %% Step:` lines divide it into steps.

A step that is not Python is written as a call, which the app reads and never executes:

    use_tool("sql", "select 42")
    rate = use_tool("money/rate", {"currency": params["currency"]})
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from datetime import date
from pprint import pformat

from msgspec import Struct

from desktop_agent.checks.syntax import parsed
from desktop_agent.events import StepResult, StepStarted
from desktop_agent.presets.parameters import Value
from desktop_agent.problems import Problem
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.tool import Call
from desktop_agent_sandbox.protocol.steps import StepError

MARK = "# %% Step:"
USE_TOOL = "use_tool"
LANGUAGE_NAMES = {language.name for language in LANGUAGES}
OUTERMOST_LINE = re.compile(r"Line (\d+):")
FORM = (
    f"{USE_TOOL}(name, code or arguments) must be a statement of its own, outside any loop or "
    'function, and hold only literals and params["name"]. Code cannot come from a parameter.'
)


class Rejected(Problem):
    """A script will not do. `for_model` respects the task's privacy."""

    def __init__(self, cause: str, for_model: str) -> None:
        super().__init__(cause)
        self.for_model = for_model


class Part(Struct, frozen=True):
    """One call that a script makes: some code, or a use of a tool."""

    call: Call
    # The source of its tool, such as a file of functions or an MCP server. Empty for code.
    kit: str = ""
    # The variable that is to hold what the tool returns.
    variable: str = ""


def joined(steps: Iterable[StepStarted]) -> str:
    cells = (f"{MARK} {' '.join(step.caption.split())}\n{_python(step)}\n" for step in steps)
    return "\n".join(cells)


def cells(code: str) -> list[tuple[str, str]]:
    """Each step's caption and text."""
    opening, *rest = re.split(rf"(?m)^{MARK}(.*)\n", code)
    return [("", opening), *zip(map(str.strip, rest[::2]), rest[1::2], strict=True)]


def parts(code: str, values: Mapping[str, Value]) -> list[Part]:
    """What is to be run, in order. Raises `Rejected`."""
    found = [
        part
        for caption, body in cells(code)
        for part in _parts(caption or "Run the script", body, values)
        if part.call.tool != "python" or re.search(r"(?m)^\s*[^#\s]", part.call.code)
    ]
    tools = {part.call.tool for part in found}
    return [Part(_parameters_call(values, tools)), *found] if values else found


def keeping(variable: str, result: StepResult) -> Call:
    text = result.value or result.stdout
    return Call("python", f"{variable} = {text!r}", "Keep what the tool returned")


def literal(text: str) -> str:
    """As it was written, where a raw string can hold it. Then it has a new line at each end."""
    legible = re.sub(r"[\n\t]", "", text).isprintable()
    # Such comments would divide a script, or pass for its metadata.
    plain = legible and not re.search(r'(?m)"""|^# (%%|///)', text)
    return f'r"""\n{text}\n"""' if plain else repr(text)


def failing_line(error: StepError) -> int:
    """An error's own line may be inside a function. The traceback begins with the call."""
    outermost = OUTERMOST_LINE.match(error.traceback)
    return int(outermost[1]) if outermost else error.line or 0


def part_that_ran(step: StepStarted, result: StepResult) -> str:
    """The statements of a failed step that came before its fault."""
    tree = parsed(step.code) if step.tool == "python" else None
    if not (tree and result.error and result.error.line):
        return ""
    line = failing_line(result.error)
    ends = [statement.end_lineno or 0 for statement in tree.body]
    last = max((end for end in ends if end < line), default=0)
    return "\n".join(step.code.split("\n")[:last])


def _python(step: StepStarted) -> str:
    code = step.code.strip("\n")
    if step.tool == "python":
        return code
    name = step.tool if step.kit in ("", step.tool) else f"{step.kit}/{step.tool}"
    is_code = step.tool in LANGUAGE_NAMES
    given = literal(code) if is_code else pformat(json.loads(code), width=100, sort_dicts=False)
    return f"{USE_TOOL}({json.dumps(name, ensure_ascii=False)}, {given})"


def _parts(caption: str, body: str, values: Mapping[str, Value]) -> Iterator[Part]:
    tree = parsed(body) if USE_TOOL in body else None
    lines, done = body.split("\n"), 0
    for statement in filter(_uses_tool, tree.body if tree else ()):
        yield Part(Call("python", _text(lines[done : statement.lineno - 1]), caption))
        yield _tool_part(caption, statement, lines, values)
        done = statement.end_lineno or statement.lineno
    yield Part(Call("python", _text(lines[done:]), caption))


def _text(lines: list[str]) -> str:
    return "\n".join(lines).strip("\n")


def _uses_tool(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Name) and node.id == USE_TOOL for node in ast.walk(statement))


def _tool_part(
    caption: str, statement: ast.stmt, lines: list[str], values: Mapping[str, Value]
) -> Part:
    after = lines[(statement.end_lineno or 0) - 1].encode()[statement.end_col_offset :]
    alone = not statement.col_offset and not after.strip().startswith(b";")
    target = statement.targets[0] if isinstance(statement, ast.Assign) else ast.Name("")
    call = statement.value if isinstance(statement, ast.Assign | ast.Expr) and alone else None
    match target, call:
        case ast.Name(variable), ast.Call(ast.Name(), [ast.Constant(str(name)), given], []):
            kit, _, tool = name.rpartition("/")
            if tool in LANGUAGE_NAMES and not kit:
                if isinstance(given, ast.Constant) and isinstance(given.value, str):
                    return Part(Call(tool, given.value.strip("\n"), caption), "", variable)
            elif (arguments := _arguments(given, values)) is not None:
                return Part(Call(tool, arguments, caption), kit or tool, variable)
    fault = f"The step “{caption}” cannot be run. {FORM}"
    raise Rejected(fault, fault)


def _arguments(given: ast.expr, values: Mapping[str, Value]) -> str | None:
    """As JSON."""

    class Filling(ast.NodeTransformer):
        def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
            match node:
                case ast.Subscript(ast.Name("params"), ast.Constant(str(name))) if name in values:
                    value = values[name]
                    return ast.Constant(str(value) if isinstance(value, date) else value)
            return node

    try:
        # A copy, since `parsed` gives the next run the same tree.
        return json.dumps(ast.literal_eval(Filling().visit(deepcopy(given))), ensure_ascii=False)
    except (ValueError, TypeError):
        return None


def _parameters_call(values: Mapping[str, Value], tools: set[str]) -> Call:
    """A step of its own, made only of literals. The script's text is never touched."""
    lines = ["params = {", *(f"    {name!r}: {value!r}," for name, value in values.items()), "}"]
    if any(isinstance(value, date) for value in values.values()):
        lines.insert(0, "import datetime")
    if tools & {"bash", "javascript"}:
        lines += ["import os", "os.environ.update({f'PARAM_{k}': str(params[k]) for k in params})"]
    if "sql" in tools:
        lines.append("parameters = pd.DataFrame([params])")
    return Call("python", "\n".join(lines), "Set the parameters")
