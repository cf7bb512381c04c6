"""Choosing the table that a request is about, and the code that loads it."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from msgspec import Struct

from desktop_agent.agent.prompts import prompt
from desktop_agent_sandbox.protocol.tables import Column, FileInfo, TableInfo
from desktop_agent_sandbox.protocol.text import counted, some_of

MOST_TABLES = 3
MOST_COLUMNS = 40
MOST_EXAMPLES = 8
# Past this, loading is slow and may not fit in memory, so it is left to the model.
MOST_FILES = 400
# How a request begins to say where its result should go.
DESTINATION = r"(into|called|named|(save|write|export)\b[^.]*?\b(as|to|in))\b"


class FileSet(Struct, frozen=True):
    """Files of one shape, to be loaded as one table."""

    paths: tuple[str, ...]
    table: TableInfo
    is_first_sheet: bool


class Preload(Struct, frozen=True):
    code: str = ""
    description: str = ""
    columns: tuple[str, ...] = ()
    # The code that writes changes to `df` back, if that is one sheet of a workbook.
    saving: str = ""


def preload(request: str, profiles: Mapping[str, FileInfo]) -> Preload:
    code, description, columns = [], [], []
    sources = _sources(request, profiles)[:MOST_TABLES]
    for number, source in enumerate(sources, 1):
        name = "df" if number == 1 else f"df{number}"
        code.append(f"{name} = {_loading(source)}")
        description.append(_describe(name, source, request))
        columns += [column.name for column in source.table.columns]
    saving = _saving(sources[0]) if len(sources) == 1 else ""
    return Preload("\n".join(code), "\n".join(description), tuple(columns), saving)


def without_outputs(
    request: str, profiles: Mapping[str, FileInfo], made: Collection[str]
) -> dict[str, FileInfo]:
    """The profiles, less the files that earlier steps made. Those would count their sources twice.

    One stays if the request is about it, and does not just name it as the file to write.
    """
    about = re.sub(rf"(?i)\b{DESTINATION}.*?(\.\w{{3,7}}\b|$)", "", request)

    def is_asked_for(path: str) -> bool:
        file = PurePosixPath(path)
        forms = (file.name, *(f"{file.stem} {noun}" for noun in ("file", "table", "data")))
        return any(mentions(about, form) for form in forms)

    asked = {path: info for path, info in profiles.items() if path in made and is_asked_for(path)}
    own = {path: info for path, info in profiles.items() if path not in made}
    return asked | {
        path: info
        for path, info in own.items()
        if not asked or mentions(request, PurePosixPath(path).stem)
    }


def mentions(request: str, name: str) -> bool:
    words = re.findall(r"[^\W_]+", name)
    pattern = r"(?<![^\W_])" + r"[\W_]*".join(map(re.escape, words)) + r"s?(?![^\W_])"
    return bool(words and re.search(pattern, request, re.I))


def _sources(request: str, profiles: Mapping[str, FileInfo]) -> list[FileSet]:
    files = [info for info in profiles.values() if info.tables]
    named = [info for info in files if mentions(request, PurePosixPath(info.path).name)]
    named = named or [info for info in files if mentions(request, PurePosixPath(info.path).stem)]
    if 0 < len(named) <= MOST_TABLES:
        named.sort(
            key=lambda info: request.casefold().find(PurePosixPath(info.path).stem.casefold())
        )
        return [_source([info], request) for info in named]
    groups: dict[tuple[str, ...], list[FileInfo]] = {}
    for info in named or files:
        groups.setdefault(tuple(column.name for column in info.tables[0].columns), []).append(info)
    sources = [_source(g, request) for g in groups.values() if len(g) <= MOST_FILES]
    sources.sort(key=lambda s: (_relevance(s.table, request), len(s.paths)), reverse=True)
    # With several to choose from and no clue, loading one would only mislead.
    if (
        len(sources) > 1
        and not _relevance(sources[0].table, request)
        and len(sources[0].paths) == 1
    ):
        return []
    return sources[:1]


def _source(group: list[FileInfo], request: str) -> FileSet:
    # In structure mode sheets have no names, so only the first can be asked for.
    first, *others = group[0].tables
    tables = [first, *(table for table in others if table.sheet)]
    table = max(tables, key=lambda t: (mentions(request, t.sheet or ""), _relevance(t, request)))
    return FileSet(tuple(sorted(info.path for info in group)), table, table is tables[0])


def _relevance(table: TableInfo, request: str) -> int:
    return sum(mentions(request, column.name) for column in table.columns)


def _loading(source: FileSet) -> str:
    sheet = "" if source.is_first_sheet else f", sheet={source.table.sheet!r}"
    if len(source.paths) == 1:
        return f"read_table({source.paths[0]!r}{sheet})"
    tables = f"[read_table(name{sheet}) for name in {list(source.paths)!r}]"
    return f"pd.concat({tables}, ignore_index=True)"


def _saving(source: FileSet) -> str:
    is_workbook = source.paths[0].lower().endswith(".xlsx")
    if len(source.paths) > 1 or not (is_workbook and source.table.sheet):
        return ""
    return prompt("small_save_cells", path=repr(source.paths[0]), sheet=repr(source.table.sheet))


def _describe(name: str, source: FileSet, request: str) -> str:
    columns = sorted(source.table.columns, key=lambda column: not mentions(request, column.name))
    shown = set(columns[:MOST_COLUMNS])
    listed = [repr(column.name) for column in source.table.columns if column in shown]
    more = f" and {len(columns) - len(listed):,} more" if len(columns) > len(listed) else ""
    origin = (
        source.paths[0] if len(source.paths) == 1 else f"all {counted(len(source.paths), 'file')}"
    )
    lines = [f"`{name}` holds {origin}. Its columns are {', '.join(listed)}{more}."]
    wanted = [column for column in columns if mentions(request, column.name)] or columns
    told = [_kind(column) for column in wanted if column.type not in ("integer", "number")]
    return " ".join(lines + told[:MOST_EXAMPLES])


def _kind(column: Column) -> str:
    if column.type == "date":
        return f"{column.name!r} is datetime."
    examples = some_of([repr(example) for example in column.examples[:3]])
    return f"{column.name!r} is {column.type}" + (f", such as {examples}." if examples else ".")
