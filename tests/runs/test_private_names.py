"""No name that could be a value reaches a model, and code works with the names that do."""

import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.folder import Selection
from desktop_agent.service.export import export_task
from tests.happened import results
from tests.scripted import answer, code, fenced

STAFF = "Alice Smith,Finance,HIV positive\nBob Jones,Sales,none\nCy Wu,Sales,none\n"
TITLE = (
    "Patient: Erin Titlename,DOB 1980-02-03,MRN 445566\n"
    "Test,Result,Unit\nGlucose,5.4,mmol\nHb,13.1,g\n"
)
HOURS = "Month,Oksana Vrba,Tariq Aziz\nJan,11,20\nFeb,31,40\n"
VALUES = ("Alice", "Finance", "HIV", "Erin", "1980", "445566", "Oksana", "Tariq", "Nowak")
TOTAL = "print(read_table('hours.csv')['column_2'].sum())"


def leaked(model):
    return [value for value in VALUES if value in model.everything_sent()]


def test_code_works_with_the_names_that_the_model_was_told(ask, task, service, model, folder):
    form = "Employee,Brian Nowak\nReason,Redundancy\nSalary,64000\n"
    for name, text in {"staff": STAFF, "title": TITLE, "hours": HOURS, "form": form}.items():
        (folder / f"{name}.csv").write_text(text)
    real = "print(read_table('hours.csv')['Oksana Vrba'].sum())"
    ask(code(real), answer("See above."))
    model.requests.clear()

    ask(
        code("print(len(read_table('staff.csv').column_3), len(read_table('title.csv').Result))"),
        code("SELECT sum(column_2) AS n FROM 'hours.csv'", language="sql"),
        code("print(sql_result.n[0], len(read_table('form.csv')))"),
        answer("See above."),
        privacy="structure",
    )

    assert [result.stdout for result in results(task)] == ["42\n", "3 2\n", "", "42 3\n"]
    assert leaked(model) == []
    assert "'Test' (text), 'Result' (number)" in model.everything_sent()
    assert "'Month' (text), 'column_2' (integer)" in model.everything_sent()


def test_a_script_and_an_export_keep_the_names_and_a_repair_sends_no_other(
    ask, task, service, model, folder, save_script, tmp_path
):
    (folder / "hours.csv").write_text(HOURS)
    task.choose_privacy("structure")
    save_script(ask(code(TOTAL), answer("See above.")))
    (exported := tmp_path / "task.py").write_bytes(export_task(service, task.id, "py"))

    (folder / "hours.csv").write_text(HOURS.replace("Oksana Vrba", "Ines Roth").replace("31", "32"))
    assert "43" in service.presets.run("Pack").answer
    outside = subprocess.run([sys.executable, exported], cwd=folder, capture_output=True, text=True)
    assert outside.stdout == "43\n", outside.stderr

    (folder / "hours.csv").write_text("Oksana Vrba,Month,Tariq Aziz\n11,Jan,20\n33,Feb,40\n")
    model.say(fenced(TOTAL.replace("column_2", "column_1")))
    repair = service.presets.repair("Pack", None, {}, no_progress, Cancel())
    assert "44" in repair.trial
    assert leaked(model) == []


def test_a_script_with_the_files_own_names_runs_on_a_private_folder(
    ask, task, service, folder, save_script
):
    (folder / "hours.csv").write_text(HOURS)
    save_script(ask(code(TOTAL.replace("column_2", "Oksana Vrba")), answer("See above.")))
    task.choose_privacy("structure")

    assert "42" in service.presets.run("Pack").answer


def test_a_suggested_task_quotes_no_doubtful_name(task, service, folder):
    (folder / "hours.csv").write_text(HOURS)
    task.warm(Selection(), no_progress, Cancel())

    suggested = " ".join(service.suggestions(folder, Selection()))

    assert "by Month" in suggested
    assert "Oksana" not in suggested


@pytest.mark.parametrize("small", ["off", "on"])
def test_the_first_message_with_full_data_holds_no_secret(service, task, model, folder, small):
    files = {
        "logins.csv": "site,user,password\nbank,me,MADEUP-pw-1\n",
        "bare.csv": "shop,me,MADEUP-pw-2\nclub,you,MADEUP-pw-3\n",
        "people.csv": "Town,Date of birth\nLeeds,03/04/1980\nYork,05/06/1981\n",
        "broken.json": '{"password": MADEUP-pw-4',
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    settings = replace(service.settings, model=replace(model.choice, small=small))

    request = "Count the rows of logins.csv, bare.csv and people.csv"
    sent = json.dumps(task.preview(request, settings, Selection(), Cancel()))

    assert [secret for secret in ("MADEUP", "1980", "03/04") if secret in sent] == []
    assert all(ordinary in sent for ordinary in ("bank", "Leeds", "password"))
