"""The privacy button: what it remembers, and what it shows."""

from tests.scripted import answer


def test_a_folder_keeps_structure_mode_and_shows_what_will_be_sent(
    open_window, model, folder, tmp_path, qtbot
):
    (folder / "staff.csv").write_text("name,pay\nZqbcd,734521\n")
    (other := tmp_path / "Other").mkdir()
    person = open_window()
    chip = person.window.composer.privacy_chip
    person.window.choose_folder(folder)
    person.pick(chip, "Structure only")
    person.window.choose_folder(other)
    person.pick(chip, "Full data")
    assert chip.text() == "Full data ▾"
    person.quit()

    person = open_window()
    chip = person.window.composer.privacy_chip
    person.drop(folder / "staff.csv")
    assert chip.text() == "Structure only ▾"
    qtbot.keyClicks(person.window.composer.field, "Add up pay")
    person.pick(chip, "Show what will be sent")
    person.sees("Task: Add up pay")
    shown = person.named("The first request").toPlainText()
    assert model.requests == []
    person.click("Close")

    model.say(answer("Done."))
    person.click("Run")
    person.wait_for_the_end()
    assert all(message["content"] in shown for message in model.requests[0]["messages"])
    assert "Zqbcd" not in model.everything_sent()
