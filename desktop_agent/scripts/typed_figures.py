"""The figures that a script would give again whatever its data, because they are typed in."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.literals import Literal, Script
from desktop_agent.presets.script import LANGUAGE_NAMES
from desktop_agent.scripts.standstill import NUMBER, Finding, Seen, size_of

# Such as any formula may hold.
CONSTANTS = {252, 255, 256, 365, 365.25, 366, 1024, 86400, 1.96, 0.975, 0.995, 0.999}
# In SQL or a query, before a number that picks rows.
PICKS = re.compile(r"(?is)(\bselect\b.*(=|\bin\s*\([\d\s,']*)|==)\s*'?$")
ADVICE = "holds a figure that is typed in. It must be worked out from the files."


def typed_figures(
    script: Script,
    steps: Sequence[WorkStep],
    earlier: Sequence[WorkStep],
    given: str,
    before: Seen,
    after: Seen,
) -> list[Finding]:
    """`steps` are the script's, and `earlier` those of the run that it was made of."""
    copied = _copied(steps) | _copied(earlier)
    # What the data gave, and no longer gives once it has changed.
    moved = (_sizes(before.text) - _sizes(after.text)) if after.stopped_at is None else Counter()
    results = moved.keys() | _totals(steps)
    return [
        _finding(script.line_of(literal, text), text, copied.get(size, ""))
        for literal, text in _held(script, given)
        if _is_distinct(size := size_of(text)) and (size in copied or size in results)
    ]


def copied_from_tools(script: Script, earlier: Sequence[WorkStep], given: str) -> list[Finding]:
    """Those of `typed_figures` that show with no trial, and so with no further call of a tool."""
    copied = {size: tool for size, tool in _copied(earlier).items() if tool not in LANGUAGE_NAMES}
    return [
        _finding(script.line_of(literal, text), text, copied[size])
        for literal, text in _held(script, given)
        if _is_distinct(size := size_of(text)) and size in copied
    ]


def _held(script: Script, given: str) -> list[tuple[Literal, str]]:
    """The script's numbers, without the person's own and without codes."""
    held = [(each, text) for each in script.literals for text in _figures(each)]
    allowed = {size_of(text) for each, text in held if _is_code(each, text)} | _sizes(given).keys()
    return [(each, text) for each, text in held if size_of(text) not in allowed]


def _finding(line: int, text: str, tool: str) -> Finding:
    if tool and tool not in LANGUAGE_NAMES:
        advice = "holds a figure from a tool. It must compute with what `use_tool` returns."
        return Finding(line, f"holds {text}, copied from what the tool “{tool}” returned.", advice)
    return Finding(line, f"holds {text}, which is typed in and so would never change.", ADVICE)


def _figures(literal: Literal) -> list[str]:
    """Not an option such as `dpi=144`."""
    is_option = isinstance(literal.around[0], ast.keyword) and isinstance(literal.value, int)
    return [] if is_option else NUMBER.findall(str(literal.value))


def _is_code(literal: Literal, text: str) -> bool:
    """Whether it names something, as an account's number does."""
    if "." in text:
        return False
    if isinstance(literal.value, str) and literal.value != text:
        is_path = re.search(r"\.[a-z]{2,7}$", literal.value)
        return bool(is_path or PICKS.search(literal.value.partition(text)[0]))
    nearest = literal.around[0]
    is_key = isinstance(nearest, ast.Subscript) or literal.node in getattr(nearest, "keys", ())
    is_compared = any(
        isinstance(each, ast.Compare) and isinstance(each.ops[0], ast.Eq | ast.NotEq | ast.In)
        for each in literal.around[:2]
    )
    picks = is_key or is_compared or literal.call in ("isin", "eq", "startswith", "drop")
    return text.startswith("0") or (picks and not isinstance(literal.statement, ast.Assert))


def _is_distinct(size: float) -> bool:
    """Not a year or a round number, which code may well hold by chance."""
    digits = len(f"{size:.6f}".replace(".", "").strip("0"))
    is_year = size.is_integer() and 1900 <= size <= 2100
    return digits > 2 and not is_year and size not in CONSTANTS


def _sizes(text: str) -> Counter[float]:
    return Counter(map(size_of, NUMBER.findall(text)))


def _copied(steps: Sequence[WorkStep]) -> dict[float, str]:
    """Each number that a step gave before any code held it, with that step's tool."""
    written: set[float] = set()
    given: dict[float, str] = {}
    for _, step, result in steps:
        written |= _sizes(step.code).keys()
        sizes = _sizes(f"{result.stdout}\n{result.value}").keys() - written
        # A model rounds what it copies.
        rounded = {round(size, places) for size in sizes if size > 1000 for places in (0, 1, 2)}
        given = dict.fromkeys((sizes | rounded) - written, step.tool) | given
    return given


def _totals(steps: Sequence[WorkStep]) -> set[float]:
    """Of each column that was read: in each file, and in all."""

    def sums() -> Iterator[float]:
        overall: dict[str, float] = {}
        for read in input_reads(step.result for step in steps):
            for column in read.columns:
                overall[column.name] = overall.get(column.name, 0) + (column.total or 0)
                yield column.total or 0
        yield from overall.values()

    return {round(abs(total), 2) for total in sums()}
