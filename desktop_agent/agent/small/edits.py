"""Changing values in a file. The model writes an `UPDATE`, and the app writes back its cells."""

import re
from collections.abc import Sequence
from functools import partial

from desktop_agent.agent.small import plans, queries, wording
from desktop_agent.agent.small.job import Declined, Done, Job
from desktop_agent.agent.small.tables import Table, quoted, reading, with_tables

UPDATE = re.compile(r'(?is)update\s+"?(?P<table>\w+)"?(?:\s+(?:as\s+)?(?P<alias>\w+))?\s+(?=set\b)')


def edit(job: Job) -> Done:
    wanted = queries.Wanted("edit", verb="UPDATE", step=partial(_on_a_copy, job.tables))
    chosen = queries.choose(job, wanted)
    first, *others = chosen.readings
    table = _changed(job.tables, first.query)
    if others or not first.is_sound or not table:
        raise Declined(f"Nothing was changed. {chosen.warnings[-1 if not others else 0]}")
    if len(table.sources) > 1:
        raise Declined(
            "Nothing was changed, as those rows are spread over several files or sheets."
        )
    queries.run(job, first)
    ((path, sheet, _),) = table.sources
    where = f"{path!r}" if sheet is None else f"{path!r}, sheet={sheet!r}"
    result = plans.carry_out(job, "Write the changes", [f"update_table(sql_result, {where})"])
    changes = "".join(f"\n- {wording.escaped(line)}" for line in result.stdout.splitlines())
    return Done(f"I changed {wording.link(path)}.\n{job.gate.text(changes)}", chosen.warnings)


def _changed(tables: Sequence[Table], query: str) -> Table | None:
    found = UPDATE.match(query)
    return next((table for table in tables if found and table.name == found["table"].lower()), None)


def _on_a_copy(tables: Sequence[Table], query: str) -> str:
    """Gives the whole table as it would be, under the file's own names."""
    table, found = _changed(tables, query), UPDATE.match(query)
    if not (table and found):
        return ""
    rest = query[found.end() :]
    # In a column of whole numbers, DuckDB would round a rise of 5%.
    assigned = re.findall(r"(\w+)\s*=", re.split(r"(?i)\bwhere\b", rest)[0].lower())
    whole = [name for name, c in table.columns.items() if c.type == "integer" and name in assigned]
    names = ", ".join(f"{name} AS {quoted(column.name)}" for name, column in table.columns.items())
    statements = [
        f"CREATE OR REPLACE TEMP TABLE edited AS\n  {reading(table, list(table.columns), whole)}",
        with_tables(f"UPDATE edited AS {found['alias'] or table.name} {rest}", tables),
        f"SELECT {names} FROM edited ORDER BY rowid",
    ]
    return ";\n".join(statements)
