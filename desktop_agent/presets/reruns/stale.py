"""Inputs that are out of date: left over from last time, not renewed, or there in two versions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta

from desktop_agent.presets.reruns.rerun import Rerun
from desktop_agent.presets.reruns.series import (
    NAMED,
    Series,
    Table,
    is_before,
    latest_of,
    listed,
    member_of,
    month,
    newest,
    size,
)
from desktop_agent_sandbox.protocol.periods import STEPS, Period, in_order
from desktop_agent_sandbox.protocol.text import some_of

# The files concerned, and the warning.
Fault = tuple[list[Table], str]
# An input that is further behind than this is kept for comparison.
JUST_BEHIND = timedelta(days=100)


def warnings(rerun: Rerun) -> Iterator[str]:
    before, now = rerun.before, rerun.now
    if before.standing == "sound" and (before.reads, before.hashes) == (now.reads, now.hashes):
        return
    twice = "\n".join(text for text in rerun.told.splitlines() if " twice" in text)
    blamed = {table.path for table in rerun.tables if table.path in twice}
    for series, was in rerun.pairs:
        if series[0].is_reference:
            continue
        rules = (_versions, _old_content, _left_over, _not_renewed, _absent, _gap, _whole_input)
        for rule in rules:
            for tables, text in rule(series, was, rerun):
                if blamed.isdisjoint(paths := {table.path for table in tables}):
                    blamed |= paths
                    yield text


def _versions(series: Series, was: Series, rerun: Rerun) -> Iterator[Fault]:
    """Exact copies are another check's, which knows whether the code left them out."""

    def versions(tables: Series) -> list[Series]:
        groups: dict[object, Series] = defaultdict(list)
        for table in sorted(tables, key=lambda table: (len(table.name), table.name)):
            if table.period and table.read.rows:
                groups[table.member, table.period].append(table)
        return [group for group in groups.values() if len({table.path for table in group}) > 1]

    is_usual = rerun.before.standing == "sound" and versions(was)
    for first, *others in () if is_usual else versions(series):
        others = [t for t in others if t.path != first.path and not t.same_as(first)]
        if extra := [table for table in others if _overlap(first, table)]:
            text = (
                f"{listed(extra)}{size(extra)} and {first.name} look like versions of one "
                f"file for {first.period}, and each was read. Rows may count twice."
            )
            yield extra, text


def _overlap(one: Table, other: Table) -> bool:
    """The two halves of a month are no versions of each other."""
    if not (one.dates and other.dates):
        return True
    return one.dates[0] <= other.dates[1] <= one.dates[2] or one.dates[0] == other.dates[0]


def _old_content(series: Series, was: Series, rerun: Rerun) -> Iterator[Fault]:
    """A file with a new name, and last time's rows."""
    is_sound = rerun.before.standing == "sound"
    dates_fit = any(table.fits_name for table in (*series, *was))
    gone = [old for old in was if not old.namesake]
    for table in series:
        if not table.named or table.fits_name or (is_sound and table.is_unchanged):
            continue
        named = f"{table.name}{size([table])} is named for {table.named}"
        sources = (old for old in gone if old.same_as(table) and is_before(old.named, table.named))
        is_known = table.sha256 or table.amounts
        is_telling = table.dates or not table.columns or any(n in rerun.code for n in table.amounts)
        # Where no file's dates fit its name, files are named for the day on which they were made.
        if table.dates and dates_fit:
            if is_before(held := month(table.dates[1]), table.named):
                yield [table], f"{named}, but its dates are in {held}."
        elif is_known and is_telling and (old := next(sources, None)):
            yield [table], f"{named}, but holds the same data as {old.name} did last time."


def _left_over(series: Series, was: Series, rerun: Rerun) -> Iterator[Fault]:
    """Last period's file, among those of a period that has several."""
    now, then = _by_period(series), _by_period(was)
    if len(now) < 2 or not (latest := latest_of(now)):
        return
    current = now.pop(latest)
    behind = [table for tables in now.values() for table in tables]
    if rerun.before.standing == "sound" and len(then) > 1:
        # The script adds up several periods, or is meant to have an old file.
        return
    if len(then) == 1:
        # With all of the old files still there, the folder may be one that grows.
        is_stray = len(behind) < len(was) or rerun.before.is_replaced
    else:
        has_new = {table.member for table in behind} <= {table.member for table in current}
        is_stray = len(behind) * 2 <= len(current) and (len(current) > 2 or not has_new)
        is_stray = is_stray and all(period.unit == latest.unit for period in now)
    if is_stray:
        one, periods = len(behind) == 1, some_of([str(period) for period in now], NAMED)
        text = (
            f"{listed(behind)}{size(behind)} {'is' if one else 'are'} for {periods}, and "
            f"{'was' if one else 'were'} read with {_others(current)} for {latest}."
        )
        yield behind, text


def _not_renewed(series: Series, was: Series, rerun: Rerun) -> Iterator[Fault]:
    """One of several files that keep their names from period to period."""
    pairs = [(t, old) for t in series if not t.named and (old := t.namesake)]
    same = [table for table, old in pairs if table.same_as(old)]
    changed = [(table, old) for table, old in pairs if not table.same_as(old)]
    if not (same and changed):
        return
    reach, former = newest(t for t, _ in changed), newest(old for _, old in changed)
    if reach and former:
        moved = is_before(former, reach) or all(t.dates[:1] > old.dates[2:] for t, old in changed)
        same = [t for t in same if moved and not is_before(t.reach, former)]
    elif reach:
        same = [t for t in same if _is_just_before(t.reach, reach) and len(changed) >= len(same)]
    elif len(changed) < 2 * len(same) or len(changed) < 2:
        # One file that changes by itself has been corrected.
        return
    if same:
        text = (
            f"{listed(same)}{size(same)} {'is' if len(same) == 1 else 'are'} the same as last "
            f"time, though {listed(table for table, _ in changed)} changed."
        )
        yield same, text


def _absent(series: Series, was: Series, rerun: Rerun) -> Iterator[Fault]:
    """A branch that had a file for the period before, and has none for the latest."""
    now, then = _by_period(series), _by_period(was)
    if not (latest := latest_of(now)) or rerun.chosen:
        return
    is_as_before = latest in then and len(then[latest]) <= len(now[latest])
    if is_as_before and rerun.before.standing != "unchecked":
        return
    earlier = now | then if rerun.is_same_job else dict(now)
    if is_as_before or latest not in then or not rerun.is_same_job:
        del earlier[latest]
    if not (previous := latest_of(p for p in earlier if not is_before(latest, p))):
        return
    members, had = ({t.member for t in tables} for tables in (now[latest], earlier[previous]))
    present = members | {member_of(path) for path in rerun.unread if path in rerun.told}
    gone = [table for table in earlier[previous] if table.member not in present]
    # Numbered parts, such as one for each receipt, come in any number.
    is_numbered = any(isinstance(word, int) for member in had for word in member)
    if gone and members < had and not is_numbered:
        text = (
            f"For {latest}, there is no file like {listed(gone)}{size(gone)}. "
            f"The results cover only {_others(now[latest])}."
        )
        yield gone, text


def _gap(series: Series, was: Series, rerun: Rerun) -> Iterator[Fault]:
    """A period with no file, where last time's followed one upon another."""
    now, then = (in_order(_by_period(each)) for each in (series, was))
    units = {period.unit for period in (*now, *then)}
    if len(then) < 2 or not now or len(units) > 1 or "day" in units or not rerun.is_same_job:
        return
    known = _between(then, then[-1])
    # Some files come at odd times. One that is there and was passed over has its own warning.
    if len(known) * 3 > len(then) or any(path in rerun.told for path in rerun.unread):
        return
    end = then[-1] if now[0] == then[0] and is_before(now[-1], then[-1]) else now[-1]
    if missing := [period for period in _between(now, end) if period not in known]:
        one, periods = len(missing) == 1, some_of([str(period) for period in missing], NAMED)
        text = (
            f"There is no file like {listed(series[-1:])} for {periods}. "
            f"The results leave {'that' if one else 'those'} {end.unit}{'s' * (not one)} out."
        )
        yield series[-1:], text


def _between(periods: list[Period], end: Period) -> list[Period]:
    """Those that are not among `periods`, from the first of them up to `end`."""
    found, period = [], periods[0]
    while is_before(period, end):
        period = period.after(STEPS[period.unit])
        found += [] if any(map(period.overlaps, periods)) else [period]
    return found


def _whole_input(series: Series, was: Series, rerun: Rerun) -> Iterator[Fault]:
    """An input that used to keep up with another, and no longer does."""
    reach = newest(series)
    for leader, led in rerun.pairs:
        if not reach or not (latest := newest(leader)) or not _is_just_before(reach, latest):
            continue
        last = [table for table in series if table.reach == reach]
        starts = [table.dates[0] for table in leader if table.dates]
        runs_alike = all(
            t.dates and starts and abs(t.dates[0] - min(starts)) < JUST_BEHIND for t in last
        )
        is_periodic = all(t.fits_name or (t.period and not t.named) for t in last) or runs_alike
        in_step = bool(was and newest(led)) and not is_before(newest(was), newest(led))
        is_stale = is_periodic or (in_step and all(table.named for table in last))
        if rerun.before.standing != "unchecked" and was:
            is_stale &= is_before(newest(led), latest) and all(t.is_unchanged for t in last)
        if is_stale and any(table.amounts or not table.columns for table in last):
            ahead = [table for table in leader if table.reach == latest]
            go, have = "go" if last[1:] else "goes", "have" if ahead[1:] else "has"
            text = (
                f"{listed(last)}{size(last)} {go} no further than {reach}, "
                f"though {listed(ahead)} {have} moved on to {latest}."
            )
            yield last, text


def _by_period(series: Series) -> dict[Period, Series]:
    """Without numbered parts that have only their dates to go by, such as a month's weeks."""
    found: dict[Period, Series] = defaultdict(list)
    for table in series:
        if table.period and (table.named or not re.search(r"\d", table.name)):
            found[table.period].append(table)
    return dict(found)


def _is_just_before(one: Period | None, other: Period) -> bool:
    if not one or not is_before(one, other):
        return False
    # Two exports of one month are seldom made on the same day.
    if "day" in (one.unit, other.unit) and month(one.start).overlaps(other):
        return False
    gap = (other.start - one.in_year_of(other).end).days
    return (gap if one.has_year and other.has_year else gap % 365) < JUST_BEHIND.days


def _others(tables: Series) -> str:
    return tables[0].name if len(tables) == 1 else f"{len(tables):,} files"
