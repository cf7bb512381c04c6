"""Recording which files a script reads, and what shape they have."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from desktop_agent.events import StepResult
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.presets.format import Input, Layout
from desktop_agent_sandbox.protocol.queries import S3
from desktop_agent_sandbox.protocol.tables import FileInfo, Read, TableInfo

# Not from `calendar`: it follows the locale, which Qt sets and a scheduled run does not.
MONTHS = (
    "January|February|March|April|May|June|July|August|September|October|November|December"
    "|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
)
VARYING = rf"\d+|(?<![a-z])(?:{MONTHS})(?![a-z])|#"
# These report no columns. Code without them opens a file for its bytes, whatever its shape.
OTHER_READERS = re.compile(
    r"duckdb|openpyxl|pyarrow|sqlite3|calamine|xlrd|csv\.\w*[rR]eader|use_tool\(.(sql|javascript)\b"
)
OR = " or "


def matches(source: Input, path: str) -> bool:
    if source.reads == "named":
        return path in source.patterns
    return any(_matches(pattern, path) for pattern in source.patterns)


def input_reads(results: Iterable[StepResult]) -> list[Read]:
    """Each table once, without those that the steps themselves had written."""
    made: set[str] = set()
    reads: dict[tuple[str, str | None], Read] = {}
    for result in results:
        made |= {file.path for file in result.files if file.kind == "created"}
        for read in result.reads:
            if read.path not in made:
                reads.setdefault((read.path, read.sheet), read)
    counted = {read.path for read in reads.values() if read.rows is not None}
    return [read for read in reads.values() if read.rows is not None or read.path not in counted]


def uses_numbered(results: Iterable[StepResult]) -> bool:
    """Whether these steps met a table under other names than the file's own."""
    return any(read.numbered for result in results for read in result.reads)


def is_table(read: Read, code: str) -> bool:
    return read.rows is not None or bool(is_data_file(read.path) and OTHER_READERS.search(code))


def layout_read(read: Read) -> Layout:
    return {column.name: column.kind for column in read.columns}


def layout_seen(table: TableInfo) -> Layout:
    return {
        column.name: column.type.replace("integer", "number")
        if column.examples or column.secret
        else "empty"
        for column in table.columns
    }


def record_inputs(
    reads: Sequence[Read],
    looks: Mapping[str, FileInfo],
    files: Iterable[str],
    code: str,
    has_parameters: bool,
) -> tuple[Input, ...]:
    """`looks` is what `read_table` sees in the files that were read, and `files` is all."""
    sheets = Counter(read.path for read in reads)
    groups: dict[tuple[str, bool, str | None], list[Read]] = defaultdict(list)
    for read in reads:
        named = any(f"{quote}{read.path}{quote}" in code for quote in "'\"")
        pattern = read.path if named else _pattern(read.path, is_table(read, code))
        groups[pattern, named, read.sheet if sheets[read.path] > 1 else None].append(read)

    unread = [path for path in files if path not in sheets]
    inputs: list[Input] = []
    for (pattern, named, _), group in groups.items():
        tables = [read for read in group if is_table(read, code)]
        seen = [_as_seen(read, looks.get(read.path)) for read in tables]
        columns, read_as = _merged(seen), _merged(map(layout_read, tables))
        chose = has_parameters or not all(seen) or any(_matches(pattern, p) for p in unread)
        source = Input(
            (pattern,),
            "named" if named else "some" if chose else "all",
            columns,
            () if read_as == columns else read_as,
        )
        _add(source, inputs)
    return tuple(inputs)


def _add(source: Input, inputs: list[Input]) -> None:
    """north.csv and south.csv, found by a wildcard, are one input: either may be absent."""

    def role(each: Input) -> set[frozenset[str]]:
        return {frozenset(layout) for layout in each.columns or each.read_as}

    for position, other in enumerate(inputs):
        alike = role(other) & role(source) or role(other) == role(source)
        if alike and "named" not in (other.reads, source.reads):
            read_as = [*(other.read_as or other.columns), *(source.read_as or source.columns)]
            inputs[position] = replace(
                other,
                patterns=tuple(dict.fromkeys(other.patterns + source.patterns)),
                reads=other.reads if other.reads == source.reads else "some",
                columns=_merged(other.columns + source.columns),
                read_as=_merged(read_as) if other.read_as or source.read_as else (),
            )
            return
    if source not in inputs:
        inputs.append(source)


def _as_seen(read: Read, info: FileInfo | None) -> Layout:
    """Nothing where the script finds another header than `read_table` would."""
    # Where the read names no sheet, the widest table is more likely its data than a cover note.
    tables = info.tables if info else ()
    tables = tuple(sorted(tables, key=lambda t: (t.sheet != read.sheet, -len(t.columns))))
    layouts = map(layout_seen, tables)
    return next((each for each in layouts if layout_read(read).keys() <= each.keys()), {})


def _merged(layouts: Iterable[Layout]) -> tuple[Layout, ...]:
    """One layout for each set of names, with every kind that each column has had."""
    kinds: dict[frozenset[str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for layout in filter(None, layouts):
        for name, kind in layout.items():
            kinds[frozenset(layout)][name].update(kind.split(OR))
    return tuple(
        {name: OR.join(sorted(had - {"empty"})) or "empty" for name, had in columns.items()}
        for columns in kinds.values()
    )


def _pattern(path: str, table: bool) -> str:
    stem, suffix = posixpath.splitext(path)
    if not table:
        return f"*{suffix.lower()}"
    start = S3 * path.startswith(S3)
    return (
        start
        + re.sub(VARYING, "#", stem.removeprefix(S3), flags=re.I)
        + (".*" if is_data_file(path) else suffix)
    )


def _matches(pattern: str, path: str) -> bool:
    pattern, path = pattern.removeprefix(S3), path.removeprefix(S3)
    if pattern.endswith(".*"):
        return is_data_file(path) and _matches(pattern[:-2], posixpath.splitext(path)[0])
    if pattern.startswith("*"):
        return path.lower().endswith(pattern[1:].lower())
    return re.sub(VARYING, "#", path, flags=re.I).casefold() == pattern.casefold()
