import json

import pytest
from click.testing import CliRunner

from desktop_agent.cancel import Cancel
from desktop_agent.cli import models as commands
from desktop_agent.cli.commands import commands as desktop_agent
from desktop_agent.models.local_servers import ADDRESSES_VARIABLE
from desktop_agent.settings import ModelChoice, Places, load_settings
from tests.models.stand_ins import Hub, as_ollama
from tests.scripted import answer, refusal


@pytest.fixture
def command(own_places, monkeypatch):
    """In this process, which has imported litellm already."""
    monkeypatch.setattr(Places, "find", lambda: own_places)
    monkeypatch.setattr(commands, "cancel_on_signal", Cancel)
    return lambda *words, **more: CliRunner().invoke(desktop_agent, ["model", *words], **more)


def test_a_model_is_downloaded_listed_chosen_and_removed(command, server, own_places, monkeypatch):
    Hub(as_ollama(server))
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv(ADDRESSES_VARIABLE, server.url)

    def downloaded():
        offers = json.loads(command("list", "--json").stdout)["built_in"]
        return [offer["name"] for offer in offers if offer["downloaded"]]

    assert "desktop-agent model download" in command("test", "built-in").output
    assert "Choose one of qwen3-4b" in command("download", "nonsense").output
    assert downloaded() == []

    assert "Apache 2.0" in command("download", "smollm2-1.7b").output
    assert downloaded() == ["built-in/smollm2-1.7b"]
    assert f"ollama_chat/qwen3:latest --api-base {server.url}" in command("list").output

    assert "this computer" in command("use", "built-in/smollm2-1.7b").output
    assert load_settings(own_places.settings_file).model == ModelChoice("built-in/smollm2-1.7b")

    command("remove", "smollm2-1.7b")
    assert downloaded() == []


def test_a_test_sends_one_request_and_says_how_it_went(command, model):
    model.say(answer("OK"), refusal(503, "Down for repairs"))
    command("use", "any", "--api-base", model.url)
    good, bad = command("test"), command("test")
    assert (good.exit_code, bad.exit_code, len(model.requests)) == (0, 1, 2)
    assert "It works" in good.output
    assert "Down for repairs" in bad.output


def test_without_a_keychain_a_key_is_not_saved_and_the_variable_is_named(command):
    done = command("key", "anthropic", input="dummy-key-4821\n")
    assert done.exit_code == 1
    assert "no keychain" in done.output
    assert "ANTHROPIC_API_KEY" in done.output
    assert "dummy-key-4821" not in done.output
