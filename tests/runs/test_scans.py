"""A scan is read by OCR, which the app fetches when it is first needed."""

from pathlib import Path

import matplotlib
import pytest
from PIL import Image, ImageDraw, ImageFont

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.packages import additions
from desktop_agent.events import Asked, Noted, RunEnded
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.messages import Platform
from tests.happened import events, results
from tests.scripted import answer, code
from tests.sites import Index

# The last has lost its decimal point.
ROWS = [
    ("Item", "Amount"),
    ("Paper", "12.40"),
    ("Refund", "-3.15"),
    ("Ink", "48.00"),
    ("Pens", "995"),
]


@pytest.fixture
def scan(folder):
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 21)
    page = Image.new("L", (420, 300), 235)
    for number, (item, amount) in enumerate(ROWS):
        ImageDraw.Draw(page).text((50, 60 + 36 * number), item, 30, font)
        ImageDraw.Draw(page).text((360, 60 + 36 * number), amount, 30, font, "ra")
    # Skewed, and lying on its side.
    page.rotate(93, Image.BICUBIC, expand=True, fillcolor=235).save(folder / "till.png")


def test_a_scan_is_read_offline_and_a_doubtful_figure_is_a_warning(ask, task, service, scan):
    step = "print(read_table('till.png')['Amount'].tolist()); print(read_text('till.png'))"

    summary = ask(code(step), answer("It is read."), answer("It is read."))

    [result] = results(task)
    assert result.stdout.splitlines()[:3] == [
        *("[12.4, -3.15, 48.0, 995.0]", "Item  Amount", "Paper  12.40")
    ]
    assert any('"995" on page 1, row 4' in warning for warning in summary.warnings)
    assert not events(task, Asked)
    # So a script that is saved from it needs no leave to install anything.
    assert events(task, RunEnded)[-1].environment.added == {}


def test_a_preview_offers_to_read_a_scan_and_then_has_its_table(service, folder, scan):
    Image.open(folder / "till.png").save(folder / "till.pdf")
    assert all(service.preview(folder, name).is_scan for name in ("till.png", "till.pdf"))

    read = service.reader.scan(folder, "till.png", Cancel(), no_progress)

    assert (read.grid.cells[1], read.is_scan) == ([12.4, -3.15, 48.0, 995.0], False)
    assert "Paper  12.40" in read.text


def test_the_person_is_told_if_ocr_cannot_be_fetched(ask, task, scan, monkeypatch, tmp_path):
    with Index(monkeypatch, tmp_path / "shelf"):
        ask(code("read_table('till.png')"), answer("It could not be read."))

    assert "OCR is downloaded once" in results(task)[0].error.message
    assert any("A scan could not be read" in note.text for note in events(task, Noted))


def test_ocr_shows_progress_and_must_match_its_hashes(monkeypatch, tmp_path):
    (tmp_path / "ocr.lock").write_text(f"tiny-ocr==1.0 \\\n    --hash=sha256:{'0' * 64}\n")
    monkeypatch.setattr(additions, "OCR_LOCK_FILE", tmp_path / "ocr.lock")
    added = additions.Additions(tmp_path, Platform("3.9.1", "x86_64", 36, {}), tmp_path)
    told = []

    with Index(monkeypatch, tmp_path / "shelf") as index:
        index.publish("tiny-ocr", {"tiny_ocr.py": ""})
        with pytest.raises(Problem, match="another file than"):
            added.add_ocr(lambda *progress: told.append(progress), Cancel())

    assert told == [(additions.FETCHING_OCR, 0)]
    assert not (tmp_path / "tiny_ocr.py").exists()
