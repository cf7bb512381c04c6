"""Word, PowerPoint and PDF files in the window."""

from PySide6.QtWidgets import QTabWidget, QTreeWidget

from desktop_agent_sandbox.documents.reading import document_text
from desktop_agent_sandbox.protocol.documents import Document, Paragraph, Part, Span
from desktop_agent_ui.documents.pane import DocumentPane
from desktop_agent_ui.documents.view import DocumentView
from tests.documents import deck, memo, pdf_of, terms
from tests.scripted import answer, code

WORK = """
import docx, pptx
print(read_table('sales.csv').net.sum())
terms = docx.Document('terms.docx')
first, second = terms.paragraphs
first.text, second.text = first.text.replace('OldCo', 'NewCo'), ''
terms.save('terms.docx')
slides = pptx.Presentation('deck.pptx')
slides.slides[0].shapes.title.text = 'April sales'
slides.save('April.pptx')
memo = docx.Document()
memo.add_heading('Memo', 1)
memo.add_paragraph('Net sales were £460,099.')
memo.save('memo.docx')
write_pdf(memo, 'memo.pdf')
"""


def test_documents_are_read_reviewed_and_saved_as_pdf(person, model, folder, tmp_path):
    (folder / "sales.csv").write_text("branch,net\nNorth,400099\nSouth,240000\n")
    (folder / "long.pdf").write_bytes(pdf_of([f"Sheet {number}" for number in range(9)]))
    for name, document in (("terms.docx", terms()), ("deck.pptx", deck()), ("old.docx", memo())):
        document.save(folder / name)
    model.say(code(WORK), answer("Written."), answer("Written."))
    person.drop(folder)
    person.ask("Write the memo")

    for shown in (
        "OldCo NewCo",
        "90 days' notice",
        "Lost bold type: “30 days”",
        "March April sales",
    ):
        person.sees(shown)
    for name in ("memo.docx", "memo.pdf"):
        view = person.named(f"Preview of {name}", DocumentView)
        assert [text for _, text in view.marked] == ["460,099"]

    person.one(QTabWidget).setCurrentIndex(0)
    person.click("Preview memo.docx")
    person.click("Save memo.docx as PDF")
    person.give_path(tmp_path / "saved.pdf")
    person.until((tmp_path / "saved.pdf").exists)
    assert "Net sales were £460,099." in document_text(tmp_path / "saved.pdf")

    files = person.named("Files. Untick one to leave it out of the task", QTreeWidget)
    items = {
        (item := files.topLevelItem(at)).text(0): item for at in range(files.topLevelItemCount())
    }
    files.setCurrentItem(items["long.pdf"])
    person.click("Show more (1 left)")
    person.sees("Page 9 of 9")
    files.setCurrentItem(items["old.docx"])
    person.click("Fill window: Preview of old.docx")
    assert "2.  Close the books" in person.screen(person.window.findChildren(DocumentPane)[-1])
    person.click("Close")


def test_a_file_s_text_is_never_markup_and_only_a_whole_figure_is_marked(qtbot):
    spans = Span("😀 <img src=x><b>1,460,099</b> or 460,"), Span("099.")
    document = Document((Part("", (Paragraph(spans),)),))
    qtbot.addWidget(pane := DocumentPane("a.docx", document=document, doubted=["460,099"]))
    assert pane.view.toPlainText() == "😀 <img src=x><b>1,460,099</b> or 460,099."
    assert pane.view.marked == [(34, "460,099")]
