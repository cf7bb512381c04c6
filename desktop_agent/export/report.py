"""A task as one HTML page that runs nothing and fetches nothing.

Qt prints the same page, so it keeps to the HTML that both a browser and `QTextDocument` draw.
"""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from desktop_agent import __version__
from desktop_agent.events import Chart, ChartPage
from desktop_agent.export import markup
from desktop_agent.export.record import Record, legible
from desktop_agent.history import receipt_text
from desktop_agent_sandbox.protocol.text import counted

OUTPUT_LENGTH = 6000


def report(record: Record) -> str:
    return rendered("report.html", record)


def rendered(template: str, record: Record, **more: object) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.tests["chart"] = lambda shown: isinstance(shown, Chart)
    templates.tests["chart_page"] = lambda shown: isinstance(shown, ChartPage)
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    templates.filters["clipped"] = _clipped
    templates.filters["counted"] = counted
    page = templates.get_template(template)
    return legible(
        page.render(record=record, wording=receipt_text, markup=markup, version=__version__, **more)
    )


def _clipped(text: str) -> str:
    half, cut = OUTPUT_LENGTH // 2, len(text) - OUTPUT_LENGTH
    if cut <= 0:
        return text.rstrip()
    return f"{text[:half]}\n[… {cut:,} characters are left out …]\n{text[-half:].rstrip()}"
