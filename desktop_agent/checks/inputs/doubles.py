"""Whole tables that count twice: a file under two names, or an output beside its sources."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from desktop_agent.checks.evidence import Doubt
from desktop_agent.checks.inputs.files import Files
from desktop_agent.checks.inputs.names import NAMED, is_version_of, label, names
from desktop_agent.checks.inputs.outputs import Output
from desktop_agent.checks.inputs.results import Loaded, Result
from desktop_agent.checks.numerals import PrintedNumerals
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.protocol.text import counted, figure, some_of

SAME_ADVICE = (
    "Two of the tables that you read are the same table under two names, so its rows count twice. "
    "Work the results out again from only one of them, and say so."
)
OUTPUT_ADVICE = (
    "You read a file that an earlier step or task made together with the files that it was made "
    "from, so their rows count twice. A wildcard finds such a file too. Work the results out "
    "again from the original files alone, and write your files again."
)

COMBINES = re.compile(
    r"(?i)concat|\.extend\(|\+=|(?<!\.)\bsum\s*\(|\bunion\b|vstack|\b(cat|awk|tail) "
    r"""|writerows?\(|\.save\(|\b(from|read_\w+)[\s(]+(\[|\\?['"][^'"\n]*[*?\[])"""
)
REMOVES_DOUBLES = re.compile(
    r"(?i)drop_duplicates|~.*\bduplicated\(|select\s+distinct|\bunion\s+(?!\s*all)|\bqualify\b"
    r"|\.equals\(|\bsort\s+-u\b|\buniq\b"
)
LEAVES_OUT = re.compile(r"(?i)\bnot\b|!=|<>|~|\bcontinue\b|\bdel\b|\.(pop|remove|drop)\(")
ABOUT_DOUBLES = re.compile(r"(?i)\b(duplicat|duplikat|doublon|identical|copies\b|twice\b)")
SEEKS = re.compile(r"(?i)\b(find|list|which|any|check|flag|show|many)\b")
COMPARES = re.compile(r"(?i)\b(compar|differ|reconcil|match|same\b|agree|vergleich)")
TOTALS = re.compile(r"(?i)\b(total|sum|add up|merge|combine|remove|drop)")
NO_AMOUNT = re.compile(r"(?i)(id|no|nr|number|code|year|month|day|zip|phone)\W*$")


class Double(NamedTuple):
    """A table whose rows were read once more: from its twin, or from its sources."""

    extra: Read
    others: tuple[Read, ...]
    is_output: bool


def doubts(files: Files) -> Iterator[Doubt]:
    found = list(find(files))
    for extra, others, is_output in found[:NAMED]:
        name, rest = label(extra), some_of([label(other) for other in others], NAMED)
        if is_output:
            again = "them" if len(others) > 1 else "that file"
            told = f"{name} was made earlier from {rest}, and was read together with {again}"
            yield Doubt(f"{told}, so {_size(others)} twice.", OUTPUT_ADVICE)
        else:
            told = f"{name} holds the same data as {rest}, and both were read"
            yield Doubt(f"{told}, so {_size([extra])} twice.", SAME_ADVICE)
    if more := found[NAMED:]:
        yield Doubt(f"The same goes for {some_of([label(each.extra) for each in more], NAMED)}.")


def find(files: Files) -> list[Double]:
    found: dict[str, Double] = {}
    for result in files.standing:
        tables = [each for each in result.tables.values() if _is_table(each.read)]
        if len(tables) < 2 or not _combines([each.read for each in tables], result):
            continue
        made = {each.read: sources for each in tables if (sources := _sources(each, files))}
        reads = [each.read for each in tables]
        doubles = list(_own_outputs(made, reads, result))
        # An output is bound to agree with its source, and is judged above.
        pairs = {(output.path, source.path) for output in made for source in made[output]}
        taken = {double.extra for double in doubles}
        doubles += [
            double
            for double in _twins([read for read in reads if read not in taken], files)
            if pairs.isdisjoint(_both_ways(double)) and not _is_intended(double, result, files)
        ]
        extras = [double.extra for double in doubles]
        for double in doubles:
            if not _was_removed(double, extras, result):
                found.setdefault(label(double.extra), double)
    return list(found.values())


def are_sought(files: Files) -> bool:
    """Whether the job is to find repeated rows, for which they must be stacked."""
    request = files.evidence.given if files.start.script else files.start.request
    return bool(
        ABOUT_DOUBLES.search(request) and SEEKS.search(request) and not TOTALS.search(request)
    )


def _combines(reads: Sequence[Read], result: Result) -> bool:
    """Whether the code puts tables together. A list of each one's own total does not."""
    if COMBINES.search(result.code) or sum(read.in_set for read in reads) > 1:
        return True
    if ".sum(" not in result.code:
        return False
    printed = list(PrintedNumerals(f"{result.step.result.stdout}\n{result.step.result.value}"))

    def shows_the_total_of(tables: Sequence[Read]) -> bool:
        totals = totals_of(tables).values()
        return any(abs(n.size - abs(total)) <= n.unit / 2 for total in totals for n in printed)

    return shows_the_total_of(reads) or not all(shows_the_total_of([read]) for read in reads)


def _is_table(read: Read) -> bool:
    if read.rows is None:
        return is_data_file(read.path) or read.path.lower().endswith(".pdf")
    return read.rows > 0


def _both_ways(double: Double) -> list[tuple[str, str]]:
    one, other = double.extra.path, double.others[0].path
    return [(one, other), (other, one)]


def _sources(loaded: Loaded, files: Files) -> frozenset[Read]:
    """What a table had been made from when it was read. Nothing, if it is the person's own."""
    path, step = loaded.read.path, loaded.step
    writings = files.outputs.get(path, [])
    task = {(each.run, each.start.step) for each in files.evidence.steps}
    since = {place for place in task if place[1] >= step.start.step}
    size = entry.size if (entry := files.entries.get(path)) else None

    def is_this_file(output: Output) -> bool:
        # Saving it in Excel changes its size, but not its rows.
        merged = loaded.read.rows == _rows(list(output.sources)) and len(output.sources) > 1
        return (output.run, output.step) in task or output.size == size or merged

    before = [w for w in writings if (w.run, w.step) not in since and is_this_file(w)]
    if before:
        return before[-1].sources
    created = any(file.path == path and file.kind == "created" for file in step.result.files)
    return next((w.sources for w in writings if created and (w.run, w.step) in since), frozenset())


def _own_outputs(
    made: dict[Read, frozenset[Read]], reads: list[Read], result: Result
) -> Iterator[Double]:
    for output, sources in made.items():
        paths = {(source.path, source.sheet) for source in sources}
        others = [
            read
            for read in reads
            if ((read.path, read.sheet) in paths or (read.path, None) in paths)
            # One step may write several files and read them all back.
            and output not in made.get(read, ())
            and _read_alike(read, output)
            and _share_columns(read, output)
        ]
        if lines := _reading_by_name(output.path, result.code):
            # Read on purpose: to check it, to look something up, or to add newer files to it.
            stacked = any(re.search(r"(?i)concat|\bunion\b", line) for line in lines)
            if not stacked and not _is_stacked(output, others, result):
                continue
            others = [read for read in others if read in sources]
        elif all(_reading_by_name(read.path, result.code) for read in others):
            # The wildcard found only outputs, as when they are read back to be checked.
            others = others if _is_stacked(output, others, result) else []
        if others:
            yield Double(output, tuple(others), True)


def _read_alike(one: Read, other: Read) -> bool:
    """One that was only opened, to be hashed or edited, is in no total with one that was loaded."""
    return (one.rows is None) == (other.rows is None)


def _share_columns(one: Read, other: Read) -> bool:
    """Whether stacking could add one to the other. A lookup shares only its key."""
    ours, theirs = ({column.name for column in read.columns} for read in (one, other))
    amounts = {column.name for column in one.columns if column.total is not None}
    shared = ours & theirs
    return not ours or not theirs or bool(shared & amounts) or shared == ours


def _reading_by_name(path: str, code: str) -> list[str]:
    """The lines that read this very file, and do not merely come across it."""
    quoted = rf"""\\?["'][^"'\n*]*{re.escape(posixpath.basename(path))}\\?["']"""
    variables = re.findall(rf"(\w+)\s*=\s*(?:Path\()?{quoted}", code)
    name = "|".join([quoted, *(rf"{variable}\b" for variable in variables)])
    reader = r"(?:\b(?:read_\w+|load_workbook|ExcelFile)\(\s*|\b(?:from|join)\s+)"
    return re.findall(rf"(?im)^.*{reader}(?:{name}).*$", code)


def _is_stacked(output: Read, others: Sequence[Read], result: Result) -> bool:
    """Whether a variable has as many rows as the output and these tables together."""
    whole = {_rows([output, *others]), _rows(_alike([output, *others], result))}
    return bool(others) and any(rows in whole for _, rows in result.frames)


def _twins(reads: list[Read], files: Files) -> Iterator[Double]:
    """Each table that repeats another. The one with the shorter name counts as the original."""
    groups: dict[object, list[Read]] = defaultdict(list)
    for read in sorted(reads, key=lambda read: (len(label(read)), label(read))):
        if entry := files.entries.get(read.path):
            groups[entry.size, read.sheet].append(read)
        groups[_outline(read)].append(read)
    seen: set[Read] = set()
    for group in groups.values():
        for first, second in combinations(group, 2):
            if first not in seen and second not in seen and _are_twins(first, second, files):
                seen.add(second)
                yield Double(second, (first,), False)


def _outline(read: Read) -> object:
    """What tables with the same rows have in common, and few others do."""
    totals = sorted(f"{column.total:.9g}" for column in read.columns if column.total)
    if totals:
        return read.rows, *totals
    return read.rows, re.sub(r"(?i)[\W_]*(copy|\(\d+\))", "", posixpath.splitext(read.path)[0])


def _are_twins(one: Read, other: Read, files: Files) -> bool:
    if not _read_alike(one, other):
        return False
    if one.sheet == other.sheet and files.same_bytes(one.path, other.path):
        return True
    alike = _outline(one) == _outline(other)
    if not one.columns:
        alike = alike and is_version_of(one.path, other.path)
    return alike and files.same_table(one, other)


def _is_intended(double: Double, result: Result, files: Files) -> bool:
    """Whether the job was to compare the two or to find doubles, or the answer has done so."""
    request = "" if files.start.script else files.start.request
    both = (double.extra, *double.others)
    named = all(names(request, read.sheet or "") or names(request, read.path) for read in both)
    about_files = named or re.search(r"(?i)\b(files|sheets|versions|workbooks|two|both)\b", request)
    stacked = _is_stacked(double.extra, double.others, result)
    if stacked and not SEEKS.search(request):
        return bool(named and COMPARES.search(request))
    answer = files.evidence.answer
    told = ABOUT_DOUBLES.search(answer) and names(answer, double.extra.path) and not stacked
    return bool(ABOUT_DOUBLES.search(request) or (about_files and COMPARES.search(request)) or told)


def _was_removed(double: Double, extras: Sequence[Read], result: Result) -> bool:
    """Whether the code took the doubles out after reading them."""
    family = _alike([double.extra, *double.others], result)
    whole, once = _rows(family), _rows([read for read in family if read not in extras])
    frames = result.frames
    if once and once in dict(frames).values() and all(read.rows != once for read in family):
        return True
    paths = [label(read) for read in (double.extra, *double.others)]
    for line in result.code.splitlines():
        if REMOVES_DOUBLES.search(line):
            # It removes nothing where, say, a column names each row's file.
            target = re.match(r"\s*(\w+)\s*=", line)
            if not target or dict(frames).get(target[1]) != whole:
                return True
        elif LEAVES_OUT.search(line):
            quoted = re.findall(r"""["']%?([^"'%\n]{3,})%?["']""", line)
            if any(sum(text in path for path in paths) == 1 for text in quoted):
                return True
    return False


def _alike(reads: Sequence[Read], result: Result) -> list[Read]:
    """These tables, and the result's others that have the same columns."""
    shapes = {frozenset(column.name for column in read.columns) for read in reads}
    every = (loaded.read for loaded in result.tables.values())
    return [read for read in every if frozenset(c.name for c in read.columns) in shapes]


def _rows(reads: Sequence[Read]) -> int:
    return sum(read.rows or 0 for read in reads)


def totals_of(reads: Sequence[Read]) -> dict[str, float]:
    """Of each column of amounts, over all these tables."""
    totals: dict[str, float] = defaultdict(float)
    for column in (column for read in reads for column in read.columns):
        if column.total and not NO_AMOUNT.search(column.name):
            totals[column.name] += column.total
    return totals


def _size(reads: Sequence[Read]) -> str:
    """A subject and its verb, such as "6 rows (Amount 1,818) count"."""
    if not (rows := _rows(reads)):
        return "the rows count"
    totals = totals_of(reads)
    name = max(totals, key=lambda each: abs(totals[each]), default="")
    worth = f" ({name} {figure(totals[name])})" if name else ""
    return f"{counted(rows, 'row')}{worth} {'counts' if rows == 1 else 'count'}"
