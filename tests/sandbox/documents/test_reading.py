"""One reader gives a document's text and tables, and the window a capped copy of them."""

import io
import random

import docx
import msgspec
import pytest
from PIL import Image

from desktop_agent_sandbox.documents.preview import CUT, show_document
from desktop_agent_sandbox.documents.reading import document_text
from desktop_agent_sandbox.protocol.documents import Document, Paragraph, Picture, Table
from desktop_agent_sandbox.tables import TableError, read_table
from tests.documents import SALES, add_table, add_xml, deck, memo, pdf_of, saved


@pytest.fixture
def file(tmp_path):
    def file(document, name="a.docx"):
        (tmp_path / name).write_bytes(document if type(document) is bytes else saved(document))
        return tmp_path / name

    return file


def shown(path, start=0):
    """As the host gets it."""
    return msgspec.msgpack.decode(
        msgspec.msgpack.encode(show_document(str(path), start)), type=Document
    )


def test_a_word_file_shows_its_headings_lists_tables_and_pictures(file):
    header, body, comments = shown(file(memo())).parts
    assert (header.name, header.blocks[0].text) == ("Header", "Harbour Foods")
    assert (comments.blocks[0].label, comments.blocks[0].text) == (
        "Finance:",
        "Is this net of returns?",
    )
    title, text, table, heading, first, second, picture = body.blocks
    assert [(each.level, each.text) for each in (title, heading)] == [
        (1, "March sales"),
        (2, "Next steps"),
    ]
    assert [span.text for span in text.spans if span.look.bold] == ["£640,099"]
    assert [[cell.text for cell in row] for row in table.rows] == SALES
    assert (first.label, second.label) == ("1.", "2.")
    assert Image.open(io.BytesIO(picture.content)).getpixel((5, 5)) == (0, 128, 128)
    assert [type(each) for each in (text, table, picture)] == [Paragraph, Table, Picture]


def test_text_is_what_word_would_show_with_changes_accepted(file):
    document = docx.Document()
    add_xml(
        document.add_paragraph("Pay "),
        "<w:del><w:r><w:delText>90</w:delText></w:r></w:del><w:ins><w:r><w:t>30</w:t></w:r></w:ins>"
        "<w:r><w:rPr><w:vertAlign w:val='superscript'/></w:rPr><w:t>1</w:t></w:r>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>secret</w:t></w:r>"
        "<w:sdt><w:sdtContent><w:r><w:t>, Ann</w:t></w:r></w:sdtContent></w:sdt>"
        "<w:r><w:pict><w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent></w:pict></w:r>",
    )
    assert document_text(file(document)) == "Pay 30¹, Ann\nBoxed"
    assert shown(file(document)).notes == ("It is shown with its 2 tracked changes accepted.",)


def test_slides_are_drawn_and_their_text_notes_and_charts_are_read(file):
    path = file(deck(), "a.pptx")
    text = document_text(path)
    for expected in ("[Slide 1]\nMarch sales", "Notes: Thank the team", "| North | 400099 |"):
        assert expected in text
    table = Image.open(io.BytesIO(shown(path).parts[1].png))
    assert table.size == (1400, 1050)
    assert table.convert("RGB").getpixel((300, 780)) == (0, 128, 128)


def test_a_long_pdf_shows_its_pages_some_at_a_time(file):
    path = file(pdf_of([f"Sheet {number}" for number in range(1, 10)]), "a.pdf")
    first, rest = shown(path), shown(path, 8)
    assert (len(first.parts), first.more, rest.more) == (8, 1, 0)
    assert [(part.name, part.blocks[0].text) for part in rest.parts] == [("Page 9 of 9", "Sheet 9")]
    assert Image.open(io.BytesIO(rest.parts[0].png)).convert("L").getextrema() == (0, 255)


def test_a_preview_says_what_it_leaves_out(file):
    document = docx.Document()
    document.add_paragraph("word " * 90_000)
    document.add_paragraph("The end")
    preview = shown(file(document))
    assert (len(preview.parts[0].blocks), preview.notes) == (1, (CUT,))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"Dear Ann", "not a Word"),
        (b"PK\x03\x04cut", "damaged"),
        (b"%PDF-1.4 cut", "damaged"),
        (b"\xd0\xcf\x11\xe0", "password"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(file, content, cause):
    assert cause in shown(file(content)).error


def test_damage_anywhere_gives_a_preview_or_a_cause(file):
    chance, whole = random.Random(1), saved(memo())
    for _ in range(15):
        at = chance.randrange(len(whole))
        preview = shown(file(whole[:at] + chance.randbytes(40) + whole[at + 40 :]))
        assert preview.error or preview.parts


def test_read_table_reads_the_tables_in_word_and_on_slides(file):
    document = memo()
    rows = [
        ["", "", ""],
        ["", "Loans", "Fees"],
        ["East", "1,200.50", "3"],
        ["", "60", "4"],
        ["Total", "1,260.50", "7"],
    ]
    table = add_table(document, rows)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "Region"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Amount"
    table.cell(2, 0).merge(table.cell(3, 0))
    table.cell(3, 1).paragraphs[0].add_run("1").font.superscript = True

    assert read_table(file(document)).Net.sum() == 640_099
    merged = read_table(file(document), sheet="Table 2")
    assert list(merged.columns) == ["Region", "Amount Loans", "Amount Fees"]
    assert merged.values.tolist() == [["East", 1200.5, 3], ["East", 60, 4]]
    assert read_table(file(deck(), "a.pptx")).Net.sum() == 640_099
    with pytest.raises(TableError, match="has no table"):
        read_table(file(docx.Document()))
