"""The window can be used by keyboard, by screen reader, in either theme and on a small screen."""

import getpass
from itertools import pairwise, product

import pytest
from msgspec.structs import replace
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAccessible, QColor, QGuiApplication
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QPushButton,
    QSplitter,
    QTabWidget,
    QWidget,
)

from desktop_agent.events import Answered, FilesMade, MadeFile, RunEnded
from desktop_agent.settings import ModelChoice
from desktop_agent_sandbox.protocol.steps import StepError
from desktop_agent_ui.cards.step import StepCard
from desktop_agent_ui.theme import DARK, LIGHT
from tests.ui.recorded import step

LONG_NAME = ModelChoice("openrouter/" + "very-long-name-" * 8)


@pytest.fixture
def busy(past, open_window, folder):
    """A window with a task in it."""
    (folder / "sales.csv").write_text("a\n1\n")
    made = FilesMade((MadeFile("n" * 90 + ".txt", 2, text="hi"),))
    events = (
        *step(1, "y" * 300, stdout="7"),
        *step(2, "t" * 99, "u" * 64, "{}"),
        Answered("z" * 300),
    )
    past("Earlier")
    past("x" * 300, *events, made, model=LONG_NAME, privacy="structure")
    person = open_window()
    person.open_from_history(person.until(lambda: next(iter(person.history()), None)))
    person.click("Code of step 1")
    person.sees("1 file")
    return person


def controls(person, within):
    tab = Qt.FocusPolicy.TabFocus.value
    return [
        each
        for each in person.all(QWidget, within)
        if each.focusPolicy().value & tab and each.isEnabled() and each.focusProxy() is None
    ]


def nameless(person, within):
    def name(widget):
        return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)

    return [each for each in controls(person, within) if not any(map(str.isalpha, name(each)))]


def test_every_control_has_a_name_for_a_screen_reader(busy):
    for tab in range(busy.one(QTabWidget).count()):
        busy.tab(tab)
        assert nameless(busy, busy.window) == []
    for menu, item in [
        ("File", "Settings"),
        ("Task", "Rename"),
        ("Presets", "New Preset"),
        ("Presets", "Notes"),
        ("Help", "About"),
    ]:
        busy.menu(menu, item)
        dialog = busy.one(QDialog)
        assert nameless(busy, dialog) == [], item
        for tabs in busy.all(QTabWidget, dialog):
            for page in range(tabs.count()):
                tabs.setCurrentIndex(page)
                assert nameless(busy, dialog) == [], tabs.tabText(page)
        dialog.reject()


def test_tab_reaches_every_control_in_the_order_of_reading_and_shows_where_it_is(busy):
    field, reached = busy.window.composer.field, []
    busy.press("Ctrl+L")
    while field not in reached:
        busy.press("Tab")
        reached.append(here := QApplication.focusWidget())
        assert len(reached) < 80
        assert not here.visibleRegion().isEmpty(), here
    assert set(reached) == set(controls(busy, busy.window))
    names = [each.accessibleName() or each.text() for each in reached]
    order = ["Right pane", "New task", "Presets", "Tasks", "Code of step 1", "Answer"]
    assert list(dict.fromkeys(name for name in names if name in order)) == order

    for before, control in pairwise(reached[:-1]):
        before.setFocus()
        without = control.grab().toImage()
        control.setFocus()
        assert control.grab().toImage() != without, control.accessibleName()


def test_shortcuts(busy):
    window, clipboard = busy.window, QGuiApplication.clipboard()
    actions = [a for menu in window.menus.values() for a in menu.actions()]
    keys = list(filter(None, (action.shortcut().toString() for action in actions)))
    assert len(keys) == len(set(keys))

    busy.press("Ctrl+]")
    busy.until(lambda: window.history.titles[window.task.id] == "Earlier")
    busy.press("Ctrl+2")
    assert busy.one(QTabWidget).currentIndex() == 1
    busy.press("Ctrl+N")
    assert window.task.id is None
    clipboard.setText("売上を集計して")
    busy.menu("Edit", "Paste")
    busy.press("Ctrl+V")
    assert window.task.draft == "売上を集計して" * 2


@pytest.mark.parametrize("size", [(1024, 700), (900, 480)])
def test_nothing_is_cut_off_in_a_small_window(busy, size):
    busy.window.resize(*size)
    # Layouts settle over a few turns of the event loop.
    busy.qtbot.wait(200)
    assert busy.window.size().toTuple() == size
    for each in busy.all(QPushButton):
        assert each.width() >= each.minimumSizeHint().width(), each.text()
        assert each.geometry().right() < each.parentWidget().width(), each.text()
    assert cards_line_up_with_the_composer(busy)


def cards_line_up_with_the_composer(person):
    box, card = person.window.composer.field.parentWidget(), person.one(StepCard)
    return (
        len({(each.mapTo(person.window, QPoint()).x(), each.width()) for each in (box, card)}) == 1
    )


def test_cards_keep_their_edges_as_the_scroll_bar_comes_and_goes(busy):
    bar = busy.named("Transcript").verticalScrollBar()
    for size, scrolls in [((1000, 480), True), ((990, 1200), False), ((1000, 480), True)]:
        busy.window.resize(*size)
        busy.until(lambda scrolls=scrolls: bar.isVisible() == scrolls)
        busy.settle()
        assert cards_line_up_with_the_composer(busy)


def test_the_layout_is_remembered(person, open_window, service):
    person.window.resize(900, 640)
    person.one(QSplitter).setSizes([172, 440, 286])
    panes = person.one(QSplitter).sizes()
    person.window.close()
    person.until(lambda: service.settings.panes)

    again = open_window(size=None)
    assert again.window.height() == 640
    assert again.one(QSplitter).sizes() == panes


def test_diagnostics_hold_nothing_of_the_person(past, open_window, service, folder):
    model = ModelChoice("openai/ft-Acme", "https://user:Acme-key@llm.Acme.example/v1")
    service.save_settings(replace(service.settings, model=model, tools_allowed=("Acme",)))
    own = step(1, "Acme", "Acme", "Acme", status="error", error=StepError("AcmeError", "Acme"))
    usual = step(2, status="error", error=StepError("KeyError", "Acme"), stdout="Acme")
    past("Acme", *own, *usual, RunEnded("failed", f"Acme in {folder}"), model=model)
    person = open_window()
    person.open_from_history("Acme")
    person.menu("Help", "Copy Diagnostics")

    text = QGuiApplication.clipboard().text()
    person.sees(text)
    assert "tool error 1, python KeyError 1" in text
    for private in ("acme", "sales", "/", getpass.getuser()):
        assert private not in text.lower()


def test_about_lists_the_licences(person):
    person.menu("Help", "About")
    text = person.until(person.named("Licences").toPlainText)
    assert "Lesser General Public License" in text
    assert "\nlitellm " in text
    assert "── click ──" in text
    assert "\npytest " not in text


def contrast(*colours):
    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
            for c in QColor(colour).getRgbF()[:3]
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted(map(luminance, colours))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("look", [LIGHT, DARK], ids=["light", "dark"])
def test_contrast_meets_wcag_aa(look):
    inks = look.text, look.muted, look.link, look.good, look.caution, look.bad, look.keyword
    grounds = look.page, look.panel, look.tint, look.caution_tint
    text = [
        *product(inks, grounds),
        *product((look.text, look.muted), [look.selected]),
        *product(["white"], (look.accent, look.accent_pressed)),
    ]
    assert [pair for pair in text if contrast(*pair) < 4.5] == []
    assert [ground for ground in (look.page, look.panel) if contrast(look.accent, ground) < 3] == []
