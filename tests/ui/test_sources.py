"""A link opens only if a step found its page."""

from PySide6.QtCore import Qt

from desktop_agent.events import Answered, Receipt, Source
from desktop_agent_ui.cards.answer import AnswerCard

FOUND, MADE_UP = "https://example.org/rates", "https://example.org/made-up"


def test_a_cited_source_opens_and_a_made_up_link_stays_text(qtbot, handed_over):
    receipt = Receipt(sources=(Source(FOUND, "Rates", opened=True),), unfound_links=(MADE_UP,))
    answer = Answered(f"See [the bank]({FOUND}#more) and [the other]({MADE_UP}).", (), receipt)
    qtbot.addWidget(card := AnswerCard(None, answer))
    card.resize(700, 120)
    card.show()
    card.show_with([])

    for words in ("bank", "other"):
        cursor = card.text.document().find(words)
        cursor.setPosition(cursor.position() - 2)
        place = card.text.cursorRect(cursor).center()
        qtbot.mouseClick(card.text.viewport(), Qt.MouseButton.LeftButton, pos=place)

    assert handed_over == [FOUND]
    assert card.text.toPlainText() == f"See the bank and the other ({MADE_UP})."
