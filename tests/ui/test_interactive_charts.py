from pathlib import Path

from desktop_agent.service.export import export_task
from desktop_agent_ui.views.picture import Picture
from desktop_agent_ui.views.table import TableView
from tests.sandbox.test_interactive import ALTAIR, PLOTLY, TREEMAP
from tests.scripted import answer, code
from tests.ui.driver import shown_rows


def test_interactive_charts_open_only_on_a_click(person, model, service, folder, handed_over):
    person.drop(folder)
    model.say(
        code(f"{ALTAIR}{PLOTLY}{TREEMAP}display(chart, figure, tree)"), answer("Three charts.")
    )
    person.ask("Chart revenue")
    person.until(lambda: len(person.all(Picture)) == 2)
    assert shown_rows(person.one(TableView))[1][:2] == ["South", "5"]
    person.until(lambda: len(person.buttons("Open interactive")) == 3)
    assert not handed_over
    assert "now sees 3 charts" in str(model.requests[-1])

    for button in person.buttons("Open interactive"):
        button.click()
    person.until(lambda: len(handed_over) == 3)
    for page in map(Path, handed_over):
        assert "default-src 'none'" in page.read_text()[:200]
    for kind in ("html", "ipynb"):
        exported = export_task(service, person.window.task.id, kind)
        assert exported.count(b"has no picture") == 1
        assert exported.count(b"image/png") >= 2
