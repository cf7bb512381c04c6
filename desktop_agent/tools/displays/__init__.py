"""The charts and tables that a step showed, kept as blobs.

An interactive chart becomes one page that works offline, and can send its data nowhere.
"""

import base64
import hashlib
import html
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from string import Template

from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.events import Chart, ChartPage, Display, Noted, Table
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.jobs import ChartScript
from desktop_agent_sandbox.protocol.steps import ChartLibrary, ChartSpec, StepOutput, TableData

# Of the scripts in the sandbox's locked plotly and vl-convert. A test fails when those change.
KNOWN_SCRIPTS: dict[ChartLibrary, str] = {
    "plotly": "sha256-SykJdFShghKpPIB5RvR1cUu8GMVMraiuBiWJFWMwAT8=",
    "vega": "sha256-NCW9lRpE1HjQUFxrXR6NV2VrbppNp7/oinGM5h125XI=",
}
_JOB_SECONDS = 120


def known_script(library: ChartLibrary, sandbox: Sandbox, cancel: Cancel) -> bytes | None:
    """None, if the sandbox gives any other. It is kept, as Vega's takes seconds to bundle."""
    file = sandbox.cache / f"{library}.js"
    with suppress(OSError):
        if _hash(script := file.read_bytes()) == KNOWN_SCRIPTS[library]:
            return script
    try:
        script = sandbox.ask(ChartScript(library), _JOB_SECONDS, cancel)
    except (Problem, Cancelled):
        return None
    if _hash(script) != KNOWN_SCRIPTS[library]:
        return None
    with suppress(OSError):
        file.write_bytes(script)
    return script


def chart_page(title: str, spec: ChartSpec, library: bytes) -> bytes:
    """`library` is from `known_script`."""
    own = _text(f"{spec.library}.js")
    allowed = f"'{KNOWN_SCRIPTS[spec.library]}' '{_hash(own.encode())}'"
    if spec.library == "plotly":
        # It draws over 1,000 points with WebGL, for which it compiles code of its own.
        allowed += " 'unsafe-eval'"
    frame = Template(_text("frame.html")).substitute(
        chart=spec.json.replace("<", "\\u003c"), library=library.decode(), own=own
    )
    page = Template(_text("page.html")).substitute(
        scripts=allowed,
        title=html.escape(title or "Chart"),
        frame=frame.replace("&", "&amp;").replace('"', "&quot;"),
    )
    return page.encode()


def _text(name: str) -> str:
    return (files(__name__) / name).read_text("utf-8")


def _hash(script: bytes) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}"


def kept_displays(output: StepOutput, run: RunContext) -> Iterator[Display]:
    store = run.recorder.store
    for shown in output.displays:
        if isinstance(shown, TableData):
            yield Table(store(shown.grid, ".json"), shown.rows, shown.columns)
            continue
        page = _chart_page(shown.title, shown.spec, run) if shown.spec else ""
        plot = store(shown.plot, ".json") if shown.plot else ""
        if shown.png or not shown.spec:
            png = store(shown.png, ".png")
            yield Chart(png, shown.title, shown.paths, page, shown.is_picture, plot)
        elif page:
            yield ChartPage(page, shown.title, shown.paths, plot)


def _chart_page(title: str, spec: ChartSpec, run: RunContext) -> str:
    if script := known_script(spec.library, run.sandbox, run.cancel):
        return run.recorder.store(chart_page(title, spec, script), ".html")
    if not run.cancel.is_set():
        cause = "the sandbox did not give the library that draws it"
        run.recorder.record(Noted(f"An interactive chart cannot be opened, as {cause}."))
    return ""
