"""What stood still when a script ran on changed inputs, and the line that is to blame for it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from desktop_agent.presets.literals import Script
from desktop_agent.presets.typed_periods import USES_CLOCK, Kind, Suspect
from desktop_agent_sandbox.protocol.periods import Period, mentions
from desktop_agent_sandbox.protocol.variation import (
    EARLIER,
    LATEST,
    NEXT,
    Content,
    LabelledLine,
    Timeline,
    Variation,
)

NUMBER = re.compile(r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\w:/]|-\d)")
NOTHING = re.compile(r"(?i)(?<![\w.])(0(\.0+)?|nan|empty)(?![\w.])")
LISTS_FILES = re.compile(r"glob|listdir|iterdir|scandir|walk|\*")
LOOKS_AROUND = re.compile(r"\.(head|tail|info|describe)\(|\.(dtypes|columns|shape)\b")
DROPS_REPEATS = re.compile(r"(?i)duplicate|distinct")
WRITES_CELL = re.compile(r"cell\(|\.i?(loc|at)\[|\]\s*=[^=]|\.value\s*=[^=]|row|col", re.IGNORECASE)
# A longer file may have been cut before the next period's rows.
WHOLE_TEXT = 50_000


class Seen(Struct, frozen=True):
    """What one run of a script read and gave."""

    read: frozenset[str] = frozenset()
    # All that it printed, and the cells of the tables that it showed.
    printed: str = ""
    titles: tuple[str, ...] = ()
    written: dict[str, Content] = {}
    # Its inputs as it found them.
    found: dict[str, Content] = {}
    # The caption of the step at which it stopped, if it did.
    stopped_at: str | None = None
    # The line at which it stopped, if that was for want of a row, a column or a file.
    missed_in: str = ""
    # Some of the next period's files, which `found` leaves out.
    later: dict[str, Content] = {}

    @property
    def text(self) -> str:
        files = (each.text for each in self.written.values() if len(each.text) < WHOLE_TEXT)
        return "\n".join([self.printed, *self.titles, *files])


class Finding(NamedTuple):
    """A line that keeps a script from following its data."""

    line: int
    # For the person, to follow "Line 3". It may quote the data.
    fault: str
    # For a model. It quotes nothing.
    advice: str


def standstills(
    script: Script,
    suspects: Sequence[Suspect],
    variation: Variation,
    before: Seen,
    after: Seen,
    has_parameters: bool,
) -> list[Finding]:
    """`before` is the run on the real inputs, and `after` that on the changed ones."""
    if not (timeline := variation.timeline):
        return []
    unit = timeline.latest.unit
    advice = f"names a {unit}, which must come from the data or from a parameter."
    found: dict[int, Finding] = {}

    def blame(lines: Iterable[Suspect], evidence: str) -> None:
        for line, value, _ in lines:
            fault = f"holds last {unit}'s value, “{value}”.{f' {evidence}' * bool(evidence)}"
            found.setdefault(line, Finding(line, fault, advice))

    def of_kind(*kinds: Kind) -> list[Suspect]:
        return [each for each in suspects if each.kind in kinds]

    tried = f"Tried with {timeline.next},"
    sure = of_kind("sure")
    names = (*after.titles, *after.written)
    for each in sure:
        stayed = next((name for name in names if each.value in name), "")
        blame([each], f"{tried} it still made “{stayed}”." if stayed else "")
    if after.stopped_at is not None:
        failed = (s for s in of_kind("number") if script.lines[s.line - 1] == after.missed_in)
        blame(failed, f"{tried} it stopped there.")
        return sorted(found.values())

    unsure = [s for s in of_kind("file", "number") if not LOOKS_AROUND.search(script.quote(s.line))]
    if unread := unread_files(variation, before, after):
        evidence = f"{tried} it did not read {unread[0]}."
        is_chosen_otherwise = has_parameters or USES_CLOCK.search(script.code)
        is_new_year = timeline.next.start.year > timeline.latest.start.year and of_kind("year")
        if named := of_kind("file"):
            blame(named, evidence)
        elif not (sure or is_chosen_otherwise or is_new_year):
            blame((s for s in unsure if LISTS_FILES.search(script.quote(s.line))), evidence)
            blame((s for s in unsure if "range(" in script.quote(s.line) and not found), evidence)
            fault = f"does not find the next {unit}'s file. {evidence}"
            for line in _lines_with(script, LISTS_FILES)[:1] if not found else ():
                found[line] = Finding(line, fault, f"does not find the next {unit}'s file.")
            blame(unsure if not found else (), evidence)
    elif variation.added and not after.read & {*variation.added.values()}:
        blame(of_kind("file"), f"{tried} it read the same files as before.")

    # With dates that could not be changed, the old period rightly shows again.
    if {*variation.added, *variation.replaced} & {*variation.unchangeable}:
        return sorted(found.values())
    if place := _same_place(timeline, after, variation):
        what = "row" if place.is_row else "column"
        evidence = f"{tried} it wrote in the {what} of {place.period} again."
        blame(_naming(script, place) or (() if sure else unsure), evidence)
    blame(_by_position(script, timeline, after), f"That is the place of {timeline.latest}.")
    if not sure and (evidence := _same_result(script, variation, timeline, before, after)):
        blame(
            (s for s in unsure if "range(1, 13)" not in script.quote(s.line)), f"{tried} {evidence}"
        )
    return sorted(found.values())


def unread_files(variation: Variation, before: Seen, after: Seen) -> list[str]:
    """The next period's files that the script passed over, though it had read the last one's."""
    later = variation.added | variation.replaced
    return [new for old, new in later.items() if old in before.read and new not in after.read]


def _same_place(timeline: Timeline, after: Seen, variation: Variation) -> LabelledLine | None:
    """The latest period's row or column of a report, if the script wrote there and not further."""
    reports = [content for path, content in after.found.items() if path not in variation.replaced]
    had = {line for content in reports for line in content.lines}
    places = {(line.sheet, line.is_row, line.number, line.period) for line in had}
    for content in after.written.values():
        new = [line for line in content.lines if line not in had]
        has_next = any(line.period.overlaps(timeline.next) for line in content.lines)
        if (
            any(line.period.overlaps(timeline.next) for line in new)
            or bool(variation.added) > has_next
        ):
            continue
        for line in new:
            is_old = (line.sheet, line.is_row, line.number, line.period) in places
            if is_old and _is(line.period, timeline.latest):
                return line
    return None


def _by_position(script: Script, timeline: Timeline, after: Seen) -> list[Suspect]:
    """Where the code counts along to the last of an input's columns or sheets of periods."""
    inputs = [content for path, content in after.found.items() if path not in after.written]
    ends: set[tuple[str, int]] = set()
    for content in inputs:
        columns = [line for line in content.lines if not line.is_row]
        if len(columns) > 1 and _is(columns[-1].period, timeline.next):
            ends.add((r"iloc\[[^][]*,\s*{0}\]|columns\[{0}\]", columns[-1].number - 1))
        dated = [at for at, name in enumerate(content.sheets) if mentions(name)]
        if len(dated) > 1 and _is(mentions(content.sheets[dated[-1]])[0].period, timeline.next):
            ends.add((r"sheet(_name)?\s*=\s*{0}\b|(sheets|names)\[{0}\]", dated[-1]))
    return [
        Suspect(line, str(place), "number")
        for form, place in sorted(ends)
        for line in _lines_with(script, re.compile(form.format(place)))
    ]


def _naming(script: Script, place: LabelledLine) -> list[Suspect]:
    """Where the code gives that row or column: as Excel counts, or else as pandas does."""
    letter = chr(ord("A") + place.number - 1) if place.number <= 26 else "#"
    address = rf"(?:.*\b[A-Z]{{1,2}}|^){place.number}\b" if place.is_row else rf"{letter}\d*$"
    for below in range(5):
        found = [
            Suspect(script.line_of(each), str(each.value), "number")
            for each in script.literals
            if (isinstance(each.value, int) and each.value == place.number - below)
            or (isinstance(each.value, str) and re.match(address, each.value))
        ]
        writing = [each for each in found if WRITES_CELL.search(script.quote(each.line))]
        if chosen := writing or (found if not below else []):
            return chosen
    return []


def _same_result(
    script: Script, variation: Variation, timeline: Timeline, before: Seen, after: Seen
) -> str:
    """How the results show that they are still those of the latest period, if they do."""

    def names(texts: Iterable[str], period: Period) -> str:
        return next((t for t in texts if any(_is(m.period, period) for m in mentions(t))), "")

    if not USES_CLOCK.search(script.code):
        lines = () if variation.added else after.printed.splitlines()[:200]
        for texts in (after.titles, after.written, lines):
            if (old := names(texts, timeline.latest)) and not names(texts, timeline.next):
                return f"it still gave “{old[:100].strip()}”."
    figures = [text for text in {*NUMBER.findall(before.text)} if size_of(text) > 31 or "." in text]
    was_shown, is_shown = _finder(before.text), _finder(after.text)
    if not variation.added:
        moved = any(is_shown(text, NEXT) for text in figures if size_of(text))
        emptied = len(NOTHING.findall(after.text)) > len(NOTHING.findall(before.text))
        return "its results were empty." if emptied and not moved else ""
    for text in sorted(figures) if not DROPS_REPEATS.search(script.code) else ():
        by_chance = was_shown(text, LATEST / EARLIER) or is_shown(text, EARLIER)
        if is_shown(text, LATEST) and not (is_shown(text, NEXT) or is_shown(text, 1) or by_chance):
            return f"the figure that was {text} still came from {timeline.latest}."
    return ""


def _is(period: Period, other: Period) -> bool:
    return period.unit in (other.unit, "day") and period.overlaps(other)


def size_of(text: str) -> float:
    return float(text.replace(",", ""))


def _finder(text: str) -> Callable[[str, float], bool]:
    """Says whether the text has a figure times a factor, allowing for its rounding."""
    sizes = sorted({size_of(each) for each in NUMBER.findall(text)})

    def has(figure: str, factor: float) -> bool:
        size = size_of(figure) * factor
        slack = max(10.0 ** -len(figure.partition(".")[2]) * (factor + 1) / 2, size * 1e-12)
        at = bisect_left(sizes, size - slack)
        return at < len(sizes) and sizes[at] <= size + slack

    return has


def _lines_with(script: Script, pattern: re.Pattern[str]) -> list[int]:
    return [
        number
        for number, line in enumerate(script.lines, 1)
        if pattern.search(line) and not re.match(r"\s*(#|import |from )", line)
    ]
