"""IPython, quietened: it runs code and hands over values, and prints nothing of its own."""

import builtins
import sys
import warnings
from collections.abc import Callable
from typing import Any, NoReturn

from IPython.core.compilerop import CachingCompiler
from IPython.core.displayhook import DisplayHook
from IPython.core.formatters import DisplayFormatter
from IPython.core.inputtransformer2 import leading_empty_lines
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from desktop_agent_sandbox.kernel.faults import STEP_PREFIX


class InputUnavailable(EOFError):
    pass


def _no_input(prompt: object = "") -> NoReturn:
    raise InputUnavailable(
        "input() is unavailable: nobody can type while a step runs. "
        "Put the value in the code, or ask the person in your reply."
    )


class _Compiler(CachingCompiler):
    name = ""

    def get_code_name(self, raw_code: str, transformed_code: str, number: int) -> str:
        return self.name


class _LastValue(DisplayHook):
    def __call__(self, result: object = None) -> None:
        Shell.instance().show(result)


class _Displayed(DisplayFormatter):
    def format(self, obj: object, include: Any = None, exclude: Any = None) -> Any:
        Shell.instance().show(obj)
        return {}, {}


class Shell(InteractiveShell):
    show: Callable[[object], None]
    compile: _Compiler
    system = InteractiveShell.system_raw

    @classmethod
    def start(cls) -> "Shell":
        shell = cls.instance(
            config=Config(HistoryManager={"enabled": False}),
            compiler_class=_Compiler,
            displayhook_class=_LastValue,
            ipython_dir="/tmp/.ipython",
            colors="nocolor",
        )
        # Errors must name lines as the model numbered them.
        shell.input_transformer_manager.cleanup_transforms.remove(leading_empty_lines)
        shell.display_formatter = _Displayed()
        shell.user_ns.update(exit=sys.exit, quit=sys.exit)
        builtins.input = _no_input
        warnings.filterwarnings("ignore", "To exit: use")
        return shell

    def run_step(self, code: str) -> tuple[BaseException | None, str]:
        """The error, if any, and the file name under which the code was compiled."""
        self.execution_count += 1
        name = self.compile.name = f"{STEP_PREFIX}{self.execution_count}>"
        result = InteractiveShell.run_cell(self, code)
        error = result.error_before_exec or result.error_in_exec
        # It would keep a failed step's local variables in memory.
        self.last_execution_result = None
        if isinstance(error, SystemExit) and not error.code:
            return None, name
        return error, name

    def showtraceback(self, *args: Any, **options: Any) -> None:
        """The step's result tells the error."""

    showsyntaxerror = showindentationerror = show_usage_error = showtraceback

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        """`%matplotlib inline` asks for what happens anyway."""
        return None, "agg"
