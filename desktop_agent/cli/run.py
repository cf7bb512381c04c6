"""`run`."""

import math
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from desktop_agent.cli.connections import without_secret
from desktop_agent.cli.consent import consent_options, person_at_terminal
from desktop_agent.cli.options import checking_the_call, events_option, one_of
from desktop_agent.cli.printing import TextPrinter, print_event
from desktop_agent.cli.terminal import cancel_on_signal, say, say_aside, say_json
from desktop_agent.folder import Selection
from desktop_agent.history.receipt_text import usage_line
from desktop_agent.history.request_text import request_text
from desktop_agent.history.transcript import totals
from desktop_agent.models.providers import chosen_settings
from desktop_agent.problems import Problem
from desktop_agent.runs.task import RunSummary, Task
from desktop_agent.service import Service
from desktop_agent.settings import (
    ApplyChoice,
    CallProtocol,
    EngineChoice,
    Privacy,
    Settings,
    SmallChoice,
)
from desktop_agent_sandbox.protocol.text import counted, some_of

DIRECT_WARNING = (
    "Working directly in the folder: the code can change or delete any file there, "
    "even one that was left out, with no review and no undo."
)


@click.command()
@click.argument("request", metavar="TASK")
@click.option(
    "--folder", type=click.Path(path_type=Path), metavar="DIR", help="The folder to work on."
)
@click.option("--continue", "earlier_run", metavar="RUN", help="Follow up in that run's task.")
@click.option("--instead-of", metavar="RUN", help="Go back to before that run, in a new task.")
@click.option(
    "--applied",
    type=click.Choice(["undo", "keep"]),
    help="With --instead-of: what becomes of changes that were applied since.",
)
@click.option("--model", help="A litellm name such as openai/NAME, a .gguf file, or built-in.")
@click.option("--api-base", metavar="URL", help="The address of the model's server.")
@click.option("--protocol", type=one_of(CallProtocol), help="Tool calls, or code in the text.")
@click.option("--context-tokens", type=click.IntRange(1024), help="The model's context size.")
@click.option("--small-model", "small", type=one_of(SmallChoice), help="The help for small models.")
@click.option("--temperature", type=click.FloatRange(0, 2), help="How freely the model writes.")
@click.option("--reply-tokens", type=click.IntRange(1), help="The longest reply.")
@click.option("--project", help="The project, for watsonx.")
@click.option("--api-version", help="The API version, for Azure.")
@click.option("--engine", type=one_of(EngineChoice), help="What runs the sandbox.")
@click.option("--apply", type=one_of(ApplyChoice), help="What reaches the folder at the end.")
@click.option("--direct", is_flag=True, help="Mount the real folder: no review and no undo.")
@click.option("--only", multiple=True, metavar="PATH", help="Give the task only this file.")
@click.option("--without", multiple=True, metavar="PATH", help="Leave this file out.")
@click.option(
    "--privacy",
    type=one_of(Privacy),
    help="structure: the model sees no value. The folder keeps it.",
)
@click.option("--preview", is_flag=True, help="Print the first request, and send nothing.")
@click.option("--max-steps", type=click.IntRange(1), help="Steps in the run.")
@click.option("--max-messages", type=click.IntRange(1), help="Replies of the model in the run.")
@click.option("--step-retries", type=click.IntRange(0), help="Retries of one step.")
@click.option("--run-retries", type=click.IntRange(0), help="Retries in the run.")
@click.option(
    "--step-timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="SECONDS",
    help="The time limit for each step.",
)
@click.option("--max-cost", type=click.FloatRange(0), metavar="USD", help="The run's cost limit.")
@click.option(
    "--check", "checks", multiple=True, metavar="PYTHON", help="Must pass when the model answers."
)
@consent_options
@click.option("--allow-secret", is_flag=True, help="Send a task that seems to hold a password.")
@click.option("--query-rows", type=click.IntRange(1), help="The most rows that a query may give.")
@click.option("--query-mb", type=click.IntRange(1), help="The most that a query may give, in MB.")
@click.option(
    "--query-seconds", type=click.FloatRange(0, 1e6, min_open=True), help="The time for a query."
)
@click.option("--memory-mb", type=click.IntRange(256), help="The sandbox's memory.")
@events_option
@click.pass_obj
def run(service: Service, /, request: str, as_json: bool, **options: Any) -> None:
    """Do a task on a folder. Options that are not given come from the settings."""
    if not request.strip():
        raise click.UsageError("The task is empty. Say what you want done.")
    if any(isinstance(value, float) and not math.isfinite(value) for value in options.values()):
        raise click.UsageError("A limit or a temperature must be an ordinary number.")
    with checking_the_call():
        made: tuple[str, ...] = ()
        if not options["allow_secret"]:
            request, made = without_secret(service, request)
        named = (*options["connection"], *made)
        options["connection"] = tuple(service.connections.get(name).name for name in named)
        task = _task(service, options)
        saved = {each.name for each in service.connections.all()}
        options["connection"] = options["connection"] or tuple(
            filter(saved.__contains__, task.connections)
        )
        selection = _selection(task, options["only"], options["without"])
        settings = _settings(service.settings, task, selection, options)
        if options["instead_of"]:
            _check_going_back(service, options)
    person, cancel = person_at_terminal(options), cancel_on_signal()
    if options["preview"]:
        first = task.preview(request, settings, selection, cancel, person)
        if as_json:
            say_json(first)
        else:
            say(request_text(first))
        return
    if options["privacy"]:
        task.choose_privacy(options["privacy"])
    if task.direct:
        say_aside(DIRECT_WARNING)

    printer = TextPrinter(service.blob, with_code=False)
    listen = print_event if as_json else printer
    if former := options["instead_of"]:
        undo, checks = options["applied"] == "undo", options["checks"]
        launch = service.branches.launch(former, request, settings, selection, undo, checks)
        summary = launch.run(listen, cancel, person)
    else:
        summary = task.run(request, settings, selection, listen, cancel, options["checks"], person)
    finish(summary, printer, as_json)


def finish(summary: RunSummary, printer: TextPrinter, as_json: bool) -> None:
    """A run's last lines, and its exit status."""
    if as_json:
        say_json(summary)
    else:
        spent = totals(printer.log)
        say(f"\nRun {summary.run} · {counted(spent.steps, 'step')} · {usage_line(spent.usage)}")
        if summary.waiting:
            say(f"To review what waits: desktop-agent changes {summary.run}")
    if summary.outcome != "completed":
        raise click.exceptions.Exit(1)


def _task(service: Service, options: dict[str, Any]) -> Task:
    folder, direct = options["folder"], options["direct"]
    earlier_run = options["earlier_run"] or options["instead_of"]
    if earlier_run is None:
        if folder is None and options["connection"]:
            folder = service.connections.folder(options["connection"][0])
        if folder is None:
            raise Problem(
                "No folder is given.", "Pass --folder DIR, --connection NAME or --continue RUN."
            )
        return service.new_task(folder, direct, only_some=bool(options["only"]))
    task = service.open_task(service.task_of(earlier_run))
    if (folder and folder.expanduser().resolve() != task.folder) or (direct and not task.direct):
        raise Problem(
            f"A follow-up works on {task.folder}, in the way that its task began.",
            "Leave out --folder and --direct, or leave out --continue.",
        )
    return task


def _check_going_back(service: Service, options: dict[str, Any]) -> None:
    if options["earlier_run"] or options["preview"]:
        raise Problem("--instead-of cannot go with --continue or --preview.", "Leave one out.")
    point = service.branches.point(options["instead_of"])
    if point.applied and not options["applied"]:
        raise Problem(
            f"That run, or a later one, has changed your folder: {some_of(point.applied)}.",
            "Pass --applied undo to take that back first, or --applied keep.",
        )


def _settings(
    saved: Settings, task: Task, selection: Selection, options: dict[str, Any]
) -> Settings:
    # A follow-up keeps its task's model and privacy, so that its data goes nowhere new unasked.
    settings = chosen_settings(replace(saved, model=task.model or saved.model), options)
    ruling = task.next_privacy(saved.privacy, selection, options["privacy"])
    return replace(settings, privacy=ruling.privacy)


def _selection(task: Task, only: tuple[str, ...], without: tuple[str, ...]) -> Selection:
    def inside(name: str) -> str:
        path = (task.folder / name).resolve()
        if not (path.exists() and path.is_relative_to(task.folder)):
            raise Problem(f"{name} is not in {task.folder}.", "Give its path from that folder.")
        return path.relative_to(task.folder).as_posix()

    if not only and not without:
        return task.selection
    return Selection(tuple(map(inside, only)), tuple(map(inside, without)))
