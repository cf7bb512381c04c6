"""A script's second run finds the folders that its first run made, and must not mind."""

import ast
import re

from desktop_agent.checks.syntax import parsed
from desktop_agent.presets.script import USE_TOOL, cells

# In the text of a call, a command may follow an escaped line end.
BARE_MKDIR = re.compile(r"(?:(?<![\w./-])|(?<=\\n))mkdir(?=[ \t])(?![ \t]+(-\w*p|--parents))")
LISTED_MKDIR = re.compile(r"""(\[\s*(["'])mkdir\2,)(?!\s*.-p)""")
NODE_MKDIR = re.compile(r"\b(mkdir(?:Sync)?\([^(),]+)\)")
# IPython's way to run a command.
SHELL_LINE = re.compile(r"(?m)^([ \t]*)!.*")
OS_IMPORT = re.compile(r"(?m)^([ \t]*from os import [\w, ]*?)(?<! as )\bmkdir\b(?! as)")
ALIAS = "makedirs as mkdir"
RUNS_COMMAND = re.compile(r"os\.system|subprocess\.\w+")
TOLERANCE = {"mkdir": "exist_ok", "makedirs": "exist_ok", "copytree": "dirs_exist_ok"}


def repeatable(code: str) -> str:
    code = OS_IMPORT.sub(rf"\1{ALIAS}", code)
    for _, body in cells(code):
        mended, plain = body, body
        if not parsed(body):
            mended = SHELL_LINE.sub(lambda line: _with_parents(line[0]), body)
            plain = SHELL_LINE.sub(r"\1pass", body)
        for node in ast.walk(parsed(plain) or ast.Pass()):
            if isinstance(node, ast.Call) and (call := ast.get_source_segment(plain, node)):
                mended = mended.replace(call, _tolerant(node, call, ALIAS in code))
        code = code.replace(body, mended)
    return code


def _with_parents(command: str) -> str:
    return BARE_MKDIR.sub("mkdir -p", command)


def _tolerant(node: ast.Call, call: str, mkdir_is_from_os: bool) -> str:
    function = ast.unparse(node.func)
    tool = ast.unparse(node.args[0]) if function == USE_TOOL and node.args else ""
    if tool == "'javascript'":
        return NODE_MKDIR.sub(r"\1, {recursive: true})", call)
    if tool == "'bash'" or RUNS_COMMAND.fullmatch(function):
        return LISTED_MKDIR.sub(r"\1 \2-p\2,", _with_parents(call))
    option = TOLERANCE.get(function.rpartition(".")[2])
    is_scripts_own = function == "mkdir" and not mkdir_is_from_os
    # A third argument may be the option.
    if not option or is_scripts_own or option in call or len(node.args) > 2:
        return call
    opening = re.sub(r"^os\.mkdir\b", "os.makedirs", call[:-1].rstrip(", \n"))
    return f"{opening}{', ' * bool(node.args or node.keywords)}{option}=True)"
