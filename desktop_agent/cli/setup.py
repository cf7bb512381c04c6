"""`setup`, `doctor` and `demo`: the commands of the first start."""

import os
from textwrap import indent

import click

from desktop_agent.cli.options import events_option, json_option, one_of
from desktop_agent.cli.printing import TextPrinter, print_event
from desktop_agent.cli.run import finish
from desktop_agent.cli.terminal import cancel_on_signal, progress_aside, say, say_aside, say_json
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent.settings import BUNDLE_VARIABLE, ENGINES, EngineChoice

COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@click.option("--engine", type=one_of(EngineChoice), help="What runs the sandbox.")
@click.option(
    "--libraries",
    type=click.Path(exists=True, resolve_path=True),
    help="An offline bundle of the sandbox's libraries.",
)
@click.pass_obj
def setup(service: Service, engine: EngineChoice | None, libraries: str | None) -> None:
    """Prepare the sandbox. `run` does it too when needed."""
    if libraries:
        os.environ[BUNDLE_VARIABLE] = libraries
        # An image cannot be built from a bundle.
        engine = engine or ENGINES[-1]
    try:
        prepared = service.setup(progress_aside(), cancel_on_signal(), engine)
    except Problem as problem:
        # Before the cause, which is then the last thing on the screen.
        if problem.details:
            say_aside(f"\nTechnical details:\n{indent(problem.details, '    ')}\n")
        raise
    if prepared.notice:
        say(prepared.notice, "yellow")
    say(f"The sandbox is ready, on {prepared.engine.name}.")


@click.command()
@json_option
@click.pass_obj
def doctor(service: Service, as_json: bool) -> None:
    """Say what works, what does not, and the fix for each."""
    checks = service.doctor()
    if as_json:
        say_json(checks)
    else:
        for check in checks:
            say(f"{check.state:<8} {check.name}: {check.detail}", COLOURS[check.state])
            if check.fix:
                say(check.fix, indent=9)
    if any(check.state == "problem" for check in checks):
        raise click.exceptions.Exit(1)


@click.command()
@events_option
@click.pass_obj
def demo(service: Service, as_json: bool) -> None:
    """Run the bundled example: real code in the real sandbox, with no model."""
    launch = service.example()
    say_aside(f"The example's made-up files are in {launch.task.folder}")
    printer = TextPrinter(service.blob, with_code=False)
    finish(launch.run(print_event if as_json else printer, cancel_on_signal()), printer, as_json)
