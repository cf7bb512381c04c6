"""Turning a script's inputs into those of the next period, with other amounts."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from desktop_agent_sandbox.protocol.periods import (
    STEPS,
    Period,
    Step,
    Unit,
    in_order,
    mentions,
    month_of,
    moved,
)
from desktop_agent_sandbox.protocol.variation import (
    EARLIER,
    LATEST,
    NEXT,
    PLANS,
    Timeline,
    Variation,
)
from desktop_agent_sandbox.variation.cells import Layout
from desktop_agent_sandbox.variation.documents import open_document

# Once so many are in memory, further files stay as they are.
MAX_CELLS = 3_000_000
FINEST_FIRST: list[Unit] = ["day", "week", "month", "quarter", "year"]
# A number that may be a month, as in sales_03.csv.
BARE_MONTH = re.compile(r"(?<!\d)(1[0-2]|0?[1-9])(?=\D*$)")
NUMBERED = re.compile(r"(?i)(store|shop|branch|site|part|page|batch|team|img|scan|v)[-_ ]?\d")


class _File:
    """An input, and what its cells say."""

    def __init__(self, path: str, opens: bool = True) -> None:
        self.path = path
        self._document = open_document(Path(path)) if opens and not os.path.ismount(path) else None
        sheets = self._document.sheets if self._document else []
        named = _named(path)
        self._layouts = [Layout(sheet, named and named.period) for sheet in sheets]
        self.cells = sum(len(row) for sheet in sheets for row in sheet.rows)
        self.has_amounts = any(layout.has_amounts for layout in self._layouts)
        self.periods = [each for layout in self._layouts for each in layout.periods()] or [
            each for layout in self._layouts for each in layout.titled()
        ]

    def write(self, target: str, factor: int, step: Step | None) -> bool:
        """Whether it could be changed. If not, `target` is a plain copy."""
        content = None
        if self._document:
            # Such as a column of small integers that cannot hold the new amounts.
            try:
                content = self._document.written([s.changed(factor, step) for s in self._layouts])
            except Exception:
                content = None
        if content is not None or target != self.path:
            written, status = content or Path(self.path).read_bytes(), os.stat(self.path)
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            Path(target).unlink(missing_ok=True)
            Path(target).write_bytes(written)
            # A script may take the newest file.
            if target == self.path:
                os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
        return content is not None


class _Name(NamedTuple):
    """A path that names a period."""

    path: str
    period: Period
    # The same for all the files of one series.
    series: str
    is_bare: bool = False

    def after(self, step: Step) -> str:
        stem, suffix = os.path.splitext(self.path)
        if not self.is_bare:
            return moved(stem, step) + suffix
        month = str(self.period.after(step).start.month)
        return BARE_MONTH.sub(lambda old: month.zfill(len(old[0])), stem) + suffix


def vary_inputs(
    read: list[str], present: list[str], edited: Collection[str], next_period: bool
) -> Variation:
    """Changes the files that a script has `read`, of those `present`, where they lie.

    What it has `edited`, such as a report that it fills in, keeps its periods.
    """
    files = _opened(read)
    sources = {path: file for path, file in files.items() if path not in edited} or files
    series, timeline = _periods_of(sources, present)
    names = [name for each in series for name in each]
    added: dict[str, str] = {}
    replaced: dict[str, str] = {}
    if timeline and next_period:
        for each in series:
            for name in (name for name in each if name.period == each[-1].period):
                if not Path(later := name.after(timeline.step)).exists():
                    (added if each[0].period != name.period else replaced)[name.path] = later
                    files.setdefault(name.path, _File(name.path))
        # A file that keeps its name from month to month.
        for path in sources.keys() - {name.path for name in names}:
            periods = in_order(sources[path].periods)
            if periods and periods[-1].overlaps(timeline.latest) and not PLANS.search(path):
                replaced[path] = path

    changed = set()
    for path, file in files.items():
        if timeline and path in added:
            file.write(added[path], NEXT, timeline.step)
        if timeline and path in replaced:
            done = file.write(replaced[path], NEXT, timeline.step)
            if replaced[path] != path:
                Path(path).unlink()
        else:
            done = file.write(path, LATEST if path in added else EARLIER, None)
        changed |= {path} if done else set()
    return Variation(
        other_amounts=tuple(path for path in files if path in changed and files[path].has_amounts),
        unchangeable=tuple(path for path in files if path not in changed),
        timeline=timeline,
        series=tuple(name.path for name in names),
        added=added,
        replaced=replaced,
    )


def _opened(paths: list[str]) -> dict[str, _File]:
    """The last in the alphabet first, as it is likely to be the latest."""
    files, cells = {}, 0
    for path in filter(os.path.isfile, sorted(paths, reverse=True)):
        files[path] = _File(path, opens=cells < MAX_CELLS)
        cells += files[path].cells
    return dict(reversed(files.items()))


def _periods_of(
    read: Mapping[str, _File], present: list[str]
) -> tuple[list[list[_Name]], Timeline | None]:
    """The series of files, if any, and the periods that names or else cells give."""
    series = _latest_series(read, present)
    named = {name.path for each in series for name in each}
    by_cells = _timeline_of_cells([file for path, file in read.items() if path not in named])
    if not series:
        return [], by_cells
    by_names, last = _timeline_of_names(series), series[0][-1]
    # A list that was drawn up long ago, beside a ledger that has gone on.
    is_dated = by_cells and by_cells.latest.has_year and by_names.latest.has_year
    is_single = by_names.first == by_names.latest
    if by_cells and is_dated and is_single and by_cells.latest.start > by_names.next.start:
        return [], by_cells
    # The day in a name is often that of the export, just after the month that it holds.
    within = in_order(read[last.path].periods) if last.path in read else []
    is_stamped = last.period.unit == "day" != by_names.latest.unit
    if is_stamped and within and within[-1].overlaps(by_names.previous):
        return series, Timeline(by_names.first.after(Step(-1)), by_names.previous, by_names.step)
    return series, by_names


def _named(path: str) -> _Name | None:
    stem = os.path.splitext(path)[0]
    if not (found := mentions(stem)):
        return None
    # Of "2025/March 1 to March 31", the last of the finest counts.
    period = min((m.period for m in reversed(found)), key=lambda p: FINEST_FIRST.index(p.unit))
    if dated := next((m.period for m in found if m.period.has_year), None):
        period = Period(period.unit, period.in_year_of(dated).start)
    for mention in reversed(found):
        stem = stem[: mention.match.start()] + "#" + stem[mention.match.end() :]
    return _Name(path, period, f"{period.unit} {stem.casefold()}")


def _bare(paths: list[str], files: Mapping[str, _File]) -> list[_Name]:
    """A number in a name is a month if the dates within agree, or if it counts 01, 02, 03."""
    groups: dict[str, list[_Name]] = defaultdict(list)
    for path in paths:
        stem = os.path.splitext(path)[0]
        if (number := BARE_MONTH.search(stem)) and not NUMBERED.search(stem):
            series = BARE_MONTH.sub("#", stem).casefold()
            groups[series].append(_Name(path, month_of(int(number[0])), series, True))

    def are_months(names: list[_Name]) -> bool:
        dated = [name for name in names if name.path in files and files[name.path].periods]
        is_padded = any(re.search(r"(?<!\d)0\d\D*$", name.path) for name in names)
        agree = all(name.period.overlaps(_commonest_month(files[name.path])) for name in dated)
        return agree and len(names) + bool(dated) + is_padded >= 3

    return [name for names in groups.values() if are_months(names) for name in names]


def _commonest_month(file: _File) -> Period:
    return Counter(period.widened("month") for period in file.periods).most_common(1)[0][0]


def _latest_series(read: Mapping[str, _File], present: list[str]) -> list[list[_Name]]:
    """The series that reach the latest period, each with its latest file last."""
    named = {path: name for path in present if (name := _named(path))}
    vague = [path for path in present if path not in named or named[path].period.unit == "year"]
    named |= {name.path: name for name in _bare(vague, read)}
    groups: dict[str, list[_Name]] = defaultdict(list)
    for name in named.values():
        groups[name.series].append(name)
    series = []
    for names in groups.values():
        if known := [read[name.path] for name in names if name.path in read]:
            order = in_order(name.period for name in names)
            names.sort(key=lambda name: order.index(name.period))
            # "ledger 2025.csv" grows month by month, and "budget 2025-12.csv" does not grow.
            is_ledger = order[0].unit == "year" and len(order) == 1
            if not is_ledger and (len(order) > 1 or not PLANS.search(names[0].path)):
                series.append(_with_years(names, known[-1].periods))
    if not series:
        return []
    leading = max(
        series,
        key=lambda s: (
            s[0].period != s[-1].period,
            s[-1].period.unit != "year",
            s[-1].period.start,
        ),
    )
    latest = _timeline_of_names([leading]).latest
    kindred = [each for each in series if each is not leading and each[-1].period.unit != "year"]
    return [leading, *(each for each in kindred if each[-1].period.overlaps(latest))]


def _with_years(names: list[_Name], within: list[Period]) -> list[_Name]:
    """Names such as "March.csv" take their year from the dates in the file."""
    dated = (each for each in within if each.has_year and names[-1].period.overlaps(each))
    if names[-1].period.has_year or not (day := next(dated, None)):
        return names
    latest = names[-1].period.in_year_of(day)
    periods = (Period(latest.unit, name.period.in_year_of(day).start) for name in names)
    return [
        name._replace(period=period.after(Step(-12)) if period.start > latest.start else period)
        for name, period in zip(names, periods, strict=True)
    ]


def _timeline_of_names(series: list[list[_Name]]) -> Timeline:
    periods = list(dict.fromkeys(name.period for name in series[0]))
    first, latest = periods[0], periods[-1]
    gap = (latest.start - periods[-2].start).days if len(periods) > 1 else 31
    if latest.unit != "day":
        return Timeline(first, latest, STEPS[latest.unit])
    if gap < 28:
        return Timeline(first, latest, Step(days=gap))
    return Timeline(first.widened("month"), latest.widened("month"), STEPS["month"])


def _timeline_of_cells(files: Collection[_File]) -> Timeline | None:
    """Going by the file that looks most like a record of what happened."""
    dated = [file for file in files if file.periods and not PLANS.search(file.path)]
    if not dated:
        return None
    main = max(
        dated, key=lambda file: (file.periods[0].unit == "day", file.has_amounts, file.cells)
    )
    unit = Counter(period.unit for period in main.periods).most_common(1)[0][0]
    periods = [each for each in main.periods if each.unit == unit and each.start.year < 2100]
    unit = "month" if unit == "day" else unit
    order = in_order(period.widened(unit) for period in periods)
    return Timeline(order[0], order[-1], STEPS[unit]) if order else None
