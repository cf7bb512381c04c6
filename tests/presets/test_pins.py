"""A pin follows its chart or table into the preset's later runs, and never settles on another."""

import pytest

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.events import Chart, StepResult, StepStarted
from desktop_agent.presets.pins import find, shown_by
from desktop_agent.service.export import export_page
from tests.presets import sales


def charts(steps):
    return shown_by(
        (
            WorkStep(
                "run",
                StepStarted(number, caption, "python", ""),
                StepResult("ok", displays=tuple(Chart("", title) for title in titles)),
            )
            for number, (caption, titles) in enumerate(steps.items(), 1)
        ),
        blob=None,
    )


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        ({"A": ["Costs", "Sales, Oct 25"]}, {"A": ["Sales, November 26"]}, "Sales, November 26"),
        ({"A": ["North", "South"]}, {"A": ["East", "South", "North"]}, "South"),
        ({"A": ["Sales 2024", "Sales 2025"]}, {"A": ["Sales 2025", "Sales 2026"]}, "Sales 2026"),
        ({"A": ["North leads"]}, {"A": ["South leads"]}, "South leads"),
        ({"Draw": ["Sales"]}, {"Count": ["Units"], "Chart it": ["Sales"]}, "Sales"),
        ({"A": ["North", "South"]}, {"A": ["North"]}, None),
        ({"A": ["North", "South"]}, {"A": ["East", "North"]}, None),
        ({"A": ["", ""]}, {"A": [""]}, None),
        ({"A": ["Sales"]}, {"B": ["Costs"]}, None),
    ],
)
def test_the_last_chart_is_pinned_and_found_again_only_where_that_is_sure(then, now, expected):
    found = find(charts(then)[-1].pin, charts(now))

    assert (found and found.display.title) == expected


def test_the_page_shows_the_latest_run_and_says_when_it_cannot(ask, save_script, service, folder):
    sales.write_year(folder)
    source = ask(*sales.replies())
    save_script(source, "<b>Pack")
    pages = service.pages
    assert pages.preset_of(source.run) == "<b>Pack"
    for place in (0, 1, 1):
        pages.pin("<b>Pack", source.run, 3, place)

    sales.write_month(folder, "2025-04", 1000, 2000)
    latest = service.presets.run("<b>Pack")
    sales.write_month(folder, "2025-05", 1, 2, heading="Sales")
    failed = service.presets.run("<b>Pack")

    page, html = pages.page("<b>Pack"), export_page(service, "<b>Pack").decode()
    assert (page.latest.id, page.shown.id, len(page.tiles)) == (failed.run, latest.run, 2)
    assert page.status.endswith("Sales 2025 · Failed")
    for text in ("&lt;b&gt;Pack", "has no column", "results are older", "2,630.5", "image/png"):
        assert text in html

    for run in (failed.run, latest.run):
        service.delete_task(service.task_of(run))
    pages.unpin("<b>Pack", page.tiles[0].pin)
    page = pages.page("<b>Pack")
    assert (page.shown.id, len(page.tiles)) == (source.run, 1)
    assert "that run was deleted" in page.warnings[0]
