"""`inspect`."""

from pathlib import Path

import click

from desktop_agent.cli.options import json_option
from desktop_agent.cli.terminal import cancel_on_signal, progress_aside, say, say_aside, say_json
from desktop_agent.service import Service
from desktop_agent_sandbox.protocol.tables import FileInfo
from desktop_agent_sandbox.protocol.text import counted


@click.command()
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print one file's clean table.")
@click.option("--sheet", help="With --csv: the sheet or table to print.")
@click.pass_obj
def inspect(service: Service, path: Path, as_json: bool, as_csv: bool, sheet: str | None) -> None:
    """Show what read_table sees in a file or a folder, with no model."""
    if as_csv and (as_json or path.is_dir()):
        raise click.UsageError("--csv takes one file, and does not go with --json.")
    cancel = cancel_on_signal()
    service.setup(progress_aside(), cancel)
    if as_csv:
        table = service.reader.table_as_csv(path, sheet, cancel, progress_aside())
        click.echo(table.text.encode(), nl=False)
        for note in table.notes:
            say_aside(note.text)
        return
    files = service.reader.inspect(path, cancel, progress_aside())
    if as_json:
        say_json({"files": [_fields(file) for file in files]})
    elif not files:
        say("There are no data files in this folder.")
    else:
        for file in files:
            _print(file)
    # In a folder, a file that cannot be read is a finding. Alone, it is a failure.
    if not path.is_dir() and any(file.error for file in files):
        raise click.exceptions.Exit(1)


def _fields(file: FileInfo) -> dict[str, object]:
    tables = [
        {
            "sheet": table.sheet,
            "rows": table.rows,
            "columns": [{"name": column.name, "type": column.type} for column in table.columns],
            "notes": [note.text for note in table.notes],
        }
        for table in file.tables
    ]
    return {"path": file.path, "error": file.error, "tables": tables}


def _print(file: FileInfo) -> None:
    say(file.path, "blue")
    if file.error:
        say(file.error, "red", indent=2)
    for table in file.tables:
        shape = f"{counted(table.rows or 0, 'row')}, {counted(len(table.columns), 'column')}"
        say(f"{table.sheet}: {shape}" if table.sheet else shape, indent=2)
        say(", ".join(f"{column.name} ({column.type})" for column in table.columns), indent=4)
        for note in table.notes:
            say(note.text, "yellow", indent=4)
