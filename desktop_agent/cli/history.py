"""`history`, `show` and `export`: the commands on past tasks."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

import click

from desktop_agent.cli.options import json_option
from desktop_agent.cli.printing import TextPrinter, print_event
from desktop_agent.cli.schedules import notice_lines
from desktop_agent.cli.terminal import say, say_aside, say_json
from desktop_agent.cli.window_needs import missing_library
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent.service.export import Format, export_task, save_export


@click.command()
@click.option("--search", default="", metavar="WORDS", help="Only tasks that hold these words.")
@json_option
@click.pass_obj
def history(service: Service, search: str, as_json: bool) -> None:
    """List the tasks and their runs, newest first."""
    for line in notice_lines(service.schedules.notices(datetime.now())):
        say_aside(line)
    tasks = service.tasks(search)
    if as_json:
        say_json(tasks)
        return
    if not tasks:
        say("No task matches." if search else "There are no tasks yet.")
    for task in tasks:
        when = datetime.fromtimestamp(task.updated).strftime("%Y-%m-%d %H:%M")
        say(f"{task.runs[-1]}  {when}  {task.outcome or 'running':<11}  {task.title}")
        earlier = f"after {', '.join(task.runs[:-1])}" if task.runs[:-1] else ""
        status = task.status if task.status != task.outcome else ""
        say(" · ".join(filter(None, (task.folder, status, earlier))), indent=10)


@click.command()
@click.argument("run")
@json_option
@click.pass_obj
def show(service: Service, run: str, as_json: bool) -> None:
    """Print a run again, with its code."""
    task = service.open_task(service.task_of(run))
    listen = print_event if as_json else TextPrinter(service.blob, with_code=True)
    for logged in task.log:
        if logged.run == run:
            listen(logged)
    if as_json:
        say_json(task.summary(run))


@click.command()
@click.argument("run")
@click.option(
    "--format",
    type=click.Choice([*get_args(Format), "pdf"]),
    required=True,
    help="A notebook, a script, or a report as a web page or PDF.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write this file, in place of standard output.",
)
@click.pass_obj
def export(
    service: Service, run: str, format: Format | Literal["pdf"], output: Path | None
) -> None:
    """Export a run, with the runs before it in its task. The result needs no app."""
    content = export_task(service, service.task_of(run), "html" if format == "pdf" else format, run)
    if format == "pdf":
        content = _printed(content.decode())
    if output is None:
        click.echo(content, nl=False)
    else:
        save_export(output, content)
        say_aside(f"Saved {output}")


def _printed(report: str) -> bytes:
    """By Qt, as the window does it."""
    if sys.platform == "linux" and (missing := missing_library("offscreen", "No PDF can be made")):
        raise Problem(missing)
    from desktop_agent_ui.presets.export_pdf import as_pdf_with_no_window

    return as_pdf_with_no_window(report)
