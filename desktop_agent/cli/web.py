"""`tools web`: setting up web search and page reading."""

import click
from msgspec.structs import replace

from desktop_agent.cli.options import checking_the_call
from desktop_agent.cli.terminal import cancel_on_signal, say, typed_key
from desktop_agent.models.keys import NO_KEYCHAIN
from desktop_agent.problems import Problem
from desktop_agent.runs.web_tools import KEY_VARIABLE
from desktop_agent.service import Service
from desktop_agent.settings import Web, WebService
from desktop_agent.tools.web.choices import SERVICES, checked_web


@click.command()
@click.argument("choice", required=False, type=click.Choice(list(SERVICES)))
@click.option("--address", metavar="URL", help="The address of SearXNG.")
@click.option(
    "--private",
    multiple=True,
    metavar="HOST[:PORT]",
    help="A private address whose pages may be read. Give all of them, or '' for none.",
)
@click.option("--key", is_flag=True, help="Keep You.com's key. It is asked for, or read as input.")
@click.option("--forget-key", is_flag=True, help="Remove You.com's key from the keychain.")
@click.option("--test", is_flag=True, help="Try one search.")
@click.pass_obj
def web(
    service: Service,
    choice: WebService | None,
    address: str | None,
    private: tuple[str, ...],
    key: bool,
    forget_key: bool,
    test: bool,
) -> None:
    """Set up web search and page reading, or show how they are set up."""
    saved = service.settings.web
    if address is None:
        # One service's address must never be given another's key.
        address = saved.address if choice in (None, saved.service) else ""
    wanted = Web(choice or saved.service, address, private or saved.private)
    with checking_the_call():
        chosen = checked_web(wanted)
    if address and not chosen.address:
        raise click.UsageError("--address goes with searxng or you.")
    if key and chosen.service != "you":
        raise click.UsageError("Only You.com takes a key: desktop-agent tools web you --key")
    if chosen != saved:
        service.save_settings(replace(service.settings, web=chosen))
    say(" at ".join(filter(None, (SERVICES[chosen.service], chosen.address))))
    if chosen.private:
        say(f"Private addresses that may be read: {', '.join(chosen.private)}")
    if forget_key:
        service.tools.keep_search_key(chosen if chosen.service == "you" else Web("you"), "")
        say("No key is kept for You.com.")
    if key:
        _keep_key(service, chosen)
    if test:
        say(service.tools.try_search(chosen, cancel_on_signal()))


def _keep_key(service: Service, chosen: Web) -> None:
    if not service.tools.keep_search_key(chosen, typed_key()):
        raise Problem(f"{NO_KEYCHAIN} It was not saved.", f"Set {KEY_VARIABLE} instead.")
    say("The key for You.com is in the keychain.")
