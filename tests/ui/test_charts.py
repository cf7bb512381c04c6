import zipfile
from xml.etree import ElementTree

import msgspec
import openpyxl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QComboBox

from desktop_agent.history.charts import ChartLook, as_last_seen, read_plot
from desktop_agent.problems import Problem
from desktop_agent.service.export import export_task
from desktop_agent_sandbox.protocol.plots import ChartMark, Plot, Series
from desktop_agent_ui.cards.displays import ChartCard
from desktop_agent_ui.charts.data import forms_for
from desktop_agent_ui.charts.drawing import Drawing, Original
from desktop_agent_ui.charts.hits import middle_of
from desktop_agent_ui.charts.picture import ChartPicture
from desktop_agent_ui.charts.svg import safe_svg
from desktop_agent_ui.charts.view import ChartView
from desktop_agent_ui.charts.workbook import save_workbook
from desktop_agent_ui.views.table import TableView
from tests.scripted import answer, code
from tests.ui.driver import shown_rows

STACKED = """
net = {"Tea": [1000.125, 2000.5], "Cake": [300.25, 400.75]}
pd.DataFrame(net, pd.Index(["North", "South"], name="Area")).plot.bar(stacked=True, title="Net")
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10">{}</svg>'


def series(name, values, kind="bar", labels="abc", **facts):
    labels = list(labels)[: len(values)]
    return Series(kind, name, labels, values, [()] * len(values), **facts)


def drawing(*all_series, title="Sales", **look):
    image = QImage(400, 200, QImage.Format.Format_RGB32)
    image.fill("white")
    return Drawing(Original(image, Plot(all_series), title), ChartLook(**look))


def choose(person, box, text):
    box = person.named(box, QComboBox)
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def told(person, label, name=""):
    return person.point_at(label, name)[0].pointed.lines()


def save(person, file):
    person.click("Save chart")
    person.give_path(file)
    person.until(lambda: file.is_file() and file.stat().st_size and person.buttons("Saved"))
    person.until(lambda: not person.buttons("Saved"))


def test_a_chart_tells_its_values_and_is_changed_and_saved_with_no_model(
    person, model, service, folder, tmp_path
):
    person.drop(folder)
    model.say(code(STACKED), answer("Here it is."))
    person.ask("Chart it")
    asked, chosen, task = len(model.requests), [], person.window.task.id
    before = export_task(service, task, "html")

    assert told(person, "North", "Tea") == ["North", "Tea: 1,000.125"]
    assert told(person, "South", "Cake") == ["South", "Cake: 400.75"]
    person.one(ChartCard).mark_chosen.connect(chosen.append)
    person.click_mark("South", "Cake")
    assert chosen == [ChartMark("Cake", "South", 400.75, "Area")]
    assert told(person, "South", "Tea") == ["South", "Tea: 2,000.50"]
    person.click("Data of chart")
    assert shown_rows(person.one(TableView))[1] == ["South", "2,000.50", "400.75"]

    person.click("Change chart")
    view = person.one(ChartView)
    person.fill("Title of the chart", "Net <b> & more")
    person.until(lambda: view.drawing.title == "Net <b> & more")
    assert told(person, "South", "Cake") == ["South", "Cake: 400.75"]
    save(person, tmp_path / "titled.svg")
    texts = set(ElementTree.parse(tmp_path / "titled.svg").getroot().itertext())
    assert {"Net <b> & more", "North", "Cake"} <= texts
    assert "Net" not in texts

    choose(person, "Kind of chart", "Pie")
    choose(person, "Order of the chart", "Largest first")
    person.pick(person.named("Series to show"), "Tea")
    look = ChartLook("pie", "largest", (0,), "Net <b> & more")
    person.until(lambda: view.drawing.look == look)
    assert told(person, "South") == ["South", "Cake: 400.75 (57.2%)"]
    assert shown_rows(person.one(TableView)) == [["South", "400.75"], ["North", "300.25"]]
    save(person, tmp_path / "pie.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "pie.xlsx").active
    assert list(sheet.values) == [("Area", "Cake"), ("South", 400.75), ("North", 300.25)]
    assert [chart.tagname for chart in sheet._charts] == ["pieChart"]
    assert len(model.requests) == asked

    [chart] = [
        each.content
        for each in person.window.task.transcript.items
        if hasattr(each.content, "plot")
    ]
    person.until(lambda: service.chart_look(chart) == look)
    assert QImage(as_last_seen(service.blob(chart.blob))) == view.drawing.image
    assert export_task(service, task, "html") != before
    person.window.new_task()
    person.open_from_history("Chart it")
    assert told(person, "South") == ["South", "Cake: 400.75 (57.2%)"]
    person.click("Change chart")
    person.click("Reset chart")
    person.until(lambda: service.chart_look(chart) == ChartLook())
    assert export_task(service, task, "html") == before


@pytest.mark.parametrize("form", ["bar", "stacked", "line", "pie"])
@pytest.mark.parametrize("horizontal", [False, True])
def test_in_every_form_each_mark_is_drawn_where_it_tells_its_own_value(qapp, form, horizontal):
    tea = series("Tea", [5.0, None, 2.5], horizontal=horizontal, colour="#2f5fe0")
    cake = series("Cake", [1.0, 4.0], labels="cb", horizontal=horizontal, colour="#e8833a")
    drawn = drawing(tea, cake, form=form)

    found = {}
    for hit in drawn.marks.hits:
        x, y = middle_of(hit.shape)
        mark = drawn.marks.at(x, y, 2).mark
        found[mark.series, mark.label] = mark.value
        colour = drawn.image.pixelColor(int(x), int(y)).name()
        assert colour != "#ffffff" if form == "pie" else colour == hit.series.colour
    assert found == {("Tea", "a"): 5, ("Tea", "c"): 2.5, ("Cake", "c"): 1, ("Cake", "b"): 4}
    assert "Sales" in set(ElementTree.fromstring(drawn.svg()).itertext())


def test_bars_are_as_long_as_their_values_and_stack_away_from_zero(qapp):
    drawn = drawing(series("a", [4.0]), series("b", [-2.0]), series("c", [1.0]), form="stacked")
    (_, top, _, zero), (_, start, _, bottom), (_, peak, _, base) = (
        h.shape for h in drawn.marks.hits
    )

    assert (start, base) == pytest.approx((zero, top))
    assert (bottom - start, base - peak) == pytest.approx(((zero - top) / 2, (zero - top) / 4))


@pytest.mark.parametrize(
    ("all_series", "forms"),
    [
        ([series("a", [1.0, 2.0]), series("b", [3.0, 4.0])], ["bar", "stacked", "line", "pie"]),
        ([series("a", [1.0, -2.0])], ["bar", "line"]),
        ([series("a", [1.0]), series("b", [0.2], axis=1)], ["bar", "line", "pie"]),
        ([series("a", [1.0, 2.0], "point", labels=[7, 7])], []),
    ],
)
def test_a_form_that_would_mislead_is_not_offered(all_series, forms):
    assert forms_for(all_series) == forms


def test_the_keyboard_reaches_each_mark(qtbot):
    drawn = drawing(series("Tea", [5.0, 7.0]), form="bar")
    qtbot.addWidget(picture := ChartPicture(drawn.image, drawn.marks, "Chart", drawn.image.size()))
    chosen = []
    picture.mark_chosen.connect(chosen.append)
    qtbot.keyClick(picture, Qt.Key.Key_Right)
    qtbot.keyClick(picture, Qt.Key.Key_Return)

    assert (picture.accessibleDescription(), chosen[0].value) == ("b. Tea: 7", 7)


def test_a_workbooks_chart_draws_its_cells_and_text_stays_text(qapp, tmp_path):
    bars = series("=1+1", [5.0, 7.0], labels=["=A1", "b"], value_name="Net", label_name="Area")
    line = series("Rate", [0.1, 0.2], "line", labels=["=A1", "b"], axis=1)
    save_workbook(tmp_path / "c.xlsx", drawing(bars, line, title="Sheet1!A1"))

    sheet = openpyxl.load_workbook(tmp_path / "c.xlsx").active
    assert list(sheet.values) == [("Area", "=1+1", "Rate"), ("=A1", 5, 0.1), ("b", 7, 0.2)]
    assert "f" not in {cell.data_type for row in sheet for cell in row}
    chart = ElementTree.fromstring(
        zipfile.ZipFile(tmp_path / "c.xlsx").read("xl/charts/chart1.xml")
    )
    assert chart.findtext(".//{*}barChart//{*}val//{*}f") == "Sheet1!$B$2:$B$3"
    assert chart.findtext(".//{*}lineChart//{*}val//{*}f") == "Sheet1!$C$2:$C$3"
    assert chart.find("{*}chart/{*}title//{*}f") is None


@pytest.mark.parametrize("horizontal", [False, True])
def test_a_workbooks_axes_have_their_own_titles(qapp, tmp_path, horizontal):
    bars = series("", [5.0, 7.0], value_name="Net", label_name="Area", horizontal=horizontal)
    save_workbook(tmp_path / "c.xlsx", drawing(bars))

    chart = ElementTree.fromstring(
        zipfile.ZipFile(tmp_path / "c.xlsx").read("xl/charts/chart1.xml")
    )
    assert [chart.findtext(f".//{{*}}{axis}Ax//{{*}}t") for axis in ("cat", "val")] == [
        "Area",
        "Net",
    ]


@pytest.mark.parametrize(
    ("kind", "first", "second", "dated"),
    [
        ("line", ["2025-01-01", "2025-02-01"], ["2025-03-01", "2025-04-01"], True),
        ("line", "ab", "cd", False),
        ("bar", "aa", "bc", False),
    ],
)
def test_in_a_workbook_no_series_takes_the_labels_of_another(
    qapp, tmp_path, kind, first, second, dated
):
    actual = series("Actual", [1.0, 2.0], kind, first, dated=dated)
    forecast = series("Forecast", [3.0, 4.0], kind, second, dated=dated)
    save_workbook(tmp_path / "c.xlsx", drawing(actual, forecast))

    [chart] = openpyxl.load_workbook(tmp_path / "c.xlsx").active._charts
    if dated:
        assert [each.xVal.numRef.f[-9:] for each in chart.series] == ["$B$2:$B$3", "$B$4:$B$5"]
    else:
        assert len({each.cat.strRef.f for each in chart.series}) == 1


def test_a_saved_svg_runs_nothing_and_fetches_nothing():
    source = SVG.format(
        '<script>run()</script><style>@import "away.css"</style><foreignObject/>'
        '<a href="away.html"><path d="M0 0" onclick="run()" clip-path="url(#c)"/></a>'
        '<image href="away.png"/><rect style="fill: url(away.svg)" fill="rgb(1, 2, 3)"/>'
    )
    saved = safe_svg(source, 20).decode()

    assert "run" not in saved
    assert "away" not in saved
    assert '<path d="M0 0" clip-path="url(#c)"' in saved
    assert 'fill="rgb(1, 2, 3)"' in saved
    with pytest.raises(Problem, match="cannot be saved as SVG"):
        safe_svg("<svg", 20)


@pytest.mark.parametrize(
    "content",
    [
        b"{",
        msgspec.json.encode(Plot((Series("bar", "", ["a"], [], [()]),))),
        msgspec.json.encode(Plot((Series("bar", "", ["a"], [1.0], [(1.0, 2.0, 3.0)]),))),
    ],
)
def test_a_damaged_plot_leaves_a_plain_picture(tmp_path, content):
    (tmp_path / "plot.json").write_bytes(content)

    assert read_plot(tmp_path / "plot.json") == Plot()
