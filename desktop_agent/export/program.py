"""Turns steps into plain Python that does, outside the sandbox, what they did inside it."""

import ast
import re
import warnings
from collections.abc import Sequence

from desktop_agent.export.record import Done, legible
from desktop_agent.presets.script import failing_line, literal
from desktop_agent_sandbox.protocol.layout import FOLDER
from desktop_agent_sandbox.protocol.text import some_of

SANDBOX_PATH = re.compile(rf"""(?<=["'\s=]){FOLDER}(?=[/"'\s]|$)""")
NEEDLESS_MAGIC = re.compile(r"(?m)^(?=%(?:matplotlib|config)\b)")
EXITS = re.compile(r"\b(?:exit|quit)\(|\bSystemExit\b")
CALLS = {
    "bash": "carried.shell({})",
    "javascript": "print(run_javascript({}))",
    "sql": "run_sql({}, globals(), display)",
}
BLOCKS = (ast.For, ast.While, ast.With, ast.If, ast.Try, ast.Match)


def runnable(step: Done, display_last: bool) -> str:
    """The step as plain Python.

    `display_last` is for a script, where a last expression would not show by itself.
    """
    code = SANDBOX_PATH.sub(".", step.code.replace("\r\n", "\n")).rstrip()
    worked = step.result.status == "ok"
    if step.tool != "python":
        return _call(step, code)
    code = NEEDLESS_MAGIC.sub("# ", code)
    statements = _statements(code)
    if not worked:
        return _up_to_failure(step, code, statements or [])
    if statements is None:
        return f"carried.ipython({literal(code)}, globals())"
    if statements and EXITS.search(code):
        return _ignoring("SystemExit", statements)
    if display_last and statements and step.result.value:
        return _displaying(code, statements[-1])
    return code.lstrip("\n")


def failure(step: Done) -> str:
    error, status = step.result.error, step.result.status
    if error and status == "error":
        message = " ".join(error.message.split())[:200].rstrip(".")
        return f"This step failed with {error.type}: {message}."
    return f"This step did not finish ({status.replace('_', ' ')})."


def comment(text: str) -> str:
    # Three slashes would open a second block of inline metadata.
    lines = (re.sub(r"^///", " ///", line) for line in legible(text).splitlines())
    return "\n".join(f"# {line}".rstrip() for line in lines)


def _call(step: Done, code: str) -> str:
    """The call that runs a step in another language, or stands in for a tool."""
    result = step.result
    if step.needs_the_app:
        if result.status != "ok":
            return _up_to_failure(step, code, [])
        written = [file.path for file in result.files if file.kind != "deleted"]
        need = f" Later steps need the {some_of(written)} that it wrote." if written else ""
        said = f"Not run: only Desktop Agent can call the tool {step.tool}.{need}"
        return f"{comment(f'Its arguments: {code}')}\nprint({said!r})"
    call = CALLS[step.tool].format(literal(code))
    if result.status == "ok":
        return call
    # The statements of a query that came before its fault may have made tables.
    if result.status == "error" and (result.files or (step.tool == "sql" and ";" in code[:-1])):
        why = comment(f"{failure(step)} It still runs, for what it did before that.")
        return f"{why}\ntry:\n    {call}\nexcept Exception:\n    pass"
    return _up_to_failure(step, code, [])


def _statements(code: str) -> list[ast.stmt] | None:
    """The code's statements. None for what only IPython runs, such as `!ls`, or nothing does."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # After other code, which is where it will stand.
            compile(f"pass\n{code}", "step", "exec")
            return ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError):
        return None


def _up_to_failure(step: Done, code: str, statements: list[ast.stmt]) -> str:
    """The part of a failed step that ran, since later steps may use what it left."""
    line = failing_line(step.result.error) if step.result.error else 0
    ran = [statement for statement in statements if _last_line(statement) < line]
    rest = statements[len(ran) :]
    while ran and rest and _last_line(ran[-1]) == rest[0].lineno:
        rest.insert(0, ran.pop())
    lines = code.split("\n")
    cut = _last_line(ran[-1]) if ran else 0
    parts = ["\n".join(lines[:cut]).lstrip("\n")]
    if rest and _got_some_way(step, rest[0]):
        parts += [comment(failure(step)), _ignoring("Exception", rest[:1])]
        cut = _last_line(rest[0])
    else:
        parts.append(comment(f"{failure(step)} What follows is not run."))
    return "\n".join(filter(None, [*parts, comment("\n".join(lines[cut:]))]))


def _got_some_way(step: Done, statement: ast.stmt) -> bool:
    """Whether a loop or other block left variables or files behind before it failed."""
    if step.result.status != "error" or not isinstance(statement, BLOCKS):
        return False
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return bool(step.result.files) or any(each.name in bound for each in step.result.variables)


def _ignoring(error: str, statements: Sequence[ast.stmt]) -> str:
    # Through the tree, since indenting the text would change the strings that span lines.
    handler = ast.ExceptHandler(ast.Name(error, ast.Load()), None, [ast.Pass()])
    return ast.unparse(ast.Try(list(statements), [handler], [], []))


def _displaying(code: str, last: ast.stmt) -> str:
    if not isinstance(last, ast.Expr) or re.match(r"(print|display)\(", ast.unparse(last)):
        return code
    # The tree counts columns in bytes.
    lines = code.encode().split(b"\n")
    start = sum(len(line) + 1 for line in lines[: last.lineno - 1]) + last.col_offset
    shown = ast.get_source_segment(code, last) or ""
    before, after = code.encode()[:start].decode(), code.encode()[start:].decode()[len(shown) :]
    return f"{before}display({shown}){after}"


def _last_line(statement: ast.stmt) -> int:
    return statement.end_lineno or statement.lineno
