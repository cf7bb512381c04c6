"""The command line: each command parses, calls the service and prints."""

import atexit
import gc
import sys


def main() -> None:
    # Nothing else is imported first, so that the window starts as fast as Qt does.
    if len(sys.argv) == 1:
        from desktop_agent.cli.window_needs import what_is_missing

        if missing := what_is_missing():
            sys.exit(missing)
        from desktop_agent_ui.app import main as open_window

        sys.exit(open_window())
    if sys.argv[1:] == ["--serve-model"]:
        # The app starts itself so, to run the built-in model.
        from desktop_agent.models.llama_process import serve

        serve()
    if sys.argv[1:] == ["--connector"]:
        # And so, to talk to a database.
        from desktop_agent.connections.connector import process

        process.serve()

    # Imports make objects that all stay alive, so looking for garbage among them is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from desktop_agent.cli.commands import commands

    commands(prog_name="desktop-agent")
