"""Second thoughts about a request, and the help with typing one."""

from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QPlainTextEdit

from desktop_agent.settings import ModelChoice
from desktop_agent_ui.views.table import TableView
from tests.scripted import answer, code
from tests.ui.test_presets import closed, open_preset

DONE = answer("Done.")
SHOW = code("pay = read_table('pay roll.csv'); pay", "Show the pay")


def write_pay(folder):
    (folder / "pay roll.csv").write_text("Name,Net pay\nAnn,10\nBob,30\nCy,20\n")


def test_an_earlier_request_is_edited_and_its_former_version_stays(person, model, folder):
    write_pay(folder)
    model.say(SHOW, DONE, code("pay = pay.head(1); pay.to_csv('few.csv')"), answer("Kept one."))
    person.drop(folder)
    person.ask("Read the pay")
    person.ask("Keep one row")
    former = person.window.task
    assert (folder / "few.csv").exists()

    person.until(lambda: len(person.buttons("Edit")) == 2)
    max(person.buttons("Edit"), key=lambda edit: edit.parent().y()).click()
    request = person.named("Request", QPlainTextEdit)
    assert request.toPlainText() == "Keep one row"
    assert "few.csv" in person.screen(person.one(QDialog))
    request.setPlainText("Count the rows in postgresql://me:S3cret!9@127.0.0.1/pay")
    person.click("Run again")
    person.sees("The request seems to hold a password.")
    request.setPlainText("Count the rows")
    model.say(code("print(len(pay), 'rows')"), answer("There are 3 rows."))
    person.click("Run again")
    person.sees("There are 3 rows.")
    person.wait_for_the_end()

    assert "3 rows" in model.last_told()
    assert [text for _, text in person.window.task.runs] == ["Read the pay", "Count the rows"]
    assert not (folder / "few.csv").exists()
    person.click("Earlier version")
    person.until(lambda: person.window.task is former)
    person.sees("Kept one.")


def test_another_model_gets_data_only_once_the_person_has_chosen_it(person, model, folder):
    hosted = ModelChoice("anthropic/large")
    person.window.task.use_model(hosted)
    person.window.task.use_model(model.choice)
    model.say(DONE)
    person.drop(folder)
    person.ask("Say something")

    person.click("Try another model")
    models = person.named("Model", QComboBox)
    assert "on this computer" in models.currentText()
    models.setCurrentIndex(1)
    person.sees("anthropic/large (Anthropic) will see values from your files.")
    person.click("Show it structure only")
    person.sees("will see file and column names, but no values.")
    models.setCurrentIndex(0)
    model.say(answer("Again."))
    person.click("Run again")
    person.sees("Again.")
    person.wait_for_the_end()

    assert person.window.task.log[0].event.privacy == "structure"


def test_up_recalls_requests_and_never_replaces_what_was_typed(past, open_window, qtbot):
    past("The older one")
    past("Two\nlines")
    person = open_window()
    field = person.window.composer.field

    def after(*keys):
        for key in keys:
            qtbot.keyClick(field, key)
        return field.toPlainText()

    after(Qt.Key.Key_Up)
    person.until(lambda: field.toPlainText() == "Two\nlines")
    assert after(Qt.Key.Key_Up) == "Two\nlines"
    assert after(Qt.Key.Key_Up, Qt.Key.Key_Up) == "The older one"
    assert after(Qt.Key.Key_Down, Qt.Key.Key_Down) == ""
    assert after("x", Qt.Key.Key_Up) == "x"


def test_an_at_sign_completes_files_and_columns(person, model, folder, qtbot):
    write_pay(folder)
    person.drop(folder)
    field = person.window.composer.field

    def complete(text):
        qtbot.keyClicks(field, text)
        qtbot.keyClick(person.until(QApplication.activePopupWidget), Qt.Key.Key_Return)

    person.until(lambda: person.window.task.ready)
    complete("Sum @net")
    complete("in @roll")
    qtbot.keyClicks(field, "for kim@pay")

    assert field.toPlainText() == 'Sum "Net pay" in "pay roll.csv" for kim@pay'
    assert not person.window.task.begun


def test_selected_cells_are_asked_about_and_their_table_is_pinned(person, model, folder, tmp_path):
    write_pay(folder)
    model.say(SHOW, DONE, DONE)
    person.drop(folder)
    person.ask("Read the pay")
    view = person.one(TableView).view
    view.selectionModel().select(view.model().index(1, 1), QItemSelectionModel.SelectionFlag.Select)

    person.click("Ask about this table")
    person.sees("About Net pay for Bob, in “Show the pay”")
    person.ask("Why so high?")
    assert "Name,Net pay\nBob,30" in model.last_told()
    assert person.window.task.subject is None

    person.click("Pin this table")
    person.click("Continue")
    person.fill("Name", "Pay")
    kinds = person.named("Keep as", QComboBox)
    kinds.setCurrentIndex(kinds.findData("task"))
    person.click("Save")
    person.sees("Latest run: ")
    person.click("Close")
    closed(person)

    open_preset(person, "Pay")
    person.click("Export the page")
    person.give_path(tmp_path / "page.html")
    person.until((tmp_path / "page.html").exists)
    assert "Bob" in (tmp_path / "page.html").read_text()
    person.click("Unpin Show the pay")
    person.sees("Nothing is pinned yet.")


def test_what_is_typed_after_choosing_a_folder_is_the_request(person, folder):
    person.buttons("New task")[0].setFocus()
    person.drop(folder)
    person.qtbot.keyClicks(person.window.focusWidget(), "List the payments")
    assert person.window.task.draft == "List the payments"
