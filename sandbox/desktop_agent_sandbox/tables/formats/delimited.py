"""The reader of CSV files and their relatives."""

import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from desktop_agent_sandbox.formulas.apostrophes import unmarked
from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import NoTableError, TableError
from desktop_agent_sandbox.tables.formats.detect import SUFFIXES
from desktop_agent_sandbox.tables.formats.dialect import (
    NO_SEPARATOR,
    Dialect,
    Splitter,
    sniff,
    start_of,
)
from desktop_agent_sandbox.tables.formats.encoding import open_text
from desktop_agent_sandbox.tables.limits import duckdb_advice, require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import (
    Indices,
    Sheet,
    each_column,
    require_size,
    require_width,
)
from desktop_agent_sandbox.tables.strings import (
    has_character,
    lost_spaces,
    strings,
    trimmed,
)
from desktop_agent_sandbox.tables.values.cells import has_values

# Some rows, by column.
Batch = list[pa.Array]

_ARROW_FROM_BYTES = 2**17
_MEMORY_PER_BYTE = 5
_TAIL_ROWS = 50
_RULE = re.compile(r"[-=+|: \t]*(?:---|===)[-=+|: \t]*\s*")


def read_delimited(path: Path, encoding: str, options: Options) -> Sheet:
    with open_text(path, encoding) as file:
        start = start_of(file)
    dialect = sniff(start, options.sep)
    first = list(islice(Splitter(dialect).records(io.StringIO(start, newline="")), 200))
    require_width(max(map(len, first), default=0))
    if path.suffix.lower() not in SUFFIXES["CSV"] and not options.sep and _is_prose(first):
        raise NoTableError(
            "This is text with no table in it. Read it with open(), or set sep= if it has columns."
        )
    size = path.stat().st_size
    if options.sample is None:
        arguments = ", decimal_separator=','" * bool(re.search(r";-?\d+,\d+[;\r\n]", start))
        require_memory(size * _MEMORY_PER_BYTE, duckdb_advice("read_csv", path, arguments))

    sheet = None
    if size > _ARROW_FROM_BYTES and (options.count or not options.sample):
        sheet = _read_regular(path, encoding, dialect, start, len(first[0]), options)
    if sheet is None:
        sheet = _read_irregular(path, encoding, dialect, first, options)
    if '="' in start:
        # How some exports stop Excel from dropping leading zeros.
        sheet.columns = [pc.replace_substring_regex(c, r'^="(.+)"$', r"\1") for c in sheet.columns]
    sheet.columns = [without_marks(column) for column in sheet.columns]
    sheet.separator = dialect.separator
    return sheet


def without_marks(column: pa.Array) -> pa.Array:
    """The column without the apostrophes that kept Excel from running its cells."""
    if not has_character(column, "'"):
        return column
    marked = pc.starts_with(column, "'").fill_null(False)
    cells = strings([unmarked(cell) for cell in column.filter(marked).to_pylist()])
    return pc.replace_with_mask(column, marked, cells)


def _is_prose(records: list[list[str]]) -> bool:
    records = [record for record in records if record]
    widths = [len(record) for record in records]
    width = max(widths, key=widths.count, default=0)
    if width == 1:
        return sum(has_values(record) for record in records) * 2 < len(records)
    cells = [cell for record in records for cell in record]
    wordy = sum(cell.count(" ") >= 3 for cell in cells) * 2 >= len(cells)
    return widths.count(width) < 2 or (wordy and not any(map(has_values, records)))


def _read_regular(
    path: Path, encoding: str, dialect: Dialect, start: str, width: int, options: Options
) -> Sheet | None:
    """The sheet by Arrow's fast parser, or None unless all rows have one width."""
    mark = dialect.separator
    odd_mark = len(mark.encode()) > 1 or mark in (" ", NO_SEPARATOR)
    if (
        odd_mark
        or dialect.has_spaced_quotes(start)
        or dialect.declared
        or width < 2
        or "---" in start
        or "\0" in start
    ):
        return None
    names = [str(index) for index in range(width)]
    quoted, ascii_only = (True, False) if options.sample else _survey(path, dialect.quote)

    # Arrow skips UTF-8's byte order mark by itself, and any other codec would slow it down.
    codec = encoding.removesuffix("-sig")
    settings = (
        pyarrow.csv.ReadOptions(column_names=names, encoding=codec, block_size=2**20),
        pyarrow.csv.ParseOptions(
            delimiter=mark,
            quote_char=dialect.quote,
            escape_char=dialect.escape or False,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()), check_utf8=not ascii_only
        ),
    )

    def batches() -> Iterator[Batch]:
        with pa.OSFile(str(path)) as file:
            for batch in (
                pyarrow.csv.open_csv(file, *settings)
                if options.sample
                else pyarrow.csv.read_csv(file, *settings).to_batches()
            ):
                if quoted and _has_swallowed_rows(batch.columns, mark):
                    raise pa.ArrowInvalid("a quote may have been left open")
                yield batch.columns

    try:
        return _gather(batches(), options, quoted=quoted)
    except (pa.ArrowInvalid, UnicodeError):
        return None


def _has_swallowed_rows(batch: Batch, separator: str) -> bool:
    """Whether Arrow let a stray quote run on over later lines, which then sit in one cell."""
    mark, last = re.escape(separator), len(batch) - 1

    def cells(count: int) -> str:
        return f"(?:[^\n{mark}]*{mark}){{{min(count, 20)}}}"

    # A whole row, or the end of one row and the start of the next.
    return any(
        has_character(column, "\n")
        and pc.match_substring_regex(
            column,
            f"\n{cells(last)}|^{cells(last - index)}[^\n{mark}]*\n{cells(index)}[^\n{mark}]*$",
        ).true_count
        for index, column in enumerate(batch)
    )


def _survey(path: Path, quote: str) -> tuple[bool, bool]:
    """Whether the file has a quote, and whether it is all ASCII. Each can spare a slower check."""
    quoted, ascii_only = False, True
    with path.open("rb") as file:
        while (ascii_only or not quoted) and (chunk := file.read(2**18)):
            quoted = quoted or quote.encode() in chunk
            ascii_only = ascii_only and chunk.isascii()
    return quoted, ascii_only


def _read_irregular(
    path: Path, encoding: str, dialect: Dialect, first: list[list[str]], options: Options
) -> Sheet:
    splitter = Splitter(dialect)
    notes = []
    last: list[list[str]] = []
    unfinished, garbled = False, 0
    # For each line that is dropped, how many were kept before it.
    dropped: list[int] = []

    def lines(file: Iterable[str]) -> Iterator[str]:
        nonlocal unfinished, garbled
        for number, line in enumerate(file):
            unfinished = line[-1] not in "\r\n"
            garbled += "\ufffd" in line
            drawn = line[0] in "-=+|" and dialect.separator in "|  " and _RULE.fullmatch(line)
            if drawn or line.startswith("```") or (number == 0 and dialect.declared):
                line = "\n" if number == 0 or not drawn else ""
            if line := line.replace("\0", "").rstrip("\x1a"):
                yield line
            else:
                dropped.append(number - len(dropped))

    def batches(records: Iterator[list[str]]) -> Iterator[Batch]:
        size = min(options.sample or 20_000, max(1_000_000 // max(map(len, first)), 50), 20_000)
        shift = _lacks_name_for_row_labels(first)
        while rows := list(islice(records, size)):
            if shift:
                rows[0], shift = ["", *rows[0]], False
                notes.append(Note("layout", "The first column has no name in the header"))
            require_size(len(rows), max(map(len, rows)))
            last[:] = [*last, *rows[-4:]][-4:]
            columns = list(zip_longest(*rows)) or [(None,) * len(rows)]
            yield [strings(column) for column in columns]

    with open_text(path, encoding) as file:
        sheet = _gather(batches(splitter.records(lines(file))), options, quoted=True)
    if dropped and sheet.columns:
        kept = sheet.lines_of(np.arange(len(sheet.columns[0])))
        sheet.lines = kept + np.searchsorted(dropped, kept)
    if splitter.ended_in_quotes:
        raise TableError("This file is cut off: it ends inside a quoted cell. Export it again.")
    if splitter.stray_quotes:
        spoiled = counted(splitter.stray_quotes, "line")
        notes.append(Note("ambiguous", f"Stray quotation marks in {spoiled} were kept as text"))
    if garbled:
        text = f"Characters in {counted(garbled, 'line')} could not be read (see encoding=)"
        notes.append(Note("ambiguous", text))
    widths = [len(record) for record in last]
    if unfinished and len(set(widths[:-1])) == 1 and 1 < widths[-1] < widths[0]:
        text = "The last row stops short, so the file may be cut off"
        notes.append(Note("ambiguous", text, warns=True))
    sheet.notes += notes
    return sheet


def _lacks_name_for_row_labels(records: list[list[str]]) -> bool:
    """Whether the header is one cell shorter than every row, as R writes it."""
    header, *rows = records
    rows = [row for row in rows if row]
    return (
        len(header) > 1
        and len(rows) > 1
        and all(header)
        and not has_values(header)
        and all(len(row) == len(header) + 1 for row in rows)
        and any(row[-1].strip() for row in rows)
        and any(map(has_values, rows[:1]))
        and len({row[0] for row in rows}) == len(rows)
        # Not decimal commas that were left unquoted.
        and not all(row[-1].isdigit() and len(row[-1]) == 2 and row[-2].isdigit() for row in rows)
    )


def _gather(batches: Iterator[Batch], options: Options, *, quoted: bool) -> Sheet:
    """Every batch; or a sample of the first rows, with the last ones if all are counted."""
    kept: list[Batch] = []
    unread: int | None = 0
    rows = 0
    for batch in batches:
        if options.sample is None or rows < options.sample:
            kept.append(batch)
            rows += len(batch[0])
        elif options.count:
            tail, unread = _count_rest(batch, batches)
            kept.append(tail)
        else:
            unread = None
            break
    width = max(map(len, kept), default=0)
    pieces = [_column_of(kept, index) for index in range(width)]
    kept, batch = [], []
    padded: set[int] = set()
    lines = _lines(pieces) if quoted else None

    def join(index: int) -> pa.Array:
        own, pieces[index] = pieces[index], []
        tidy = [trimmed(piece) for piece in own]
        if any(map(lost_spaces, own, tidy)):
            padded.add(index)
        return pa.concat_arrays(tidy)

    return Sheet(each_column(join, range(width), rows), unread=unread, padded=padded, lines=lines)


def _lines(columns: list[list[pa.Array]]) -> Indices | None:
    """The line on which each row starts, if some cells hold several."""
    breaks = [
        np.asarray(pc.count_substring(pa.chunked_array(pieces), "\n").fill_null(0))
        for pieces in columns
        if any(has_character(piece, "\n") for piece in pieces)
    ]
    if not breaks:
        return None
    heights = np.sum(breaks, axis=0) + 1
    starts: Indices = np.cumsum(heights) - heights + 1
    return starts


def _column_of(batches: list[Batch], index: int) -> list[pa.Array]:
    return [
        batch[index] if index < len(batch) else pa.nulls(len(batch[0]), pa.large_string())
        for batch in batches
    ]


def _count_rest(batch: Batch, batches: Iterator[Batch]) -> tuple[Batch, int]:
    """The last rows, where totals and footnotes are, and how many come before them."""
    rows = _filled_rows(batch)
    tail = [column[-_TAIL_ROWS:] for column in batch]
    for later in batches:
        rows += _filled_rows(later)
        pair = [tail, [column[-_TAIL_ROWS:] for column in later]]
        width = max(map(len, pair))
        tail = [pa.concat_arrays(_column_of(pair, index))[-_TAIL_ROWS:] for index in range(width)]
    return tail, rows - _filled_rows(tail)


def _filled_rows(batch: Batch) -> int:
    filled = trimmed(batch[0]).is_valid()
    for column in batch[1:]:
        if not filled.false_count:
            break
        filled = pc.or_(filled, trimmed(column).is_valid())
    return int(filled.true_count)
