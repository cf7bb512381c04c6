"""Tying each figure in an answer to the step whose output holds it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent.checks.numerals import (
    Numeral,
    leading_digits,
    printed_numerals,
    prose_numerals,
    uses_decimal_comma,
)
from desktop_agent.events import (
    Figure,
    StepResult,
    Table,
)
from desktop_agent.history.log import grid_or_empty
from desktop_agent.history.recorder import Recorder
from desktop_agent_sandbox.protocol.text import some_of

_MONTH = (
    r"(?:Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[yi]|Ju(?:n[ei]?|l[yi]?)"
    r"|Aug(?:ust)?|Sep(?:t|tember)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)\b"
)
_YEAR = r"(?:19|20)\d\d"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_WHOLE = r"(?![.,]?\d|\ ?%)"
_NOT_FIGURES = re.compile(
    rf"""
      ^[ \t>]*(?P<fence>`{{3,}}(?=[^`\n]*$)|~{{3,}})(?s:.*?)(?:^[ \t>]*(?P=fence)|\Z)
    | \]\([^)\n]*\) | ^\[[^\]\n]+\]:\ .* | \[\^\w+\] | \b(?:https?|file)://\S+ | &\#\d+;
    | ^[ \t>\#*_]*\d{{1,3}}[.)](?=[*_]*[ \t]+\S)                        # list numbers
    | ^\#+\ \d+(?:\.\d+)+(?=\ [A-Z]) | \(\d\)(?=\ [a-z]) | \#\d+
    | \b(?i:step|figure|fig\.|table|chart|sheet|page|section|option|question|rank|no\.|quarter
        |week|version|row|column|line)s?\ \d+{_WHOLE}(?:(?:,\ |\ and\ |\ to\ |[-–])\d\d?{_WHOLE})*
    | \b{_MONTH}\.?\ {_DAY}{_WHOLE}(?:[-–]{_DAY})?(?:st|nd|rd|th)?(?:,?\ {_YEAR}{_WHOLE})?
    | (?<![\d.,])\b{_DAY}\.?[ -]{_MONTH}(?:[ -]{_YEAR}{_WHOLE})?
    | \b(?:{_MONTH},?|[QH][1-4]|FY|(?i:in|since|during|until|year))\ [*_]*{_YEAR}{_WHOLE}
    | \b{_YEAR}[-–/](?:{_YEAR}|\d\d)\b(?![-/.,]\d) | \d+[年月日]
    """,
    re.MULTILINE | re.VERBOSE,
)
_MONTH_NAME = re.compile(_MONTH)
# Only with its year, since a month and its total are printed as "Jan 12" too.
_PRINTED_DATE = re.compile(rf"\b(?:{_MONTH}\.? {_DAY},|{_DAY}\.?[ -]{_MONTH})[ -]{_YEAR}\b")
_TABLE = re.compile(r"(?:^\|.*\n?){3,}", re.MULTILINE)
_FIRST_CELL = re.compile(r"^\|[ *]*(\d+)[ *.]*\|", re.MULTILINE)
_ENGLISH = re.compile(r"\b(?:the|were|are|and|with)\b|@\w+\[", re.IGNORECASE)
_COMMA_LANGUAGES = re.compile(r"\b(?:der|das|ist|und|beträgt|les?|est|el|es|los|het|een|il|è|é)\b")
_HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|some|circa|ca\.|etwa|rund|environ"
    r"|close to|under|(?P<above>over|more than|above|at least))|[~≈])[\s*_`$€£¥]*\Z",
    re.IGNORECASE,
)
_DECLINE = re.compile(
    r"\b(?:f[ae]ll|down|drop|declin|decreas|reduc|shr[aiu]nk|los[est]|less|lower|fewer|below|minus"
    r"|negativ|deficit|short|behind|under|smaller|cheaper|cut|dip|refund|differ|gap|sank|rückgang)",
    re.IGNORECASE,
)
_SHARE = re.compile(
    r"%\)|pct|perc|(?<![a-z])(?:rate|share|ratio|growth|change|margin)", re.IGNORECASE
)
_SIGNIFICANCE = re.compile(r"\bp\b|alpha|α|significan|confidence|\bCI\b", re.IGNORECASE)
_USUAL_LEVELS = (0.001, 0.01, 0.05, 0.1, 1, 5, 90, 95, 99)
_NUMBERED_LINES = re.compile(r"(?:^(?: ?\d+|\.\.+) +\S.*\n?)+", re.MULTILINE)
_LINE_NUMBER = re.compile(r"^ ?\d+", re.MULTILINE)
_SLACK = 1e-12
# Among more cells than this, almost any figure would find a match by chance.
CELLS_SEARCHED = 5000


class _Claim(NamedTuple):
    numeral: Numeral
    # The sizes that could have been written this way.
    low: float
    high: float
    # "Fell by 5" is how prose says -5.
    may_be_negative: bool


class _Match(NamedTuple):
    # Smaller is better: the distance, then a change of form, then the step's age.
    rank: tuple[float, bool, int]
    step: int
    found: str


def in_answer(evidence: Evidence) -> tuple[Figure, ...]:
    recorder = evidence.run.recorder
    outputs = {step.start.step: step_output(step.result, recorder) for step in evidence.steps}
    # The digits in the names of files and columns are no figures.
    tables = (table for info in evidence.profiles.values() for table in info.tables)
    columns = {column.name for table in tables for column in table.columns}
    names = [*(file.path for file in evidence.run.listing.files), *columns]
    return check_figures(evidence.answer, outputs, "\n".join([evidence.given, *names]))


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    if missing := list(dict.fromkeys(f.text for f in evidence.figures if f.step is None)):
        yield Doubt(
            f"No step worked out {some_of(missing)}.",
            "Your answer holds a figure that no step has shown. Work it out, or leave it out.",
            in_wording=True,
        )


def check_figures(answer: str, outputs: Mapping[int, str], given: str) -> tuple[Figure, ...]:
    """The figures of a Markdown answer, in order, each with the step that produced it, if any."""
    prose = _prose(answer)
    claims = [_claim(numeral, prose) for numeral in _written(prose)]
    matches = _best_matches(claims, outputs)
    stated = {(numeral.size, numeral.percent) for numeral in _written(given)}
    figures = []
    for claim in claims:
        start, end = claim.numeral.start, claim.numeral.end
        if match := matches.get(claim):
            figures.append(Figure(answer[start:end], start, end, match.step, match.found))
        elif not (
            _was_stated(claim.numeral, stated)
            or _is_known_year(answer[start:end], [given, *outputs.values()])
            or _is_significance_level(claim.numeral, prose)
        ):
            figures.append(Figure(answer[start:end], start, end, None))
    return tuple(figures)


def _blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _prose(answer: str) -> str:
    """The answer with spaces in place of whatever is no figure, so that offsets hold."""

    def without_ranks(table: re.Match[str]) -> str:
        ranks = _FIRST_CELL.findall(table[0])
        counts_up = len(ranks) > 1 and ranks == [str(n + 1) for n in range(len(ranks))]
        return _FIRST_CELL.sub(_blank, table[0]) if counts_up else table[0]

    return _NOT_FIGURES.sub(_blank, _TABLE.sub(without_ranks, answer))


def _written(text: str) -> list[Numeral]:
    comma = _COMMA_LANGUAGES.search(text) or uses_decimal_comma(text)
    return list(prose_numerals(text, bool(comma) and not _ENGLISH.search(text)))


def _claim(numeral: Numeral, prose: str) -> _Claim:
    size, unit = numeral.size, numeral.unit
    before = prose[max(0, numeral.start - 60) : numeral.start]
    hedge = _HEDGE.search(before)
    whole = unit == 1 and not numeral.percent
    if unit == 1:
        digits = f"{size:.0f}"
        zeros = len(digits) - len(digits.rstrip("0"))
        # Unhedged, 1,400,000 reads as rounded, but 60 and 5,000 do not.
        if hedge or (zeros >= 3 and len(digits) - zeros >= 2):
            unit = 10.0**zeros
    reach = unit / 2
    if unit > 1:
        reach = min(reach, size / 10)
    elif whole and size < 10 and not (hedge or numeral.money):
        reach = 0  # A small whole number is a count, and nearly any output rounds to one.
    above = 2 * reach if hedge and hedge["above"] else reach
    nearby = re.split(r"[.;]\s|\n", before)[-1] + prose[numeral.end : numeral.end + 25]
    return _Claim(
        numeral,
        low=(size - reach) * (1 - _SLACK),
        high=(size + above) * (1 + _SLACK),
        may_be_negative=numeral.bracketed or bool(_DECLINE.search(nearby)),
    )


def _best_matches(claims: list[_Claim], outputs: Mapping[int, str]) -> dict[_Claim, _Match]:
    by_digits = defaultdict(list)
    for claim in claims:
        for digits in _possible_leads(claim):
            by_digits[digits].append(claim)

    best: dict[_Claim, _Match] = {}
    for step in sorted(outputs, reverse=True):
        if all(claim in best and best[claim].rank[:2] == (0, False) for claim in claims):
            break
        text = _NUMBERED_LINES.sub(_without_row_index, outputs[step])
        if _MONTH_NAME.search(text):
            text = _PRINTED_DATE.sub(_blank, text)
        for printed in printed_numerals(text, by_digits):
            for claim in by_digits[leading_digits(printed.digits)]:
                distance = _distance(claim, printed, text)
                if distance is not None:
                    rank = (distance, claim.numeral.percent != printed.percent, -step)
                    if claim not in best or rank < best[claim].rank:
                        best[claim] = _Match(rank, step, text[printed.start : printed.end])
    return best


def _possible_leads(claim: _Claim) -> set[str]:
    if not math.isfinite(claim.high):
        return set()
    if claim.high == 0:
        return {"0000"}
    if claim.low <= 0:
        return {"0000", *map(str, range(1000, 10_000))}
    low, high = (int(leading_digits(f"{size:.15e}")) for size in (claim.low, claim.high))
    leads = range(low, high + 1) if low <= high else [*range(low, 10_000), *range(1000, high + 1)]
    return {str(lead) for lead in leads}


def _without_row_index(lines: re.Match[str]) -> str:
    """Blanks the row numbers that pandas prints. An index with a name above it is data."""
    text, start = lines.string, lines.start()
    above = text[text.rfind("\n", 0, max(0, start - 1)) + 1 : start].rstrip()
    labels = _LINE_NUMBER.findall(lines[0][:1000])
    if not labels:
        return lines[0]
    width = len(labels[0])
    under_header = above[: width + 1].isspace() and not lines[0].startswith(" ")
    padded = lines[0][width : width + 2] == "  "
    unnamed = not above or above.endswith(":") or " " in above
    from_zero = [label.strip() for label in labels[:3]] == ["0", "1", "2"]
    if from_zero or under_header or (padded and unnamed and "  " not in above):
        return _LINE_NUMBER.sub(_blank, lines[0])
    return lines[0]


def _distance(claim: _Claim, printed: Numeral, output: str) -> float | None:
    """How far the printed number is from the figure, or None if it cannot be its source."""
    written = claim.numeral
    for size in _sizes(written, printed, output):
        if claim.low <= size <= claim.high and _signs_agree(claim, printed):
            return 0 if math.isclose(size, written.size) else abs(size - written.size)
    return None


def _sizes(written: Numeral, printed: Numeral, output: str) -> Iterator[float]:
    """What the printed number comes to in the written one's terms."""
    if written.percent and not printed.percent:
        if printed.scaled or printed.money:
            return
        if printed.unit < 1:
            yield printed.size * 100
        # A bare whole number is more likely a count than a percentage.
        if printed.unit < 1 or _is_labelled_share(printed, output):
            yield printed.size
    elif printed.percent and not written.percent:
        if written.unit < 1 and not (written.scaled or written.money):
            yield printed.size
            yield printed.size / 100
    else:
        yield printed.size


def _is_labelled_share(printed: Numeral, output: str) -> bool:
    if printed.end - printed.start + 2 >= len(output):
        return True  # It is all that the step printed.
    label = output[max(0, printed.start - 40) : printed.start].rpartition("\n")[2]
    return bool(_SHARE.search(label))


def _signs_agree(claim: _Claim, printed: Numeral) -> bool:
    if claim.numeral.size == 0:
        return True
    if claim.numeral.negative:
        return printed.negative or printed.bracketed
    return not printed.negative or claim.may_be_negative


def _was_stated(numeral: Numeral, stated: set[tuple[float, bool]]) -> bool:
    other_form = numeral.size / 100 if numeral.percent else numeral.size * 100
    return any(
        math.isclose(size, numeral.size if percent == numeral.percent else other_form)
        for size, percent in stated
    )


def _is_known_year(text: str, sources: list[str]) -> bool:
    if not re.fullmatch(_YEAR, text):
        return False
    year = re.compile(rf"{text}(?<!\d{text})(?!\d)")
    return any(year.search(source) for source in sources)


def _is_significance_level(numeral: Numeral, prose: str) -> bool:
    """Such as "p < 0.05" and "95% confidence": conventions, where "p = 0.05" is a result."""
    before = prose[max(0, numeral.start - 40) : numeral.start]
    after = prose[numeral.end : numeral.end + 20]
    if numeral.size not in _USUAL_LEVELS or (numeral.size >= 1) != numeral.percent:
        return False
    compared = re.search(r"(?:[<>≤≥]|than|below|above|alpha =|α =|level of|at the) ?\Z", before)
    named = re.match(r" (?:confidence|CI\b|significance|level)", after)
    return bool((compared or named) and _SIGNIFICANCE.search(before + after))


def step_output(result: StepResult, recorder: Recorder) -> str:
    parts = [result.stdout, result.value]
    parts += [f"{read.rows} rows" for read in result.reads if read.rows is not None]
    for table in result.displays:
        if isinstance(table, Table) and table.rows * table.columns <= CELLS_SEARCHED:
            columns = grid_or_empty(recorder.blob(table.blob)).cells
            parts += [str(cell) for column in columns for cell in column if cell is not None]
    return "\n".join(parts)
