"""From an empty home to a chart, and to a first task of one's own."""

import sys
import threading

from PySide6.QtWidgets import QApplication

from desktop_agent.engines import remedies
from desktop_agent.service.example import BUNDLE
from desktop_agent.settings import BUNDLE_VARIABLE, Settings
from desktop_agent_ui.cards.text_cards import NoticeCard
from desktop_agent_ui.views.picture import Picture
from desktop_agent_ui.views.table import TableView
from tests.marks import only_on_linux
from tests.ui.driver import shown_rows


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_one_click_gives_a_chart_however_the_download_goes(
    open_window, service, prepared, monkeypatch
):
    attempts, outcomes, go_on = [], ["cancelled", "fails", "works"], threading.Event()

    def slow_download(engine, progress, cancel):
        """The real one takes minutes, and tests/engines/test_preparing.py runs it."""
        attempts.append(engine)
        if outcomes:
            progress("Downloading pandas", 0.2)
            while not go_on.is_set():
                cancel.sleep(0.02)
            if outcomes.pop(0) == "fails":
                raise remedies.installation_failed("Docker", ["The connection was reset"])

    monkeypatch.setattr(type(prepared), "prepare", slow_download)
    service.save_settings(Settings(engine="docker" if sys.platform == "linux" else "auto"))
    person = open_window()
    person.sees("about 350 MB")
    assert attempts == []

    person.window.prepare_for_newcomer()
    person.sees("Downloading pandas")
    person.click("Cancel")
    person.until(lambda: person.buttons("Resume"))
    outcomes.pop(0)

    person.click("Try the example")
    person.sees("The example starts as soon as the sandbox is ready")
    go_on.set()
    person.sees("because the download server cannot be reached")
    assert "The connection was reset" not in person.screen()
    person.click("Show details")
    person.sees("The connection was reset")
    person.click("Retry")
    person.one(Picture)
    person.sees("Read 8 of 8 data files")
    person.wait_for_the_end()
    assert shown_rows(person.one(TableView))[0][0] == "Harbour"
    assert not person.all(NoticeCard)
    person.click("Show receipt")
    person.sees('"Revenue": read with a decimal comma\n')

    folder, bundled = person.window.task.folder, contents(BUNDLE / "files")
    assert contents(folder) == bundled
    person.click("Apply 3 changes")
    person.sees("3 changes applied")
    assert contents(folder)["summary.xlsx"] != bundled["summary.xlsx"]
    person.click("Undo 3 changes")
    person.sees("These changes were undone")
    assert contents(folder) == bundled


@only_on_linux
def test_with_no_registry_one_click_gives_a_chart_and_says_how(person, engine_named, monkeypatch):
    engine_named("bubblewrap")
    monkeypatch.setenv("DESKTOP_AGENT_BASE_IMAGE", "127.0.0.1:1/absent")
    person.window.prepare_for_newcomer()
    person.sees("The sandbox runs on Bubblewrap instead.")
    person.click("Try the example")
    person.one(Picture)
    person.wait_for_the_end()
    assert any("on Bubblewrap instead" in str(each.event) for each in person.window.task.log)


def test_with_no_engine_the_page_gives_the_steps_for_this_system(person, monkeypatch):
    def no_engine(*_):
        raise remedies.none_installed()

    with monkeypatch.context() as bare:
        bare.setattr("desktop_agent.engines.choose.find_engine", no_engine)
        bare.setattr(remedies.platform, "system", lambda: "Windows")
        person.window.prepare_for_newcomer()
        person.sees("2. Install Docker Desktop")
        person.click("Copy the command")
        assert QApplication.clipboard().text() == "wsl --install"
    person.click("Retry")
    person.sees("The sandbox is ready")


def test_a_new_folder_suggests_tasks_from_its_columns(person, folder, model):
    (folder / "jan.csv").write_text("<b>Region</b>,Profit & loss\nNorth,7.5\nSouth,5\n")
    person.drop(folder)
    suggestion = "Chart Profit & loss by <b>Region</b> in “jan.csv”"
    person.click(suggestion)

    assert person.window.composer.field.toPlainText() == suggestion
    assert model.requests == []


def test_no_download_is_announced_where_a_bundle_has_the_libraries(
    open_window, monkeypatch, tmp_path
):
    monkeypatch.setenv(BUNDLE_VARIABLE, str(tmp_path / "libraries.zip"))
    person = open_window()
    person.sees("It is set up once")
    assert "downloaded" not in person.screen()
