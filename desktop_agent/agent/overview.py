"""The folder, described for the model within a budget."""

from collections.abc import Iterable, Mapping
from itertools import islice

from desktop_agent.agent.facts import Holdings, keys, literal, named_cells, summary
from desktop_agent.agent.privacy import FolderView
from desktop_agent.agent.tokens import clip, estimate
from desktop_agent.checks.cells import merged, plain
from desktop_agent.folder.listing import describe_left_out
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent_sandbox.protocol.tables import Column, Contents, FileInfo, TableInfo
from desktop_agent_sandbox.protocol.text import counted, file_size, some_of

# Tried in turn until the text fits: how many groups, files, columns and example values to show.
DETAIL = (
    (40, 60, 200, 3),
    (25, 30, 80, 2),
    (20, 15, 80, 0),
    (12, 12, 30, 0),
    (6, 6, 15, 0),
    (3, 3, 8, 0),
)
NAMES_SHOWN = 8
# All of a column's values are listed if they are at most this many times its examples.
FEW_VALUES = 5
MOST_RELATED = 30


def describe_folder(view: FolderView, request: str, tokens: int) -> str:
    lines = [_describe_files(view, request, tokens)]
    if view.unnamed:
        lines.append(f"Not named here: {counted(view.unnamed, 'file')} that earlier steps made.")
    present = {file.path for file in view.listing.files}
    lines += _made_earlier(view.made, present)
    if read_only := [path for path in view.listing.read_only if path in present]:
        lines.append(f"Read-only: {some_of(read_only, NAMES_SHOWN)}")
    return "\n".join(lines)


def describe_matches(view: FolderView, request: str) -> str:
    """How the data spells what the request names."""
    cells = [
        f"{literal(match.value)} in {match.column!r} of {table}"
        for table, match in named_cells(request, _holdings(_groups(view.profiles.values())))
    ]
    return f"Cells like words of the task: {'; '.join(cells)}." if cells else ""


def _groups(files: Iterable[FileInfo]) -> list[list[FileInfo]]:
    """The files that hold tables, by their columns."""
    groups: dict[object, list[FileInfo]] = {}
    for info in (info for info in files if info.tables):
        shape = tuple(tuple(column.name for column in t.columns) for t in info.tables)
        groups.setdefault((shape, info.later_sheets), []).append(info)
    return list(groups.values())


def _holdings(groups: list[list[FileInfo]]) -> dict[str, Holdings]:
    found = {}
    for first, *rest in groups:
        for at, table in enumerate(first.tables):
            stack = [table, *(info.tables[at] for info in rest)]
            sheet = f" ({table.sheet})" if len(first.tables) > 1 else ""
            name = f"{first.path}{sheet}{' and its like' * bool(rest)}"
            found[name] = Holdings(sum(each.rows or 0 for each in stack), merged(stack))
    return dict(islice(found.items(), MOST_RELATED))


def _made_earlier(made: Mapping[str, tuple[str, ...]], named: set[str]) -> list[str]:
    """Points out earlier outputs. Only the paths in `named` may be spelt out."""
    by_sources: dict[str, dict[str, None]] = {}
    for path, sources in made.items():
        origin = some_of([source for source in sources if source in named], NAMES_SHOWN)
        name = path if path in named else "a file not named here"
        by_sources.setdefault(origin or "other files here", {})[name] = None
    lines = [
        f"Made by an earlier task: {some_of(list(paths), NAMES_SHOWN)} (from {origin})."
        for origin, paths in list(by_sources.items())[:NAMES_SHOWN]
    ]
    caution = "Read with its sources, as by a wildcard, such a file counts their rows twice."
    return [*lines, caution] if lines else []


def _describe_files(view: FolderView, request: str, tokens: int) -> str:
    sizes = {file.path: file.size for file in view.listing.files}
    profiles, missing = view.profiles, describe_left_out(view.listing)
    wanted = request.casefold()
    # What the request names must survive any cut.
    paths = sorted(
        sizes, key=lambda p: (not _is_named(p, wanted), not is_data_file(p), p.count("/"), p)
    )
    groups = _groups(profiles[path] for path in paths if path in profiles)
    links = [
        f"{key.column!r} of {key.table} refers to {key.other_column!r} of {key.other_table}"
        for key in keys(_holdings(groups))
    ]
    others = []
    for path in paths:
        if not ((info := profiles.get(path)) and info.tables):
            fault = f"; {info.error}" if info and info.error else ""
            others.append(f"{path} ({file_size(sizes[path])}{fault})")

    for most_groups, most_files, most_columns, examples in DETAIL:
        lines = [f"The folder holds {counted(len(sizes), 'file')}."]
        shown, hidden = groups[:most_groups], groups[most_groups:]
        for group in shown:
            lines.append("\n" + _files_line(group, most_files))
            for at, table in enumerate(group[0].tables[:most_groups]):
                sheet = f"sheet {table.sheet!r}, " if table.sheet else ""
                rows = f"{_rows(table)}, " if len(group) == 1 else ""
                held = merged([info.tables[at] for info in group]) if examples else {}
                columns = _columns(table.columns, held, wanted, most_columns, examples)
                lines.append(f"  {sheet}{rows}{counted(len(table.columns), 'column')}: {columns}")
            if (more := len(group[0].tables) - most_groups) > 0:
                lines.append(f"  and {counted(more, 'more table')}")
            if later := group[0].later_sheets:
                names = some_of([repr(name) for name in later if name], most_files)
                more_sheets = counted(len(later), "more sheet")
                lines.append(f"  and {more_sheets}, not yet looked at{f': {names}' * bool(names)}")
            lines += _ambiguities(group)
        if links:
            lines.append(f"\nKeys: {'; '.join(links[:most_groups])}.")
        if rest := [info.path for group in hidden for info in group] + others:
            lines.append(
                f"\n{'Other files' if shown else 'Files'}: {some_of(rest, most_files * 2)}"
            )
        if missing:
            lines.append(f"\nLeft out, so you cannot use them: {some_of(missing, most_files)}")
        text = "\n".join(lines)
        if estimate(text) <= tokens:
            break
    return clip(text, tokens)


def _is_named(name: str, request: str) -> bool:
    return name.rpartition("/")[2].casefold() in request


def _files_line(group: list[FileInfo], most: int) -> str:
    if len(group) == 1:
        return group[0].path
    names = [f"{info.path} ({_rows(info.tables[0])})" for info in group]
    return f"{len(group):,} files with the same columns: {some_of(names, most)}"


def _columns(
    columns: tuple[Column, ...],
    held: Mapping[str, Contents],
    request: str,
    most: int,
    examples: int,
) -> str:
    if len(columns) > most:
        columns = tuple(sorted(columns, key=lambda column: not _is_named(column.name, request)))
    described = []
    for column in columns:
        some = ", ".join(column.examples[:examples])
        if contents := held.get(plain(column.name)):
            whole = summary(contents, examples * FEW_VALUES)
            some = (whole if contents.low else f"only {whole}") if whole else some
            some += f"; {contents.blanks:,} blank" if some and contents.blanks else ""
        described.append(f"{column.name!r} ({column.type}{f': {some}' if some else ''})")
    return some_of(described, most)


def _ambiguities(group: list[FileInfo]) -> list[str]:
    notes = [
        f"  {info.path}: {note.text}"
        for info in group
        for table in info.tables
        for note in table.notes
        if note.kind == "ambiguous"
    ]
    return list(dict.fromkeys(notes))[:3]


def _rows(table: TableInfo) -> str:
    return "rows not counted" if table.rows is None else counted(table.rows, "row")
