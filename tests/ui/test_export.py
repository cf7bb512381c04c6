import io
from concurrent.futures import ThreadPoolExecutor

import pdfplumber

from desktop_agent_ui.presets.export_button import ExportButton
from desktop_agent_ui.presets.export_pdf import as_pdf
from tests.scripted import answer, code

MARKUP = "<img src=x><b>bold</b>"


def test_a_task_is_saved_as_pdf_and_as_a_notebook(ask, folder, open_window, tmp_path):
    (folder / "sales.csv").write_text(f"Item,Count\n{MARKUP},5\nplain,7\n")
    ask(code("t = read_table('sales.csv')\nplt.bar([1, 2], t.Count)\nt"), answer("Two items."))
    person = open_window()
    person.open_from_history("Do the task")
    export = person.one(ExportButton)

    for kind, name in (("Report as PDF", "report.pdf"), ("Jupyter", "task.ipynb")):
        person.until(export.isEnabled)
        person.pick(export, kind)
        person.give_path(tmp_path / name)
        person.until((tmp_path / name).exists)

    with pdfplumber.open(tmp_path / "report.pdf") as pdf:
        text = "".join(page.extract_text() for page in pdf.pages)
        assert sum(len(page.images) for page in pdf.pages) == 1
    for expected in ("Two items.", MARKUP, "Read 1 of 1 data file", "SHA-256"):
        assert expected in text
    assert '"nbformat": 4' in (tmp_path / "task.ipynb").read_text()


def test_a_report_is_saved_as_pdf_with_no_window_and_no_screen(ask, cli, tmp_path):
    run = ask(answer("Nothing was due.")).run
    cli("export", run, "--format", "pdf", "-o", tmp_path / "a.pdf", DISPLAY="", QT_QPA_PLATFORM="")
    with pdfplumber.open(tmp_path / "a.pdf") as pdf:
        assert "Nothing was due." in pdf.pages[0].extract_text()


def test_a_long_pdf_keeps_its_end_when_a_heading_moves_to_the_next_page(qapp, qtlog):
    section = "<h2>Heading</h2><p>" + "line<br>" * 40 + "</p>"
    with ThreadPoolExecutor() as background:
        printed = background.submit(as_pdf, section * 30 + "<p>The end</p>").result()
    with pdfplumber.open(io.BytesIO(printed)) as pdf:
        assert "The end" in pdf.pages[-1].extract_text()
    assert [record.message for record in qtlog.records] == []
