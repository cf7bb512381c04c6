"""A document saved as PDF holds all of its text, within its pages."""

import docx
import pdfplumber
import pytest

from desktop_agent_sandbox.documents.printing import printed, write_pdf
from desktop_agent_sandbox.documents.reading import document_text
from tests.documents import add_table, add_xml, deck, memo, saved


def test_a_long_report_keeps_every_row_and_repeats_its_headings(tmp_path):
    report = memo()
    add_xml(
        report.sections[0].footer.paragraphs[0],
        "<w:fldSimple w:instr='PAGE'><w:r><w:t>1</w:t></w:r></w:fldSimple>",
    )
    report.add_paragraph("From $5 to $6 <b>each</b>. " + "x" * 300)
    amounts = [f"{1000.25 * number:,.2f}" for number in range(40)]
    add_table(report, [["Item", "Amount"], *(["Tea", amount] for amount in amounts)])
    add_table(report, [["tall " * 1200 + "last"]])
    write_pdf(report, tmp_path / "a.pdf")

    with pdfplumber.open(tmp_path / "a.pdf") as pdf:
        pages = [page.extract_text() for page in pdf.pages]
        letters = [(page, letter) for page in pdf.pages for letter in page.chars]
        assert all(50 < c["x0"] < p.width - 50 and 0 < c["top"] < p.height for p, c in letters)
        assert len(pdf.pages[0].images) == 1
    text = "\n".join(pages)
    for expected in (
        "£640,099",
        "From $5 to $6 <b>each</b>.",
        "last",
        *(f"Tea {a}" for a in amounts),
    ):
        assert expected in text
    assert text.count("tall") == 1200
    assert pages[1].startswith("Harbour Foods\nItem Amount")
    assert pages[1].endswith("\n2")


def test_slides_become_pages_without_notes_or_hidden_slides(tmp_path, capsys):
    slides = deck()
    slides.slides[2]._element.set("show", "0")
    slides.slides[1].shapes.add_textbox(-2_000_000, 0, 900_000, 9).text_frame.text = "Draft"
    slides.slides[0].shapes.title.text = "ก"
    write_pdf(slides, tmp_path / "a.pdf")
    text = document_text(tmp_path / "a.pdf")
    assert "North leads" in text
    assert "Thank the team" not in text
    assert "Draft" not in text
    assert "[Page 3]" not in text
    told = capsys.readouterr().err
    assert "leaves out 1 hidden slide" in told
    assert "drawn as boxes: ก." in told


def test_white_text_whose_background_is_not_drawn_stays_legible(tmp_path):
    report = docx.Document()
    report.add_paragraph("Total").runs[0].font.color.rgb = docx.shared.RGBColor(255, 255, 255)
    write_pdf(report, tmp_path / "a.pdf")
    with pdfplumber.open(tmp_path / "a.pdf") as pdf:
        assert not any(pdf.pages[0].chars[0]["non_stroking_color"])


def test_the_same_document_gives_the_same_pdf():
    assert printed(saved(memo())).content == printed(saved(memo())).content


def test_a_wrong_call_says_what_is_wanted_and_writes_nothing(tmp_path):
    with pytest.raises(ValueError, match=r"takes a docx\.Document"):
        write_pdf("# A report", tmp_path / "a.pdf")
    with pytest.raises(ValueError, match="name comes second"):
        write_pdf(docx.Document(), tmp_path / "a.docx")
    assert not list(tmp_path.iterdir())
