"""The dialect of a text file: how it separates and quotes its cells, and splitting it so."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import TextIO

from desktop_agent_sandbox.tables.errors import TableError
from desktop_agent_sandbox.tables.values.cells import Kind, has_values, kind_of

# The likelier of two that fit equally well comes first: "a;3,50" has a decimal comma.
_SEPARATORS = ("\t", ";", "|", ",")
_RARE_SEPARATORS = ("\x1f", "\x01", "^", "~", "；", "，")
# Stand-ins for a file of one column, and for columns that are lined up with spaces.
NO_SEPARATOR = "\x1e"
WIDE_SPACE = "  "
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\r?(?:\n|\r)', re.IGNORECASE)
_MAX_CELL = 2**26
_START_CHARACTERS = 2**16


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None
    # The first line is Excel's "sep=;".
    declared: bool = False

    def has_spaced_quotes(self, start: str) -> bool:
        return f"{self.separator} {self.quote}" in start


class Splitter:
    """A splitter of lines into records. A stray quote spoils its own line and no other."""

    def __init__(self, dialect: Dialect, *, keep_spaces: bool = False) -> None:
        self.dialect = dialect
        self._skip_spaces = dialect.separator == " " or not keep_spaces
        self.stray_quotes = 0
        self.ended_in_quotes = False

    def records(self, lines: Iterable[str]) -> Iterator[list[str]]:
        separator = self.dialect.separator
        if separator == WIDE_SPACE or len(separator) > 1:
            pattern = re.compile(r"\s{2,}" if separator == WIDE_SPACE else re.escape(separator))
            yield from (pattern.split(line.strip()) for line in lines)
            return
        csv.field_size_limit(_MAX_CELL)
        # numpy starts its header with "# ", which would count as a cell between spaces.
        source = (
            (line.strip().removeprefix("# ") + "\n" for line in lines)
            if separator == " "
            else iter(lines)
        )
        again: deque[str] = deque()
        taken: list[str] = []
        width = 0

        def feed() -> Iterator[str]:
            while line := again.popleft() if again else next(source, ""):
                taken.append(line)
                yield line

        while True:
            try:
                for record in self._reader(feed(), strict=True):
                    odd = len(taken) > 1 or len(record) < width
                    if odd and (rows := self._rows_in(taken, width)):
                        self.stray_quotes += sum(self.dialect.quote in line for line in taken)
                        yield from (rows.pop(0) if line.strip("\r\n") else [] for line in taken)
                    else:
                        width = len(record) or width
                        yield record
                    taken.clear()
                return
            except csv.Error as error:
                at_end = "end of data" in str(error)
                self.ended_in_quotes |= at_end and len(taken) == 1 and taken[0][-1] not in "\r\n"
                line, *rest = taken
                if not at_end and self._closes_before_spaces(taken):
                    yield next(self._reader(taken, strict=False))
                else:
                    again.extendleft(reversed(rest))
                    self.stray_quotes += 1
                    yield self._mend(line.rstrip("\r\n"))
                taken.clear()

    def _rows_in(self, lines: list[str], width: int) -> list[list[str]]:
        """The lines as rows, if two stray quotes only seem to enclose one cell between them."""
        quote, separator = self.dialect.quote, self.dialect.separator
        if width < 2 or quote not in lines[0]:
            return []
        rows = []
        for line in filter(None, (line.rstrip("\r\n") for line in lines)):
            bare = line.split(separator)
            rows.append(bare if len(bare) == width and quote in bare else self._mend(line))
            if len(rows[-1]) != width:
                return []
        kinds = [set(map(kind_of, column)) - {Kind.BLANK} for column in zip(*rows, strict=True)]
        # Lines of words alone may well be one cell, such as an address, unless tabs divide them.
        have_values = all(map(has_values, rows))
        alike = have_values and sum(len(own) > 1 for own in kinds) <= len(rows) // 4
        dittos = all(quote in row for row in (rows[0], rows[-1]))
        return rows if alike or dittos or (separator == "\t" and len(rows) > 1) else []

    def _closes_before_spaces(self, lines: list[str]) -> bool:
        quote, separator = re.escape(self.dialect.quote), re.escape(self.dialect.separator)
        text = re.sub(rf"{quote}[ \t]+(?={separator}|\r|\n|$)", self.dialect.quote, "".join(lines))
        try:
            return len(list(self._reader(io.StringIO(text, newline=""), strict=True))) == 1
        except csv.Error:
            return False

    def _mend(self, line: str) -> list[str]:
        """The cells of a line with a stray quote. Only quotes beside separators enclose one."""
        quote, separator = re.escape(self.dialect.quote), re.escape(self.dialect.separator)
        cell = rf"(?:^|{separator})(?:{quote}(.*?){quote}(?={separator}|$)|([^{separator}]*))"
        doubled = self.dialect.quote * 2
        return [
            quoted.replace(doubled, self.dialect.quote) or bare
            for quoted, bare in re.findall(cell, self.dialect.separator + line)[1:]
        ]

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines,
            delimiter=self.dialect.separator,
            quotechar=self.dialect.quote,
            escapechar=self.dialect.escape,
            skipinitialspace=self._skip_spaces,
            strict=strict,
        )


def start_of(file: TextIO) -> str:
    """The lines by which a file's dialect is told."""
    return file.read(_START_CHARACTERS) + file.readline(_START_CHARACTERS * 64)


def sniff(start: str, separator: str | None) -> Dialect:
    """The dialect of a file that starts with these whole lines."""
    if declaration := _DECLARATION.match(start):
        return replace(
            sniff(start[declaration.end() :], separator or declaration[1]), declared=True
        )
    lines = list(islice((line for line in io.StringIO(start, newline="") if line.strip()), 400))
    if separator in (r"\s+", r"\t"):
        separator = " " if separator == r"\s+" else "\t"
    if separator in ('"', "\n", "\r"):
        raise TableError(
            f"{separator!r} cannot separate cells. Leave sep= out to have it detected."
        )
    dialect = Dialect(separator or _separator(lines))
    edge = re.escape(dialect.separator)
    single = len(re.findall(rf"(?:^|{edge}) ?'[^'\n]*'(?={edge}|\r?$)", start, re.MULTILINE))
    if single >= len(lines) / 2 and single > start.count('"'):
        return replace(dialect, quote="'")
    escaped = replace(dialect, escape="\\")
    if '\\"' in start and _stray_quotes(escaped, lines) < _stray_quotes(dialect, lines):
        return escaped
    return dialect


def _stray_quotes(dialect: Dialect, lines: list[str]) -> int:
    splitter = Splitter(dialect)
    deque(splitter.records(lines), maxlen=0)
    return splitter.stray_quotes


def _separator(lines: list[str]) -> str:
    lines = [line for line in lines if not line.startswith("#")] or lines
    text = "".join(lines)
    if len(marks := set(text) - set('"\r\n ')) == 1 and marks <= set(_SEPARATORS):
        return marks.pop()
    fits = {mark: _fit(mark, lines) for mark in _SEPARATORS if mark in text}
    if "\t" in fits and any(_tabs_only_pad(text, mark) for mark in fits if mark != "\t"):
        del fits["\t"]
    best = max(fits, key=lambda mark: fits[mark], default=NO_SEPARATOR)
    if best == "," and _is_one_column_of_numbers(lines):
        return NO_SEPARATOR
    if fits.get(best, 0) > 0.9:
        return best
    for mark in _RARE_SEPARATORS:
        if mark in text and _fit(mark, lines) > 0.9:
            return mark
    if "  " in text and _fit(WIDE_SPACE, lines) > 0.9:
        return WIDE_SPACE
    if " " in text and _fit(" ", lines) > 0.9 and _are_words_and_values(lines):
        return " "
    return best if fits.get(best) else NO_SEPARATOR


def _tabs_only_pad(text: str, separator: str) -> bool:
    """Whether tabs stand at the edges of cells, where exports put them to keep Excel off."""
    mark = re.escape(separator)
    beside = len(re.findall(rf'(?<={mark})"?\t|\t(?=[ \t]*"?{mark})', text))
    at_edges = len(re.findall(r'(?m)^"?\t|\t(?=[ \t]*"?\r?$)', text))
    return beside > 0 and beside + at_edges >= text.count("\t") * 0.9


def _fit(separator: str, lines: list[str]) -> float:
    """The share of records that have the commonest width, or 0 if they do not make a table."""
    splitter = Splitter(Dialect(separator))
    records = list(splitter.records(lines))
    widths = [len(record) if any(map(str.strip, record[1:])) else 1 for record in records]
    common = Counter(width for width in widths if width > 1).most_common(1)
    if not common:
        return 0
    width = common[0][0]
    share = sum(len(record) == width for record in records) / len(records)
    run = max(len(list(group)) for wide, group in groupby(w > 1 for w in widths) if wide)
    if share < 0.5 and run < 3 and widths[0] == 1:
        return 0
    return max(share - splitter.stray_quotes / len(records) / 2, 0.01)


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """A name with no comma in it, above numbers that have."""
    return "," not in lines[0] and all(kind_of(line.strip()) is Kind.NUMBER for line in lines[1:])


def _are_words_and_values(lines: list[str]) -> bool:
    """Whether single spaces separate cells here. They also lie inside names and dates."""
    last = [line.strip() for line in lines[1:][-20:]]
    named_alike = len(lines[0].split()) == len(lines[-1].split())
    ends_in_values = all(has_values(line.split()[1:]) and not has_values([line]) for line in last)
    return bool(last) and named_alike and ends_in_values
