"""Nothing of the person's changes until they have seen it, and all of it can be undone."""

import threading

import openpyxl
from PySide6.QtWidgets import QPushButton, QTabWidget

from desktop_agent.service import Service
from tests.marks import needs_unix
from tests.scripted import answer, code

EDITS = """
import os
os.mkdir("archive"); os.rename("jan.csv", "archive/jan.csv")
os.remove("old.txt")
open("notes.txt", "w").write("checked in June\\n")
open("new.txt", "w").write("fresh\\n")
pd.DataFrame({"total": [7, 14]}).to_excel("summary.xlsx", index=False)
"""


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def test_review_apply_replace_undo_and_discard(person, model, folder, cli):
    (folder / "jan.csv").write_text("total\n7\n")
    (folder / "old.txt").write_text("keep me\n")
    (folder / "notes.txt").write_text("checked in May\n")
    book = openpyxl.Workbook()
    book.active.title = "Sheet1"
    for value in ("total", 7, "=A2*2"):
        book.active.append([value])
    book.save(folder / "summary.xlsx")
    original = contents(folder)
    model.say(code(EDITS), answer("Tidied."))
    person.drop(folder)
    person.ask("Tidy up")

    for shown in (
        "to archive/",
        "-checked in May\n+checked in June",
        "=A2*2",
        "• 1 formula became a value",
    ):
        person.sees(shown)
    assert person.one(QTabWidget).tabText(1) == "Changes (4)"
    assert contents(folder) == original | {"new.txt": b"fresh\n"}

    (folder / "notes.txt").write_bytes(b"my own edit\n")
    (lock := folder / "~$summary.xlsx").write_text("Excel")
    person.sees("Conflict.")
    person.click("Deleted: old.txt")
    person.click("Apply 3 changes")
    person.sees("2 files were left as they are")
    assert (folder / "archive/jan.csv").exists()
    assert (folder / "old.txt").exists()
    assert (folder / "summary.xlsx").read_bytes() == original["summary.xlsx"]

    lock.unlink()
    person.click("Retry")
    person.sees("1 file was left as it is")
    assert (folder / "summary.xlsx").read_bytes() != original["summary.xlsx"]
    assert (folder / "notes.txt").read_text() == "my own edit\n"
    person.click("Replace notes.txt")
    person.click("Undo 4 changes")
    person.until(lambda: person.buttons("Apply again"))
    assert contents(folder) == original | {"notes.txt": b"my own edit\n"}

    person.click("Deleted: old.txt")
    person.click("Discard")
    person.sees("Discard 1 change?")
    person.click("Discard")
    person.sees("These changes were undone.")
    assert (folder / "old.txt").exists()

    # The window notices what the command line does meanwhile.
    cli("apply", person.window.task.runs[0][0], "--force")
    person.sees("4 changes applied to your folder.")


@needs_unix("sandbox that works in the real folder")
def test_working_directly_needs_a_yes_and_stays_marked(person, model, folder):
    (folder / "old.txt").write_text("gone soon")
    person.drop(folder)
    chip = person.window.composer.folder_chip
    person.pick(chip, "Work on the folder directly")
    person.sees("cannot be undone")
    person.click("Cancel")
    assert "direct" not in chip.text()

    person.pick(chip, "Work on the folder directly")
    person.click("Work directly")
    model.say(code("rm old.txt", language="bash"), answer("Removed."))
    person.ask("Remove it")

    assert not (folder / "old.txt").exists()
    assert "direct" in chip.text()
    person.click("New task")
    assert "direct" not in chip.text()


def test_apply_waits_until_the_review_has_been_drawn(person, model, folder, monkeypatch):
    compared, compare = threading.Event(), Service.compare

    def slowly(*arguments):
        compared.wait(60)
        return compare(*arguments)

    monkeypatch.setattr(Service, "compare", slowly)
    (folder / "notes.txt").write_text("May\n")
    model.say(code("open('notes.txt', 'w').write('June\\n'); 1 / 0"), answer("Edited."))
    person.drop(folder)
    person.ask("Edit the notes")

    person.sees("Comparing…")
    person.sees("It may be incomplete: step 1 wrote it, and then failed.")
    (apply,) = (b for b in person.window.findChildren(QPushButton) if b.text() == "Apply 1 change")
    waited = not apply.isEnabled()
    compared.set()
    person.sees("-May\n+June")
    assert waited
    assert apply.isEnabled()
