"""Searching, setting it up, and the sources under an answer."""

import lxml.html
import pytest
from click.testing import CliRunner

from desktop_agent.cancel import Cancel
from desktop_agent.cli.commands import commands
from desktop_agent.events import Answered, Noted, Source
from desktop_agent.history.links import unfound_links
from desktop_agent.history.receipt_text import receipt_details, receipt_line
from desktop_agent.runs.available_tools import find_sources, opened
from desktop_agent.runs.web_tools import keep_search_key, web_sources
from desktop_agent.service.export import export_task
from desktop_agent.settings import Consent, Settings, Web, load_settings
from desktop_agent.tools.person import Person
from tests.happened import events
from tests.models.mock_server import Answer
from tests.scripted import Reply, answer
from tests.web_mocks import YOU_KEY, html, redirect


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("YDC_API_KEY", raising=False)


@pytest.fixture
def search(step):
    def search(settings, query="rates & prices"):
        with web_sources(settings)[0].open(Cancel()) as tools:
            return step(tools, "web_search", query=query)

    return search


@pytest.mark.parametrize("service", ["searxng", "you"])
def test_a_search_gives_its_results_and_their_sources(service, search, web):
    url = web.page("/rate", "The\nrate", "", snippet="It is 2.5%.")
    settings = Web(service, web.url)
    keep_search_key(settings, YOU_KEY)

    result = search(settings)

    assert web.queries == ["rates & prices"]
    assert result.value.startswith(f"The rate\n{url}\n")
    assert result.value.endswith("It is 2.5%.")
    assert result.sources == (Source(url, "The rate"),)
    assert (web.asked[0].headers["X-API-Key"] == YOU_KEY) == (service == "you")


def test_a_key_goes_to_its_own_address_and_no_other(search, web, new_web):
    you, other = Web("you", web.url), new_web()
    keep_search_key(you, "a-wrong-key")
    assert "Enter a valid key" in search(you).error.message
    assert "No key is kept" in search(Web("you", other.url)).error.message
    web.routes["/v1/search"] = redirect(f"{other.url}/v1/search")
    assert "status 302" in search(you).error.message
    assert not other.asked


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Answer(status=403), "Add json to search.formats"),
        (Answer(status=502), "Try again later"),
        (html("<p>Sign in</p>"), "not that of SearXNG"),
        ({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}, "bing (CAPTCHA)"),
    ],
)
def test_a_failed_search_says_what_to_do(reply, words, search, web):
    web.routes["/search"] = reply
    assert words in search(web.settings).error.message


def test_a_result_that_is_no_web_page_is_left_out(search, web):
    web.routes["/search"] = {"results": [{"url": "file:///a"}, {"url": None}, {"title": "A"}]}
    result = search(web.settings)
    assert (result.value, result.sources) == ("Nothing was found.", ())


def test_the_tools_are_offered_only_when_set_up_online_and_sharing_values(
    places, recorder, context, web
):
    def offered(online, **chosen):
        settings = Settings(**chosen)
        run = context(settings, Consent(network=online))
        with opened(find_sources(places, settings), run) as toolbox:
            return {tool.name for tool in toolbox.tools} & {"web_search", "read_page"}

    assert offered(True) == offered(False) == set()
    assert not list(recorder.in_task(Noted))
    assert offered(True, web=web.settings) == {"web_search", "read_page"}
    assert offered(True, web=Web("pages")) == {"read_page"}
    assert not offered(False, web=web.settings)
    assert not offered(True, web=web.settings, privacy="structure")


def test_the_command_line_sets_it_up_and_writes_no_key(places, web):
    def command(*arguments, typed=None):
        return CliRunner().invoke(commands, ["tools", "web", *arguments], input=typed)

    web.page("/a", "A", "")
    assert command("searxng").exit_code == 2
    assert command("searxng", "--address", "me:word@host").exit_code == 2
    done = command("searxng", "--address", f"{web.url}/search?q=a", "--private", "wiki", "--test")
    assert "gave 1 result" in done.output
    assert load_settings(places.settings_file).web == Web("searxng", web.url, ("wiki",))

    assert "no keychain" in command("you", "--key", typed=YOU_KEY).output
    command("--forget-key")
    assert load_settings(places.settings_file).web == Web("you", "", ("wiki",))
    assert not any(YOU_KEY.encode() in file.read_bytes() for file in places.data.glob("*.*"))


def test_only_a_link_that_no_text_holds_is_unfound():
    held = ["https://a.org/Rate_(tax) and https://b.org/é/", "1,https://c.org/x,2.5"]
    cited = (
        "[a](https://A.org/Rate_(tax)#top),<https://b.org/%C3%A9>, **https://c.org/x**.\n"
        "```\nhttps://in.code\n```\n(See https://a.org/Rate.) [d](https://a.org.evil.example)"
    )
    assert unfound_links(cited, held) == ("https://a.org/Rate", "https://a.org.evil.example")


def test_the_receipt_lists_the_sources_and_flags_a_made_up_link(ask, service, task, web):
    rate = web.page("/rate", "<b>Rates</b>", "<p>The rate is 2.75%.</p>")
    other = web.page("/other", "Other", "")
    made_up = f"{web.url}/made-up"
    calls = [("web_search", {"query": made_up}), ("read_page", {"url": rate})]

    run = ask(
        Reply(calls=calls),
        Reply(calls=[("read_page", {"url": made_up})]),
        answer(f"It is 2.75%, says [the bank]({rate}). See [this]({made_up})."),
        web=web.settings,
        person=Person(Consent(network=True, tools=("web_search", "read_page"))),
    )

    (answered,) = events(task, Answered)
    assert (run.outcome, run.unverified) == ("completed", [])
    assert receipt_line(answered) == (
        "Read no file · 1 web page read · 1 search result seen · 1 link not found in any step"
    )
    assert receipt_details(answered) == [
        f"Web page: <b>Rates</b> ({rate})",
        f"Search result, not opened: Other ({other})",
        f"No step gave this link: {made_up}",
    ]
    report = lxml.html.fromstring(export_task(service, task.id, "html"))
    assert f"says the bank ({rate}). See this." in report.text_content()
    assert report.xpath("//ul[@class='small']/li/text()") == receipt_details(answered)
