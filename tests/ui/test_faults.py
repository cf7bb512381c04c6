"""What goes wrong is said plainly, with a way on, and nothing typed is lost."""

import socketserver
import tempfile
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtWidgets import QDialog

from desktop_agent.settings import ModelChoice, RunLimits, Settings, load_settings
from tests.marks import only_on_linux
from tests.scripted import answer, code


class Forbidding(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    def log_message(self, *_):
        pass


@only_on_linux
def test_an_engine_that_is_absent_stopped_or_refusing(
    open_window, service, model, folder, monkeypatch
):
    service.save_settings(replace(service.settings, engine="docker"))
    person = open_window()
    field = person.window.composer.field
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as bare, monkeypatch.context() as broken:
        socket = Path(bare, "docker.sock")
        broken.setenv("PATH", bare)
        broken.setenv("DOCKER_HOST", f"unix://{socket}")
        person.drop(folder)
        person.sees("Docker is not installed.")
        person.ask("Add up the sales")
        assert person.screen().count("Docker is not installed.") == 1
        assert field.toPlainText() == "Add up the sales"

        socket.touch()
        person.click("Retry")
        person.sees("Docker is installed but is not running.")
        person.wait_for_the_end()

        socket.unlink()
        with socketserver.UnixStreamServer(str(socket), Forbidding) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            person.click("Retry")
            person.sees("Docker does not give your account permission")
            person.wait_for_the_end()
            server.shutdown()

        person.window.check_sandbox()
        person.sees("The sandbox")
        person.until(lambda: "is not running" in person.screen(person.one(QDialog)))
        person.click("Set up")
        person.until(lambda: person.buttons("Check again"))
        person.click("Close")
    assert "Traceback" not in person.screen()
    assert field.toPlainText() == "Add up the sales"
    assert len(person.buttons("Retry")) == 1
    assert model.requests == []

    model.say(answer("Nothing to add up."))
    person.click("Retry")
    person.sees("Nothing to add up.")
    assert "Add up the sales" in model.last_told()
    assert field.toPlainText() == ""


def test_a_run_that_stops_at_the_cost_limit_offers_to_go_on(open_window, service, model, folder):
    priced = ModelChoice("openai/gpt-4o", model.url)
    service.save_settings(Settings(model=priced, limits=RunLimits(max_cost=0.0001)))
    model.say(code("1"), answer("All added up."))
    person = open_window()
    person.window.choose_folder(folder)
    person.ask("Add up the sales")
    person.sees("This run has cost")
    person.wait_for_the_end()
    assert len(model.requests) == 1

    person.click("Go on")
    person.sees("All added up.")


def test_a_folder_that_is_gone_is_named_and_the_request_is_kept(person, model, tmp_path):
    person.window.choose_folder(tmp_path / "unplugged")
    person.ask("Add up the sales")

    person.sees("unplugged does not exist")
    assert person.window.composer.field.toPlainText() == "Add up the sales"
    assert person.buttons("Choose another folder…")
    assert model.requests == []


def test_damaged_settings_are_named_and_replaced_only_on_purpose(open_window, places, tmp_path):
    places.settings_file.write_text("{ broken")
    person = open_window()
    person.sees("cannot be read")
    person.click("OK")
    person.window.choose_folder(tmp_path / "unplugged")
    person.click("Settings")
    person.sees("Saving replaces it.")
    assert places.settings_file.read_text() == "{ broken"

    person.click("Save")
    person.until(lambda: places.settings_file.read_text() != "{ broken")
    assert load_settings(places.settings_file).model == Settings().model


def test_a_newer_version_s_settings_are_never_replaced(open_window, places):
    newer = '{"version": 99, "engine": "another"}'
    places.settings_file.write_text(newer)
    person = open_window()
    person.sees("newer Desktop Agent")
    person.click("OK")
    person.click("Settings")
    person.sees("Changes here are not kept.")

    person.click("Save")
    person.until(lambda: not person.buttons("Save"))
    person.click("Settings")
    person.sees("Changes here are not kept.")
    assert places.settings_file.read_text() == newer
