"""Many small text files with one header, read as if they were one file.

Finding a table's layout costs far more than reading a short file does. So a file joins a batch if
a quick look at all the batch's rows shows only records in it. Any other is read by itself.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from desktop_agent_sandbox.tables.choosing import table_in
from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.formats.delimited import read_delimited
from desktop_agent_sandbox.tables.formats.detect import SUFFIXES, identify
from desktop_agent_sandbox.tables.layout.tidy import tidy_tables
from desktop_agent_sandbox.tables.layout.totals.figures import Figures, Numbers
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Block, Indices, Sheet, Table
from desktop_agent_sandbox.tables.strings import Mask, as_mask
from desktop_agent_sandbox.tables.values.conventions import conventions_of

# Fewer files are quick enough one by one, which gives each its own notes.
_LEAST_FILES = 30
_MAX_FILE_BYTES = 2**22
_BATCH_BYTES = 2**25
_FILES_TRIED = 3
# Smaller whole numbers add up by chance in most files.
_LEAST_TELLING = 100


class Member(NamedTuple):
    """One file of a set, or a batch of them."""

    files: list[Path]
    # How many of the table's rows each file gave.
    counts: list[int]
    table: Table
    read_again: Callable[[Options], Table]

    @classmethod
    def of_file(cls, file: Path, sheet: str | int | None, options: Options) -> "Member":
        table = table_in(file, sheet, options)
        return cls([file], [len(table.frame)], table, partial(table_in, file, sheet))


def batches(files: Sequence[Path], options: Options) -> Iterator[Member]:
    """Some of the files, or none. `options.habits` is given."""
    if len(files) < _LEAST_FILES or options.sample or options.skiprows:
        return
    groups: dict[tuple[bytes, bool], dict[Path, bytes]] = defaultdict(dict)
    size = 0
    for number, file in enumerate(files, 1):
        if file.suffix.lower() in SUFFIXES["CSV"] and file.stat().st_size < _MAX_FILE_BYTES:
            header, _, body = file.read_bytes().partition(b"\n")
            lone_returns = b"\r" in body and body.count(b"\r") != body.count(b"\r\n")
            if (body := body.rstrip(b"\r\n")) and b"\0" not in header and not lone_returns:
                groups[header, _is_unicode(body)][file] = body
                size += len(body)
        if size > _BATCH_BYTES or number == len(files):
            while groups:
                (header, _), bodies = groups.popitem()
                # The file at fault is found, and named, when it is read by itself.
                with suppress(TableError):
                    yield from _batch(header, bodies, options)
            size = 0


def _is_unicode(text: bytes) -> bool:
    """Files in UTF-8 and in an older encoding cannot be decoded together."""
    return text.isascii() or text.decode(errors="ignore").encode() == text


def _batch(header: bytes, bodies: dict[Path, bytes], options: Options) -> Iterator[Member]:
    files = list(bodies)
    tried = (table_in(file, None, options) for file in files[:_FILES_TRIED])
    if len(files) < _LEAST_FILES or not (model := next(filter(_is_plain, tried), None)):
        return
    with TemporaryDirectory() as folder:
        joined = Path(folder, "batch.csv")
        with joined.open("wb") as file:
            file.writelines(part + b"\n" for part in (header, *bodies.values()))
        source = identify(joined, options)
        sheet = read_delimited(joined, source.encoding, options)
    names = [model.real_names.get(name, name) for name in model.frame.columns]
    if sheet.notes or len(sheet.columns) != len(names):
        return
    body = Block(sheet, np.arange(1, len(sheet.columns[0])), np.arange(len(names)))
    # The line of the batch on which each file's header would stand.
    tops = np.cumsum([1, *(text.count(b"\n") + 1 for text in bodies.values())])
    lines = sheet.lines_of(body.rows)
    owners = np.searchsorted(tops, lines) - 1
    counts = np.bincount(owners, minlength=len(files))
    if not counts.all():
        return
    plain = np.ones(len(files), bool)
    plain[owners[_may_not_be_records(body, names, counts, options)]] = False
    if not plain.any():
        return
    kept = body.only(plain[owners])
    records = Sheet(
        [kept.column(index) for index in range(len(names))],
        names=names,
        separator=sheet.separator,
        notes=source.notes,
        padded=sheet.padded,
        lines=(lines - tops[owners] + 1)[plain[owners]],
    )
    [table] = tidy_tables(records, options)
    # Files that disagree, as on the order of their dates, are each right in their own way.
    doubts = {note for note in table.notes if note.warns}
    if _texts(table) <= _texts(model) and doubts <= set(model.notes):
        yield Member(
            [file for file, is_plain in zip(files, plain, strict=True) if is_plain],
            counts[plain].tolist(),
            table,
            lambda other: tidy_tables(records, other)[0],
        )


def _is_plain(table: Table) -> bool:
    """Whether the table is the whole file, under a header of one line."""
    left_out = any(note.kind in ("layout", "totals") for note in table.notes)
    return table.substantial and table.name is None and not left_out and table.lines[0] == 2


def _texts(table: Table) -> set[int]:
    return {index for index, dtype in enumerate(table.frame.dtypes) if dtype == "str"}


def _may_not_be_records(body: Block, names: list[str], counts: Indices, options: Options) -> Mask:
    """The rows that may be titles, headers, footnotes or totals. `counts` is by file."""
    odd: Mask = body.counts * 2 <= len(names)
    odd |= as_mask(pc.equal(body.column(0), names[0]))
    ends = np.cumsum(counts)
    edges = np.concatenate([ends - counts, ends - 1])
    odd[edges] |= ~body.filled[body.filled.mean(axis=1) > 0.9][:, edges].all(axis=0)
    if options.keep_totals or options.keep_rows:
        return odd
    figures = Figures(body, conventions_of(body, options, names))
    if figures.numeric:
        odd[list(figures.words)] = True
    for index in figures.numeric:
        amounts = np.nan_to_num(figures.amounts_in(body, index), posinf=0, neginf=0)
        odd |= _ends_a_sum(amounts, counts) | _ends_a_sum(amounts[::-1], counts[::-1])[::-1]
    return odd


def _ends_a_sum(amounts: Numbers, counts: Indices) -> Mask:
    """The rows from which a sum runs to the total in their file's last row.

    Where there are subtotals as well, the rows add up to twice that total, or three times.
    """
    ends = np.cumsum(counts) - 1
    running = np.cumsum(amounts)
    last = np.repeat(amounts[ends], counts)
    summed = np.repeat(running[ends], counts) - last - running + amounts
    rows = np.repeat(ends, counts) - np.arange(len(amounts))
    whole = last % 1 == 0
    slack = np.minimum(np.where(whole, 1, 0.01) * np.sqrt(rows), np.abs(last) * 0.001) + 1e-6
    close = np.abs(summed - last) <= slack
    firsts = ends - counts + 1
    for times in (2, 3):
        close[firsts] |= np.abs(summed[firsts] - last[firsts] * times) <= slack[firsts]
    telling: Mask = close & (rows > 1) & (~whole | (np.abs(last) >= _LEAST_TELLING))
    return telling
