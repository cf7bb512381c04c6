"""A result in words. The app writes them, since a model would add a currency or a figure."""

import re
from datetime import date

from desktop_agent.agent.small.form import read_form
from desktop_agent.agent.small.job import Job
from desktop_agent.checks.cells import is_identifier
from desktop_agent_sandbox.protocol.tables import Cell, Grid
from desktop_agent_sandbox.protocol.text import counted

MOST_ROWS = 20
ROWS_GLIMPSED = 3
# The answer is a part of the conversation, so in structure mode it may hold no value.
SEE_ABOVE = "The step above shows the result."
MARKUP = re.compile(r"[\\`*\[\]<>|~#&]|(?<![^\W_])_|_(?![^\W_])")


def result(job: Job, grid: Grid) -> str:
    return job.gate.text(_in_markdown(grid, read_form(job.request).places), SEE_ABOVE)


def _in_markdown(grid: Grid, places: int | None) -> str:
    labels = [escaped(label(column.name)) for column in grid.columns]
    rows = [list(map(escaped, row)) for row in _texts(grid, MOST_ROWS, places)]
    if all(cell is None for cells in grid.cells for cell in cells):
        return "Your tables have no rows that fit."
    if grid.rows == 1:
        lines = [f"{name}: **{text}**" for name, text in zip(labels, rows[0], strict=True)]
        return lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)
    rule = ["--:" if column.type in ("integer", "number") else "---" for column in grid.columns]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (labels, rule, *rows))
    rest = f"\n\nThe table above has all {counted(grid.rows, 'row')}."
    return table + rest * (grid.rows > MOST_ROWS)


def glimpse(grid: Grid) -> str:
    rows = [", ".join(row) for row in _texts(grid, ROWS_GLIMPSED, None)]
    return "; ".join(rows) + f" … ({counted(grid.rows, 'row')})" * (grid.rows > ROWS_GLIMPSED)


def label(name: str) -> str:
    text = "count" if name == "count_star()" else re.sub(r"\b[^\W\d]\w*\.", "", name)
    text = text.replace("_", " ").replace('"', "").strip() or name
    return text[0].upper() + text[1:]


def escaped(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def code(text: str) -> str:
    return f"`{' '.join(text.replace('`', ' ').split())}`"


def link(path: str) -> str:
    return f"[{escaped(path)}](<{path}>)" if re.search(r"[\s()]", path) else f"[{path}]({path})"


def _texts(grid: Grid, most: int, places: int | None) -> list[tuple[str, ...]]:
    columns = [
        [
            _month(cell, column.name) or _text(cell, is_identifier(column.name), places)
            for cell in cells[:most]
        ]
        for column, cells in zip(grid.columns, grid.cells, strict=True)
    ]
    return list(zip(*columns, strict=True))


def _month(cell: Cell, column: str) -> str:
    """A month in words, where a query gave it as 2025-03 or as the month 3."""
    if isinstance(cell, str) and re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", cell):
        return f"{date(2000, int(cell[5:]), 1):%B} {cell[:4]}"
    is_month = re.fullmatch(r"month|month\([^()]*\)", column.replace('"', ""))
    fits = is_month and str(cell).isdecimal() and 1 <= int(str(cell)) <= 12
    return f"{date(2000, int(str(cell)), 1):%B}" if fits else ""


def _text(cell: Cell, is_name: bool, places: int | None) -> str:
    if cell is None or isinstance(cell, str | bool):
        return "blank" if cell in (None, "") else str(cell)
    if cell % 1 == 0:
        # A year takes no comma.
        return f"{cell:.0f}" if is_name or abs(cell) < 10_000 else f"{cell:,.0f}"
    if places is None and abs(cell) < 1:
        return f"{cell:.4g}"
    return f"{cell:,.{2 if places is None else places}f}"
