"""Printing, and Ctrl-C."""

import json
import os
import re
import signal
import sys
import threading
from functools import cache
from typing import TextIO

import click
import msgspec

from desktop_agent.cancel import Cancel, Progress

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

# Windows holds no reference to them.
_console_handlers: list[object] = []


def printable(text: str) -> str:
    """Text from files and models must not be able to drive the terminal."""
    return CONTROL.sub("\ufffd", text.replace("\r\n", "\n"))


def say(text: str = "", colour: str | None = None, indent: int = 0) -> None:
    lines = [" " * indent + line for line in printable(text).split("\n")]
    click.secho("\n".join(lines), fg=colour)


def say_aside(text: str) -> None:
    click.echo(printable(text), err=True)


def say_json(value: object) -> None:
    is_real = sys.stdout is not None and sys.stdout is sys.__stdout__
    click.echo(json.dumps(msgspec.to_builtins(value)), _sole_output() if is_real else None)


@cache
def _sole_output() -> TextIO:
    """From now on, whatever else prints, such as a tool or its child, goes to standard error."""
    sys.stdout.flush()
    kept = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return open(kept, "w", encoding="utf-8", closefd=False)


def is_attended() -> bool:
    """Whether someone at a terminal can see a question and answer it."""
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def typed_key() -> str:
    """Never an argument, which other users and the shell's history would see."""
    typed: str = (
        click.prompt("Key", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    )
    if not typed.strip():
        raise click.UsageError("No key was given.")
    return typed


def progress_aside() -> Progress:
    """Says each new stage once, however its numbers move."""
    last_stage = ""

    def progress(text: str, fraction: float | None) -> None:
        nonlocal last_stage
        if (stage := re.sub(r"[\d,.]+", "", text)) != last_stage:
            last_stage = stage
            say_aside(text)

    return progress


def cancel_on_signal() -> Cancel:
    cancel = Cancel()
    for number in (signal.SIGINT, signal.SIGTERM):
        # On a thread, because the code that the signal interrupts may hold the token's lock.
        signal.signal(number, lambda *_: threading.Thread(target=cancel.set).start())
    _cancel_on_console_event(cancel)
    return cancel


def _cancel_on_console_event(cancel: Cancel) -> None:
    """On Windows, a signal's handler does not run while the main thread waits on a lock."""
    if sys.platform == "win32":
        import ctypes

        def handle(event: int) -> bool:
            cancel.set()
            return True

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(handle)
        _console_handlers.append(handler)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
