"""Changing values in a file. The model writes an `UPDATE`, and the app writes back its cells."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from sqlglot import exp

from desktop_agent.agent.small import plans, queries, wording
from desktop_agent.agent.small.dialect import parsed
from desktop_agent.agent.small.job import Declined, Done, Job
from desktop_agent.agent.small.tables import Table, mention, quoted, reading, with_tables
from desktop_agent_sandbox.protocol.queries import S3

UPDATE = re.compile(r'(?is)update\s+"?(?P<table>\w+)"?(?:\s+(?:as\s+)?(?P<alias>\w+))?\s+(?=set\b)')


def edit(job: Job) -> Done:
    wanted = queries.Wanted(
        "edit", verb="UPDATE", step=partial(_on_a_copy, job.tables, job.request)
    )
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


def _new_columns(table: Table, query: str, request: str) -> Iterator[tuple[str, str, str]]:
    """Those that the request calls for: each name, its spelling there, and its value in SQL."""
    if not (tree := parsed(query)):
        return
    for change in tree.expressions:
        name = change.this.name.lower() if isinstance(change, exp.EQ) else ""
        # With a condition, `cost` is rather a slip for `monthly_cost`.
        is_slip = tree.args.get("where") and any(name in own for own in table.columns)
        is_new = name.isidentifier() and name not in table.columns and not is_slip
        if is_new and (heading := mention(request, name)):
            yield name, heading, change.expression.sql("duckdb")


def _on_a_copy(tables: Sequence[Table], request: str, query: str) -> str:
    """Gives the whole table as it would be, under the file's own names."""
    table, found = _changed(tables, query), UPDATE.match(query)
    if not (table and found):
        return ""
    if table.server or table.sources[0].path.startswith(S3):
        raise Declined("Nothing was changed, as a connection can only be read.")
    rest = query[found.end() :]
    # In a column of whole numbers, DuckDB would round a rise of 5%.
    assigned = re.findall(r"(\w+)\s*=", re.split(r"(?i)\bwhere\b", rest)[0].lower())
    whole = [name for name, c in table.columns.items() if c.type == "integer" and name in assigned]
    names = ", ".join(f"{name} AS {quoted(column.name)}" for name, column in table.columns.items())
    copy = reading(table, list(table.columns), whole)
    for name, heading, value in _new_columns(table, query, request):
        # Blank, and of the type that its values will have.
        copy = f"SELECT *, CASE WHEN false THEN {value} END AS {name} FROM ({copy})"
        names += f", {name} AS {quoted(heading)}"
    statements = [
        f"CREATE OR REPLACE TEMP TABLE edited AS\n  {copy}",
        with_tables(f"UPDATE edited AS {found['alias'] or table.name} {rest}", tables),
        f"SELECT {names} FROM edited ORDER BY rowid",
    ]
    return ";\n".join(statements)
