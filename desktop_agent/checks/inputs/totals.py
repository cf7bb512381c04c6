"""A grand total that the code added up file by file, where the watch sees no stack to judge."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations

from desktop_agent.checks.evidence import Doubt
from desktop_agent.checks.figures.claims import claim_of, written_numerals
from desktop_agent.checks.inputs.doubles import totals_of
from desktop_agent.checks.inputs.files import Files
from desktop_agent.checks.inputs.names import NAMED, label, words
from desktop_agent.checks.inputs.unread import PART_OF_THE_TIME
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.protocol.text import counted, figure, some_of

# To find an overlap the tables are read again, which must not hold up the answer.
MOST_ROWS, MOST_TABLES = 20_000, 24
SKIPPED_ADVICE = (
    "One of the files has another name for the column that you add up, so the total skips that "
    "file. Give the columns the same names first."
)
LAST_ADVICE = (
    "You read several like tables, and give the total of only the last. Add up all of them, or say "
    "which one the total is for."
)
OVERLAP_ADVICE = (
    "One file begins with the rows that another ends with, so the total counts them twice. Stack "
    "the files and drop the duplicates."
)


def doubts(files: Files) -> Iterator[Doubt]:
    answer = files.evidence.answer
    claims = [claim_of(numeral, answer) for numeral in written_numerals(answer)]

    def is_quoted(total: float) -> bool:
        return any(c.low <= abs(total) <= c.high and len(c.numeral.digits) > 2 for c in claims)

    for result in files.standing:
        findings = (finding for step in result.steps for finding in step.result.findings)
        stacked = {path for f in findings if f.kind == "stacked_twice" for path in f.files}
        reads = [each.read for each in result.tables.values() if each.read.path not in stacked]
        shapes: dict[tuple[str, ...], list[Read]] = defaultdict(list)
        for read in reads:
            shapes[tuple(column.name for column in read.columns)].append(read)
        for alike in (each for each in shapes.values() if len(each) > 1):
            yield from _only_the_last(alike, is_quoted, files)
            if quoted := [name for name, total in totals_of(alike).items() if is_quoted(total)]:
                yield from _overlaps(alike, files)
                for other, name, total in _renamed(alike[0], quoted[0], reads):
                    if not (is_quoted(total) or re.search(re.escape(name), result.code, re.I)):
                        text = f"The total of “{quoted[0]}” leaves out {label(other)}, which has"
                        yield Doubt(f"{text} {figure(total)} under “{name}”.", SKIPPED_ADVICE)


def _only_the_last(
    alike: Sequence[Read], is_quoted: Callable[[float], bool], files: Files
) -> Iterator[Doubt]:
    """A loop that keeps only its last table, whose total is then given as the whole."""
    *others, last = alike
    said = f"{files.evidence.given} {files.evidence.answer} "
    own = set(words(label(last))).difference(*(words(label(read)) for read in others))
    if own & set(words(said)) or PART_OF_THE_TIME.search(said) or files.start.script:
        return
    if not any(is_quoted(t) for some in (alike, *zip(others)) for t in totals_of(some).values()):
        for name in [name for name, total in totals_of([last]).items() if is_quoted(total)][:1]:
            rest = some_of(list(map(label, others)), NAMED)
            text = f"The total of “{name}” is that of {label(last)} alone, and leaves out {rest}."
            yield Doubt(text, LAST_ADVICE)


def _renamed(usual: Read, name: str, reads: Sequence[Read]) -> Iterator[tuple[Read, str, float]]:
    """The tables that differ from the usual one only in what they call this column."""
    names = {column.name for column in usual.columns}
    for read in reads:
        own = {column.name: column.total for column in read.columns}
        if len(own) == len(names) > 1 and names - own.keys() == {name}:
            [other] = own.keys() - names
            if total := own[other]:
                yield read, other, total


def _overlaps(alike: Sequence[Read], files: Files) -> Iterator[Doubt]:
    if len(alike) > MOST_TABLES or sum(read.rows or math.inf for read in alike) > MOST_ROWS:
        return
    found = {}
    for one, other in permutations(alike, 2):
        first, second = files.lines(one), files.lines(other)
        shared = first[first.index(second[0]) :] if second and second[0] in first[1:] else []
        # One equal row may be chance, and a whole table is for the check of doubles.
        if 1 < len(shared) < len(first) and second[: len(shared)] == shared:
            found[f"{label(other)} repeats rows of {label(one)}"] = len(shared)
    if found:
        rows = counted(sum(found.values()), "row")
        yield Doubt(f"{rows} are counted twice: {some_of(list(found), NAMED)}.", OVERLAP_ADVICE)
