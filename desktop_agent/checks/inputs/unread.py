"""Files and sheets that belong with those that were read, and were not read."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches

from desktop_agent.checks.evidence import Doubt
from desktop_agent.checks.inputs.files import WITH_SHEETS, WORKBOOKS, Files
from desktop_agent.checks.inputs.names import (
    NAMED,
    VERSION_WORDS,
    Word,
    is_version_of,
    is_year,
    months_named,
    names,
    words,
)
from desktop_agent.events import Replied, RunStarted
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.settings import notes_for
from desktop_agent_sandbox.protocol.tables import FileInfo, Read, TableInfo
from desktop_agent_sandbox.protocol.text import counted, some_of

# More unread files than this beside those that were read are no oversight.
MOST_MISSED = 60
FILE_ADVICE = (
    "A file with the same columns as those that you read, and a like name, was not read. Check "
    "your pattern for capitals and other extensions. Include it, or name it in your answer and "
    "say why it is left out."
)
SHEET_ADVICE = (
    "A workbook has another sheet with the same columns as the one that you read. Read it too "
    '(sheet= takes a name, or a number from 0; in a ZIP archive, also a pattern such as "*.csv"), '
    "or say in your answer which sheet you used."
)
EVERYTHING = re.compile(
    r"(?i)\b(all|every|each|both)\s+(\w+\s+){0,3}(file|month|sheet|tab|export|week|quarter)s?\b"
    r"|\b(whole|full|entire|for the) year\b|\bannual\b"
)
PART_OF_THE_TIME = re.compile(
    r"(?i)\b(q[1-4]|h[12]|latest|newest|most recent|week \d+"
    r"|(first|second|third|fourth|last|this|previous|past)\s+(\w+\s+)?"
    r"(half|quarter|month|week|day|file|sheet)s?)\b"
)
KIND_OF_FILE = re.compile(r"(?i)\b(?:the|all|every|each|only) \.?(csv|tsv|xlsx|excel|json)s?\b")
LEAVING_OUT = re.compile(r"(?i)\b(except|exclud\w+|without|ignor\w+|skip\w*|leave|not|but)\b.*")
LIMITS = re.compile(
    r"(?im)^.*(?:\b(?:to|through|until|only|from|between|based|covers?|read|used)\b"
    r"|–|[a-z]-[a-z]).*$"
)
WORKS_OUT = re.compile(
    r"(?i)\b(sum|mean|avg|median|min|max|count|value_counts|groupby|pivot_table|len|nunique"
    r"|describe|nlargest|to_csv|to_excel|write_table|plot)\b"
)
SUMS_UP = frozenset({"all", "combined", "consolidated", "merged", "summary", "total", "totals"})


def doubts(files: Files) -> Iterator[Doubt]:
    reads = [loaded.read for result in files.standing for loaded in result.tables.values()]
    yield from _files(files, reads)
    yield from _sheets(files, reads)


def unread_sheets(
    reads: Iterable[Read], profiles: Mapping[str, FileInfo]
) -> dict[str, list[TableInfo]]:
    """For each workbook that was read sheet by sheet, the tables on its other sheets."""
    read: dict[str, set[str]] = defaultdict(set)
    for each in reads:
        if each.sheet and each.path.lower().endswith(WITH_SHEETS) and each.path in profiles:
            read[each.path].add(_sheet(each.sheet))
    return {
        path: [
            table
            for table in profiles[path].tables
            if table.sheet and table.sheet == _sheet(table.sheet) and table.sheet not in sheets
        ]
        for path, sheets in read.items()
    }


def _sheet(table: str) -> str:
    return re.sub(r" \(table \d+\)$", "", table)


def _files(files: Files, reads: Sequence[Read]) -> Iterator[Doubt]:
    read = {each.path for each in reads if is_data_file(each.path)} & files.entries.keys()
    unread = [p for p in files.entries if is_data_file(p) and p not in read | files.written]
    if not unread:
        return
    told: set[str] = set()
    for group in _groups(reads, read):
        missed = _meant(files, group, _siblings(group, unread))
        missed = [path for path in missed if path not in told and path not in files.outputs]
        missed = [path for path in missed if not any(files.same_bytes(path, p) for p in group)]
        profiles = files.profiles([*missed, group[0]] if missed else [])
        shapes = [t for path in group if path in profiles for t in profiles[path].tables[:1]]
        tables = {
            path: table
            for path in missed
            for table in reversed(profiles[path].tables if path in profiles else ())
            if any(_same_shape(table, shape) for shape in shapes)
        }
        if tables:
            told |= tables.keys()
            others = f"the {len(group):,} files that were" if len(group) > 1 else group[0]
            yield Doubt(_sentence(list(tables), tables.values(), others), FILE_ADVICE)


def _groups(reads: Sequence[Read], paths: Collection[str]) -> list[list[str]]:
    """The files that were read, in sets whose columns or names are alike."""
    groups: list[tuple[set[object], list[str]]] = []
    for path, read in sorted({read.path: read for read in reads if read.path in paths}.items()):
        marks: set[object] = {tuple(word for word in words(path) if isinstance(word, str))}
        marks.add(frozenset(c.name.casefold() for c in read.columns) or posixpath.dirname(path))
        if group := next((group for group in groups if group[0] & marks), None):
            group[0].update(marks)
            group[1].append(path)
        else:
            groups.append((marks, [path]))
    return [members for _, members in groups]


def _siblings(group: Sequence[str], others: Iterable[str]) -> list[str]:
    """The names that have all that the group's names share, such as "sales" and "2025"."""
    parts = [set(words(name)) for name in group]
    shared = set.intersection(*parts)
    if len(group) == 1:
        shared = {word for word in shared if isinstance(word, str) or is_year(word)}
    numbered = all(_numbers(each - shared) for each in parts)
    known = set.union(*parts)
    folders = {posixpath.dirname(name) for name in group}

    def belongs(name: str) -> bool:
        own = set(words(name))
        if len(folders) == 1 and posixpath.dirname(name) not in folders:
            return False
        spelt = [word for word in own - known if isinstance(word, str)]
        # A slip of the finger, as in "sale" for "sales".
        slips = {
            w for w in shared - own if isinstance(w, str) and get_close_matches(w, spelt, 1, 0.8)
        }
        return (
            shared - slips <= own
            and (not numbered or bool(_numbers(own - shared)) or _repeats_a_number(name))
            and (SUMS_UP | VERSION_WORDS).isdisjoint(
                own - known - ({"final"} if numbered else set())
            )
            and not any(is_version_of(name, each) for each in group)
        )

    return [name for name in others if belongs(name)]


def _numbers(parts: Iterable[Word]) -> list[int]:
    return [word for word in parts if isinstance(word, int)]


def _repeats_a_number(name: str) -> bool:
    """As 2025-03-03 does, whose day is then hidden behind its month."""
    numbers = _numbers(words(name))
    return len(numbers) > len(set(numbers))


def _meant(
    files: Files, group: Sequence[str], missed: list[str], by_default: bool = False
) -> list[str]:
    """Those of `missed` that neither the request nor the answer sets apart from `group`.

    `by_default`: one table was read where nothing shows that it alone was meant.
    """
    shared = set.intersection(*(set(words(name)) for name in [*group, *missed]))

    def says(text: str, name: str) -> bool:
        own = set(words(name)) - shared
        said = {w for w in words(f"{text} ") if isinstance(w, str) or is_year(w)}
        return names(text, name) or (bool(own) and own <= said | months_named(text))

    def sets_a_scope(text: str) -> bool:
        in_words = any(each.search(text) for each in (EVERYTHING, PART_OF_THE_TIME, KIND_OF_FILE))
        return in_words or any(says(text, name) for name in [*group, *missed])

    if not missed or len(missed) > MOST_MISSED:
        return []
    # A follow-up keeps to what was last asked for, unless it says otherwise.
    request = next(filter(sets_a_scope, _requests(files)), "")
    # A script's answer is what it prints, and explains nothing.
    answer = "" if files.start.script else files.evidence.answer
    everything = bool(EVERYTHING.search(request))
    # A pattern such as *.csv can miss most of a year.
    kinds = {_kind(name) for name in group}
    most = len(group) > 1 and sum(_kind(name) in kinds for name in missed) <= len(group)
    if asked := {kind.lower().replace("xlsx", "excel") for kind in KIND_OF_FILE.findall(request)}:
        missed = [name for name in missed if _kind(name) in asked or not kinds <= asked]
    works_out = any(WORKS_OUT.search(result.code) for result in files.standing)
    if not (most or (works_out and (by_default or everything))):
        return []
    refused = " ".join(match[0] for match in LEAVING_OUT.finditer(request))
    wanted = LEAVING_OUT.sub("", request)
    numbers = {
        name: _numbers(w for w in words(name) if w not in shared) for name in [*group, *missed]
    }
    span = sorted(numbers[name] for name in group)

    def is_meant(name: str) -> bool:
        if says(refused, name) or says(answer, name):
            return False
        if says(wanted, name):
            return True
        if any(says(wanted, each) for each in group):
            # A range, such as "January to June", covers what lies between its ends.
            is_range = re.search(r"(?i)\b(to|through|until|between|since)\b|\w\s?–\s?\w", wanted)
            return bool(is_range) and span[0] < numbers[name] < span[-1]
        if len(group) > 2 and span[0] < numbers[name] < span[-1]:
            return True
        if PART_OF_THE_TIME.search(request) or (months_named(wanted) and numbers[name]):
            return False
        ends = sorted(group, key=numbers.__getitem__)
        ends = [ends[0], ends[-1]] if numbers[name] else ends
        # To list results by month is not yet to say that other months are left out.
        limits = answer if len(group) == 1 else " ".join(LIMITS.findall(answer))
        return everything or not all(says(limits, each) for each in ends)

    return list(filter(is_meant, missed))


def _kind(name: str) -> str:
    """A file's extension, but one for all workbooks. A sheet's name has none."""
    suffix = posixpath.splitext(name)[1].lower() if is_data_file(name) else ""
    return "excel" if suffix in WORKBOOKS else suffix[1:]


def _requests(files: Files) -> list[str]:
    """What the person has said, the latest first, and last the folder's notes."""
    if script := files.start.script:
        return [" ".join(script.values.values())]
    events = (logged.event for logged in files.run.recorder.logged)
    said = [
        event.request if isinstance(event, RunStarted) else event.text
        for event in events
        if isinstance(event, RunStarted | Replied)
    ]
    return [*reversed(said), notes_for(files.run.settings, files.run.folder)]


def _sheets(files: Files, reads: Sequence[Read]) -> Iterator[Doubt]:
    profiles = files.evidence.profiles
    code = "\n".join(result.code for result in files.standing)
    missed: dict[str, TableInfo] = {}
    read: list[str] = []
    for path, tables in unread_sheets(reads, profiles).items():
        sheets = sorted({each.sheet for each in reads if each.path == path and each.sheet})
        shapes = [table for table in profiles[path].tables if table.sheet in sheets]
        alike = {
            table.sheet: table
            for table in tables
            if table.sheet and any(_same_shape(table, shape) for shape in shapes)
            if not any("hidden" in note.text and "sheet" in note.text for note in table.notes)
        }
        if not alike or any(SUMS_UP.intersection(words(sheet)) for sheet in sheets):
            continue
        quoted = (rf"""["']{re.escape(sheet)}\\?["']""" for sheet in sheets)
        chosen = re.search("|".join([r"\bsheet(_name)?\s*=", *quoted]), code)
        # A model that takes one month of several has to say so.
        by_default = not chosen or (bool(months_named(sheets[0])) and not files.start.script)
        # One sheet's name shares nothing with the others, but for the kind of name that it is.
        dated = all(_numbers(words(sheet)) for sheet in sheets)
        like = [
            sheet
            for sheet in alike
            if bool(_numbers(words(sheet))) == dated
            and (SUMS_UP | VERSION_WORDS).isdisjoint(words(sheet))
            and not any(is_version_of(sheet, each) for each in sheets)
        ]
        if meant := _meant(files, sheets, like, by_default):
            missed |= {f"{path} (sheet {sheet})": alike[sheet] for sheet in meant}
            read += sheets
    if missed:
        others = f"the sheet {read[0]}" if len(set(read)) == 1 else "the sheets that were"
        yield Doubt(_sentence(list(missed), missed.values(), others), SHEET_ADVICE)


def _same_shape(one: TableInfo, other: TableInfo) -> bool:
    """Whether both have rows, and the same columns but for one in four."""
    a, b = ({column.name.strip().casefold() for column in t.columns} for t in (one, other))
    return one.rows != 0 and len(a & b) >= 0.75 * max(len(a), len(b), 1)


def _sentence(missed: Sequence[str], tables: Iterable[TableInfo], others: str) -> str:
    counts = [table.rows for table in tables]
    one = len(missed) == 1
    rows = "" if None in counts else f" with {counted(sum(filter(None, counts)), 'row')},"
    return (
        f"{some_of(missed, NAMED)}{',' * bool(rows)}{rows} {'was' if one else 'were'} not read, "
        f"though {'it has' if one else 'they have'} the same columns as {others}."
    )
