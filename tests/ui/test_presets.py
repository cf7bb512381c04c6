"""Presets, as a person meets them in the window."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QListWidget, QMenu, QPlainTextEdit

from desktop_agent.presets.format import Permissions, Preset
from desktop_agent.presets.yaml_file import as_yaml
from tests.presets import sales
from tests.scripted import answer, fenced


def listed(person):
    rows = person.named("Presets", QListWidget)
    items = [rows.item(number) for number in range(rows.count())]
    return {item.text(): item for item in items}


def open_preset(person, name):
    item, rows = person.until(lambda: listed(person).get(name)), person.named("Presets")
    rows.scrollToItem(item)
    place = rows.visualItemRect(item).center()
    person.qtbot.mouseClick(rows.viewport(), Qt.MouseButton.LeftButton, pos=place)
    return person.one(QDialog)


def choose(within, text):
    actions = [action for menu in within.findChildren(QMenu) for action in menu.actions()]
    next(action for action in actions if action.text().replace("&", "") == text).trigger()


def closed(person):
    person.until(lambda: not person.all(QDialog))


def test_a_run_is_saved_as_a_script_run_again_and_repaired(person, model, folder):
    sales.write_year(folder)
    model.say(*sales.replies())
    person.drop(folder)
    person.ask("Revenue by region")

    person.click("Save as preset")
    person.fill("Name", "Monthly <b>pack</b>")
    person.click("Verify and save")
    person.sees("Verified and saved")
    person.sees("with other amounts and the next month's data")
    person.click("OK")
    closed(person)

    sales.write_month(folder, "2025-04", 100, 200, heading="Sales")
    open_preset(person, "Monthly <b>pack</b>")
    person.sees("A verified script. It uses no model")
    person.click("Run")
    person.sees("sales 2025-04.csv: it has no column “Revenue”")
    person.wait_for_the_end()
    assert len(model.requests) == 4
    assert not person.buttons("Retry")
    assert person.window.composer.field.toPlainText() == ""

    renamed = "(read_table(f).rename(columns={'Sales': 'Revenue'}) for f in files)"
    model.say(fenced(f"{sales.READ.replace('map(read_table, files)', renamed)}\n{sales.SUM}"))
    person.click("Repair…")
    person.click("Propose a change")
    person.sees("+sales = pd.concat((read_table(f).rename(")
    person.click("Use this script")
    person.sees("A script that is not verified")
    person.click("Run")
    person.sees("North, Revenue: 470, was 370")
    person.sees("Read 4 of 4 data files")
    assert len(model.requests) == 5


def test_a_task_preset_is_written_run_from_its_form_and_deleted(person, service, model, folder):
    person.drop(folder)
    choose(person.window, "Notes for This Folder…")
    person.named("Notes", QPlainTextEdit).setPlainText("The year starts in April.")
    person.click("Save")
    choose(person.window, "New Preset…")
    person.fill("Name", "Merge files")
    person.named("Text", QPlainTextEdit).setPlainText("Show the top {rows}")
    person.click("Add a parameter")
    person.fill("Parameter name", "rows")
    person.named("Parameter type", QComboBox).setCurrentText("Number")
    person.click("Save")
    person.sees("There is already a preset")
    person.fill("Name", "Top")
    person.click("Save")
    closed(person)

    open_preset(person, "Top")
    person.fill("Rows", "ten")
    person.click("Run")
    person.sees("Rows must be a number")
    person.fill("Rows", "10")
    model.say(answer("Here they are."))
    person.click("Run")
    person.sees("Here they are.")
    person.wait_for_the_end()
    assert "Show the top 10" in model.last_told()
    assert "The year starts in April." in model.last_told()

    choose(open_preset(person, "Top"), "Duplicate")
    person.until(lambda: "Top 2" in listed(person))
    choose(open_preset(person, "Top"), "Delete…")
    person.click("Delete")
    person.until(lambda: "Top" not in listed(person))


def test_an_import_shows_its_code_first_and_a_broken_file_is_named(person, service, tmp_path):
    theirs = Preset("Theirs", "script", permissions=Permissions("all"), code="print('hello')")
    (tmp_path / "theirs.yaml").write_text(as_yaml(theirs))
    service.presets.file("Merge files").write_text("name: Merge files\ntext: [")

    choose(person.window, "Import…")
    person.give_path(tmp_path / "theirs.yaml")
    person.sees("print('hello')")
    person.sees("overwrite, move and delete files with no review")
    person.click("Import")
    closed(person)

    assert service.presets.get("Theirs").permissions == Permissions()
    choose(open_preset(person, "Theirs"), "Edit…")
    person.sees("Edit preset")
    person.click("Save")
    closed(person)
    assert service.presets.get("Theirs") == Preset("Theirs", "script", code=theirs.code)
    open_preset(person, "merge-files.yaml")
    person.sees("merge-files.yaml, line 2")


def test_a_preset_is_changed_in_words_after_its_diff_and_trial(person, service, model, folder):
    sales.write_year(folder)
    script = f"{sales.READ}\nprint(sales.Revenue.sum())\n"
    service.presets.add(Preset("Pack", "script", folder=str(folder), code=script))
    person.window.returned.emit()
    model.say(fenced(script.replace("sales.Revenue", "'Units', sales.Units")))

    choose(open_preset(person, "Pack"), "Change in Words…")
    person.named("What to change", QPlainTextEdit).setPlainText("Total the units")
    person.click("Propose a change")
    person.sees("+print('Units', sales.Units.sum())")
    person.sees("Units 9")
    assert service.presets.get("Pack").code == script
    person.click("Use this script")
    closed(person)

    assert "sales.Units" in service.presets.get("Pack").code


def test_a_scripts_warning_is_accepted_by_its_button(person, service, folder):
    sales.write_year(folder)
    script = f"{sales.READ}\n{sales.SUM}"
    service.presets.add(Preset("Pack", "script", folder=str(folder), code=script))
    service.presets.run("Pack")
    sales.write_month(folder, "2025-04", 11_000, 20_000)
    choose(person.window, "New Preset…")
    person.click("Cancel")
    closed(person)

    open_preset(person, "Pack")
    person.click("Run")
    person.sees("is unusual in sales 2025-04.csv (31,000)")
    person.wait_for_the_end()
    person.click("Accept")
    person.sees("Accepted for this input")

    assert service.presets.run("Pack").warnings == []


def test_starters_give_way_to_the_persons_own_presets(person, service):
    for name in ("One", "Two"):
        service.presets.add(Preset(name, text="Total the sales"))
    person.window.returned.emit()
    person.sees("5 more starters")
    assert list(listed(person)) == ["One", "Two", "Find duplicates"]

    person.click("5 more starters")
    assert len(listed(person)) == 8


@pytest.mark.parametrize("in_words", [False, True])
def test_a_form_says_what_the_model_sees_of_the_folder_that_is_chosen_in_it(
    person, service, model, folder, tmp_path, in_words
):
    (other := tmp_path / "other").mkdir()
    person.window.backend.private_folders.choose(folder, "structure")
    service.presets.add(Preset("Count", kind="task", text="Count the rows", folder=str(folder)))
    person.window.returned.emit()
    form = open_preset(person, "Count")
    if in_words:
        choose(form, "Change in Words…")
        person.sees("a model proposes a change")
    person.sees("will see file and column names, but no values")

    person.fill("Folder", str(other))
    person.sees("will see values from your files")
    person.fill("Folder", str(folder))
    person.sees("will see file and column names, but no values")
