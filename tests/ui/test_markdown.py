"""An answer can show what the task made, and nothing else."""

import re
from typing import get_args

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QTextCharFormat

from desktop_agent.events import Figure, Mark
from desktop_agent_ui.views.markdown import MarkdownView, figure_hint, named_path


@pytest.fixture
def view(qtbot):
    qtbot.addWidget(view := MarkdownView("Answer", pixels=15))
    view.resize(600, 100)
    view.show()
    return view


def red_square():
    image = QImage(80, 80, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.red)
    return image


def shows_red(view):
    drawn, red = view.grab().toImage(), QColor("red")
    return any(
        drawn.pixelColor(x, y) == red
        for x in range(0, drawn.width(), 10)
        for y in range(0, drawn.height(), 10)
    )


def look_of(view, words):
    return view.document().find(words).charFormat()


def test_no_picture_loads_unless_the_task_made_it(view, tmp_path, monkeypatch):
    red_square().save(str(secret := tmp_path / "secret.png"))
    monkeypatch.chdir(tmp_path)
    view.show_markdown(
        f"![a]({secret}) ![b]({secret.as_uri()}) ![c](secret.png) <img src='{secret}'> "
        "![d][x] ![e](picture:0)\n\n"
        f"[x]: {secret}\n\n<table background='{secret}'><tr><td>cell</td></tr></table>"
    )
    assert "<img" not in view.toHtml()
    assert not shows_red(view)

    view.show_markdown("![chart](./out/chart%201.png)", pictures={"out/chart 1.png": red_square()})
    assert shows_red(view)


def test_only_the_tasks_own_files_become_links(view):
    view.show_markdown(
        "[site](https://example.org/?q=1) <https://example.org> [system](/etc/passwd) "
        "[forged](target:0) [made](sandbox:/work/out.csv)",
        files=["out.csv"],
    )
    assert len(re.findall("<a href", view.toHtml())) == 1
    assert look_of(view, "made").isAnchor()
    assert "site (https://example.org/?q=1)" in view.toPlainText()


@pytest.mark.parametrize(
    "address", ["https://example.org/out.csv", "//server/out.csv", "../out.csv", "a-out.csv"]
)
def test_an_address_that_only_resembles_a_made_file_is_not_it(address):
    assert named_path(address, ["out.csv"]) is None


def test_tags_stay_text_and_swallow_nothing(view):
    text = "It is <class 'int'> & <script>x</script> &#xf8f0;7&#xf8f1; to the end"
    view.show_markdown(text)
    assert view.toPlainText() == "It is <class 'int'> & <script>x</script> to the end"


def test_figures_are_linked_or_marked_wherever_they_stand(view):
    text = "😀 **1,200** and `77` and [up 14%](out.csv)\n\n| a |\n|--:|\n| 3.5 |"
    steps = {"1,200": 1, "77": 1, "14%": None, "3.5": None}
    figures = [Figure(t, text.index(t), text.index(t) + len(t), step) for t, step in steps.items()]
    view.show_markdown(text, figures, files=["out.csv"])

    assert view.toPlainText().split() == [
        "😀",
        "1,200",
        "and",
        "77",
        "and",
        "up",
        "14%",
        "a",
        "3.5",
    ]
    for words, step in steps.items():
        look = look_of(view, words)
        assert look.isAnchor()
        assert (look.underlineStyle() == QTextCharFormat.UnderlineStyle.DotLine) == (step is None)
    assert not look_of(view, "and").isAnchor()


@pytest.mark.parametrize("name", ["Management pack.xlsx", "out/Sales (1) copy.xlsx"])
def test_a_link_may_name_a_file_with_spaces(view, name):
    view.show_markdown(f"See [{name}]({name}) (new) and `[a](b c.txt)`.", files=[name])
    assert view.toPlainText() == f"See {name} (new) and [a](b c.txt)."
    assert look_of(view, name).isAnchor()


def test_a_currency_sign_has_its_amounts_colour(view):
    view.show_markdown("**£1,200** or 77 €.", [Figure("1,200", 3, 8, 1), Figure("77", 14, 16, 1)])
    assert view.toPlainText() == "£1,200 or 77 €."
    assert look_of(view, "£").anchorHref() == look_of(view, "1,200").anchorHref() != ""
    assert look_of(view, "€").anchorHref() == look_of(view, "77").anchorHref() != ""


def test_the_hint_says_why_a_figure_is_marked():
    hints = {mark: figure_hint(Figure("5", 0, 1, None, "-5", mark)) for mark in get_args(Mark)}
    assert "typed into the code" in hints["typed"]
    assert "-5, which has the opposite sign" in hints["sign"]
    assert len(set(hints.values())) == len(hints)
