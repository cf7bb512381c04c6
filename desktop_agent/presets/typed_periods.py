"""The places where a script's code names a period that its inputs happened to cover."""

import ast
import re
from collections.abc import Collection, Iterator
from datetime import date, timedelta
from fnmatch import fnmatchcase
from posixpath import basename, splitext
from typing import Literal as OneOf
from typing import NamedTuple

from desktop_agent.presets.literals import Literal, Script
from desktop_agent_sandbox.protocol.periods import Period, Unit, mentions
from desktop_agent_sandbox.protocol.variation import PLANS, Timeline, Variation

# sure: it cannot be right for the next period. file: it names a file, perhaps only to treat that
# one specially. number: it may be the period's number or place. year: right until the year ends.
Kind = OneOf["sure", "file", "number", "year"]

UNIT_WORDS: dict[Unit, str] = {
    "month": r"month|monat|mth|period|%m",
    "quarter": r"quarter|qtr|quartal",
    "week": r"week",
    "year": r"year|jahr|yr",
}
UNITS = {unit: re.compile(rf"(?i)(?<![a-z])({w})(?![a-z])") for unit, w in UNIT_WORDS.items()}
# A name such as first_month or month_count, which holds no period of the data.
SETTING = re.compile(r"(?i)start|first|fiscal|base|count|per_|\bn_|len\(|nunique|col|row|width")
# In SQL, a query or JavaScript: month(Date) = 3, or extract(month from Date) in (1, 2, 3).
COMPARED = re.compile(
    rf"(?i)((?:{'|'.join(UNIT_WORDS.values())})\b[^=<>\n]{{0,30}}?)"
    r"(?:={1,3}|<=|\bin\s*[(\[](?:[\d\s']+,)*|between\s+\d+\s+and)\s*'?(\d{1,4})\b(?![-/.]\d)"
)
# How pandas is told in which month a year ends.
FREQUENCY = re.compile(r"[A-Z]{1,3}-[A-Z]{3}")
MONTHLY = re.compile(r"""["']M[ES]?["']""")
USES_CLOCK = re.compile(r"\b(today|now|current_date)\b")
AHEAD = re.compile(r"(?i)forecast|next|expected|projected")
COMMENT = re.compile(r"(?m)(?:^|\s)(?:--|//|#) .*")
DATE_CALLS = {"date", "datetime", "Timestamp", "Period", "monthrange"}
SELECTING_CALLS = {"isin", "eq", "startswith", "endswith", "contains", "query", "get_group", "xs"}
SAVING_CALLS = ("to_", "save", "write")
COUNTING_CALLS = {"round", "head", "tail", "nlargest", "nsmallest", "rolling", "subplots", "zfill"}


class Suspect(NamedTuple):
    """A value in the code that may tie the script to one period."""

    line: int
    value: str
    kind: Kind


def typed_periods(
    script: Script, variation: Variation, asked: str, read: Collection[str]
) -> list[Suspect]:
    """`asked` is the request, with its parameters filled in. `read` are the script's inputs."""
    if not (timeline := variation.timeline):
        return []
    search = _Search(script, variation, timeline, asked, read)
    found = (
        suspect
        for literal in script.literals
        for suspect in (*search.in_text(literal), *search.in_number(literal))
    )
    return sorted({*found, *search.in_attributes()})


def number_of(period: Period) -> int:
    """3 for March, and for the third quarter."""
    day = period.start
    numbers = {"quarter": (day.month + 2) // 3, "week": day.isocalendar().week, "year": day.year}
    return numbers.get(period.unit, day.month)


class _Search:
    def __init__(
        self,
        script: Script,
        variation: Variation,
        timeline: Timeline,
        asked: str,
        read: Collection[str],
    ) -> None:
        self._script = script
        self._variation = variation
        self._timeline = timeline
        self._asked = [mention.period for mention in mentions(asked)]
        self._others = [basename(path) for path in read if path not in variation.series]
        self._grows = timeline.first != timeline.latest
        self._periods: dict[ast.AST, list[Period]] = {}
        self._comparisons = [
            node
            for node in ast.walk(script.tree)
            if isinstance(node, ast.Compare | ast.Call) and _compared_unit(node)
        ]

    def in_text(self, literal: Literal) -> Iterator[Suspect]:
        if not isinstance(text := literal.value, str):
            return
        text = COMMENT.sub("", text) if literal.call == "use_tool" else text
        text = "" if FREQUENCY.fullmatch(text) else text
        for name in filter(self._is_lookup, self._others):
            text = text.replace(name, "")
        for path in self._variation.series:
            if (name := splitext(basename(path))[0]) in text and re.search(r"\d", name):
                yield self._suspect(literal, name, self._kind_of_file)
        for period, match, _ in mentions(text):
            selects = _selects(literal)
            selects |= bool(
                re.search(r"(?i)(?:(?<![<>!])=|like|in \()\s*'$", text[: match.start()])
            )
            is_start = _is_start(literal) or bool(re.search(r">=?\D{0,8}$", text[: match.start()]))
            if self._names_a_file(literal, match[0]):
                yield self._suspect(literal, match[0], self._kind_of_file)
            elif not self._is_table(literal) and (
                kind := self._judge(literal, period, selects, is_start)
            ):
                yield self._suspect(literal, match[0], kind)
        compared = COMPARED.findall(text)
        for words, number in compared if len(compared) < 3 and "case" not in text.lower() else ():
            yield from self._numbered(literal, unit_in(words), int(number), selects=True)
        if re.match(rf"[-_/*]+0?{number_of(self._timeline.latest)}([-_/.*]|$)", text):
            yield self._suspect(literal, text, "number" if self._variation.added else "sure")
        day, is_output = self._timeline.latest.start, literal.call.startswith(SAVING_CALLS)
        short = re.search(rf"(?<!\d)({day:%m%y}|{day:%y%m})\.\w+$", text)
        if short and is_output and self._timeline.latest.has_year:
            yield self._suspect(literal, short[1], "sure")

    def in_attributes(self) -> Iterator[Suspect]:
        """A month's column, as in `sales.Sep`."""
        for node in ast.walk(self._script.tree):
            if isinstance(node, ast.Attribute) and node.attr.istitle():
                for period, match, _ in mentions(node.attr):
                    if match[0] == node.attr and period.overlaps(self._timeline.latest):
                        yield Suspect(node.end_lineno or node.lineno, node.attr, "sure")

    def in_number(self, literal: Literal) -> Iterator[Suspect]:
        if not re.fullmatch(r"[0-9]{1,8}", text := str(literal.value)):
            return
        number, latest = int(text), self._timeline.latest
        if (day := _date_called(literal)) and (
            kind := self._judge(literal, day, False, _is_start(literal))
        ):
            yield self._suspect(literal, text, kind)
        elif number > 9999:
            found = (m.period for m in mentions(text) if not isinstance(literal.value, str))
            if any(self._judge(literal, period, True, False) == "sure" for period in found):
                yield self._suspect(literal, text, "sure")
        elif unit := self._unit_of(literal):
            yield from self._numbered(literal, unit, number, selects=True)
        elif self._picks_latest_total(literal, number):
            yield self._suspect(literal, text, "sure")
        elif number == latest.start.year and latest.has_year:
            yield from self._numbered(literal, "year", number, selects=False)
        if abs(number - number_of(latest)) <= 1 < number and _may_pick(literal):
            yield self._suspect(literal, text, "number")

    def _picks_latest_total(self, literal: Literal, number: int) -> bool:
        """As `by_month[3]` and `by_month.iloc[2]` do, in March."""
        first, latest = self._timeline.first, self._timeline.latest
        match literal.around[0]:
            case ast.Subscript(ast.Name(name) | ast.Attribute(ast.Name(name), "loc")):
                wanted = number_of(latest)
            case ast.Subscript(ast.Attribute(ast.Name(name), "iloc" | "values" | "index")):
                wanted = number_of(latest) - number_of(first)
            case _:
                return False
        made = re.findall(rf"(?m)^\s*{name}\s*=.*\.(?:groupby|resample)(.*)", self._script.code)
        keys = (MONTHLY.sub(" month ", each.partition(")")[0]) for each in made)
        return number == wanted > 1 and any(unit_in(key) == latest.unit for key in keys)

    @property
    def _kind_of_file(self) -> Kind:
        return "file" if self._variation.added else "sure"

    def _suspect(self, literal: Literal, value: str, kind: Kind) -> Suspect:
        return Suspect(self._script.line_of(literal, value), value, kind)

    def _numbered(
        self, literal: Literal, unit: Unit | None, number: int, selects: bool
    ) -> Iterator[Suspect]:
        forms = {"month": f"2020-{number:02}", "quarter": f"Q{number}", "week": f"week {number}"}
        for period, match, _ in mentions(forms.get(unit or "", str(number))):
            period = Period(period.unit, period.start, unit == "year")
            if period.unit == unit and (kind := self._judge(literal, period, selects, False)):
                yield self._suspect(literal, match[0] if unit == "year" else str(number), kind)

    def _judge(
        self, literal: Literal, period: Period, selects: bool, is_start: bool
    ) -> Kind | None:
        first, latest, later = self._timeline.first, self._timeline.latest, self._timeline.next
        is_whole_year = self._grows and latest.end.month == 1 and latest.unit != "year"
        if period.unit == "year" and latest.unit != "year":
            if not (latest.has_year and period.overlaps(latest)):
                return None
            return "year" if self._grows or period.overlaps(later) else "sure"
        if period.unit == "quarter" != latest.unit:
            return "sure" if period.overlaps(latest) and not period.overlaps(later) else None
        if period.unit == "day" != latest.unit:
            day = period.in_year_of(latest).start
            if is_whole_year and latest.end - day in (timedelta(0), timedelta(1)):
                return "sure" if self._bounds_a_month(literal, latest) else "year"
            if is_start and day + timedelta(1) == latest.start and latest.start.month > 1:
                return "sure"
            if is_start and self._grows and (day.day > 1 or day.month == 1):
                return None
            is_end = day == latest.end and not is_start
            month = period.widened("month")
            is_one = self._is_earlier(month) and self._bounds_a_month(literal, month)
            return "sure" if period.overlaps(latest) or is_end or is_one else None
        if period.overlaps(latest):
            january = any(each.start.month == 1 for each in self._beside(literal))
            if is_whole_year and january:
                return "year" if period.has_year else None
            return "sure"
        if period.overlaps(later) and AHEAD.search(str(literal.value)):
            return "sure"
        is_asked = any(each.unit == period.unit and each.overlaps(period) for each in self._asked)
        is_start |= self._grows and period.overlaps(first) and not selects
        is_meant = selects or is_asked or period.overlaps(self._timeline.previous)
        return "sure" if is_meant and not is_start and self._is_earlier(period) else None

    def _is_earlier(self, period: Period) -> bool:
        """Whether it is in the data, or is the one before the latest."""
        first, latest = self._timeline.first, self._timeline.latest
        near = (period.in_year_of(first), period.in_year_of(latest))
        is_covered = any(first.start <= each.start < latest.end for each in near)
        return is_covered or period.overlaps(self._timeline.previous)

    def _is_lookup(self, name: str) -> bool:
        """Whether an input's name may stay, though it may have a date in it."""
        recent = (self._timeline.previous, self._timeline.latest)
        periods = (each.period for each in mentions(name) if each.period.unit != "year")
        is_recent = any(period.overlaps(each) for period in periods for each in recent)
        return bool(PLANS.search(name)) or not is_recent

    def _bounds_a_month(self, literal: Literal, month: Period) -> bool:
        days = {each.start for each in self._beside(literal) if each.unit == "day"}
        return month.start in days and bool(days & {month.end, month.end - timedelta(1)})

    def _beside(self, literal: Literal) -> list[Period]:
        """All the periods in its expression."""
        if (expression := literal.expression) not in self._periods:
            values = (n.value for n in ast.walk(expression) if isinstance(n, ast.Constant))
            texts = (value for value in values if isinstance(value, str))
            self._periods[expression] = [m.period for text in texts for m in mentions(text)]
        return self._periods[expression]

    def _is_table(self, literal: Literal) -> bool:
        """A calendar, which goes on past the data, or a table to look up a period's number in."""
        periods = {each for each in self._beside(literal) if each.unit != "year"}
        later = Period(self._timeline.next.unit, self._timeline.next.start, has_year=False)
        if len(periods) > 3 and any(period.overlaps(later) for period in periods):
            return True
        if not isinstance(literal.statement, ast.Assign) or _selects(literal):
            return False
        nodes = list(ast.walk(literal.expression))
        has_numbers = any(isinstance(getattr(node, "value", ""), int | float) for node in nodes)
        is_key = any(literal.node in getattr(node, "keys", ()) for node in nodes)
        is_plan = PLANS.search(ast.unparse(literal.statement.targets[0]))
        is_listed = isinstance(literal.around[0], ast.List | ast.Tuple | ast.Dict)
        return has_numbers and is_listed and bool(is_plan or (is_key and len(periods) > 1))

    def _names_a_file(self, literal: Literal, period: str) -> bool:
        text, series = str(literal.value), self._variation.series
        if not any(period in path for path in series) or re.fullmatch(r"\d{4}", period):
            return False
        is_choice = literal.is_condition or isinstance(literal.around[0], ast.Dict)
        is_choice |= any(isinstance(each, ast.keyword) for each in literal.around[1:2])
        return any(
            splitext(basename(path))[0] in text
            or fnmatchcase(basename(path), basename(text))
            or (is_choice and text in path)
            for path in series
        )

    def _unit_of(self, literal: Literal) -> Unit | None:
        """What a number counts, if it picks a period: `month == 3`, or `month = 3`."""
        name = _name_given(literal)
        uses = [
            node
            for node in self._comparisons
            if node in literal.around[:3]
            or any(isinstance(each, ast.Name) and each.id == name for each in _operands(node))
        ]
        if not uses:
            is_setting = SETTING.search(name) or (literal.call == "replace" and literal.value == 1)
            return None if is_setting else unit_in(name)
        unit = _compared_unit(uses[0])
        listed = [getattr(each, "value", 0) for each in getattr(literal.around[0], "elts", ())]
        listed = listed or [getattr(each, "value", 0) for each in getattr(uses[0], "args", ())]
        is_last = all(not isinstance(n, int) or n <= int(literal.value) for n in listed)
        # Quarters, seasons and the turn of the year are told by comparing months too.
        is_rule = sum(_compared_unit(each) == unit for each in self._comparisons) > 2
        operator = getattr(uses[0], "ops", [ast.Eq()])[-1]
        if isinstance(operator, ast.Eq | ast.In):
            is_turn = int(literal.value) in (1, 12) or len(listed) > 1
            picks = not (literal.is_condition and (is_turn or is_rule))
        elif isinstance(operator, ast.Gt | ast.GtE):
            # A year may start in any month, so only a bound that leaves just the latest counts.
            start, latest = int(literal.value) + isinstance(operator, ast.Gt), self._timeline.latest
            picks = unit == latest.unit and 1 < start == number_of(latest)
            picks &= not literal.is_condition and self._grows
        else:
            picks = isinstance(operator, ast.LtE | ast.Lt) and not literal.is_condition
        is_whole_year = len(listed) > 1 and int(literal.value) == 12
        return unit if picks and is_last and not is_whole_year else None


def unit_in(words: str) -> Unit | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words)
    found = [
        (match.start(), unit) for unit, form in UNITS.items() for match in form.finditer(spaced)
    ]
    return max(found)[1] if found else None


def _operands(node: ast.Compare | ast.Call) -> list[ast.expr]:
    if isinstance(node, ast.Compare):
        return [node.left, *node.comparators]
    is_comparing = isinstance(node.func, ast.Attribute) and node.func.attr in (
        "isin",
        "eq",
        "between",
    )
    return [getattr(node.func, "value", node.func), *node.args] if is_comparing else []


def _compared_unit(node: ast.Compare | ast.Call) -> Unit | None:
    """Going by how the compared expressions end, as `sales.Date.dt.month` does."""
    ends = (re.search(r"[\w%]+\W*$", ast.unparse(each)) for each in _operands(node))
    units = (unit_in(end[0]) for end in ends if end and not SETTING.search(end.string))
    return next(filter(None, units), None)


def _name_given(literal: Literal) -> str:
    """The variable or the argument that it is the whole value of."""
    match literal.around[:2]:
        case (ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)), *_):
            return name
        case (ast.keyword(str(name)), _):
            return name
        case (ast.Tuple(values), ast.Assign([ast.Tuple(names)])) if len(names) == len(values):
            return ast.unparse(names[values.index(literal.node)])
    return ""


def _date_called(literal: Literal) -> Period | None:
    """For the month in `date(2025, 3, 31)`."""
    call = literal.around[0]
    if not (isinstance(call, ast.Call) and literal.call in DATE_CALLS):
        return None
    year, month, day, *_ = [*(getattr(each, "value", None) for each in call.args), 1, 1, 1]
    if call.args[1:2] != [literal.node] or not isinstance(month, int):
        return None
    try:
        start = date(
            year if isinstance(year, int) else 2020, month, day if isinstance(day, int) else 1
        )
    except ValueError:
        return None
    # With a year that is worked out, it is the start of a year or the like.
    return Period("day", start) if isinstance(year, int) else None


def _selects(literal: Literal) -> bool:
    """Whether it is used to pick rows or a column."""
    match literal.around[0]:
        case ast.Compare(ops=[ast.Eq()]) | ast.Subscript() | ast.keyword("sheet" | "sheet_name"):
            return True
    return literal.call in SELECTING_CALLS or unit_in(_name_given(literal)) is not None


def _is_start(literal: Literal) -> bool:
    """Whether all that comes after it counts."""
    compared = next((each for each in literal.around[:2] if isinstance(each, ast.Compare)), None)
    is_bound = bool(compared and isinstance(compared.ops[0], ast.Gt | ast.GtE))
    return is_bound or bool(re.search(r"(?i)start|since|base", _name_given(literal)))


def _may_pick(literal: Literal) -> bool:
    """Whether a number stands where it could choose a period, as in `files[2]`."""
    nearest = literal.around[0]
    places = ast.Subscript | ast.Slice | ast.Compare | ast.Assign | ast.Call | ast.List
    is_index = isinstance(nearest, ast.Tuple) and isinstance(literal.around[1], ast.Subscript)
    return (isinstance(nearest, places) or is_index) and literal.call not in COUNTING_CALLS
