from pathlib import Path

from desktop_agent.service.export import export_task
from desktop_agent_ui.views.picture import Picture
from tests.sandbox.test_interactive import ALTAIR, PLOTLY
from tests.scripted import answer, code


def test_interactive_charts_open_only_on_a_click(person, model, service, folder, handed_over):
    person.drop(folder)
    model.say(code(f"{ALTAIR}{PLOTLY}display(chart, figure)"), answer("Two charts."))
    person.ask("Chart revenue")
    person.one(Picture)
    person.until(lambda: len(person.buttons("Open interactive")) == 2)
    assert not handed_over
    assert "now sees 2 charts" in str(model.requests[-1])

    for button in person.buttons("Open interactive"):
        button.click()
    person.until(lambda: len(handed_over) == 2)
    for page in map(Path, handed_over):
        assert "default-src 'none'" in page.read_text()[:200]
    for kind in ("html", "ipynb"):
        exported = export_task(service, person.window.task.id, kind)
        assert b"has no picture" in exported
        assert b"image/png" in exported
