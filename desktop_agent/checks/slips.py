"""Slips that give a wrong result and no error. The weaker the model, the more often they come."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches

from desktop_agent.checks.cells import is_identifier, merged, plain
from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent.checks.inputs.files import Files
from desktop_agent_sandbox.protocol.tables import Column, Contents
from desktop_agent_sandbox.protocol.text import some_of

NO_ROW_ADVICE = (
    "Your code compares a column with a text that is in none of its rows. Look at how the column "
    "spells its values, and use that. If the data has no such value, say so."
)
SPELLING_ADVICE = (
    "Your code compares a column with one spelling of a text, and the column has others, which "
    "differ in capitals or spaces. Compare in lower case, without the spaces at the ends."
)
IDENTIFIER_ADVICE = (
    "Your code adds up or averages a column of identifiers, which gives a number with no meaning. "
    "Count them, or use the column with the amounts, which may be in another table."
)
FILE_ADVICE = "The request names a file that does not exist, and no step has made it. Write it."

_TEXT = r"""'(?:[^'\n]|'')*'|"[^"\n]*\""""
_NAME = r"""\[["'](?P<key>[^"'\n]+)["']\]|"(?P<quoted>[^"\n]+)"|(?P<bare>\w+)"""
# In SQL or in pandas, but no assignment and no keyword argument.
_COMPARISON = re.compile(
    rf"(?:{_NAME})\s*(?P<sign>==?|!=|<>|(?i:\s(?:not\s+)?in\s*\()|\.isin\(\s*\[)"
    rf"\s*(?P<texts>(?:{_TEXT})(?:(?<=['\"])\s*,\s*(?:{_TEXT})(?=\s*[,)\]]))*)"
)
_ARITHMETIC = re.compile(
    r"""(?i)\b(?:sum|avg|mean|median)\(\s*(?:\w+\.)?"?(\w[\w ]*)"?\s*\)"""
    r"""|\[["']([^"'\n]+)["']\]\.(?:sum|mean|median)\("""
)
# After any of these, a column may hold other values than the file does.
_REWRITES = re.compile(
    r"(?i)\b(?:lower|upper|title|strip|trim|replace|map|apply|fillna|coalesce|assign|rename|melt"
    r"|capitalize|casefold|transform)\("
)
_FILE_NAME = re.compile(r"(?i)(?<![\w*.@/:-])([\w-]+\.(?:csv|xlsx|png|pdf|docx|pptx))(?!\w)")


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    files = Files(evidence)
    if files.start.script:
        return
    for result in files.standing:
        read = [
            table
            for path, sheet in result.tables
            for table in (evidence.profiles[path].tables if path in evidence.profiles else ())
            if sheet in (None, table.sheet)
        ]
        if len(read) < len(result.tables):
            continue
        names = {plain(column.name) for table in read for column in table.columns}
        columns = [
            contents
            for name in sorted(names)
            if (contents := merged([t for t in read if name in _names(t.columns)]).get(name))
        ]
        start = result.step.start
        # A query to a connection can ask for values that no file has.
        is_local = not any(step.result.queries for step in result.steps)
        if is_local and (start.tool == "sql" or not _REWRITES.search(result.code)):
            yield from filters(start.code, columns, is_sql=start.tool == "sql")
        yield from identifiers(start.code, names, files.start.request)
    yield from _missing_files(files)


def _names(columns: Iterable[Column]) -> set[str]:
    return {plain(column.name) for column in columns}


def comparisons(code: str, is_sql: bool) -> Iterator[tuple[str, str]]:
    """Each column's plain name with a text that it is compared with."""
    for found in _COMPARISON.finditer(code):
        before = code[: found.start()]
        if found["sign"] == "=" and (not is_sql or re.search(r"(?is)\bset\b(?!.*\bwhere)", before)):
            continue
        texts = re.findall(_TEXT, found["texts"])
        # What follows `x == 'a',` is no longer part of the comparison.
        for text in texts if found["sign"][-1] in "([" else texts[:1]:
            if text[0] == "'" or not is_sql:
                name = found["key"] or found["quoted"] or found["bare"]
                yield plain(name), text[1:-1].replace("''", "'")


def filters(code: str, columns: Sequence[Contents], is_sql: bool) -> Iterator[Doubt]:
    """Comparisons with a text that no row has, or that other rows spell differently."""
    compared = list(dict.fromkeys(comparisons(code, is_sql)))
    for name, text in compared:
        same = [each for each in columns if plain(each.column) == name]
        if not text or not same or any(each.low or not each.is_complete for each in same):
            continue
        # The code has made a column of that name itself.
        own = rf"""(?i)(?:\)|\bend)\s+as\s+"?{name}\b|\[["']{re.escape(same[0].column)}["']\] = """
        if re.search(own, code):
            continue
        values = sorted({value for each in same for value in each.values})
        alike = [value for value in values if _folded(value) == _folded(text)]
        missed = [repr(value) for value in alike if (name, value) not in compared]
        if text not in values and (missed or not alike):
            near = alike or get_close_matches(text, values, 3)
            guess = f" It has {some_of([repr(value) for value in near], 3)}." if near else ""
            yield Doubt(f"No row has {text!r} in {same[0].column}.{guess}", NO_ROW_ADVICE)
        elif missed:
            told = f"{same[0].column} also spells {text!r} as {some_of(missed, 3)}"
            yield Doubt(f"{told}, which the code takes for something else.", SPELLING_ADVICE)


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def identifiers(code: str, columns: Iterable[str], request: str) -> Iterator[Doubt]:
    """Sums and means of identifiers, unless the request names the column."""
    known = {name for name in columns if is_identifier(name) and name not in plain(request)}
    for name in dict.fromkeys("".join(found) for found in _ARITHMETIC.findall(code)):
        if plain(name) in known:
            text = f"The code adds up or averages {name}, which identifies rows and is no amount."
            yield Doubt(text, IDENTIFIER_ADVICE)


def _missing_files(files: Files) -> Iterator[Doubt]:
    present = [path.casefold() for path in (*files.entries, *files.written)]
    if any(file.kind == "created" for step in files.evidence.steps for file in step.result.files):
        # The name may have been an example, or the model may have had to choose another.
        return
    for name in dict.fromkeys(_FILE_NAME.findall(files.start.request)):
        is_there = any(path.endswith(name.casefold()) for path in present)
        if not is_there and name not in files.evidence.answer:
            yield Doubt(f"You named {name}, which is not there and was not made.", FILE_ADVICE)
