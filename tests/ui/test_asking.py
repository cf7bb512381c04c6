"""Questions, consent, the network, and the cards of tools and sub-agents."""

import json

import pytest
from PySide6.QtWidgets import QApplication

from desktop_agent.cancel import Cancel
from desktop_agent.events import ALLOW, REFUSE, Asked, Replied, ReplyGrew
from desktop_agent.history.receipt_text import NETWORK_WARNING
from desktop_agent_ui import notifications
from desktop_agent_ui.cards.question import QuestionCard
from desktop_agent_ui.cards.step import StepCard
from desktop_agent_ui.live_run import LiveRun
from tests.presets.schedules.desk import Desk
from tests.scripted import Reply, answer, code
from tests.ui.recorded import step, within

# As DuckDB fails when it is asked for an address.
FETCH = "raise OSError('The extension httpfs could not be loaded')"


def asks(question, *choices):
    return Reply(calls=[("ask", {"caption": "Ask", "question": question, "choices": choices})])


@pytest.fixture
def notices(tmp_path, monkeypatch):
    """What the desktop was asked to show."""
    return Desk(tmp_path / "desk", monkeypatch).notices


def test_a_run_waits_for_a_reply_for_consent_and_for_stop(
    person, model, folder, service, notices, qtbot, monkeypatch
):
    chip = person.window.composer.network_chip
    model.say(asks("Which year?", "2024", "2025"), asks("Which currency?"), code(FETCH))
    model.say(answer("I could not fetch it."))
    person.drop(folder)
    person.start("Add it up")

    person.click("2025")
    person.sees("You replied: 2025")
    person.until(lambda: QApplication.focusWidget() is person.named("Your reply"))
    assert model.last_told().strip().endswith("2025")
    qtbot.keyClicks(QApplication.focusWidget(), "Swiss francs")
    person.press("Return")
    person.sees("You replied: Swiss francs")
    person.sees(NETWORK_WARNING)
    person.until(lambda: QApplication.focusWidget() in person.buttons(REFUSE))
    person.press("Return")
    person.wait_for_the_end()
    assert "You did not allow this" in person.screen()
    assert [card.step.tool for card in person.all(StepCard)] == ["python"]
    assert chip.text() == "Network off ▾"
    assert QApplication.focusWidget() is person.window.composer.field
    assert notices() == []

    monkeypatch.setattr(notifications, "LONG_SECONDS", 0)
    # As when another program is in front.
    monkeypatch.setattr(QApplication, "activeWindow", lambda: None)
    model.say(answer("Secret figures."), asks("Go on?"))
    person.ask("Think it over")
    person.until(lambda: notices() == ["Done Think it over"])
    person.pick(chip, "Network on")
    person.click("Turn on")
    person.start("Once more")
    person.until(lambda: notices()[1:] == ["Waiting for your reply Once more"])
    assert service.open_task(person.window.task.id).network

    assert not person.window.close()
    person.sees("A task is still running")
    person.click("Cancel")
    assert person.window.task.waiting
    person.window.close()
    person.click("Stop and quit")
    assert not person.window.isVisible()
    person.quit()
    assert [task.outcome for task in service.tasks()] == ["stopped"]


def test_the_network_is_off_for_each_new_task_and_on_only_after_a_warning(
    past, open_window, tmp_path
):
    asked = Asked("network", "Turn the network on?", (ALLOW, REFUSE), warning=NETWORK_WARNING)
    past("Prices", asked, Replied(ALLOW))
    person = open_window()
    chip = person.window.composer.network_chip
    person.pick(chip, "Network on")
    person.sees(NETWORK_WARNING)
    person.until(lambda: QApplication.focusWidget() in person.buttons("Cancel"))
    person.press("Return")
    assert chip.text() == "Network off ▾"

    person.pick(chip, "Network on")
    person.click("Turn on")
    assert chip.text() == "Network on ▾"
    person.window.choose_folder(tmp_path / "unplugged")
    assert chip.text() == "Network off ▾"

    person.open_from_history("Prices")
    assert chip.text() == "Network on ▾"
    assert "You allowed this" in person.screen()
    assert not person.buttons(ALLOW)
    person.click("New task")
    assert chip.text() == "Network off ▾"


def test_a_tool_shows_its_arguments_and_a_sub_agent_stands_inside_its_step(past, open_window):
    arguments = json.dumps({"query": "Zürich", "most": 3})
    search = step(3, "Search", "web_search", arguments, value='{"hits":[1]}')
    consent = Asked("tool", "Allow the search?", (ALLOW, REFUSE), "web_search")
    inner = step(2, "Check it", "checker", "{}", "talk", value="Checked.")
    outer = step(1, "Look it up", "researcher", "{}", "talk", value="It is **42**.")
    searching = [*within(2, search[0]), (0, consent), (0, Replied(ALLOW)), *within(2, search[1])]
    past("Nested", outer[0], *within(1, inner[0], *searching, inner[1]), outer[1], *step(4))
    person = open_window()
    person.open_from_history("Nested")

    cards = {card.step.number: card for card in person.all(StepCard)}
    inside = {n: {c.step.number for c in person.all(StepCard, card)} for n, card in cards.items()}
    assert inside == {1: {2, 3}, 2: {3}, 3: set(), 4: set()}
    assert person.all(QuestionCard, cards[2])
    assert person.named("Reply in step 1").toPlainText() == "It is 42."
    assert "Web search · 0.1 s" in person.screen(cards[3])
    person.click("Details of step 3")
    assert person.named("Arguments of step 3").toPlainText() == (
        '{\n  "query": "Zürich",\n  "most": 3\n}'
    )
    assert person.named("Result of step 3").toPlainText().startswith('{\n  "hits"')


def test_a_late_click_does_not_answer_the_next_question():
    run, first, second = LiveRun(), Asked("tool", "Allow?"), Asked("tool", "Allow?")
    run.answer(first, ALLOW)
    run.answer(second, REFUSE)
    assert run.ask(second, Cancel()) == REFUSE


def test_a_reply_that_begins_again_drops_its_first_start():
    run = LiveRun()
    for piece in (ReplyGrew("The tot", "Hm"), ReplyGrew(afresh=True), ReplyGrew("It is 7.")):
        run.take(piece)
    assert (run.reply, run.reasoning) == ("It is 7.", "")
