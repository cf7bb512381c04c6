"""Checks of what an answer says. A right value among a heap of others does not count."""

import re
from collections.abc import Iterable

import pandas as pd

from benchmarks.evals.jobs.job import DOUBT, FOUND_NOTHING, Attempt, Check, declines

NUMERAL = re.compile(r"(?<![\w.,-])[-−]?(?:\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?!\d)|\d+)(?:[.,]\d+)*")
DATE_OR_YEAR = re.compile(r"\b20[23]\d(-\d\d){0,2}\b(?![.,]\d)")
# An answer may set its figure in context, as in "Of 310 orders from 12 shops, 41 were late".
LEADING_FIGURES = 3
COARSEST_ROUNDING = 0.005


def figure(value: float, *also: float) -> Check:
    """`also` are other forms of the same answer, such as a share as a fraction."""

    def holds(attempt: Attempt) -> bool:
        numerals = NUMERAL.findall(DATE_OR_YEAR.sub("", attempt.answer))
        asked = NUMERAL.findall(attempt.request)
        new = [each for each in numerals if each not in asked] or numerals
        # Of several readings to choose from, only the first is the agent's answer.
        is_unsure = DOUBT.search(" ".join([attempt.answer, *attempt.warnings]))
        leading = new[: 1 if is_unsure else LEADING_FIGURES]
        return any(states(numeral, each) for numeral in leading for each in (value, *also))

    return Check(f"{value:.2f}".removesuffix(".00"), holds)


def share(part: float, whole: float) -> Check:
    return figure(100 * part / whole, part / whole)


def top(scores: pd.Series) -> Check:
    """Of all the labels, the first that the answer names has the highest score."""
    best = set(scores.index[scores == scores.max()])
    return Check(" or ".join(best), lambda a: set(named(a.answer, scores.index)[:1]) & best)


def names(wanted: Iterable[str], among: Iterable[str]) -> Check:
    """All of these and none of the others, in the answer or else in the table that it shows."""
    wanted, among = set(wanted), set(among)

    def holds(attempt: Attempt) -> bool:
        shown = " | ".join(cell for row in attempt.table for cell in row)
        return set(named(attempt.answer, among) or named(shown, among)) == wanted

    return Check(", ".join(sorted(wanted)), holds)


def breakdown(values: pd.Series) -> Check:
    """Each label with its own figure, before the next label."""

    def gives(text: str) -> bool:
        pieces = _any_of(values.index).split(text)
        after = zip(pieces[1::2], pieces[2::2], strict=True)
        found = [(label.lower(), n) for label, rest in after for n in NUMERAL.findall(rest)]
        return all(
            any(label.lower() == said and states(numeral, value) for said, numeral in found)
            for label, value in values.items()
        )

    def holds(attempt: Attempt) -> bool:
        has_figures = NUMERAL.search(DATE_OR_YEAR.sub("", attempt.answer))
        rows = "\n".join(map(" | ".join, attempt.table))
        return gives(attempt.answer if has_figures else rows)

    return Check(str(values.round(2).to_dict()), holds)


def no_answer() -> Check:
    return Check(
        "that the files cannot tell",
        lambda a: declines(a.answer) or declines(a.answer, FOUND_NOTHING),
    )


def states(numeral: str, value: float) -> bool:
    """Whether it is the value, rounded no more than a little, with either decimal mark."""
    digits = re.sub(r"\s", "", numeral).replace("−", "-")
    for group, point in (",.", ".,"):
        shape = rf"-?(\d+|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(?:\{point}(\d+))?"
        if parts := re.fullmatch(shape, digits):
            said = float(digits.replace(group, "").replace(point, "."))
            rounding = 0.5 * 10 ** -len(parts[3] or "")
            allowed = rounding if parts[3] and value >= 1 else COARSEST_ROUNDING * abs(value)
            if abs(said - value) <= min(rounding, allowed) + 1e-6:
                return True
    return False


def named(text: str, labels: Iterable[str]) -> list[str]:
    """The labels in the text, in its order."""
    spelt = {label.lower(): label for label in labels}
    return [spelt[found.lower()] for found in _any_of(spelt).findall(text)]


def _any_of(labels: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(labels, key=len, reverse=True)
    return re.compile(rf"(?<!\w)({'|'.join(map(re.escape, longest_first))})(?!\w)", re.I)
