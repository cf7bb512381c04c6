"""Whole runs, through the sandbox: what the person and the model are told of figures."""

from functools import partial

import docx
import pytest
from PIL import Image

from desktop_agent.cancel import Cancel
from desktop_agent.events import Answered, FilesMade, ScriptUse
from desktop_agent.history.receipt_text import receipt_details, receipt_line
from desktop_agent.presets.format import Preset
from desktop_agent.runs.by_script import run_script
from tests.happened import events
from tests.scripted import answer, code

TOTAL = "total = read_table('sales.csv').net.sum()\n"
WRITERS = """
import docx, pptx
from pathlib import Path
memo = docx.Document()
memo.add_paragraph(text).runs[0].font.size = docx.shared.Pt(10.5)
memo.add_table(1, 2).cell(0, 1).text = f'{total / 3:,.2f}'
memo.save('memo.docx')
deck = pptx.Presentation()
deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = text
deck.save('deck.pptx')
Path('page.html').write_text(f'<style>p {{ width: 640px }}</style><p>{text}</p>')
for name in ('notes.md', 'notes.txt'):
    Path(name).write_text(text + ' We should aim for 5% more within 30 days.')
"""
REPORTS = {"memo.docx", "deck.pptx", "page.html", "notes.md", "notes.txt"}


@pytest.fixture(autouse=True)
def sales(folder):
    (folder / "sales.csv").write_text("branch,net\nNorth,400099.45\nSouth,240000\n")


def test_a_typed_in_figure_is_marked_and_the_model_may_mend_it(ask, task, model):
    typed = code("read_table('sales.csv')\nprint('Total revenue: 48,250.00')")
    run = ask(typed, answer("It is £48,250.00."), answer("It is £48,250.00."))
    assert run.unverified == ["48,250.00"]
    assert run.warnings == ["48,250.00 was typed into the code, not worked out from your data."]
    assert "typed into code" in model.last_told()
    (answered,) = events(task, Answered)
    assert receipt_line(answered).endswith("1 figure typed in")
    assert "Typed in, not worked out from data: 48,250.00" in receipt_details(answered)

    run = ask(answer("48,250.00"), code(TOTAL + "total"), answer("It is £640,099, from 2 rows."))
    assert (run.unverified, run.warnings) == ([], [])


def test_a_share_of_a_typed_total_is_a_warning_unless_the_person_gave_it(ask, task):
    share = code(f"{TOTAL}budget = 712400\nprint(f'{{total / budget:.1%}}')")
    run = ask(share, answer("89.9% is spent."), answer("89.9% is spent."))
    assert run.warnings == [
        "The answer rests on 712,400, typed into the code and not read from your data."
    ]
    assert ask(share, answer("89.9% is spent."), request="The budget is £712,400.").warnings == []


def test_swapped_names_are_a_warning(ask):
    swapped = answer("South sold 400,099 and North 240,000.")
    run = ask(code("read_table('sales.csv')"), swapped, swapped)
    assert run.unverified == ["400,099", "240,000"]
    assert "swapped" in run.warnings[0]


def test_a_report_whose_figure_no_step_gave_waits_with_a_warning_on_its_card(ask, task, folder):
    step = code(TOTAL + "print(total)\ntext = 'Net sales were £460,099.'" + WRITERS)
    run = ask(step, answer("Written."), answer("Written."))

    expected = "In {}, 460,099 was typed in, not worked out from your data."
    assert set(run.warnings) == set(map(expected.format, REPORTS))
    (made,) = events(task, FilesMade)
    assert {file.path: file.warnings for file in made.files} == {
        path: (expected.format(path),) for path in REPORTS
    }
    assert not (folder / "memo.docx").exists()


@pytest.mark.parametrize(
    "step",
    ["text = f'Net sales were £{total:,.0f}.'", "print(total)\ntext = 'Net sales were £640,099.'"],
)
def test_a_report_whose_figures_were_worked_out_raises_nothing(ask, folder, step):
    assert ask(code(TOTAL + step + WRITERS), answer("Written.")).warnings == []
    assert (folder / "memo.docx").exists()


def test_only_the_new_text_of_an_edited_document_is_checked(ask, folder):
    memo = docx.Document()
    memo.add_paragraph("The budget was £612,500.")
    memo.save(folder / "memo.docx")
    edit = """
import docx
memo = docx.Document('memo.docx')
memo.paragraphs[0].text = 'The budget was £612,500.'
memo.add_paragraph('Sales were £460,099.')
memo.save('memo.docx')
"""
    (warning,) = ask(code(edit), answer("Added."), answer("Added.")).warnings
    assert warning.startswith("In memo.docx, 460,099 was typed in")


def test_figures_copied_from_pictures_are_to_be_compared_with_them(ask, folder):
    Image.new("RGB", (8, 8)).save(folder / "receipt.jpg")
    table = "t = pd.DataFrame([['Cafe', 133.28], ['Fuel', 75.77]], columns=['Shop', 'Total'])\n"
    run = ask(
        code("plt.imread('receipt.jpg').shape"),
        code(table + "write_table(t, 'Expenses.xlsx'); print('Total', round(t.Total.sum(), 2))"),
        *[answer("They come to £209.05.")] * 2,
    )
    assert run.unverified == ["209.05"]
    assert (
        "Expenses.xlsx holds figures that were typed into the code: 75.77, 133.28"
        in run.warnings[1]
    )


@pytest.mark.parametrize(
    ("steps", "told"),
    [
        (["print('Year to date: 1818')"], "1818 was typed into the code"),
        # The last step prints too much for the answer, which then holds no figure.
        (
            ["print('Year to date: 1818')", "print('-\\n' * 40)"],
            "1818. See line 1 of the step “Work”",
        ),
        (["print(round(total))", "print('Year to date: 640099')"], ""),
        (["print('Target: 612,500')\nprint(read_table('sales.csv'))"], ""),
    ],
)
def test_a_script_that_holds_an_old_total_is_a_warning(service, task, steps, told):
    script = "".join(f"# %% Step: Work\n{step}\n" for step in [TOTAL, *steps])
    preset = Preset("Totals", "script", "Compare with the target of 612,500", code=script)
    work = partial(run_script, preset, {}, None)
    run = task.perform(
        "Totals", service.settings, task.selection, work, lambda _: None, Cancel(), ScriptUse()
    )
    assert run.outcome == "completed"
    assert [told in warning for warning in run.warnings] == ([True] if told else [])
