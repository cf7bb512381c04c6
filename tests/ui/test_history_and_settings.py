import gc
import subprocess
import sys
import weakref
from datetime import date

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLabel

from desktop_agent.events import Answered, Figure, RunEnded
from desktop_agent.settings import ModelChoice
from desktop_agent_ui.cards.step import StepCard
from desktop_agent_ui.dialogs.settings import SettingsDialog
from desktop_agent_ui.panels.history import day_name
from desktop_agent_ui.theme import DARK, colours
from tests.ui.recorded import LOCAL, step

MARKUP = '<b>bold</b> <img src="x.png"> R&D'


def test_search_rename_and_delete(past, open_window, service):
    past("Find duplicate customers")
    past("Revenue by region")
    person = open_window()
    person.until(lambda: len(person.history()) == 2)

    person.fill("Search tasks", "duplicate")
    person.until(lambda: list(person.history()) == ["Find duplicate customers"])
    person.open_from_history("Find duplicate customers")
    person.fill("Search tasks", "")
    person.menu("Task", "Rename")
    person.fill("Rename this task", "Twins")
    person.click("Save")
    person.until(lambda: set(person.history()) == {"Twins", "Revenue by region"})
    person.sees("Twins")

    person.menu("Task", "Delete")
    person.click("Delete")
    person.until(lambda: list(person.history()) == ["Revenue by region"])
    assert [task.title for task in service.tasks()] == ["Revenue by region"]
    assert "duplicate customers" not in person.screen()


def test_days_have_plain_names():
    today = date(2026, 3, 12)
    days = [today, date(2026, 3, 11), date(2026, 3, 9), date(2026, 1, 2), date(2025, 3, 12)]
    assert [day_name(day, today) for day in days] == [
        "Today",
        "Yesterday",
        "Monday",
        "2 January",
        "12 March 2025",
    ]


def test_the_cards_of_a_task_that_is_left_are_freed_at_once(past, open_window, request):
    past("Earlier", *step(1))
    person = open_window()
    person.open_from_history("Earlier")
    card = weakref.ref(person.one(StepCard))
    # It seldom makes a full round, and does not know how large a chart is.
    gc.disable()
    request.addfinalizer(gc.enable)
    person.click("New task")
    person.until(lambda: card() is None)


def test_a_long_task_holds_only_the_cards_near_the_view_and_figures_reach_back(past, open_window):
    steps = [event for n in range(1, 301) for event in step(n, stdout=f"{n * 1001}\n")]
    past("Long", *steps, Answered("It was 200200.", (Figure("200200", 7, 13, 200, "200200"),)))
    person = open_window()
    at_first = []
    person.window.tasks.shown.connect(
        lambda _: at_first.extend(card.step.number for card in person.all(StepCard))
    )
    person.open_from_history("Long")
    assert min(at_first) > len(steps) // 2 - 30

    def in_view():
        shown = (card for card in person.all(StepCard) if not card.visibleRegion().isEmpty())
        return [card.step.number for card in shown]

    assert in_view()[-1] == 300
    person.click_words(person.named("Answer"), "200200")
    output = person.named("Output of step 200")
    person.until(lambda: not output.visibleRegion().isEmpty())
    person.settle()
    assert not output.visibleRegion().isEmpty()

    person.press("Ctrl+T")
    person.press("Home")
    person.settle()
    assert in_view() == list(range(1, len(in_view()) + 1))
    person.until(lambda: len(person.all(StepCard)) < 60)
    person.press("End")
    assert in_view()[-1] == 300


def test_markup_in_outside_text_stays_text(past, open_window):
    past(
        MARKUP,
        *step(1, MARKUP, stdout=MARKUP, warnings=(MARKUP,)),
        Answered(MARKUP),
        RunEnded("failed", MARKUP),
    )
    person = open_window()
    person.open_from_history(MARKUP)
    person.click("Code of step 1")

    assert person.named("Answer").toPlainText() == MARKUP
    showing = [each for each in person.all(QLabel) if MARKUP in each.text()]
    assert len(showing) == 5
    assert {each.textFormat() for each in showing} == {Qt.TextFormat.PlainText}
    assert not any("<img" in each.toolTip() for each in [*showing, person.history()[MARKUP]])


def test_a_reopened_task_keeps_its_model_and_privacy(past, open_window, service):
    service.save_settings(replace(service.settings, model=ModelChoice("anthropic/large")))
    past("Salaries", privacy="structure")
    person = open_window()
    composer = person.window.composer
    assert composer.model_chip.text() == "large · sent to Anthropic ▾"

    person.open_from_history("Salaries")
    assert composer.model_chip.text() == "small · on this computer ▾"
    assert composer.privacy_chip.text() == "Structure only ▾"
    person.pick(composer.model_chip, "large")
    assert composer.model_chip.text() == "large · sent to Anthropic ▾"


def test_settings_are_checked_and_saved_and_the_key_is_in_no_file(person, service, places):
    service.save_settings(replace(service.settings, folder_notes={"/x": "Set meanwhile"}))
    person.click("Settings")
    person.fill("Model", "other")
    person.fill("Address", "localhost:1")
    person.click("Save")
    person.sees("is not the address of a server")

    person.fill("Address", LOCAL.api_base)
    person.fill("Key", "dummy-key-4821")
    pages = person.one(SettingsDialog).tabs
    pages.setCurrentIndex(1)
    person.named("Steps in a run").setValue(7)
    pages.setCurrentIndex(2)
    person.click("Review new files too")
    person.named("Theme", QComboBox).setCurrentText("Dark")
    person.click("Save")

    person.sees("The key is kept in memory only")
    saved = person.until(lambda: service.settings.model.name == "openai/other" and service.settings)
    assert (saved.limits.max_steps, saved.apply, saved.theme) == (7, "none", "dark")
    assert saved.folder_notes == {"/x": "Set meanwhile"}
    assert colours() == DARK
    assert service.keys.get(saved.model) == "dummy-key-4821"
    assert not any(b"dummy-key" in f.read_bytes() for f in places.config.rglob("*") if f.is_file())


def test_the_window_is_ready_before_anything_slow_is_imported():
    program = "import sys, desktop_agent_ui.window; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    slow = {
        "desktop_agent.service",
        "desktop_agent.folder",
        "litellm",
        "docker",
        "markdown_it",
        "pygments",
        "keyring",
    }
    assert "desktop_agent_ui.window" in loaded
    assert not loaded & slow
