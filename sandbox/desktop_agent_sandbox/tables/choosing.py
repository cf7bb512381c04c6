"""A file's tables, and which of them a caller means."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from desktop_agent_sandbox.formulas.origin import table_was_read
from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError, listed
from desktop_agent_sandbox.tables.formats.detect import TableFile, identify
from desktop_agent_sandbox.tables.formats.parts import open_parts
from desktop_agent_sandbox.tables.habits import Habits
from desktop_agent_sandbox.tables.layout.tidy import tidy_tables
from desktop_agent_sandbox.tables.long_files import clean_table
from desktop_agent_sandbox.tables.neighbours import habits_beside
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Part, Sheet, Table

_COVER = re.compile(
    r"read ?me|cover|notes?|info|about|instructions?|contents|metadata|deckblatt", re.IGNORECASE
)
_LATER_TABLE = re.compile(r"(.*) \(table \d+\)")
# Up to this size, the other sheets are opened to leave the empty ones out of the note.
_SMALL_BYTES = 2**18
# Each costs another reading of the whole sheet.
_TABLES_SETTLED = 4


def all_tables(source: TableFile, options: Options) -> Iterator[Table]:
    with open_parts(source, options) as parts:
        for part in parts:
            yield from tables_in(part, source, options)


def no_cells() -> NoTableError:
    return NoTableError("This file is empty: none of its cells holds a value.")


def table_in(file: Path, sheet: str | int | None, options: Options) -> Table:
    """The chosen table, or an error that names the file."""
    try:
        return chosen_table(identify(file, options), sheet, options)
    except TableError as error:
        raise type(error)(f"{file.name}: {error}") from None


def chosen_table(source: TableFile, sheet: str | int | None, options: Options) -> Table:
    with open_parts(source, options) as parts:
        if sheet is None:
            part, tables = _first_with_data(parts, source, options)
            table = next((table for table in tables if table.substantial), tables[0])
            small = source.path.stat().st_size < _SMALL_BYTES
            unread = [p.name for p in parts if p is not part and not (small and _is_empty(p))]
            table.notes += _other_payments(part, parts)
        else:
            tables, table = _named(parts, sheet, source, options)
            unread = []
    table_was_read(table.frame)
    others = [name for name in [t.name for t in tables if t is not table] + unread if name]
    if others:
        text = f"Only {listed([table.name or ''])} was read, not {listed(others, 8)} (see sheet=)"
        return replace(table, notes=[Note("layout", text), *table.notes])
    return table


def _other_payments(part: Part, parts: list[Part]) -> list[Note]:
    names = [other.name or "" for other in parts if other.has_payments and other is not part]
    text = f"Dated amounts in {listed(names, 8)} were not read, and are in no sum (see sheet=)"
    note = Note("ambiguous", text, warns=True, settled_by=tuple(names))
    return [note] if names and part.has_payments else []


def tables_in(part: Part, source: TableFile, options: Options) -> list[Table]:
    loaded: Sheet | Table | None = clean_table(source, options)
    if not isinstance(loaded, Table) or _habits(loaded, source, options):
        loaded = part.load()
    tables = [loaded] if isinstance(loaded, Table) else _settled(loaded, part, source, options)
    for number, table in enumerate(tables, 1):
        table.sheet = part.name
        if part.name:
            table.name = part.name if number == 1 else f"{part.name} (table {number})"
        elif len(tables) > 1:
            table.name = f"Table {number}"
        table.notes[:0] = source.notes + [Note("layout", "This sheet is hidden")] * part.hidden
    return tables


def _settled(sheet: Sheet, part: Part, source: TableFile, options: Options) -> list[Table]:
    """The sheet's tables, with what their cells leave open settled by others like them."""
    tables = tidy_tables(sheet, options)
    for number, table in enumerate(tables[:_TABLES_SETTLED]):
        table.sheet = part.name
        if habits := _habits(table, source, options):
            tables[number] = tidy_tables(sheet, replace(options, habits=habits))[number]
    return tables


def _habits(table: Table, source: TableFile, options: Options) -> Habits:
    is_settled = options.habits is not None
    return {} if is_settled else habits_beside(source.path, table, options, _by_itself)


def _by_itself(file: Path, options: Options) -> Iterator[Table]:
    return all_tables(identify(file, options), replace(options, habits={}))


def _is_empty(part: Part) -> bool:
    try:
        loaded = part.load()
    except TableError:
        return False
    return not isinstance(loaded, Table) and not loaded.filled.any()


def _first_with_data(
    parts: list[Part], source: TableFile, options: Options
) -> tuple[Part, list[Table]]:
    """The first real table; failing that, the largest thing that there is."""
    seen = []
    for part in sorted(
        parts, key=lambda p: (p.hidden, p.minor or bool(_COVER.fullmatch(p.name or "")))
    ):
        tables = tables_in(part, source, options)
        if any(table.substantial or len(table.frame) >= 20 for table in tables):
            return part, tables
        if tables:
            seen.append((part, tables))
    if not seen:
        raise no_cells()
    return max(seen, key=lambda found: found[1][0].frame.size)


def _named(
    parts: list[Part], sheet: str | int, source: TableFile, options: Options
) -> tuple[list[Table], Table]:
    """The table that was asked for, after all those on its sheet."""
    if len(parts) == 1 and parts[0].name is None:
        tables = tables_in(parts[0], source, options)
        if not tables:
            raise no_cells()
        if len(tables) == 1 and sheet not in (0, "0"):
            raise TableError(f"This {source.format} file has no sheets. Leave sheet= out.")
        return tables, tables[_index([table.name or "" for table in tables], sheet)]
    names = [part.name or "" for part in parts]
    later = _LATER_TABLE.fullmatch(str(sheet)) if sheet not in names else None
    part = parts[_index(names, later[1] if later else sheet)]
    tables = tables_in(part, source, options)
    if not tables:
        raise TableError(f'The sheet "{part.name}" is empty. The file has {listed(names, 30, 80)}.')
    return tables, tables[_index([table.name or "" for table in tables], sheet) if later else 0]


def _index(names: list[str], sheet: str | int) -> int:
    if isinstance(sheet, str):
        if sheet in names:
            return names.index(sheet)
        folded = [name.strip().casefold() for name in names]
        if sheet.strip().casefold() in folded:
            return folded.index(sheet.strip().casefold())
    if re.fullmatch(r"-?[0-9]+", str(sheet)) and -len(names) <= int(sheet) < len(names):
        return int(sheet)
    raise TableError(
        f"There is no sheet {sheet!r}. Use one of {listed(names, 30, 80)}, "
        f"or a number from 0 to {len(names) - 1}."
    )
