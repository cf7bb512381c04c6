import lxml.html
import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.tools.displays import KNOWN_SCRIPTS, chart_page, known_script
from desktop_agent_sandbox.protocol.steps import ChartSpec

ALTAIR = """import altair as alt
sales = pd.DataFrame({"region": ["North", "South"], "revenue": [3, 5]})
chart = alt.Chart(sales, title="Revenue").mark_bar().encode(x="region", y="revenue")
"""
PLOTLY = """import plotly.graph_objects as go
figure = go.Figure(go.Bar(x=["North", "South"], y=[3, 5]), {"title": "<b>Revenue</b>"})
"""
TREEMAP = """import plotly.express as px
tree = px.treemap(names=["North", "South"], parents=["", ""], values=[3, 5])
"""


@pytest.mark.parametrize(
    ("code", "paths"),
    [
        (ALTAIR + "chart", ()),
        (ALTAIR + "chart.save('a.png'); chart.show(); display(chart)", ("a.png",)),
        (PLOTLY + "figure", ()),
        (PLOTLY + "figure.show(); figure.write_html('p.html')", ("p.html",)),
    ],
)
def test_a_chart_appears_once(box, code, paths):
    output = box.ok(code)
    [chart] = output.displays
    assert (chart.title, chart.paths, output.value, output.stdout) == ("Revenue", paths, "", "")
    assert chart.png.startswith(b"\x89PNG")


@pytest.mark.parametrize("library", KNOWN_SCRIPTS)
def test_the_sandbox_has_the_known_library(box, tmp_path, monkeypatch, library):
    monkeypatch.setattr(box.sandbox, "cache", tmp_path)
    assert known_script(library, box.sandbox, Cancel()), "Update KNOWN_SCRIPTS."


def test_no_other_library_is_taken(box, tmp_path, monkeypatch):
    monkeypatch.setattr(box.sandbox, "cache", tmp_path)
    monkeypatch.setitem(KNOWN_SCRIPTS, "plotly", "sha256-of-another")
    (tmp_path / "plotly.js").write_text("damaged")
    assert known_script("plotly", box.sandbox, Cancel()) is None


def test_a_plotly_figure_is_saved_as_a_picture(box):
    [chart] = box.ok(PLOTLY + "figure.write_image('p.png')").displays
    assert chart.paths == ("p.png",)
    assert (box.folder / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_figure_that_cannot_be_saved_as_a_picture_is_still_shown(box):
    output = box.run(TREEMAP + "tree.write_image('t.png')")
    assert len(output.displays) == 1
    assert "write_html" in output.error.message


def test_nothing_from_the_sandbox_becomes_markup_or_script():
    text = '"></title></script></iframe><!-- <p>$own &amp;'
    page = lxml.html.document_fromstring(chart_page(text, ChartSpec("plotly", text), b"library"))
    tags = [element.tag for element in page.iter()]
    assert tags == ["html", "head", *["meta"] * 4, "title", "style", "body", "iframe"]
    assert page.findtext(".//title") == text
    assert page.head[1].get("content").startswith("default-src 'none'; script-src 'sha256-")
    assert page.body[0].get("sandbox") == "allow-scripts allow-downloads"
    frame = lxml.html.document_fromstring(page.body[0].get("srcdoc"))
    assert [element.tag for element in frame.body] == ["div", "script", "script", "script"]
