"""What becomes of the words that OCR gives, and the text of any document."""

import docx
import pptx
import pytest
from matplotlib.figure import Figure

from desktop_agent_sandbox.tables import TableError
from desktop_agent_sandbox.tables.formats.pdf.finding import find_tables
from desktop_agent_sandbox.tables.formats.pdf.page import Page, Word
from desktop_agent_sandbox.tables.formats.pdf.scans.doubts import compare_with_columns
from desktop_agent_sandbox.tables.formats.pdf.sheets import parts_of
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.text_reading import read_text


def scanned(*rows):
    """The sheet of these rows, in which a cell that ends in a question mark is faint."""
    words = [
        Word(100 * x + 90 - 5 * len(text), 16 * y, 100 * x + 90, 16 * y + 10, text, sure)
        for y, row in enumerate(rows)
        for x, cell in enumerate(row.split())
        for text, sure in [(cell.removesuffix("?"), 0.6 if cell.endswith("?") else 1)]
    ]
    [table] = find_tables([Page(1, words)])
    compare_with_columns(table, [1])
    sheet = parts_of([table], [], Options())[0].load()
    return sheet.columns[1].to_pylist()[1:], " ".join(n.text for n in sheet.notes if n.warns)


def test_a_column_settles_its_points_and_commas():
    cells, warnings = scanned("Item Cost", "Ink 1.200.50", "Pens 3,15", "Tape 4.00", "Glue? 5.10")

    assert (cells, warnings) == (["1,200.50", "3.15", "4.00", "5.10"], "")


@pytest.mark.parametrize("cell", ["18.00?", "1800", "1B.00", "18.0"])
def test_a_faint_figure_or_one_unlike_its_column_is_a_warning(cell):
    _, warnings = scanned("Item Cost", "Ink 12.50", f"Pens {cell}", "Tape 4.00", "Glue 5.10")

    assert f'"{cell.removesuffix("?")}" on page 1, row 2' in warnings


def test_a_faint_figure_that_the_balance_bears_out_is_no_warning():
    rows = "Ink 1.50 11.50", "Pens 2.25? 13.75", "Tape 4.00 17.75", "Glue 5.10 22.85"

    assert scanned("Item In Balance", *rows)[1] == ""


def test_read_text_gives_the_words_of_each_kind_of_document(tmp_path, reads):
    letter, slides, figure = docx.Document(), pptx.Presentation(), Figure()
    letter.add_paragraph("Due in 30 days")
    letter.save(tmp_path / "a.docx")
    slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = "Due in 30 days"
    slides.save(tmp_path / "a.pptx")
    figure.text(0.1, 0.5, "Due in 30 days")
    figure.savefig(tmp_path / "a.pdf")
    (tmp_path / "a.txt").write_text("Due in 30 days", "utf-16")

    for suffix in ("docx", "pptx", "pdf", "txt"):
        assert read_text(tmp_path / f"a.{suffix}").endswith("Due in 30 days")
        assert reads[-1].path.endswith(suffix)


def test_a_damaged_picture_is_refused(save):
    with pytest.raises(TableError, match=r"a\.png: This picture is damaged"):
        read_text(save(b"\x89PNG\r\n\x1a\ncut", "a.png"))
