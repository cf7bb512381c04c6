"""A script is verified only if it follows its data, and is changed only when the person agrees."""

import shutil

import openpyxl
import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.presets.format import Preset, Record, fingerprint
from desktop_agent.presets.yaml_file import read_preset
from desktop_agent.problems import Problem
from desktop_agent.service.example import BUNDLE
from desktop_agent.settings import ModelChoice
from tests.presets import sales
from tests.scripted import answer, code, fenced

TOTAL = "import glob\ns = pd.concat(map(read_table, sorted(glob.glob('sales *'))))\n"
PACK = """import glob, openpyxl
s = pd.concat(map(read_table, glob.glob("exports/*")))
day = s.Date.max()
write_table(s, {name})
book = openpyxl.load_workbook("Pack.xlsx")
book.active.cell({row}, 2).value = float(s.Net.sum())
book.save("Pack.xlsx")
s.groupby("Branch").Net.sum().plot.bar(title={title})"""
OCTOBERS = PACK.format(name='"Merged 2026-10.xlsx"', row=3, title='"October net sales"')
ANY_MONTHS = PACK.format(
    name='f"Merged {day:%Y-%m}.xlsx"', row="day.month - 7", title='f"{day:%B} net sales"'
)


def write_exports(folder, month, net):
    shutil.rmtree(folder / "exports", ignore_errors=True)
    (folder / "exports").mkdir()
    for branch in ("North", "South"):
        rows = f"Date,Branch,Net\n16/{month}/2026,{branch},{net}\n"
        (folder / "exports" / f"{branch} 2026-{month}.csv").write_text(rows)


def test_octobers_pack_is_refused_or_rewritten_so_that_november_gets_its_own_row(
    ask, cli, save_script, service, model, folder
):
    write_exports(folder, 10, 81234.5)
    book = openpyxl.Workbook()
    for row in (["Month", "Net"], ["Sep", 150], ["Oct"], ["Nov"], ["Total", "=SUM(B2:B4)"]):
        book.active.append(row)
    book.save(folder / "Pack.xlsx")
    run = ask(code(OCTOBERS, "Fill in the pack"), answer("Done."), apply="all", privacy="structure")

    with pytest.raises(Problem, match="not saved") as refused:
        save_script(run, model=ModelChoice())
    said = str(refused.value)
    assert "Line 7, in the step “Fill in the pack”, holds last month's value, “3”" in said
    for line in (OCTOBERS.splitlines()[number] for number in (3, 5, 7)):
        assert line in said

    model.say(fenced(ANY_MONTHS))
    saved = cli("preset", "save", run.run, "Pack", "--script")
    assert "with other amounts and the next month's data, and followed" in saved.stdout
    assert "names a month, which must come from the data" in model.last_told()
    assert not any(value in model.everything_sent() for value in ("81234", "November"))

    write_exports(folder, 11, 80500)
    november = service.presets.run("Pack", apply="all")
    assert (november.outcome, november.warnings) == ("completed", [])
    sheet = openpyxl.load_workbook(folder / "Pack.xlsx").active
    assert (sheet["B3"].value, sheet["B4"].value) == (162469, 161000)
    assert (folder / "Merged 2026-11.xlsx").exists()


def test_a_month_that_the_person_chose_becomes_a_parameter_that_each_run_asks_for(
    ask, save_script, service, model, folder
):
    sales.write_year(folder)
    step = "print(read_table({}).Revenue.sum())"
    run = ask(code(step.format("'sales 2025-01.csv'")), answer("300.5"), request="Total 2025-01")
    model.say(
        fenced("# Parameter: month = 2025-01\n" + step.format("f\"sales {params['month']}.csv\""))
    )

    assert save_script(run).text == "Total {month}"

    with pytest.raises(Problem, match=r"Month \(such as 2025-01\) needs a value"):
        service.presets.run("Pack")
    assert "400" in service.presets.run("Pack", values={"month": "2025-02"}).answer


def test_a_script_of_the_first_release_claims_no_more_than_was_tried(service, cli, model, folder):
    sales.write_year(folder)
    named = "print(read_table('sales 2025-03.xlsx').Revenue.sum())\n"
    record = Record(verified=fingerprint(named))
    service.presets.add(Preset("Old", "script", folder=str(folder), record=record, code=named))
    assert "not tried on other amounts" in cli("preset", "show", "Old").stdout
    service.presets.run("Old")

    with pytest.raises(
        Problem, match=r"Line 1 holds last month's value.*did not read sales 2025-04"
    ):
        service.presets.verify("Old", no_progress, Cancel())
    assert not service.presets.get("Old").is_verified

    newest = "import glob\nprint(read_table(max(glob.glob('sales *'))).Revenue.sum())"
    model.say(fenced(newest))
    proposal = service.presets.repair("Old", None, {}, no_progress, Cancel())
    assert "does not follow its data" in proposal.fault
    assert "the next month's data, and followed" in proposal.trial


def test_the_bundled_example_follows_its_data(service, folder):
    shutil.copytree(BUNDLE / "files", folder, dirs_exist_ok=True)
    service.presets.add(replace(read_preset(BUNDLE / "preset.yaml"), name="Bakery"))
    service.presets.run("Bakery", folder)

    tried = service.presets.verify("Bakery", no_progress, Cancel()).record.tried

    assert (tried.amounts, tried.period) == (True, "month")


def test_a_script_that_stops_on_the_made_up_month_says_so(ask, save_script, folder):
    sales.write_year(folder)
    step = f"{TOTAL}assert len(s) == 6\nprint(s.Revenue.sum())"

    preset = save_script(ask(code(step, "Add up"), answer("Done.")))

    assert "on a copy with other amounts, and followed" in preset.verification
    assert "next month's data it stopped at the step “Add up”" in preset.verification


def test_a_script_is_changed_in_words_only_once_that_is_accepted(service, cli, model, folder):
    sales.write_year(folder)
    former = Preset("Pack", "script", folder=str(folder), code=f"{TOTAL}print(s.Revenue.sum())\n")
    service.presets.add(former)
    changed = fenced(f"{TOTAL}print('Units', s.Units.sum())")

    model.say(changed)
    done = cli("preset", "change", "Pack", "Total the units")
    assert "+print('Units', s.Units.sum())" in done.stdout
    assert "Units 9" in done.stdout
    assert "Total the units" in model.last_told()
    assert (done.returncode, service.presets.get("Pack")) == (1, former)

    model.say(changed)
    assert cli("preset", "change", "Pack", "Total the units", "--yes").returncode == 0
    assert "Units 9" in service.presets.run("Pack").answer


def test_a_tasks_change_is_tried_without_touching_the_folder(service, model, folder):
    service.presets.add(former := Preset("Note", text="Write a note", folder=str(folder)))
    steps = code("_ = open('note.txt', 'w').write('Hallo')"), answer("Geschrieben.")
    model.say(fenced("Write a note in German", "text"), *steps)

    proposal = service.presets.change("Note", "in German", None, {}, no_progress, Cancel())

    assert "+Write a note in German" in proposal.diff
    assert proposal.trial == "Geschrieben.\n\nIt would change note.txt."
    assert (list(folder.iterdir()), service.presets.get("Note")) == ([], former)
    service.presets.accept(proposal)
    assert service.presets.get("Note").text == "Write a note in German"
