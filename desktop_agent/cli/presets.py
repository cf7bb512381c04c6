"""The commands `preset` and `notes`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click
import msgspec
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.cli.consent import consent_options, person_at_terminal
from desktop_agent.cli.options import (
    checking_the_call,
    events_option,
    json_option,
    one_of,
    set_option,
)
from desktop_agent.cli.printing import TextPrinter, print_event
from desktop_agent.cli.run import DIRECT_WARNING, finish
from desktop_agent.cli.schedules import schedule
from desktop_agent.cli.terminal import cancel_on_signal, progress_aside, say, say_aside, say_json
from desktop_agent.folder import check_folder
from desktop_agent.models.providers import check_model
from desktop_agent.presets.format import Parameter, ParameterType, Preset, beyond_sandbox, consents
from desktop_agent.presets.parameters import with_places
from desktop_agent.presets.schedules.store import summary_line
from desktop_agent.presets.yaml_file import as_yaml
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent.settings import ApplyChoice, notes_for, with_notes

if TYPE_CHECKING:
    from desktop_agent.scripts.proposals import Proposal

DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def _parameters(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> object:
    parameters = []
    for text in given:
        declared, _, default = text.partition("=")
        name, _, kind = declared.partition(":")
        if (kind := kind or "text") not in get_args(ParameterType):
            raise click.BadParameter(f"The types are {', '.join(get_args(ParameterType))}.")
        choices = default.split("|") if kind == "choice" and default else []
        fields = {"name": name, "type": kind, "default": next(iter(choices), default)}
        parameters.append(msgspec.convert({**fields, "choices": choices}, Parameter))
    return tuple(parameters)


folder_option = click.option(
    "--folder", type=click.Path(path_type=Path), metavar="DIR", help="The folder to work on."
)
yes_option = click.option("--yes", is_flag=True, help="Accept the change without being asked.")
parameter_option = click.option(
    "--parameter",
    "parameters",
    multiple=True,
    metavar="NAME[:TYPE]=VALUE",
    callback=_parameters,
    help="Make this value a parameter. For a choice, list them: region:choice=North|South.",
)


@click.group(commands=[schedule])
def preset() -> None:
    """Keep a task or its script, and run it again."""


@preset.command()
@click.argument("run")
@click.argument("name")
@click.option("--script", is_flag=True, help="Verify the run's code, and save that.")
@parameter_option
@consent_options
@click.pass_obj
def save(
    service: Service,
    /,
    run: str,
    name: str,
    script: bool,
    parameters: tuple[Parameter, ...],
    **allowed: Any,
) -> None:
    """Save a run's request, or with --script its code.

    Verifying a script calls its tools again. The --allow options are consent to that.
    """
    draft = service.presets.draft(run)
    text = with_places(draft.text, parameters)
    saved = replace(draft, name=name, text=text, parameters=parameters)
    if script:
        person = person_at_terminal(allowed)
        _say_verified(
            service.presets.add_script(run, saved, progress_aside(), cancel_on_signal(), person)
        )
    else:
        service.presets.add(saved, run)
    say(f"Saved “{name}” in {service.presets.file(name)}")
    for words in beyond_sandbox(saved.permissions.consent):
        say(f"Like that run, it may {words}, and will not ask.", "yellow")


@preset.command()
@click.argument("name")
@consent_options
@click.pass_obj
def verify(service: Service, /, name: str, **allowed: Any) -> None:
    """Verify a script against its last run, and on a changed copy of that run's input."""
    person = person_at_terminal(allowed)
    _say_verified(service.presets.verify(name, progress_aside(), cancel_on_signal(), person))


@preset.command()
@click.argument("name")
@click.argument("text")
@folder_option
@parameter_option
@click.pass_obj
def describe(
    service: Service, name: str, text: str, folder: Path | None, parameters: tuple[Parameter, ...]
) -> None:
    """Save a description. Its first run makes a script, which later runs reuse."""
    if folder:
        check_folder(folder.expanduser(), service.places)
    where = str(folder.expanduser().resolve()) if folder else ""
    service.presets.add(Preset(name, "description", text, parameters, where))
    say(f"Saved “{name}” in {service.presets.file(name)}")


@preset.command("run")
@click.argument("name")
@folder_option
@set_option
@click.option("--apply", type=one_of(ApplyChoice), help="What reaches the folder at the end.")
@events_option
@consent_options
@click.pass_obj
def run_preset(
    service: Service,
    /,
    name: str,
    folder: Path | None,
    values: dict[str, str],
    apply: ApplyChoice | None,
    as_json: bool,
    **allowed: Any,
) -> None:
    """Run a preset. A script needs no model and no key."""
    with checking_the_call():
        launch = service.presets.launch(name, folder, values, apply)
        if folder:
            check_folder(launch.task.folder, service.places, launch.task.direct)
        if launch.needs_model:
            check_model(launch.settings.model)
    if launch.task.direct:
        say_aside(DIRECT_WARNING)

    printer = TextPrinter(service.blob, with_code=False)
    listen = print_event if as_json else printer
    summary = launch.run(listen, cancel_on_signal(), person_at_terminal(allowed))
    if summary.outcome == "completed" and summary.reason:
        say_aside(summary.reason)
    if summary.warnings and not (launch.needs_model or as_json):
        say_aside(f'If this is as it should be: desktop-agent preset accept "{name}"')
    finish(summary, printer, as_json)


@preset.command()
@click.argument("name")
@click.pass_obj
def accept(service: Service, name: str) -> None:
    """Accept the warnings of a script's last run, so that they do not come again."""
    for warning in service.presets.accept_warnings(name):
        say(f"Accepted: {warning}")
    say("This applies nothing. Apply that run's files, or run the preset again.")


@preset.command("list")
@json_option
@click.pass_obj
def list_presets(service: Service, as_json: bool) -> None:
    """List the presets, and name any file that is broken."""
    shelf = service.presets.all()
    if as_json:
        say_json([_facts(file, each) for file, each in shelf.presets.items()])
    else:
        width = max((len(each.name) for each in shelf.presets.values()), default=0)
        schedules = service.schedules.all()
        for each in shelf.presets.values():
            say(f"{each.name:<{width}}  {summary_line(each, schedules)}")
    for broken in shelf.broken:
        (say_aside if as_json else say)(f"Broken: {broken.cause} {broken.fix}")


@preset.command()
@click.argument("name")
@json_option
@click.pass_obj
def show(service: Service, name: str, as_json: bool) -> None:
    """Print a preset, its script and the file to edit."""
    file, shown = service.presets.file(name), service.presets.get(name)
    if as_json:
        say_json(_facts(file, shown))
        return
    say(f"{file} · {'Verified script' if shown.is_verified else summary_line(shown)}\n", "cyan")
    if shown.is_verified:
        say(f"{shown.verification}\n")
    _print(shown)


@preset.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", default="", help="In place of the name that it has.")
@click.pass_obj
def import_preset(service: Service, file: Path, name: str) -> None:
    """Add a preset from a file, and show what it holds. It brings no consent with it."""
    found = service.presets.read(file)
    adopted = service.presets.adopt(found, name)
    _print(found)
    for words in consents(found):
        say(f"Not granted: it asks to {words}.", "yellow")
    say(f"Imported as “{adopted.name}”. It has not been run.")


@preset.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), hidden=True)
@click.pass_obj
def export(service: Service, name: str, file: Path | None, output: Path | None) -> None:
    """Write a preset with its script as one YAML file, or print that."""
    text = service.presets.export(name, file := file or output)
    if file:
        say(f"Exported to {file}")
    else:
        click.echo(text.encode(errors="replace"), nl=False)


@preset.command()
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.pass_obj
def page(service: Service, name: str, file: Path) -> None:
    """Write the pinned charts and tables of a preset's latest run as one HTML file."""
    from desktop_agent.service.export import export_page, save_export

    save_export(file, export_page(service, name))
    say(f"Saved {file}")


@preset.command()
@click.argument("name")
@click.argument("new_name", default="")
@click.pass_obj
def duplicate(service: Service, name: str, new_name: str) -> None:
    """Copy a preset under another name."""
    say(f"Saved “{service.presets.duplicate(name, new_name).name}”")


@preset.command()
@click.argument("name")
@click.pass_obj
def delete(service: Service, name: str) -> None:
    """Delete a preset and its schedule. A copy stays in the presets' `former` folder."""
    service.presets.delete(name)
    say(f"Deleted “{name}”")


@preset.command()
@click.argument("name")
@folder_option
@set_option
@yes_option
@consent_options
@click.pass_obj
def repair(
    service: Service,
    /,
    name: str,
    folder: Path | None,
    values: dict[str, str],
    yes: bool,
    **allowed: Any,
) -> None:
    """Have a model propose a change to a script that no longer fits its input."""
    cancel, person = cancel_on_signal(), person_at_terminal(allowed)
    proposal = service.presets.repair(name, folder, values, progress_aside(), cancel, person)
    say(f"{proposal.fault}\n", "yellow")
    _offer(service, proposal, yes, cancel, "Repaired")


@preset.command()
@click.argument("name")
@click.argument("words")
@folder_option
@set_option
@yes_option
@consent_options
@click.pass_obj
def change(
    service: Service,
    /,
    name: str,
    words: str,
    folder: Path | None,
    values: dict[str, str],
    yes: bool,
    **allowed: Any,
) -> None:
    """Say in words what is to be different, and see the change and its trial first."""
    cancel, person = cancel_on_signal(), person_at_terminal(allowed)
    proposal = service.presets.change(name, words, folder, values, progress_aside(), cancel, person)
    _offer(service, proposal, yes, cancel, "Changed")


@click.command()
@click.argument("text", required=False)
@click.option("--folder", type=click.Path(path_type=Path), metavar="DIR", required=True)
@click.pass_obj
def notes(service: Service, text: str | None, folder: Path) -> None:
    """Print a folder's standing notes, or replace them. The model gets them in each task there."""
    if text:
        check_folder(folder.expanduser(), service.places, direct=True)
    if text is not None:
        service.save_settings(with_notes(service.settings, folder, text))
    say(notes_for(service.settings, folder) or "This folder has no notes.")


def _offer(service: Service, proposal: "Proposal", yes: bool, cancel: Cancel, done: str) -> None:
    for line in proposal.diff.splitlines() or ["The script stays as it is, for the new shape."]:
        say(line, DIFF_COLOURS.get(line[:1]))
    say(f"\nTried on a copy of the folder. {proposal.trial}\n")
    if not (yes or (sys.stdin.isatty() and click.confirm("Use this version?"))) or cancel.is_set():
        raise Problem("The preset is unchanged.", "To accept a proposal unasked, pass --yes.")
    service.presets.accept(proposal)
    if not proposal.preset.runs_script:
        say(f"{done}.")
        return
    former = service.presets.file(proposal.preset.name).with_name("former")
    say(f"{done}. The former version is in {former}")
    say("Run it and check its figures. `desktop-agent preset verify` then marks it as verified.")


def _say_verified(verified: Preset) -> None:
    say(f"Verified: {verified.verification[:1].lower()}{verified.verification[1:]}", "green")
    for parameter in (each for each in verified.parameters if not each.default):
        say(f"Each run needs --set {parameter.name}=VALUE: {parameter.title}.")


def _print(shown: Preset) -> None:
    say(as_yaml(replace(shown, code="")))
    if shown.code:
        say(shown.code, "magenta")


def _facts(file: Path, shown: Preset) -> dict[str, object]:
    return {**msgspec.to_builtins(shown), "file": str(file), "verified": shown.is_verified}
