"""Keeping the charts and tables that a step showed."""

from collections.abc import Iterator

from desktop_agent.events import Chart, ChartPage, Display, Noted, Table
from desktop_agent.tools.chart_pages import chart_page, known_script
from desktop_agent.tools.tool import Bench
from desktop_agent_sandbox.protocol.steps import ChartSpec, StepOutput, TableData


def kept_displays(output: StepOutput, bench: Bench) -> Iterator[Display]:
    store = bench.recorder.store
    for shown in output.displays:
        if isinstance(shown, TableData):
            yield Table(store(shown.grid, ".json"), shown.rows, shown.columns)
            continue
        page = _page(shown.title, shown.spec, bench) if shown.spec else ""
        if shown.png or not shown.spec:
            yield Chart(store(shown.png, ".png"), shown.title, shown.paths, page)
        elif page:
            yield ChartPage(page, shown.title, shown.paths)


def _page(title: str, spec: ChartSpec, bench: Bench) -> str:
    if script := known_script(spec.library, bench.sandbox, bench.cancel):
        return bench.recorder.store(chart_page(title, spec, script), ".html")
    if not bench.cancel.is_set():
        cause = "the sandbox did not give the library that draws it"
        bench.recorder.record(Noted(f"An interactive chart cannot be opened, as {cause}."))
    return ""
