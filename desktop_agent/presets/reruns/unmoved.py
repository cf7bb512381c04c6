"""Results that stayed as they were, though the input moved on."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import partial

from desktop_agent.presets.differences import shown
from desktop_agent.presets.literals import Script
from desktop_agent.presets.reruns.rerun import Rerun
from desktop_agent.presets.reruns.series import (
    NAMED,
    Table,
    is_before,
    listed,
    month,
    newest,
    size,
)
from desktop_agent.presets.typed_periods import USES_CLOCK, Suspect, typed_periods
from desktop_agent_sandbox.protocol.periods import STEPS, Period, Step, in_order, mentions
from desktop_agent_sandbox.protocol.text import counted, some_of
from desktop_agent_sandbox.protocol.variation import PLANS, Timeline, Variation

FIGURE = re.compile(r"(?<![\w.,/-])-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?![\w:/]|-\d)")
MONEY = re.compile(r"[1-9][\d,]*\.\d\d")
SAYS_LATEST = re.compile(r"(?i)\b(latest|newest|most recent|(this|current) (month|week|quarter))\b")
# A corrected row may lie outside what such code picks.
PICKS = re.compile(
    r"(?i)[=!<>]=|\s[<>]\s|\bwhere\b|\b(query|isin|max|min|idxm\w+|n(larg|small)est|head|tail|median"
    r"|n?unique|count|len|size|loc|iloc|limit|round)\b|params|:,?\.0f"
)
RANKS = re.compile(
    r"(?i)\b(max|min|idxm\w+|n(larg|small)est|sort_values|order by|shift|lag|diff)\b"
)
LOOKS_BACK = re.compile(r"(?i)\b(since|from|vs|versus|against|compared|prior|previous|last)\b")
# A number in one of these is a threshold, a factor or an option.
SETTINGS = ast.Compare | ast.BinOp | ast.keyword


def warnings(rerun: Rerun) -> Iterator[str]:
    changed = [table for table in rerun.tables if not table.is_unchanged]
    found = [text for text in (_held_period(rerun), _overwritten(rerun)) if text]
    if found:
        yield " ".join(found)
    # Figures that are known to be typed in need no second warning.
    if found or "typed into" in rerun.told or not (changed and rerun.before.time):
        return
    text = _typed(rerun, changed) or _all_the_same(rerun, changed) or _line(rerun)
    if text and rerun.is_same_job:
        yield text


def _held_period(rerun: Rerun) -> str:
    """The script's code, or a parameter's default, names a period that the input has left."""
    if not (latest := rerun.latest):
        return ""
    series, was = rerun.main
    begins = [t.period or month(t.dates[0]) for t in series if t.reach]
    first = in_order(begins)[0]
    step = STEPS[latest.unit]
    last = newest(was) if rerun.has_moved_on else latest.after(Step(-step.months, -step.days))
    is_same_script = rerun.before.script in ("", rerun.now.script)
    is_known = is_same_script and rerun.before.standing != "unchecked"
    if not last or (is_known and not rerun.has_moved_on):
        return ""
    script = Script(rerun.code)
    is_gone = is_before(last, first)
    held = _suspects(script, rerun, last if is_gone else first, last)
    asked = [each.period for each in mentions(rerun.asked)]
    if not (rerun.has_moved_on or is_gone) and any(is_before(each, latest) for each in asked):
        return ""
    # A script that also names the latest period compares the two.
    if not rerun.has_moved_on and {*_suspects(script, rerun, first, latest)} - {*held}:
        return ""
    is_held = partial(_has_any, [each.value for each in held if len(each.value) > 2])
    made = (*rerun.titles, *rerun.written)
    old = [text for text in made if is_held(text) or _is_old_label(text, first, latest, rerun)]
    labels = [f"“{text.strip()}”" for text in old or [*filter(is_held, rerun.now.printed)][-1:]]
    if not (held or labels):
        return ""
    new = [table for table in series if table.reach == latest]
    said = [f"The input has moved on to {latest}{size(new)}, but the script has not."]
    if labels:
        said.append(f"It still gave {some_of(list(dict.fromkeys(labels)), NAMED)}.")
    lines = list(dict.fromkeys(each.line for each in held))
    for line in lines[:1] if labels else lines[:2]:
        value = next(each.value for each in held if each.line == line)
        caption = script.caption(line)
        place = f", in the step “{caption}”," if caption else ""
        said.append(f"Its line {line}{place} holds the value “{value}”.")
    return " ".join(said)


def _suspects(script: Script, rerun: Rerun, first: Period, latest: Period) -> list[Suspect]:
    """What would tie the script to `latest`, had it been made on input that went so far."""
    timeline = Timeline(first, latest, STEPS[latest.unit])
    paths = tuple(table.path for table in (*rerun.main[0], *rerun.main[1]) if table.named)
    # A file that the code names is no fault in itself. One that it misses is found elsewhere.
    variation = Variation(
        timeline=timeline, series=paths, added=dict(zip(paths, paths, strict=True))
    )
    found = typed_periods(script, variation, rerun.asked, [t.path for t in rerun.tables])
    return [each for each in found if each.kind == "sure"]


def _has_any(parts: Sequence[str], text: str) -> bool:
    return any(part in text for part in parts)


def _is_old_label(text: str, first: Period, latest: Period, rerun: Rerun) -> bool:
    """Whether a title or a file's name has only an earlier period, which somebody typed."""
    named = [each for each in mentions(text) if each.period.unit == latest.unit]
    typed = [each.period for each in mentions(f"{rerun.code}\n{rerun.asked}")]
    is_input = any(text == read.path for read in rerun.now.reads)
    if not named or is_input or LOOKS_BACK.search(text) or USES_CLOCK.search(rerun.code):
        return False
    return all(
        is_before(period, latest)
        and not period.overlaps(first)
        and (is_before(period, first) or match[0] in rerun.code)
        and any(period.overlaps(each) for each in typed if each.unit == period.unit)
        for period, match, _ in named
    )


def _overwritten(rerun: Rerun) -> str:
    """The script filled in a report, and not at the place of the latest period."""
    latest, covered = rerun.latest, [t.reach for t in rerun.tables if t.reach]
    for path, periods in rerun.now.filled.items():
        if not latest or not periods or not all(is_before(each, latest) for each in periods):
            continue
        is_covered = any(each.overlaps(other) for each in periods for other in covered)
        if rerun.has_moved_on or not (is_covered or any(t.months > 1 for t in rerun.tables)):
            places = some_of([str(_as_label(each, latest)) for each in periods], NAMED)
            return f"In {path} it wrote over the figures of {places}, and not in those of {latest}."
    return ""


def _as_label(period: Period, latest: Period) -> Period:
    """A month's row is often labelled with one of its days."""
    return period.widened(latest.unit) if period.unit == "day" else period


def _typed(rerun: Rerun, changed: list[Table]) -> str:
    """A budget may be typed in. Last time's total may not, nor what last time's pictures said."""
    now, before, script = rerun.now, rerun.before, Script(rerun.code)
    totals = _totals(rerun.old_tables) - _totals(rerun.tables)
    lines = [line for line in now.printed if line in before.printed and _figures(line)]
    was_transcribed = (
        not any(table.columns for table in changed)
        and bool(lines or {*now.results} & {*before.results})
        and sum(bool(MONEY.fullmatch(str(each.value))) for each in script.literals) > 1
    )
    stuck = [
        figure
        for each in script.literals
        if not PLANS.search(script.quote(script.line_of(each)))
        for figure in _figures(str(each.value))
        if figure not in rerun.asked and not isinstance(each.around[0], SETTINGS)
        if _is_among(figure, totals) or (was_transcribed and MONEY.fullmatch(figure))
    ]
    if not stuck:
        return ""
    figures = some_of(list(dict.fromkeys(stuck)), NAMED)
    return f"{_change(changed)}, but the results still hold {figures}, as typed into the script."


def _all_the_same(rerun: Rerun, changed: list[Table]) -> str:
    now, before = rerun.now, rerun.before
    # Where the folder's history is gone, only last time's tables are known.
    printed = {*now.printed} <= {*before.printed} or (now.results and not before.printed)
    if not printed or not {*now.results} <= {*before.results}:
        return ""
    gone = [old for old in rerun.old_tables if not old.namesake]
    changed = [t for t in changed if not (t.is_reference or _was_renamed(t, gone))]
    lines = [line for line in now.printed if _figures(line) and line in before.printed]
    is_used = any(name in rerun.code for name in _moved_columns(changed))
    is_correction = not rerun.has_moved_on and all(table.namesake for table in changed)
    if not changed or not (lines or (now.results and is_used)):
        return ""
    if is_correction and (not is_used or PICKS.search(rerun.code)):
        return ""
    example = f", such as “{lines[-1].strip()}”" if lines else ""
    return f"{_change(changed)}, but every result is the same as last time{example}."


def _line(rerun: Rerun) -> str:
    """A printed line that should have moved with the others."""
    series, was = rerun.main
    if not rerun.has_moved_on:
        return ""
    reach, latest = newest(was), rerun.latest
    new = [table for table in series if table.reach == latest]
    rightly = _totals(new) | {float(sum(table.read.rows or 0 for table in new))}
    old = _totals([table for table in was if table.reach == reach])
    is_shown = any(_is_among(f, rightly) for line in rerun.now.printed for f in _figures(line))
    for line in rerun.now.printed:
        if line not in rerun.before.printed or PLANS.search(line):
            continue
        figures = [figure for figure in _figures(line) if not _is_among(figure, rightly)]
        is_past = [is_before(each.period, latest) for each in mentions(line)]
        # The best month, or the one before the latest, may well be last time's latest.
        may_stay = is_shown or is_past or RANKS.search(rerun.code)
        is_old_total = any(_is_among(figure, old) for figure in figures) and not may_stay
        if is_old_total or (SAYS_LATEST.search(line) and (figures or any(is_past))):
            return (
                f"The input has moved on to {rerun.latest}{size(new)}, but the script still "
                f"printed “{line.strip()}”."
            )
    return ""


def _change(changed: list[Table]) -> str:
    if len(changed) > NAMED:
        return f"{counted(len(changed), 'input file')}{size(changed)} are new or have changed"
    verb = "is new or has" if len(changed) == 1 else "are new or have"
    return f"{listed(changed)}{size(changed)} {verb} changed"


def _was_renamed(table: Table, gone: list[Table]) -> bool:
    return bool(table.amounts or table.sha256) and any(map(table.same_as, gone))


def _moved_columns(changed: list[Table]) -> set[str]:
    olds = ((table, table.namesake) for table in changed)
    return {
        name
        for table, old in olds
        for name, total in table.amounts.items()
        if not old or shown(old.amounts.get(name)) != shown(total)
    }


def _totals(tables: Sequence[Table]) -> set[float]:
    """Of each column, in each table and in all."""
    each = [(name, total) for table in tables for name, total in table.amounts.items()]
    whole = [sum(total for other, total in each if other == name) for name in dict(each)]
    return {round(total, 6) for total in (*whole, *(total for _, total in each))}


def _figures(line: str) -> list[str]:
    """Without years, days and small counts."""
    found = FIGURE.findall(line)
    return [f for f in found if not re.fullmatch(r"-?([0-2]?\d|3[01]|(19|20)\d\d|0\.0+)", f)]


def _is_among(figure: str, totals: set[float]) -> bool:
    digits = re.sub(r"[^\d.]", "", figure)
    if not re.fullmatch(r"\d+(\.\d+)?", digits):
        return False
    slack = 10.0 ** -len(digits.partition(".")[2]) / 2
    return any(abs(abs(total) - float(digits)) <= slack for total in totals)
