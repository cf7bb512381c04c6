"""Help › Check for Updates, and what the window shows of an administrator's policy."""

from contextlib import closing

import pytest

from desktop_agent import __version__
from desktop_agent.service import updates
from tests.models.mock_server import Answer, MockServer

PAGE = "https://example.org/releases/99.1"


@pytest.fixture
def releases(tmp_path, monkeypatch):
    with closing(MockServer()) as server:
        monkeypatch.setattr(updates, "ADDRESS_FILE", tmp_path / "release-address.txt")
        updates.ADDRESS_FILE.write_text(f"{server.url}/latest")
        yield server


def test_updates_are_asked_for_on_a_click_and_only_then(releases, person, handed_over):
    releases.routes["/latest"] = {"tag_name": "v99.1", "html_url": PAGE, "body": "Notes"}
    assert releases.asked == []
    person.menu("Help", "Check for Updates")
    person.sees("Version 99.1 is available")
    person.click("Open the download page")
    assert (len(releases.asked), handed_over) == (1, [PAGE])

    for reply, words in [
        ({"tag_name": f"v{__version__}", "html_url": PAGE}, "is up to date"),
        ({"tag_name": "v99.1", "html_url": "file:///C:/setup.exe"}, "does not describe a release"),
        ({"tag_name": "<b>new</b>", "html_url": PAGE}, "does not describe a release"),
        (Answer(b"<html>Sign in to the Wi-Fi"), "does not describe a release"),
        (Answer(status=404), "names no release"),
    ]:
        releases.routes["/latest"] = reply
        person.menu("Help", "Check for Updates")
        person.sees(words)
        person.click("Close")

    updates.ADDRESS_FILE.unlink()
    person.menu("Help", "Check for Updates")
    person.sees("built without an address")


def test_what_the_administrator_has_fixed_is_shown_and_cannot_be_chosen(
    set_policy, open_window, folder
):
    set_policy(providers=["azure"], privacy="structure", network=False)
    person = open_window()
    person.window.choose_folder(folder)
    composer = person.window.composer
    assert composer.privacy_chip.text() == "Structure only ▾"
    assert composer.model_chip.text().endswith("not allowed ▾")
    for chip, choice in (
        (composer.privacy_chip, "Full data"),
        (composer.network_chip, "Network on"),
    ):
        chip.menu().aboutToShow.emit()
        offered = {action.text().split(":")[0]: action for action in chip.menu().actions()}
        assert not offered[choice].isEnabled()
        assert "administrator" in chip.toolTip()

    person.menu("File", "Settings")
    person.sees("Your administrator allows only these providers: azure.")
