"""A task as a Jupyter notebook, with the outputs that it had."""

import base64
import re
import shlex
from collections.abc import Iterator

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from desktop_agent.events import Chart, ChartPage
from desktop_agent.export.carrying import UNPACK
from desktop_agent.export.markup import picture_width, table_html
from desktop_agent.export.preamble import CAUTION, preamble
from desktop_agent.export.program import failure, runnable
from desktop_agent.export.record import Done, Record, Run, legible
from desktop_agent.history.receipt_text import (
    OUTCOMES,
    receipt_details,
    receipt_line,
    warning_lines,
    without_picture,
)

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
# How JupyterLab and VS Code, and then Colab, are told to fold a cell away.
FOLDED = {"jupyter": {"source_hidden": True}, "cellView": "form"}


def notebook(record: Record) -> str:
    start = preamble(record, in_notebook=True)
    about = (
        f"# {_plain(record.title)}\n\nExported from Desktop Agent, and runs without it. Put it in "
        f"the folder “{_plain(record.folder_name)}” and run all cells. {CAUTION}"
    )
    about = "\n\n".join([about, *map(_plain, start.limits)])
    if start.requirements:
        commands = [f"pip install {shlex.join(start.requirements)}"]
        if "paper-xlsx" in commands[0]:
            # It takes openpyxl's place, and does not work beside it.
            commands.insert(0, "pip uninstall --yes openpyxl")
        about += "\n".join(["\n\n```", *commands, "```"])
    carried = (
        "# The app's own helpers, as a ZIP archive in Base64. Run this cell first.\n"
        f'{UNPACK}\n\n_unpack("{start.packed}")'
    )
    cells = [
        new_markdown_cell(about),
        new_code_cell(carried, metadata=FOLDED),
        new_code_cell("\n".join(start.imports)),
    ]
    for run in record.runs:
        cells += _cells(record, run)
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
    for number, cell in enumerate((cell for cell in cells if cell.cell_type == "code"), 1):
        cell.execution_count = number
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    return f"{nbformat.writes(new_notebook(cells=cells, metadata=metadata))}\n"


def _cells(record: Record, run: Run) -> Iterator[NotebookNode]:
    yield new_markdown_cell(f"## Request\n\n{_plain(run.start.request)}")
    for question in run.questions:
        if question.asked.kind == "question":
            reply = _plain(question.reply or "No reply.")
            yield new_markdown_cell(f"{_plain(question.asked.text)} **{reply}**")
    for step in run.work:
        yield new_markdown_cell(f"### Step {step.number}: {_plain(step.caption)}")
        code = runnable(step, display_last=False)
        yield new_code_cell(code, outputs=list(_outputs(record, step)))
    if answer := run.answer:
        receipt = "\n".join(f"- {_plain(line)}" for line in receipt_details(answer))
        warnings = "".join(f"**{_plain(line)}**\n\n" for line in warning_lines(answer))
        heading = f"### Answer of {run.began:%Y-%m-%d}"
        yield new_markdown_cell(f"{heading}\n\n{warnings}{_inert(answer.text)}")
        yield new_markdown_cell(f"**{_plain(receipt_line(answer))}**\n\n{receipt}")
    if run.end.outcome != "completed":
        yield new_markdown_cell(f"**{OUTCOMES[run.end.outcome]}.** {_plain(run.end.reason)}")


def _outputs(record: Record, step: Done) -> Iterator[NotebookNode]:
    result = step.result
    fault = "" if result.status == "ok" else f"{failure(step)}\n"
    for name, text in (("stdout", result.stdout), ("stderr", result.stderr + fault)):
        if text:
            yield new_output("stream", name=name, text=legible(text))
    # The value's text covers every table of the step, so it goes with the first.
    value = legible(result.value)
    for shown in result.displays:
        if isinstance(shown, Chart):
            if png := record.png(shown, as_drawn=True):
                data = {"image/png": base64.b64encode(png).decode(), "text/plain": shown.title}
                size = {"image/png": {"width": picture_width(png)}}
                yield new_output("display_data", data, metadata=size)
        elif isinstance(shown, ChartPage):
            yield new_output("display_data", {"text/plain": legible(without_picture(shown))})
        elif grid := record.grid(shown):
            yield new_output("display_data", {"text/html": table_html(grid), "text/plain": value})
            value = ""
    if value:
        yield new_output("display_data", {"text/plain": value})


def _plain(text: str) -> str:
    """One line that Markdown shows as it is."""
    return _inert(re.sub(r"[\\`*_\[\]#|~&]", r"\\\g<0>", " ".join(text.split())))


def _inert(markdown: str) -> str:
    """The Markdown with its emphasis, lists and tables, but no HTML, link, picture or formula."""
    text = re.sub(r"<(?=[A-Za-z/!?])", "&lt;", legible(markdown))
    return re.sub(r"\](?=[(:])", "]\u2060", text).replace("$", "<span>$</span>")
