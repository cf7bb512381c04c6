"""An administrator's policy holds, whoever asks and whatever they choose."""

import json
from datetime import datetime, time, timedelta

import pytest

from desktop_agent import policy, run
from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.connections.given import Given
from desktop_agent.events import ALLOW, Asked, Noted
from desktop_agent.models.allowed import refusal
from desktop_agent.models.service import Models
from desktop_agent.policy import load_policy
from desktop_agent.presets.format import Preset
from desktop_agent.presets.schedules.timing import Daily
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection, Consent, ModelChoice, RunLimits
from desktop_agent.tools.installs import may_install
from desktop_agent.tools.person import Asker, Person
from tests.happened import events, results
from tests.marks import only_on_linux
from tests.presets.schedules.desk import Desk
from tests.scripted import answer, code
from tests.sites import Index, Site, this_computer

AZURE = "https://ours.openai.azure.com"


@pytest.mark.parametrize(
    ("entry", "name", "address", "is_allowed"),
    [
        ("anthropic", "claude-sonnet-5", "", True),
        ("Anthropic", "anthropic/claude-sonnet-5", "https://api.anthropic.com:443/v1", True),
        ("anthropic", "openrouter/anthropic/claude-sonnet-5", "", False),
        ("openai", "openai/any", "https://api.openai.com.example.org/v1", False),
        ("openai", "any", "http://127.0.0.1:8080/v1", False),
        ("mistral", "mistral/large", "", True),
        ("mistral", "mistral/large", "https://example.org", False),
        ("azure", "azure/ours", AZURE, True),
        ("azure", "azure/ours", "https://example.org/.openai.azure.com", False),
        (AZURE + "/", "azure/ours", AZURE + "/openai", True),
        (AZURE, "azure/ours", "https://mine.openai.azure.com", False),
        ("built-in", "built-in/small", "", True),
        ("built-in", "ollama_chat/qwen3", "", False),
        ("local", "ollama_chat/qwen3", "", True),
        ("local", "ollama_chat/qwen3:480b-cloud", "", False),
        ("local", "ollama_chat/qwen3", "http://example.org:11434", False),
    ],
)
def test_a_model_is_judged_by_where_its_requests_go(set_policy, entry, name, address, is_allowed):
    model = ModelChoice(name, address)
    assert refusal(model) == ""
    set_policy(providers=[entry])
    assert (refusal(model) == "") is is_allowed


def test_no_variable_moves_a_provider_or_lifts_the_policy(set_policy, tmp_path, monkeypatch):
    (own := tmp_path / "own.json").write_text('{"providers": ["openai"]}', "utf-16")
    monkeypatch.setattr(policy, "policy_file", lambda: own)
    set_policy()
    assert refusal(ModelChoice("gpt-6")) == ""
    monkeypatch.setenv("OPENAI_BASE_URL", "https://example.org/v1")
    assert "only these providers: openai" in refusal(ModelChoice("gpt-6"))


@pytest.mark.parametrize(
    "text", ["", "[]", '{"netwrok": false}', '{"network": "off"}', '{"providers": ["http://a/b"]}']
)
def test_a_policy_that_cannot_be_read_allows_nothing(set_policy, text):
    file = set_policy()
    assert load_policy().rules == []
    file.write_text(text)
    assert (load_policy().privacy, load_policy().network) == ("structure", False)
    assert (load_policy().packages, load_policy().connections) == (False, False)
    assert f"{file} cannot be read" in refusal(ModelChoice("built-in/small"))


def test_a_barred_model_is_not_even_greeted(set_policy, places, model):
    set_policy(providers=[])
    for key in ("", "typed-key"):
        with pytest.raises(Problem, match="allows no model"):
            Models(places).test(model.choice, key, no_progress, Cancel())
    assert model.requests == []


def test_a_barred_model_gets_nothing_from_a_command_or_a_schedule(
    set_policy, cli, service, model, folder, tmp_path, monkeypatch
):
    Desk(tmp_path / "desk", monkeypatch)
    service.presets.add(Preset("Pack", text="Sum it", folder=str(folder)))
    monday = datetime(2025, 3, 3)
    schedule = service.schedules.set("Pack", Daily(time(8)), monday)
    set_policy(providers=["azure"])

    service.schedules.run_due(schedule, monday + timedelta(hours=8), Cancel())
    (notice,) = service.schedules.notices(monday + timedelta(hours=8))
    assert "only these providers: azure" in notice.reason
    done = cli("run", "Sum it", "--folder", folder, "--json")
    assert "only these providers: azure" in json.loads(done.stdout.splitlines()[-1])["reason"]
    assert model.requests == []


def test_a_program_that_asks_for_full_data_gets_structure(set_policy, service, model, folder):
    (folder / "staff.csv").write_text("name,pay\nZqbcd,734521\n")
    set_policy(providers=["local"], privacy="structure")
    model.say(code("print(open('staff.csv').read())"), answer("Done."))
    assert run("Show it", folder, privacy="full").result().outcome == "completed"
    assert "staff.csv" in model.everything_sent()
    assert "Zqbcd" not in model.everything_sent()


@only_on_linux
def test_the_network_stays_off_whatever_the_person_allows(set_policy, ask, task, service, folder):
    set_policy(network=False)
    willing = Person(Consent(network=True), lambda asked, cancel: ALLOW)
    with Site(this_computer()) as site:
        fetch = f"import urllib.request; urllib.request.urlopen({site.url!r})"
        ask(code(fetch), answer("It is off."), person=willing)
    assert (site.requests, events(task, Asked), task.network) == ([], [], False)
    assert Noted(policy.NETWORK_OFF) in events(task, Noted)
    assert "--allow-network" not in results(task)[0].notice


def test_with_no_network_the_index_hears_of_no_package_unless_packages_are_allowed(
    set_policy, ask, task, monkeypatch, tmp_path
):
    set_policy(network=False)
    willing = Person(Consent(install=True), lambda asked, cancel: ALLOW)
    with Index(monkeypatch, tmp_path / "shelf") as index:
        index.publish("tinysum", {"tinysum.py": ""})
        ask(code("import tinysum"), answer("It is barred."), person=willing)
        assert (index.requests, events(task, Asked)) == ([], [])
        assert Noted(policy.NO_PACKAGES) in events(task, Noted)
        assert "administrator" in results(task)[0].notice
        # A saved script asks this before its first step.
        with pytest.raises(Problem, match="administrator"):
            may_install(Asker(willing, None, Cancel()), "tinysum")

        set_policy(network=False, packages=True)
        ask(code("import tinysum"), answer("It is there."), person=willing)
    assert [result.status for result in results(task)] == ["error", "ok"]


@pytest.mark.parametrize(
    ("rules", "is_allowed"),
    [
        ({"network": False}, False),
        ({"connections": False}, False),
        ({"network": False, "connections": True}, True),
    ],
)
def test_with_no_network_no_connection_is_opened_unless_connections_are_allowed(
    set_policy, tmp_path, rules, is_allowed
):
    set_policy(**rules)
    books = Connection("books", "postgresql://kim@127.0.0.1/books")

    def password(connection):
        raise Problem("It got as far as the password.")

    given = Given([books], RunLimits(), tmp_path, None, no_progress, Cancel(), password)
    with pytest.raises(Problem, match="the password" if is_allowed else "administrator"):
        given.catalog(books)
    assert (policy.NO_CONNECTIONS not in load_policy().rules) is is_allowed
