import keyring
import pytest
from keyring.backend import KeyringBackend

from desktop_agent.models.keys import Keys
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from tests.happened import results
from tests.scripted import answer, code, refusal

KEY = "dummy-key-4821"
LOOK_AROUND = "import os; print(dict(os.environ))"


class Keychain(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.secrets[service, username] = password

    def delete_password(self, service, username):
        del self.secrets[service, username]


@pytest.fixture
def install():
    before = keyring.get_keyring()
    yield keyring.set_keyring
    keyring.set_keyring(before)


@pytest.mark.parametrize("has_keychain", [True, False])
def test_a_key_is_in_the_keychain_or_in_memory_and_nowhere_else(
    has_keychain, install, service, ask, task, model, cli, tmp_path, caplog
):
    if has_keychain:
        install(Keychain())
    caplog.set_level("DEBUG")
    assert service.keys.has_keychain() is has_keychain
    assert service.keys.set(model.choice, KEY) is has_keychain

    run = ask(code(LOOK_AROUND), answer("Done"))
    assert ask(refusal(401, f"{KEY} has expired")).outcome == "failed"
    assert cli("preset", "save", run.run, "Look").returncode == 0
    assert cli("preset", "export", "Look", tmp_path / "look.yaml").returncode == 0

    assert model.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "PATH" in results(task)[0].stdout
    assert KEY not in model.everything_sent() + caplog.text
    files = [file for file in tmp_path.rglob("*") if file.is_file()]
    assert {"settings.json", "look.yaml"} <= {file.name for file in files}
    assert [file for file in files if KEY.encode() in file.read_bytes()] == []
    assert Keys().get(model.choice) == (KEY if has_keychain else None)


def test_a_key_can_be_forgotten(install):
    install(keychain := Keychain())
    Keys().set(ModelChoice("openai/x"), KEY)
    Keys().set(ModelChoice("openai/y"), "")
    assert keychain.secrets == {}


def test_a_back_end_that_writes_an_ordinary_file_is_no_keychain(install):
    install(plain := type("Plaintext", (Keychain,), {"__module__": "keyrings.alt.file"})())
    keys = Keys()
    assert keys.set(ModelChoice("openai/x"), KEY) is False
    assert (plain.secrets, keys.get(ModelChoice("openai/x"))) == ({}, KEY)


@pytest.mark.parametrize("pasted", ["two\nlines", "“quoted”"])
def test_a_badly_pasted_key_is_refused(pasted):
    with pytest.raises(Problem, match="Copy it again"):
        Keys().set(ModelChoice("openai/x"), pasted)
