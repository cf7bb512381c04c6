"""Runs Python as a notebook does: variables stay, and a last expression is shown.

IPython takes half a second to start, so it does so only when code imports it or uses its syntax.
"""

import ast
import builtins
import linecache
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import CodeType, CoroutineType, ModuleType
from typing import Any, NoReturn

from wrapt import register_post_import_hook

from desktop_agent_sandbox.kernel import usual_paths
from desktop_agent_sandbox.kernel.faults import STEP_PREFIX
from desktop_agent_sandbox.kernel.values import PLACES, FileShown, can_be_looked_at

# Each changes the syntax tree of every step, before it is compiled.
rewriters: list[Callable[[ast.Module], ast.Module]] = []


class InputUnavailable(EOFError):
    pass


class Shell:
    show: Callable[[object], None]

    def __init__(self) -> None:
        # Under this name, so that what a step defines can be pickled for another process.
        self._main = sys.modules["__main__"] = ModuleType("__main__")
        self.user_ns = vars(self._main)
        self._steps = 0

    @classmethod
    def start(cls) -> "Shell":
        shell = cls()
        shell.user_ns.update(exit=sys.exit, quit=sys.exit, get_ipython=_ipython)
        vars(builtins).update(input=_no_input, display=shell._display)
        register_post_import_hook(shell._start_ipython, "IPython")
        return shell

    def run_step(self, code: str) -> tuple[BaseException | None, str]:
        """The error, if any, and the file name under which the code was compiled."""
        self._steps += 1
        name = f"{STEP_PREFIX}{self._steps}>"
        try:
            *_, value = [self._evaluate(part) for part in _compiled(code, name)]
            self.show(value)
        except BaseException as error:
            return None if isinstance(error, SystemExit) and not error.code else error, name
        return None, name

    def _evaluate(self, code: CodeType) -> object:
        value = eval(code, self.user_ns)
        if isinstance(value, CoroutineType) and value.cr_code is code:
            return _event_loop().run_until_complete(value)
        return value

    def _display(self, *values: object, **options: object) -> None:
        place = {name: options[name] for name in PLACES if name in options}
        for value in values:
            if isinstance(value, str | PathLike) and (place or can_be_looked_at(value)):
                self.show(FileShown(Path(value), place))
            else:
                self.show(value)

    def _start_ipython(self, package: ModuleType) -> None:
        from desktop_agent_sandbox.kernel.magics import start_ipython

        start_ipython(self._main, self._display)


def _compiled(code: str, name: str) -> list[CodeType]:
    """The statements, and then the last expression if they end in one."""
    try:
        tree = ast.parse(code, name)
    except SyntaxError:
        tree = ast.parse(_ipython().transform_cell(code), name)
    tree = usual_paths.in_python(tree)
    linecache.cache[name] = (len(code), None, [f"{line}\n" for line in code.split("\n")], name)
    for rewrite in rewriters:
        tree = rewrite(tree)
    parts: list[tuple[ast.Module | ast.Expression, str]] = [(tree, "exec")]
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        del tree.body[-1]
        parts.append((ast.Expression(last.value), "eval"))
    return [compile(part, name, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) for part, mode in parts]


def _ipython() -> Any:
    return import_module("IPython").get_ipython()


@cache
def _event_loop() -> Any:
    return import_module("asyncio").new_event_loop()


def _no_input(prompt: object = "") -> NoReturn:
    raise InputUnavailable(
        "input() is unavailable: nobody can type while a step runs. "
        "Put the value in the code, or ask the person in your reply."
    )
