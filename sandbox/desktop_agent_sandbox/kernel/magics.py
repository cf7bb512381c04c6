"""IPython on a shell's variables, quietened: it hands over values, and prints nothing itself."""

import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.formatters import DisplayFormatter
from IPython.core.inputtransformer2 import leading_empty_lines
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from desktop_agent_sandbox.protocol.layout import TEMPORARY


class _LastValue(DisplayHook):
    def __call__(self, result: object = None) -> None:
        _Quiet.instance().show(result)


class _Displayed(DisplayFormatter):
    def format(self, obj: object, include: Any = None, exclude: Any = None) -> Any:
        _Quiet.instance().show(obj)
        return {}, {}


class _Quiet(InteractiveShell):
    show: Callable[[object], None]
    system = InteractiveShell.system_raw

    def init_user_ns(self) -> None:
        """Only what its magics need. `In` and `Out` would pass for the step's own variables."""
        self.user_ns.update(_dh=[], _ih=[], _oh={})

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        # IPython's own `%pip` ends by advising a restart, and none is needed.
        if magic_name == "pip":
            return InteractiveShell.system_raw(self, f"pip {line}")
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        """`%matplotlib inline` asks for what happens anyway."""
        return None, "agg"


def start_ipython(main: ModuleType, show: Callable[[object], None]) -> None:
    shell = _Quiet.instance(
        config=Config(HistoryManager={"enabled": False}),
        user_module=main,
        displayhook_class=_LastValue,
        ipython_dir=f"{TEMPORARY}/.ipython",
        colors="nocolor",
    )
    # Errors must name lines as the model numbered them.
    shell.input_transformer_manager.cleanup_transforms.remove(leading_empty_lines)
    shell.display_formatter = _Displayed()
    shell.show = show
    warnings.filterwarnings("ignore", "To exit: use")
