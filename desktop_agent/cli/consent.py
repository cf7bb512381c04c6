"""Consent in advance, and questions on the terminal."""

import queue
import sys
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from desktop_agent.cancel import Cancel
from desktop_agent.cli.terminal import is_attended, say_aside
from desktop_agent.events import ALLOW, REFUSE, Asked
from desktop_agent.settings import Consent
from desktop_agent.tools.person import Person

F = TypeVar("F", bound=Callable[..., object])

OPTIONS = (
    click.option("--allow-install", is_flag=True, help="Install the packages that code imports."),
    click.option("--allow-network", is_flag=True, help="Let code and tools reach the network."),
    click.option(
        "--allow-tool", multiple=True, metavar="NAME", help="Let this tool run outside the sandbox."
    ),
    click.option("--connection", multiple=True, metavar="NAME", help="Read from this connection."),
)


def consent_options(command: F) -> F:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def person_at_terminal(options: Mapping[str, Any]) -> Person:
    allows = Consent(options["allow_install"], options["allow_network"], options["allow_tool"])
    allows |= Consent(connections=options["connection"])
    return Person(allows, _ask if is_attended() else None)


def _ask(asked: Asked, cancel: Cancel) -> str | None:
    say_aside("\n".join(filter(None, (asked.text, asked.warning))))
    if asked.kind != "question":
        return ALLOW if _line("Allow? [y/N] ", cancel).lower() in ("y", "yes") else REFUSE
    numbered = {str(number): choice for number, choice in enumerate(asked.choices, 1)}
    for number, choice in numbered.items():
        say_aside(f"  {number}. {choice}")
    reply = _line("Your answer: ", cancel)
    return reply if reply in asked.choices else numbered.get(reply, reply) or None


def _line(prompt: str, cancel: Cancel) -> str:
    """Read on a thread, because Ctrl-C only sets the token and would not end the wait."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    click.echo(prompt, nl=False, err=True)
    # Unbuffered, since a thread that waits inside `sys.stdin` would hold its lock at exit.
    terminal = open(sys.stdin.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115
    threading.Thread(target=lambda: lines.put(terminal.readline()), daemon=True).start()
    with cancel.waking(lambda: lines.put(b"")):
        line = lines.get()
    cancel.check()
    return line.decode(errors="replace").strip()
