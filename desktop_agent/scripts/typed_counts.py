"""How many rows, files or periods there were, where a script has that typed in.

The changed copy cannot show these: it has as many rows, and a wrong mean moves as a right one does.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.literals import Literal, Script
from desktop_agent.presets.typed_periods import number_of
from desktop_agent.scripts.last_place import stops_at_latest
from desktop_agent.scripts.standstill import NUMBER, Finding, Seen
from desktop_agent_sandbox.protocol.variation import Variation

# Code divides by these, or stops at them, whatever the data.
USUAL = {0, 1, 2, 7, 12, 24, 52, 365}
FEWEST_ROWS = 8
TOTAL = re.compile(r"(?i)sum|total|ytd")
ROWS = r"rows|records|lines|entries"
ADVICE = "holds a count of rows, files or periods, which must be worked out from the files."


def typed_counts(
    script: Script, steps: Sequence[WorkStep], given: str, variation: Variation, before: Seen
) -> Iterator[Finding]:
    """`given` is the request, whose numbers the script may hold."""
    asked = {int(text) for text in NUMBER.findall(given) if text.isdecimal()}
    allowed, days = USUAL | asked, _days(variation)
    lengths = [read.rows or 0 for read in input_reads(step.result for step in steps)]
    rows = {n for n in (*lengths, sum(lengths)) if n >= FEWEST_ROWS and n % 5} - allowed
    periods, unit = _periods(variation)
    for literal in script.literals:
        value, what = literal.value, ""
        if isinstance(value, str):
            said = [(n, "rows", ROWS) for n in rows]
            said += [(periods, f"{unit}s", f"{unit}s")] * (periods not in allowed)
            value, what = next(
                ((n, noun) for n, noun, nouns in said if _says(value, n, nouns, before)), (0, "")
            )
        elif value in rows and (_divided(literal) or _is_end(literal)):
            what = "rows"
        elif value == periods and periods not in allowed and TOTAL.search(_divided(literal)):
            what = f"{unit}s" * (not re.search(r"tail|last|\[-", _divided(literal)))
        elif value in days - allowed and TOTAL.search(_divided(literal)):
            # Written twice, it is the length of a window, as in the last 90 days.
            what = "days" * (sum(each.value == value for each in script.literals) == 1)
        elif (timeline := variation.timeline) and periods not in {1, 12, *asked}:
            latest = timeline.latest
            if stops_at_latest(script, literal, periods, number_of(latest), latest.unit):
                fault = f"stops at {latest}, and would leave out every later {unit}."
                yield Finding(script.line_of(literal), fault, ADVICE)
        if what:
            fault = f"holds {value}, which is how many {what} there are now, and would stay so."
            yield Finding(script.line_of(literal, str(value)), fault, ADVICE)


def _periods(variation: Variation) -> tuple[int, str]:
    """How many the input covers, if each new one adds to them."""
    if not (timeline := variation.timeline):
        return 0, ""
    period, count = timeline.first, 1
    while not period.overlaps(timeline.latest) and count < 400:
        period, count = period.after(timeline.step), count + 1
    return count, timeline.latest.unit


def _days(variation: Variation) -> set[int]:
    """In the latest month, and in all so far. 30 stands for any month."""
    timeline = variation.timeline
    if not timeline or timeline.latest.unit != "month":
        return set()
    starts = (timeline.first.start, timeline.latest.start)
    return {(timeline.latest.end - start).days for start in starts} - {30}


def _says(text: str, count: int, nouns: str, before: Seen) -> bool:
    """As in “all 3 months”. “The last 3 months” stays true."""
    number = rf"(?<![\w.,])(?:{count}|{count:,})(?![.,]?\w)"
    chosen = rf"(?i)\b(last|latest|past|next|first|top|previous|rolling|of|than|least)\s+{number}"
    form = rf"(?i){number} (?:{nouns})\b|\b(?:{nouns}): *{number}"
    return bool(re.search(form, text)) and not re.search(chosen, text) and text in before.text


def _divided(literal: Literal) -> str:
    """The code of what it divides, if it is a divisor."""
    match literal.around[0]:
        case ast.BinOp(left, ast.Div(), right) if right is literal.node:
            return ast.unparse(left)
    return ""


def _is_end(literal: Literal) -> bool:
    """Whether rows after so many are left out."""
    match literal.around[0]:
        case ast.Slice(upper=end) | ast.keyword("nrows", end):
            return end is literal.node and not re.search(
                r"\.str\b|str\(", ast.unparse(literal.around[1])
            )
        case ast.Call(args=[*_, end]):
            # Rows that are only looked at need not be all.
            is_shown = literal.call == "head" and not isinstance(literal.around[1], ast.Attribute)
            return end is literal.node and literal.call in ("range", "head") and not is_shown
    return False
