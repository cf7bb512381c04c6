"""Text from a person's data stays text in a saved file, and the code's own formulas stay live."""

import json

import openpyxl
import pytest

from tests.scripted import answer, code

NOTES = ["=1+1", "=B9*C9", '=HYPERLINK("x")']
FRAMES = {
    "read_table": "read_table('in.csv')",
    "read_csv": "pd.read_csv('in.csv')",
    "read_excel": "pd.read_excel('in.xlsx')",
    "sql": "from_sql",
}
PREPARE = f"""
import openpyxl, xlsxwriter
from openpyxl.utils.dataframe import dataframe_to_rows
frames = {{{", ".join(f"{name!r}: {call}" for name, call in FRAMES.items())}}}
for df in frames.values():
    df['Total'] = [f'=B{{r}}*C{{r}}' for r in range(2, 5)]
    df['Fixed'] = '=B2*2'
    df['Joined'] = ['=' + '+'.join([f'B{{r}}', f'C{{r}}']) for r in range(2, 5)]
    df['Filled'] = ['=SUM(B{{0}}:C{{0}})'.format(r) for r in range(2, 5)]
"""
SAVE = """
for name, df in frames.items():
    for engine in ('openpyxl', 'xlsxwriter'):
        df.to_excel(f'out {name} {engine}.xlsx', index=False, engine=engine)
        with pd.ExcelWriter(f'out {name} {engine} writer.xlsx', engine=engine) as writer:
            df.style.highlight_max(['Qty']).to_excel(writer, index=False)
    book = openpyxl.Workbook()
    for row in dataframe_to_rows(df, index=False):
        book.active.append(row)
    book.save(f'out {name} append.xlsx')
    with xlsxwriter.Workbook(f'out {name} write.xlsx') as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([df.columns, *df.values]):
            sheet.write_row(number, 0, row)
"""


def kinds(path):
    """Of each row under the header: s for text, n for a number and f for a formula."""
    rows = openpyxl.load_workbook(path).active.iter_rows(min_row=2)
    return ["".join(cell.data_type for cell in row) for row in rows]


@pytest.fixture
def inputs(folder):
    quoted = [note.replace('"', '""') for note in NOTES]
    (folder / "in.csv").write_text("Note,Qty,Price\n" + "".join(f'"{n}",2,3\n' for n in quoted))
    book = openpyxl.Workbook()
    book.active.append(["Note", "Qty", "Price"])
    for row, note in enumerate(NOTES, 2):
        book.active.append([note, row + 5, 4])
        book.active.cell(row, 1).data_type = "s"
    book.save(folder / "in.xlsx")
    return book


def test_data_stays_text_and_the_codes_formulas_stay_live_by_every_route(ask, folder, inputs):
    ask(
        code("from 'in.csv'", language="sql"),
        code("from_sql = sql_result" + PREPARE),
        code(SAVE),
        answer("Saved."),
    )
    saved = {path.name: kinds(path) for path in folder.glob("out *")}
    assert list(saved.values()) == [["snnffff"] * 3] * len(FRAMES) * 6, saved


def test_a_workbooks_own_formulas_can_be_copied_and_adapted(ask, folder, inputs):
    for row in range(2, 5):
        inputs.active.cell(row, 4, f"=ROUND(B{row}*C{row},2)")
    inputs.save(folder / "in.xlsx")
    (folder / "more.json").write_text(json.dumps(["=2+2", "=cmd|' /c calc'!A1", "=RAND()*A1"]))
    copy = """
import json, openpyxl
from openpyxl.formula.translate import Translator
book = openpyxl.Workbook()
book.active.append(['Header'])
rows = list(openpyxl.load_workbook('in.xlsx').active.values)[1:]
for row, more in zip(rows, json.load(open('more.json'))):
    print(f'{more[1:]}={row[1]}')
    book.active.append([*row, Translator(row[3], 'D2').translate_formula('E2'), more])
book.save('out.xlsx')
"""
    ask(code(copy), answer("Saved."))
    assert kinds(folder / "out.xlsx") == ["snnffs"] * 3


def test_plain_to_csv_marks_only_what_excel_would_run(ask, folder):
    running = ["=1+1", "@SUM(1)", "-2+3", "+cmd|' /c calc'!A1"]
    sound = ["+44 20 7946 0958", "@ann", "- a remark", "-5 €", "a=b"]
    (folder / "in.csv").write_text("Note,n\n" + "".join(f"{n},1\n" for n in running + sound))
    save = """
df = pd.read_csv('in.csv')
df.assign(Twice='=B2*2').to_csv('out.csv', index=False)
df.groupby('Note', sort=False)['n'].sum().to_csv('grouped.csv')
df.assign(Again=df['Note']).set_index('Note')[['Again']].to_csv('both.csv')
open('text.txt', 'w').write(df.to_csv(index=False))
import csv
with open('plain.csv', 'w', newline='') as file:
    csv.DictWriter(file, ['Note', 'n']).writerows(csv.DictReader(open('in.csv')))
"""
    ask(code(save), answer("Saved."))
    notes = [f"'{note}" for note in running] + sound
    assert (folder / "out.csv").read_text().splitlines()[1:] == [f"{n},1,=B2*2" for n in notes]
    assert (folder / "grouped.csv").read_text().splitlines()[1:] == [f"{n},1" for n in notes]
    assert (folder / "plain.csv").read_text().splitlines() == [f"{n},1" for n in notes]
    assert (folder / "both.csv").read_text().splitlines()[1:] == [f"{n},{n}" for n in notes]
    assert (folder / "text.txt").read_text() == (folder / "in.csv").read_text()


def test_a_saved_script_keeps_new_text_as_text(ask, folder, save_script, service):
    (folder / "in.csv").write_text("Note,Qty\nplain,2\n")
    save = """
df = read_table('in.csv')
df['Twice'] = [f'=B{row + 2}*2' for row in df.index]
df.to_excel('out.xlsx', index=False)
"""
    save_script(ask(code(save), answer("Saved.")))
    (folder / "out.xlsx").unlink()
    (folder / "in.csv").write_text("Note,Qty\nplain,3\n=B2+1,4\n")

    assert service.presets.run("Pack").outcome == "completed"
    assert kinds(folder / "out.xlsx") == ["snf", "snf"]
