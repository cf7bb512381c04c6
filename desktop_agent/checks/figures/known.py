"""Numbers that need no step: the person's own, conventions, and counts that are plain to see."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import PurePosixPath

from desktop_agent.checks.evidence import Evidence
from desktop_agent.checks.figures.claims import written_numerals
from desktop_agent.checks.figures.outputs import Work
from desktop_agent.checks.figures.prose import THING, YEAR
from desktop_agent.checks.numerals import Numeral
from desktop_agent.events import Table

# Nobody counts more things than this by eye.
COUNTABLE = 31
_SIGNIFICANCE = re.compile(r"\bp\b|p-val|alpha|α|significan|confidence|\bCI\b", re.IGNORECASE)
_USUAL_LEVELS = (0.0001, 0.001, 0.01, 0.05, 0.1, 1, 5, 90, 95, 99)
_CONVENTION = re.compile(
    r"(?:12 months|4 quarters|52 weeks|7 days|24 hours|365 days|\d{1,3}-[a-z]{3,}|1\.5 ?[x×*] ?IQR"
    r"|\d\d? (?:largest|biggest|smallest|highest|lowest|best|worst|most|top|standard dev))"
)
_SLICE = re.compile(r"(?i)\b(?:top|bottom|middle|first|next|last) \Z")
_SCALE = re.compile(r"(?:\b(?:per|out of|(?:adds?|sums?)(?: up)? to)|[×÷]) \Z")
_COUNTS = re.compile(r"[*_`]*(?: [^\W\d]|\)| ?[×x] ?\d| of \d)")
_LISTS = re.compile(r"(?:^[ \t]*(?:[-*+]|\d+[.)]) .*\n*)+|(?:^\|.*\n?)+", re.MULTILINE)
_ENUMERATION = re.compile(r"[:(—–-] ?([^:()\n]+?)(?:\)|\.(?:\s|\Z)|$)", re.MULTILINE)
_TOTAL = re.compile(r"\b(?:All|Total)\b")
_NOTHING_FOUND = re.compile(r"\[\]|\{\}|set\(\)|Empty DataFrame|\b(?:No|no|None|False)\b")


class Known:
    """The numbers that a text may hold with no step behind them.

    `names` are those of files and columns. The app itself found the `counts` and `sizes`.
    """

    def __init__(
        self,
        given: str,
        names: Iterable[str] = (),
        counts: Iterable[int] = (),
        sizes: Iterable[float] = (),
    ) -> None:
        self._sizes = set(sizes)
        self.names = sorted(set(names), key=len, reverse=True)
        self._given = given
        self._counts = set(counts)

    @classmethod
    def of(cls, evidence: Evidence) -> "Known":
        tables = (table for info in evidence.profiles.values() for table in info.tables)
        names = {column.name for table in tables for column in table.columns}
        paths = [file.path for file in evidence.run.listing.files]
        paths += [file.path for step in evidence.steps for file in step.result.files]
        names |= {*paths, *(path.rpartition("/")[2] for path in paths)}
        # A model is told the sizes of the faults that were found, and may pass them on.
        told = (finding.text for step in evidence.steps for finding in step.result.findings)
        sizes = {each.size for text in told for each in written_numerals(text)}
        return cls(evidence.given, names, _counts(evidence), sizes)

    def explains(self, numeral: Numeral, text: str, work: Work, typed: bool) -> bool:
        """Whether a figure that no step worked out is sound all the same."""
        before = text[max(0, numeral.start - 40) : numeral.start]
        written, after = text[numeral.start : numeral.end], text[numeral.end : numeral.end + 30]
        if _was_stated(numeral, self._stated) or _is_significance_level(numeral, before, after):
            return True
        if re.fullmatch(YEAR, written) and not numeral.money:
            as_result = typed and re.search(r"(?:\b(?:is|was|total)|[:=])[ *]*\Z", before, re.I)
            return not as_result and self._holds_year(written, work)
        is_count = numeral.unit == 1 and not (numeral.money or numeral.percent or numeral.negative)
        counts = is_count and (_COUNTS.match(after) or re.search(r"\d ?[×x] ?\Z", before))
        if counts and numeral.size in self._counts:
            return True
        if numeral.size in self._sizes and not numeral.percent:
            return True
        if _CONVENTION.match(written + after) and not numeral.money:
            return True
        if after.startswith(" month") and (numeral.size / 12, False) in self._stated:
            return True
        if numeral.percent and numeral.size % 5 == 0 and _SLICE.search(before):
            return True
        if typed:
            return False
        line = (before.rpartition("\n")[2] + written + after.partition("\n")[0]).strip()
        return bool(
            work.is_setting(numeral.size, numeral.percent)
            or (counts and numeral.size <= COUNTABLE and int(numeral.size) in _seen(text, work))
            or (is_count and written.isdigit() and re.search(rf"(?i)(?<!per )\b{THING} \Z", before))
            or (numeral.size in (100, 1000) and _SCALE.search(before))
            or (0 < numeral.size < 1 and numeral.unit == 0.1 and re.search(r"[<>≤≥]=? ?\Z", before))
            or (written == "100%" and re.search(r"(?i)\btotal\b[ *]*\|", text))
            or (written == "0" and any(_NOTHING_FOUND.search(each.text) for each in work.outputs))
            or (len(line) > len(written) + 8 and any(line in each.text for each in work.outputs))
        )

    @cached_property
    def _stated(self) -> set[tuple[float, bool]]:
        # A column may be named by a number alone, such as a year or a size.
        text = "\n".join([self._given, *(name for name in self.names if len(name) < 8)])
        return {(numeral.size, numeral.percent) for numeral in written_numerals(text)}

    def _holds_year(self, text: str, work: Work) -> bool:
        year = re.compile(rf"{text}(?<!\d{text})(?!\d)")
        outputs = (part for output in work.outputs for part in (output.text, output.code))
        return any(year.search(source) for source in (self._given, *outputs, *self.names))


def _counts(evidence: Evidence) -> Iterator[int]:
    """Of files, sheets, rows and columns, all of which the model is told."""
    paths = [file.path for file in evidence.run.listing.files]
    yield len(paths)
    yield from Counter(path.rpartition(".")[2] for path in paths).values()
    yield from Counter(path.rpartition("/")[0] for path in paths).values()
    rows: Counter[tuple[str, ...]] = Counter()
    files: Counter[tuple[str, ...]] = Counter()
    for info in evidence.profiles.values():
        yield len(info.tables)
        for table in info.tables:
            names = tuple(column.name for column in table.columns)
            rows[names] += table.rows or 0
            files[names] += 1
            yield from (table.rows or 0, len(names))
    yield from (*rows.values(), *files.values())
    for catalog in evidence.run.connections.catalogs.values():
        yield len(catalog.tables)
    yield from (query.rows for step in evidence.steps for query in step.result.queries)
    results = [step.result for step in evidence.steps if step.result.status == "ok"]
    for some in (results, *([result] for result in results)):
        reads = {(read.path, read.sheet): read for result in some for read in result.reads}
        written = {file.path for result in some for file in result.files}
        left_out = [sum(note.rows_left_out for note in read.notes) for read in reads.values()]
        counts = [len(reads), len({path for path, _ in reads}), len(written), sum(left_out)]
        # "I merged 6 files, and left out the copy", which it names.
        counts.append(len({path for path, _ in reads if path not in evidence.answer}))
        counts += [*left_out, sum(read.rows or 0 for read in reads.values())]
        counts += Counter(PurePosixPath(path).suffix for path in written).values()
        yield from filter(None, counts)
    # The rows that a filter left out.
    read = {each.rows for result in results for each in result.reads if each.rows}
    kept = {v.shape[0] for result in results for v in result.variables if len(v.shape) == 2}
    if len(read) * len(kept) <= COUNTABLE:
        yield from (whole - part for whole in read for part in kept if whole / 2 < part < whole)
    for result in results:
        yield from (size for variable in result.variables for size in variable.shape)
        tables = [each for each in result.displays if isinstance(each, Table)]
        yield from (size for table in tables for size in (table.rows, table.columns))
        yield from filter(None, (len(tables), len(result.displays) - len(tables)))


def _seen(text: str, work: Work) -> Iterator[int]:
    """How many things stand in each list of the text, and of the outputs."""
    for listed in _LISTS.findall(text):
        count = len(listed.strip().replace("\n\n", "\n").split("\n"))
        yield from (count - 2, count - 3) if listed.startswith("|") else (count,)
    for listed in _ENUMERATION.findall(text):
        yield len(re.split(r", (?:and )?| and ", listed))
    for output in work.outputs:
        if len(output.text) < 5000:
            lines = output.text.strip().split("\n")
            for block in re.findall(r"(?:^(?!Name:|dtype|\[\d+ row).*\d.*\n?)+", output.text, re.M):
                rows = block.strip().split("\n")
                # With or without a total.
                for count in (len(rows), len(re.findall(r"\d[\d.,]*", rows[-1]))):
                    yield from (count, count - 1) if _TOTAL.search(output.text) else (count,)
            yield from (each.count(",") + 1 for each in re.findall(r"[\[{].+?[\]}]", output.text))
            if len(lines) > 1 and not re.search(r"\d", output.text):
                yield len(lines)


def _was_stated(numeral: Numeral, stated: set[tuple[float, bool]]) -> bool:
    other_form = numeral.size / 100 if numeral.percent else numeral.size * 100
    return any(
        math.isclose(size, numeral.size if percent == numeral.percent else other_form)
        for size, percent in stated
    )


def _is_significance_level(numeral: Numeral, before: str, after: str) -> bool:
    """Such as "p < 0.05" and "95% confidence": conventions, where "p = 0.05" is a result."""
    if numeral.size not in _USUAL_LEVELS or (numeral.size >= 1) != numeral.percent:
        return False
    compared = re.search(
        r"(?:[<>≤≥]=?|than|below|above|under|exceeds|(?:alpha|α) ?=|(?:level|threshold|alpha) of"
        r"|at(?: the)?|the(?: usual)?) ?\Z",
        before,
    )
    named = re.match(r" (?:confidence|CI\b|significance|level|threshold)", after)
    return bool((compared or named) and _SIGNIFICANCE.search(before + after))
