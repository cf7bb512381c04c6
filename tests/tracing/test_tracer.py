import json
from pathlib import Path

import matplotlib
import pytest
from PIL import Image, ImageDraw, ImageFont

from desktop_agent.cancel import Cancel
from desktop_agent.events import Chart, FilesMade, StepFinished, Table
from desktop_agent.history.transcript import ShownBy
from desktop_agent.tracing.numbers import InAnswer, InChart, InTable
from tests.scripted import answer, code

SALES = """Sales report

Region,Item,Revenue
North,a,100.25
South,b,40.10
North,c,27.50
South,d,3.00
Total,,170.85
"""
READ = "sales = read_table('sales.csv')\n"
NORTH = "print(sales[sales.Region == 'North'].Revenue.sum())"


@pytest.fixture(autouse=True)
def sales(folder):
    (folder / "sales.csv").write_text(SALES)


@pytest.fixture
def traced(service):
    def traced(summary, text, nth=0):
        figure = service.tracer.figures(summary.run, text)[nth]
        return service.tracer.trace(InAnswer(summary.run, figure), Cancel()).as_json()

    return traced


def lines(found):
    return [row["line"] for row in found["rows"]]


def test_a_later_process_gives_the_rows_with_no_model_and_leaves_the_folder_alone(
    ask, cli, folder, model
):
    writes = "\nopen('note.txt', 'a').write('once')"
    run = ask(code(READ + NORTH + writes), answer("North made **$127.75**."), apply="all").run
    asked = len(model.requests)

    found = json.loads(cli("trace", run, "$127.75", "--json").stdout)

    assert found == {
        "figure": "$127.75",
        "step": 1,
        "rows": [{"file": "sales.csv", "sheet": None, "line": line} for line in (4, 6)],
        "sentence": "Sum of Revenue, over 2 of 4 rows where Region is North, from sales.csv",
    }
    assert (folder / "note.txt").read_text() == "once"
    assert len(model.requests) == asked
    assert "no such figure" in json.loads(cli("trace", run, "-9.5", "--json").stdout)["reason"]


def test_a_follow_up_is_traced_through_earlier_variables_until_the_file_changes(
    ask, traced, folder
):
    ask(code(READ + "sales = sales[sales.Revenue > 10]"), answer("Read."))
    query = "SELECT sum(Revenue) AS total FROM sales WHERE Region = 'South'"
    summary = ask(code(query, language="sql"), answer("South made 40.10."))
    (folder / "more sales.csv").write_text(SALES)
    assert lines(traced(summary, "40.10")) == [5]

    (folder / "sales.csv").write_text(
        SALES.replace("North,a,100.25\nSouth,b,40.10", "South,b,40.10")
    )

    found = traced(summary, "40.10")
    assert (found["rows"], found["step"]) == ([], 2)
    assert found["reason"] == "sales.csv has changed since the step read it."


def test_equal_counts_are_told_apart_by_their_names_or_not_at_all(ask, traced):
    counts = code(READ + "sales.Region.value_counts()")
    summary = ask(counts, answer("South has 2 orders.\n\nNorth has 2 orders.\n\nOne has 2 orders."))
    assert [lines(traced(summary, "2", nth)) for nth in range(3)] == [[5, 7], [4, 6], []]


def test_rows_left_out_have_their_reasons_and_a_saved_tables_cell_has_its_rows(
    ask, service, happened
):
    saves = "sales[sales.Revenue > 5].groupby('Region').Revenue.sum().to_csv('totals.csv')"
    summary = ask(code(READ + saves), answer("Saved."))
    [[file]] = [made.files for made in happened(summary, FilesMade)]
    south = InTable(summary.run, file, 1, 1)

    [part] = service.tracer.trace(south, Cancel()).lineage.parts
    [others] = service.tracer.trace(south, Cancel(), left_out_of=0).lineage.parts

    assert part.rows.lines == [5]
    assert any("total" in note.lower() for note in part.notes)
    reasons = dict(zip(others.rows.lines, others.rows.grid.cells[2], strict=True))
    assert reasons == {
        4: "Region is not South",
        6: "Region is not South",
        7: "Revenue is not over 5",
    }


def test_a_script_run_is_traced_on_its_own_months_file(ask, save_script, service, folder, traced):
    save_script(ask(code(READ + NORTH), answer("North made 127.75.")))
    (folder / "sales.csv").write_text(
        SALES.replace("North,a", "South,a").replace("South,d", "North,d")
    )
    launch = service.presets.launch("Pack", folder)
    summary = launch.run(lambda _: None, Cancel())
    assert lines(traced(summary, "30.5")) == [6, 7]


def test_a_small_number_from_code_that_uses_chance_gets_no_rows(ask, traced):
    step = READ + "print('Rows:', len(sales[sales.Revenue < 50 + np.random.rand()]))"
    found = traced(ask(code(step), answer("There are 3 such rows.")), "3")
    assert found["rows"] == []
    assert "date or chance" in found["reason"]


def test_a_figure_from_a_server_says_where_its_rows_are_and_a_files_figure_is_still_traced(
    ask, books, traced
):
    counts = code("print(read_sql('SELECT count(*) * 111 AS n FROM orders', 'books').n[0])")
    summary = ask(code(READ + NORTH), counts, answer("127.75 and 444."), person=books)
    assert "on the server" in traced(summary, "444")["reason"]
    assert lines(traced(summary, "127.75")) == [4, 6]


def column(trace, name):
    grid = trace.lineage.parts[0].rows.grid
    return grid.cells[[each.name for each in grid.columns].index(name)]


def test_rows_on_one_page_of_a_scan_are_told_apart(ask, service, folder, traced):
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 21)
    page = Image.new("L", (420, 300), 235)
    rows = ["Item Amount", "Paper 12.40", "Ink 48.00", "Paper 3.15", "Ink 9.95"]
    for number, (item, amount) in enumerate(map(str.split, rows)):
        ImageDraw.Draw(page).text((50, 60 + 36 * number), item, 30, font)
        ImageDraw.Draw(page).text((360, 60 + 36 * number), amount, 30, font, "ra")
    page.save(folder / "till.png")
    step = (
        "till = read_table('till.png'); print(till.Item.value_counts())\n"
        "totals = till.groupby('Item').Amount.sum(); print(totals.Ink - totals.Paper)"
    )
    said = answer("Paper has 2 lines.\n\nOne has 2 lines.\n\nThe gap is 42.40.")
    summary = ask(code(step), said, said)

    paper = InAnswer(summary.run, service.tracer.figures(summary.run, "2")[0])
    assert column(service.tracer.trace(paper, Cancel()), "Amount") == [12.4, 3.15]
    assert "more than once" in traced(summary, "2", 1).get("reason", "")
    places = [(row["file"], row["page"], row["line"]) for row in traced(summary, "42.40")["rows"]]
    assert places == [("till.png", 1, None)] * 4
    assert service.reader.document(folder, folder / "till.png", 0).parts[0].png


@pytest.mark.parametrize("heading", ["Revenue", "ann@example.com"])
def test_structure_mode_traces_a_cell_under_the_files_own_names(
    ask, service, folder, happened, model, heading
):
    (folder / "sales.csv").write_text(SALES.replace("Revenue", heading))
    step = (
        "names = sales.attrs['real_names']\n"
        "sales.groupby('Region')[[sales.columns[2]]].sum().rename(columns=names)"
    )
    summary = ask(code(READ), code(step), answer("See the table."), privacy="structure")
    [table] = happened(summary, StepFinished)[-1].result.displays
    assert isinstance(table, Table)
    asked = len(model.requests)

    found = service.tracer.trace(InTable(summary.run, table, 0, 1, ShownBy(2, 0, "")), Cancel())

    assert lines(found.as_json()) == [4, 6], found.lineage.reason
    assert f"of {heading}" in found.lineage.sentence
    names = [each.name for each in found.lineage.parts[0].rows.grid.columns]
    assert names == ["File", "Line", "Region", "Item", heading]
    assert len(model.requests) == asked


def test_each_mark_of_a_plotly_chart_has_the_rows_that_were_added_up_for_it(ask, service, happened):
    step = (
        "import plotly.express as px, plotly.graph_objects as go\n"
        "totals = sales.groupby('Region', as_index=False).Revenue.sum()\n"
        "px.bar(totals, x='Region', y='Revenue').show()\n"
        "px.bar(sales, y='Region', x='Revenue').show()\n"
        "px.pie(sales, names='Region', values='Revenue').show()\n"
        "px.histogram(sales, x='Region').show()\n"
        "go.Figure(go.Scatter(x=totals.Region, y=totals.Revenue)).show()"
    )
    summary = ask(code(READ + step), answer("Drawn."))
    charts = happened(summary, StepFinished)[-1].result.displays
    assert [type(each) for each in charts] == [Chart] * 5

    for chart in charts:
        [series] = service.plot(chart).series
        marks = map(series.mark, series.labels, series.values)
        found = {
            mark.label: lines(
                service.tracer.trace(InChart(summary.run, 1, mark), Cancel()).as_json()
            )
            for mark in marks
        }
        assert found == {"North": [4, 6], "South": [5, 7]}


def test_an_edited_request_is_traced_without_what_its_former_version_did(
    ask, service, model, task, traced
):
    total = code("print(sales.Revenue.sum())")
    ask(code(READ + "sales = sales[sales.Revenue > 10]"), answer("Read."))
    former = ask(code("sales = sales[sales.Region == 'North']"), total, answer("It is 127.75."))
    model.say(code("sales = sales[sales.Item != 'a']"), total, answer("It is 67.60."))
    launch = service.branches.launch(former.run, "Not a", service.settings, task.selection, False)
    edited = launch.run(lambda _: None, Cancel())

    assert lines(traced(edited, "67.60")) == [5, 6]
    assert lines(traced(former, "127.75")) == [4, 6]
