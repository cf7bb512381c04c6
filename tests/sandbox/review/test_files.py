import io
import os
import zipfile

import msgspec
import openpyxl
import pandas as pd
import pytest
from PIL import Image

from desktop_agent_sandbox.review import compare_files, limits

TABLE = pd.DataFrame({"a": [1, 2, 3], "b": ["x", "y", "z"]})


@pytest.fixture
def compare(tmp_path):
    def compare(old, new, name):
        paths = {tmp_path / "3fa9": old, tmp_path / name: new}
        for path, content in paths.items():
            path.write_bytes(content or b"")
        return compare_files(*(None if data is None else str(p) for p, data in paths.items()))

    return compare


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def picture(size, colour):
    return saved(lambda file: Image.new("RGB", size, colour).save(file, "PNG"))


WORKBOOK = saved(lambda file: TABLE.to_excel(file, index=False))


@pytest.mark.parametrize(
    ("name", "content", "summary"),
    [
        ("t.csv", TABLE.to_csv(index=False).encode(), "3 rows, 2 columns"),
        ("t.xlsx", WORKBOOK, "3 rows, 2 columns"),
        ("t.parquet", TABLE.to_parquet(index=False), "3 rows, 2 columns"),
        ("t.md", b"one\ntwo\n", "2 lines"),
        ("t.png", picture((30, 20), "red"), "30 × 20 pixels"),
        ("t.bin", bytes(2100), "2.1 kB"),
        ("t.txt", b"", "Empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_new_or_deleted_file_is_described(compare, name, content, summary):
    assert compare(None, content, name).summary == summary
    assert compare(content, None, name).summary == summary


def test_text_shows_a_diff(compare):
    review = compare(b"one\ntwo\nthree\n", b"one\n2\nthree\nfour\n", "notes.txt")
    assert review.summary == "2 lines added, 1 line removed"
    assert review.diff == "@@ -1,3 +1,4 @@\n one\n-two\n+2\n three\n+four"


def test_a_new_encoding_or_separator_is_said_and_changes_no_cell(compare):
    old = "item;price\r\nCrème;3,50\r\n".encode("cp1252")
    review = compare(old, 'item,price\nCrème,"3,50"\n'.encode(), "t.csv")
    assert review.summary == "Same cells, saved differently"
    assert review.layout == (
        "The encoding changed from Windows-1252 to UTF-8.",
        "Line ends changed from Windows to Unix style.",
        "Cells were separated by semicolons, and are now separated by commas.",
    )


def test_an_image_is_shown_before_and_after(compare):
    review = compare(picture((3000, 20), "red"), picture((30, 20), "blue"), "t.png")
    before, after = (Image.open(io.BytesIO(png)) for png in (review.before_png, review.after_png))
    assert review.summary == "30 × 20 pixels, was 3000 × 20 pixels"
    assert before.width == 640
    assert (before.getpixel((0, 0)), after.getpixel((0, 0))) == ((255, 0, 0), (0, 0, 255))


@pytest.mark.parametrize(("mode", "grey", "kind"), [("I;16", 2**15, "PNG"), ("L", 128, "AVIF")])
def test_a_review_shows_any_picture_that_a_preview_does(compare, mode, grey, kind):
    content = saved(lambda file: Image.new(mode, (9, 9), grey).save(file, kind))
    review = compare(None, content, f"t.{kind.lower()}")
    assert Image.open(io.BytesIO(review.after_png)).getpixel((0, 0))[0] == pytest.approx(128, abs=2)


@pytest.mark.parametrize("damaged", [WORKBOOK[:900], picture((99, 99), "red")[:60]], ids=len)
def test_a_damaged_file_is_called_that(compare, damaged):
    original = WORKBOOK if damaged.startswith(b"PK") else picture((9, 9), "red")
    assert "may be damaged" in compare(original, damaged, "t.xlsx").summary


def test_text_saved_over_a_workbook_is_called_that(compare):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "=1+1"
    review = compare(saved(workbook.save), b"a,b\n", "t.xlsx")
    assert review.layout == ("The file was an Excel workbook, and is now plain text.",)
    assert review.losses == ("1 formula",)


def test_a_pipe_a_link_or_a_missing_file_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to(__file__)
    for name in ("pipe", "link", "missing"):
        assert compare_files(None, str(tmp_path / name)).summary == "Not an ordinary file"


def test_the_result_is_small_and_the_summary_still_counts_everything(compare):
    review = compare(b"old\n" * 50_000, b"new\n" * 50_000, "t.log")
    assert review.summary == "50,000 lines added, 50,000 lines removed"
    assert review.cut
    assert len(msgspec.msgpack.encode(review)) < 100_000


def test_a_long_value_is_cut_round_its_change(compare):
    start = b"id,text\n1," + b"x" * 5000
    [cell] = compare(start + b"old", start + b"new", "t.csv").cells
    assert (cell.before[-3:], cell.after[-3:], len(cell.after) < 300) == ("old", "new", True)


def test_a_comparison_that_runs_out_of_time_says_so(compare, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", -1)
    assert compare(b"a\n", b"b\n", "t.txt").summary.startswith("Too large to compare")


def test_a_file_too_large_to_show_still_has_its_lines_counted(compare, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 3)
    old, new = b"a,b\n1,2\n1,2\n3,4\n", b"a,b\r\n1,2\r\n3,4\r\n5,6\r\n7,8"
    assert compare(old, new, "t.csv").summary == "2 lines added, 1 line removed; too large to show"
    assert compare(None, new, "t.csv").summary == "5 lines"


def test_a_strict_workbook_is_not_taken_for_an_empty_one(compare):
    def as_strict(file):
        with zipfile.ZipFile(io.BytesIO(WORKBOOK)) as usual, zipfile.ZipFile(file, "w") as strict:
            for name in usual.namelist():
                part = usual.read(name)
                for space in (b"spreadsheetml", b"officeDocument"):
                    old = b"schemas.openxmlformats.org/%s/2006" % space
                    part = part.replace(old, b"purl.oclc.org/ooxml/" + space)
                strict.writestr(name, part)

    edited = saved(lambda file: TABLE.replace("z", "w").to_excel(file, index=False))
    assert compare(saved(as_strict), edited, "t.xlsx").summary == "1 cell"
