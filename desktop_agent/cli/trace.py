"""`trace`: the rows behind a figure of an answer."""

import click

from desktop_agent.cli.options import json_option
from desktop_agent.cli.terminal import cancel_on_signal, say, say_json
from desktop_agent.service import Service
from desktop_agent.tracing.numbers import InAnswer, Trace
from desktop_agent_sandbox.protocol.lineage import Lineage, Part
from desktop_agent_sandbox.protocol.text import figure as spelt

ROWS_PRINTED = 50


# A negative figure is no option.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("run")
@click.argument("figure")
@click.option(
    "--nth",
    type=click.IntRange(min=1),
    metavar="N",
    help="Which one, where the answer has this figure more than once.",
)
@json_option
@click.pass_obj
def trace(service: Service, run: str, figure: str, nth: int | None, as_json: bool) -> None:
    """List the rows of your files that a figure in a run's answer was worked out from."""
    found = _traced(service, run, figure, nth)
    if as_json:
        say_json(found.as_json() | {"figure": figure})
        return
    lineage = found.lineage
    if lineage.reason:
        say(f"The rows behind {figure} cannot be shown. {lineage.reason}")
        if found.step:
            say(f"See step {found.step} in: desktop-agent show {run}")
        return
    say(f"{figure}: {lineage.sentence}")
    for part in lineage.parts:
        say(f"\n{part.sentence}" if lineage.parts[1:] else "")
        _print_rows(part)


def _traced(service: Service, run: str, figure: str, nth: int | None) -> Trace:
    every, cancel = service.tracer.figures(run, figure), cancel_on_signal()
    traces = [
        service.tracer.trace(InAnswer(run, each), cancel, most_rows=ROWS_PRINTED)
        for each in (every[nth - 1 : nth] if nth else every)
    ]
    if not traces:
        return Trace(figure, None, Lineage(reason="The run's answer has no such figure."))
    if any(each.as_json()["rows"] != traces[0].as_json()["rows"] for each in traces[1:]):
        reason = f"The answer has it {len(traces)} times, with other rows. Choose one with --nth."
        return Trace(figure, traces[0].step, Lineage(reason=reason))
    return traces[0]


def _print_rows(part: Part) -> None:
    grid = part.rows.grid
    columns = [
        [column.name, *("" if cell is None else " ".join(str(cell).split())[:40] for cell in cells)]
        for column, cells in zip(grid.columns, grid.cells, strict=True)
    ]
    widths = [max(map(len, texts)) for texts in columns]
    for row in zip(*columns, strict=True):
        say("  ".join(map(str.ljust, row, widths)).rstrip(), indent=2)
    if (more := grid.rows - len(grid.cells[0])) > 0:
        say(f"… and {more:,} more, which --json lists.", indent=2)
    if part.total:
        say(f"{part.total[0]}: {spelt(part.total[1])}", indent=2)
