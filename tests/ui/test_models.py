import pytest
from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QDialog, QListWidget

from desktop_agent.models.catalogue import OFFERS
from desktop_agent.models.local_servers import ADDRESSES_VARIABLE
from desktop_agent.settings import ModelChoice, Places, Settings
from desktop_agent_ui.models.chooser import SOURCES
from tests.models.mock_server import MockServer
from tests.models.stand_ins import Hub, as_ollama
from tests.scripted import answer, refusal, stall

OFFER = OFFERS[-1]


@pytest.fixture
def places(places, tmp_path):
    return Places(places.config, places.data, tmp_path / "cache")


@pytest.fixture
def server():
    server = MockServer()
    yield server
    server.close()


@pytest.fixture
def newcomer(service, open_window):
    service.save_settings(Settings())
    person = open_window()
    person.click("Choose a model…")
    return person


def go_to(person, source):
    person.named("Where the model comes from", QListWidget).setCurrentRow(SOURCES.index(source))


def save(person):
    person.click("Save")
    person.until(lambda: not person.buttons("Save") and not person.buttons("Cancel"))
    return person.window.backend.settings.model


def test_a_download_waits_for_consent_resumes_and_outlives_the_dialog(
    newcomer, server, places, monkeypatch
):
    hub = Hub(server)
    hub.most, hub.stalls = 100_000, True
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    newcomer.sees("1.1 GB · for 4 GB of memory · Apache 2.0")
    assert save(newcomer) == ModelChoice()
    assert server.asked == []

    newcomer.click("Settings")
    newcomer.click(f"Download {OFFER.label}")
    newcomer.sees("Downloading: ")
    assert save(newcomer) == ModelChoice(OFFER.model_name)
    newcomer.sees("downloading 20%")

    newcomer.click("Settings")
    newcomer.click("Cancel the download")
    hub.most, hub.stalls = None, False
    newcomer.click("Resume 1.1 GB")
    newcomer.until(OFFER.path(places).exists)
    newcomer.sees(f"{OFFER.name} · on this computer")
    assert hub.ranges == ["bytes=0-", "bytes=100000-"]

    newcomer.click(f"Remove {OFFER.label}")
    newcomer.click("Remove")
    newcomer.sees("Download 1.1 GB")
    assert not OFFER.path(places).exists()


def test_a_file_of_ones_own_is_chosen_and_a_bad_one_is_explained(newcomer, tmp_path):
    (file := tmp_path / "mine.gguf").write_text("<html>")
    newcomer.click("Choose a .gguf file…")
    newcomer.give_path(file)
    newcomer.sees("Your data stays on this computer.")
    newcomer.click("Test connection")
    newcomer.sees("is not a GGUF model")
    assert save(newcomer) == ModelChoice(str(file))


def test_a_server_on_this_computer_is_found_and_chosen(newcomer, server, monkeypatch):
    monkeypatch.setenv(ADDRESSES_VARIABLE, server.url)
    go_to(newcomer, "On this computer")
    newcomer.sees("No Ollama, LM Studio or llama.cpp server is running")
    as_ollama(server)
    newcomer.click("Look again")
    newcomer.click("qwen3:latest")
    assert save(newcomer) == ModelChoice("ollama_chat/qwen3:latest", server.url)

    newcomer.click("Settings")
    assert newcomer.until(lambda: newcomer.buttons("qwen3:latest"))[0].isChecked()


def test_a_connection_is_tested_with_what_is_typed_before_it_is_saved(newcomer, model, service):
    model.say(refusal(401, "Wrong key"), stall(), answer("OK"))
    go_to(newcomer, "Other")
    newcomer.sees("no keychain")
    for name, text in {"Address": model.url, "Model": "maker/name", "Key": "dummy-key"}.items():
        newcomer.fill(name, text)
    newcomer.click("Advanced")
    newcomer.named("Temperature").setValue(0)
    newcomer.named("Small-model help", QComboBox).setCurrentText("Always")

    newcomer.click("Test connection")
    newcomer.sees("Wrong key")
    newcomer.click("Test connection")
    newcomer.until(model.stalled.is_set)
    newcomer.click("Stop the test")
    newcomer.click("Test connection")
    newcomer.sees("It works")
    assert (model.requests[-1]["model"], model.requests[-1]["temperature"]) == ("maker/name", 0)
    assert model.headers[-1]["Authorization"] == "Bearer dummy-key"
    assert service.keys.get(model.choice) is None

    chosen = ModelChoice("openai/maker/name", model.url, small="on", temperature=0)
    assert save(newcomer) == chosen
    newcomer.sees("The key is kept in memory only")
    assert service.keys.get(chosen) == "dummy-key"


def test_a_provider_offers_its_models_and_asks_for_what_it_needs(newcomer):
    go_to(newcomer, "watsonx")
    names = newcomer.named("Model", QComboBox)
    newcomer.until(names.count)
    names.setCurrentIndex(0)
    name = names.currentText()
    newcomer.fill("Address", "https://region.example")
    newcomer.click("Save")
    newcomer.sees("Give the project.")
    newcomer.fill("Project", "ours")
    newcomer.sees("Your data is sent to region.example.")
    assert save(newcomer) == ModelChoice(
        f"watsonx/{name}", "https://region.example", project="ours"
    )


def test_looking_at_another_source_never_passes_for_choosing_it(person, model):
    person.click("Settings")
    go_to(person, "Built in")
    person.click("Save")
    person.sees("Download a model, or choose a file.")
    assert person.all(QDialog)
    assert person.window.backend.settings.model == model.choice


def test_saving_leaves_every_kind_of_choice_as_it_was(person):
    backend, address = person.window.backend, "https://server.example"
    for choice in [
        ModelChoice("built-in/qwen3-4b", context_tokens=4096),
        ModelChoice("anthropic/claude-x", temperature=0.35, reply_tokens=900, small="off"),
        ModelChoice("anthropic/claude-x", address),
        ModelChoice("azure/ours", address, api_version="2024-10-21"),
        ModelChoice("Maker/name", address, "text"),
        ModelChoice("openai/openai/gpt-oss-20b", address),
        ModelChoice("groq/x"),
        ModelChoice("ollama_chat/x"),
    ]:
        backend.change(replace(backend.settings, model=choice))
        person.click("Settings")
        assert save(person) == choice
