"""`connection`, and what `run` does about a password in its task."""

import sys

import click

from desktop_agent.cli.options import checking_the_call, json_option, one_of
from desktop_agent.cli.terminal import (
    cancel_on_signal,
    is_attended,
    progress_aside,
    say,
    say_aside,
    say_json,
)
from desktop_agent.connections import libraries
from desktop_agent.connections.addresses import kind_of, target_of
from desktop_agent.connections.secrets import found_in, refuse_password
from desktop_agent.problems import Problem
from desktop_agent.service import Service
from desktop_agent.settings import Connection, Privacy


@click.group()
def connection() -> None:
    """Read-only connections to databases, warehouses and S3 storage."""


@connection.command()
@click.argument("name")
@click.argument("url")
@click.option("--password-env", default="", metavar="VARIABLE", help="Where the password is.")
@click.option(
    "--privacy",
    type=one_of(Privacy),
    default="full",
    help="structure: no task with this connection shows the model a value.",
)
@click.pass_obj
def add(service: Service, name: str, url: str, password_env: str, privacy: Privacy) -> None:
    """Add one, such as postgresql://kim@HOST:5432/books. The password is asked for."""
    new = Connection(name, url.strip(), password_env, privacy)
    with checking_the_call():
        service.connections.check(new)
    _save(service, new, "" if password_env else _typed_password())
    say(f"Added {name}. To try it: desktop-agent connection test {name}")


@connection.command("list")
@json_option
@click.pass_obj
def list_them(service: Service, as_json: bool) -> None:
    """List them."""
    saved = service.connections.all()
    if as_json:
        say_json(saved)
        return
    for each in saved:
        facts = [kind_of(each.url).title, each.url]
        facts += [f"password in {each.password_env}"] * bool(each.password_env)
        facts += ["structure only"] * (each.privacy == "structure")
        say(f"{each.name}: {' · '.join(facts)}")
    if not saved:
        say("There are none. Add one with: desktop-agent connection add NAME URL")


@connection.command()
@click.argument("name")
@click.option("--allow-install", is_flag=True, help="Download its driver, if that is needed.")
@click.pass_obj
def test(service: Service, name: str, allow_install: bool) -> None:
    """Log in, count the tables, and say whether the account could write."""

    def consent(driver: str, question: str) -> bool:
        return allow_install or (is_attended() and _agrees(f"{libraries.WARNING}\n{question}"))

    with checking_the_call():
        chosen = service.connections.get(name)
    tested = service.connections.test(chosen, consent, progress_aside(), cancel_on_signal())
    say(tested.text)
    for warning in tested.warnings:
        say(f"Warning: {warning}", "yellow")


@connection.command()
@click.argument("name")
@click.pass_obj
def remove(service: Service, name: str) -> None:
    """Remove one, with its password."""
    with checking_the_call():
        service.connections.remove(name)
    say(f"Removed {name}.")


def without_secret(service: Service, request: str) -> tuple[str, tuple[str, ...]]:
    """The request to send, and the connection that was made of it, if one was."""
    if not (found := found_in(request)):
        return request, ()
    say_aside(f"The task holds {'a password' if found.password else 'the address of a server'}.")
    if not (is_attended() and _agrees("Make a connection of it, and keep it from the model?")):
        refuse_password(request, "--allow-secret")
        return request, ()
    url = click.prompt("Address", found.url or None, err=True)
    new = Connection(click.prompt("Name", target_of(url).part(0) or None, err=True), url.strip())
    _save(service, new, found.password or _typed_password())
    return found.cleaned(request, new.name), (new.name,)


def _save(service: Service, new: Connection, password: str) -> None:
    if not service.connections.save(new, password):
        service.connections.remove(new.name)
        raise Problem(
            "This computer has no keychain to use, and a password is never written to a file.",
            "Put it in an environment variable, and name that with --password-env.",
        )


def _agrees(question: str) -> bool:
    return click.confirm(question, err=True)


def _typed_password() -> str:
    """Never an argument, which other users and the shell's history would see."""
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    asked = "Password (empty for none)"
    return str(click.prompt(asked, "", hide_input=True, show_default=False, err=True))
