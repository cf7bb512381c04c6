"""The list of commands, and how a `Problem` ends one."""

import io
import sys
from importlib import import_module

import click

from desktop_agent import __version__
from desktop_agent.cancel import Cancelled
from desktop_agent.cli.schedules import run_due_option
from desktop_agent.cli.terminal import printable, say_aside
from desktop_agent.problems import Problem
from desktop_agent.service import Service

# Each command is the function of that name in this module, which is imported when it is called.
MODULES = {
    "run": "run",
    "demo": "setup",
    "history": "history",
    "show": "history",
    "export": "history",
    "trace": "trace",
    "changes": "changes",
    "apply": "changes",
    "discard": "changes",
    "undo": "changes",
    "inspect": "inspect",
    "preset": "presets",
    "notes": "presets",
    "model": "models",
    "tools": "tools",
    "connection": "connections",
    "setup": "setup",
    "doctor": "setup",
}


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return sorted(MODULES)

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if name not in MODULES:
            return None
        command: click.Command = getattr(import_module(f"desktop_agent.cli.{MODULES[name]}"), name)
        return command

    def invoke(self, context: click.Context) -> object:
        try:
            return super().invoke(context)
        except Problem as problem:
            raise click.ClickException(printable(str(problem))) from problem
        except Cancelled:
            raise click.Abort from None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@run_due_option
@click.pass_context
def commands(context: click.Context) -> None:
    """Pick a folder, give a task: a model writes code, and a sandbox runs it.

    With no command, the window opens.
    """
    for stream in (sys.stdout, sys.stderr):
        # A terminal's code page may lack characters that the data holds.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    service = context.obj = Service()
    context.call_on_close(service.close)
    for notice in service.recover():
        say_aside(notice)
