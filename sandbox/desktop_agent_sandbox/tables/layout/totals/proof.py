"""Which rows that add up are totals, and which may do so by chance.

Evidence is counted in digits: a match worth 3 comes about by chance once in a thousand times.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from desktop_agent_sandbox.tables.layout.totals.adding import (
    Sum,
    are_close,
    columns_with_sums,
    find_sums,
)
from desktop_agent_sandbox.tables.layout.totals.figures import Figures, Numbers
from desktop_agent_sandbox.tables.layout.totals.labels import is_plain_total
from desktop_agent_sandbox.tables.strings import Mask
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of

_PROOF, _SUSPICION = 3.0, 1.5
# What a row's looks and words are worth.
_OUTLINED, _HINTED, _APART = 4.0, 2.0, 1.5
# Totals that leave no more than this share of rows out vouch for each other.
_UNCOVERED = 0.2
# Among small numbers there are always sums, so many weak matches prove nothing.
_LEAST_ON_AVERAGE = 0.9
_COLUMNS_TRIED = 4
_PARTS_COMPARED = 50
# So many sums speak for the rest.
_SUMS_WEIGHED = 200


@dataclass
class Proof:
    totals: set[int] = field(default_factory=set)
    suspects: set[int] = field(default_factory=set)
    # The totals that stand above their rows, as in a pivot table.
    headings: list[Sum] = field(default_factory=list)


class _Weighed(NamedTuple):
    sum: Sum
    digits: float
    looks: float
    # It has a date, or is described as fully as its parts are.
    like_a_record: bool


def prove(figures: Figures) -> Proof:
    """The totals. A label that several of them share is then looked for in the other rows."""
    proof = _either_way(figures)
    unnamed = sorted(proof.totals - figures.words.keys())[:_PARTS_COMPARED]
    for word, count in Counter(map(figures.name, unnamed)).most_common(1):
        if count > 2 and count * 2 > len(unnamed) and figures.others:
            rows = figures.learn(word)
            if not rows <= proof.totals:
                again = _either_way(figures, named_only=True)
                proof = max(proof, again, key=lambda each: len(each.totals & rows))
                proof.suspects |= rows - proof.totals
    return proof


def _either_way(figures: Figures, *, named_only: bool = False) -> Proof:
    """The best account of the table, with totals under their rows or above them."""
    down = np.arange(figures.height)
    # A pivot table has its grand total last, though the others come first.
    last = int(is_plain_total(figures.labels.get(figures.height - 1, "")))
    up = np.roll(down[::-1], -last)
    ways = (down, False), (up, True)
    return max((_prove(figures, *way, named_only) for way in ways), key=_extent)


def _extent(proof: Proof) -> tuple[int, int]:
    return len(proof.totals), len(proof.suspects)


def _prove(figures: Figures, order: np.ndarray, above: bool, named_only: bool) -> Proof:
    amounts = figures.amounts[order]
    breaks = figures.breaks[np.append(order + above, 0)]
    breaks[-2] &= order[-1] < order[0] or not above
    indents = figures.indents[order]
    outlined = np.zeros(figures.height, bool)
    outlined[order[1:]] = indents[1:] < indents[:-1]
    breaks[1:-1] |= indents[1:] > indents[:-1]
    hinted = np.zeros(figures.height, bool)
    hinted[list(figures.words)] = True
    marked = figures.apart | outlined | hinted
    columns = columns_with_sums(amounts, breaks, marked[order])
    if not above and len(figures.words) > len(figures.labels):
        # A profit may be the only total there is, and is no plain sum.
        columns = columns or [int(np.nan_to_num(np.abs(amounts)).sum(axis=0).argmax())]
    best = Proof()
    for column in columns[:_COLUMNS_TRIED]:
        values = amounts[:, column]
        # A chance match throws the later sums out, so the second try passes over weak ones.
        telling = marked[order] | (np.abs(values) >= _unit(values) * 10**_PROOF)
        # A total of totals follows one of them, under a name of its own.
        first = marked[order] | np.roll(marked[order], 1) if named_only else np.ones_like(marked)
        for allowed in (first, telling):
            masks = (mask.tolist() for mask in (breaks, marked[order], hinted[order], allowed))
            sums = [
                Sum(int(order[row]), order[parts].tolist(), signs)
                for row, parts, signs in find_sums(values.tolist(), *masks)
                if not (above and signs)
            ]
            covered = len({row for each in sums for row in (each.row, *each.parts)})
            left = np.count_nonzero(~np.isnan(values)) - covered
            whole = left <= min(covered * _UNCOVERED, len(sums) * 2)
            units = [_unit(own) for own in amounts.T] if sums else []
            # Where records have gaps too, a gap marks no total.
            gaps = np.count_nonzero(figures.apart[order] & ~np.isnan(values))
            apart = figures.apart & (gaps < 2 * sum(figures.apart[each.row] for each in sums))
            weigh = partial(_weigh, figures, units, outlined, apart)
            proof = (
                _together(figures, list(map(weigh, sums[:_SUMS_WEIGHED])), above) if whole else None
            )
            if proof:
                (proof.totals or proof.suspects).update(each.row for each in sums[_SUMS_WEIGHED:])
            else:
                worthy = set(order[telling].tolist())
                strong = (each for each in sums if each.row in worthy)
                weighed = list(map(weigh, islice(strong, _SUMS_WEIGHED * 10)))
                proof = _one_by_one(figures, weighed, math.log10(breaks.sum() * len(columns)))
            if above:
                proof.headings = [each for each in sums if each.row in proof.totals]
            best = max(best, proof, key=_extent)
            if whole and proof.totals:
                return best
            if telling.all():
                break
    return best


def _unit(values: Numbers) -> float:
    """The largest step of which all the values are multiples."""
    cents = np.round(np.nan_to_num(values[:2000]).clip(-1e15, 1e15) * 100).astype(np.int64)
    return max(int(np.gcd.reduce(cents)), 1) / 100


def _weigh(
    figures: Figures, units: list[float], outlined: Mask, apart: Mask, match: Sum
) -> _Weighed:
    row, rows, signs = match
    heads = outlined[row] and (figures.indents[rows].min() > figures.indents[row])
    stated, parts = figures.amounts[row], np.nan_to_num(figures.amounts[rows])
    summed = np.array(signs) @ parts if signs else parts.sum(axis=0)
    agrees = are_close(stated, summed, len(rows))
    digits: dict[float, float] = {}
    for column in np.flatnonzero(agrees):
        value, own = abs(stated[column]), np.abs(parts[:, column])
        # An amount comes again after a reversal, and multiples of one price add up of themselves.
        if not (np.abs(own - value) < 0.005).any():
            step = _unit(own) if _unit(own) > units[column] * 10 else units[column]
            slack = 1 + 4 * abs(stated[column] - summed[column]) / step
            digits[value] = math.log10(max(value / step / slack / (len(signs) or 1), 1))
    own_text, *texts = figures.texts([row, *rows[-_PARTS_COMPARED:]])
    looks = (
        _OUTLINED * bool(heads or figures.formulas[row])
        + _HINTED * (row in figures.words and row not in figures.labels)
        + _APART * bool(apart[row] and apart[rows].mean() <= 0.5)
    )
    if not looks and (own_text in texts or not figures.others):
        return _Weighed(match, 0, 0, True)
    if signs and row not in figures.words:
        looks = 0
    differs = np.count_nonzero(np.nan_to_num(stated)) - agrees.sum()
    if not looks and differs > agrees.sum() and sum(digits.values()) < _SUSPICION:
        return _Weighed(match, 0, 0, True)
    dated = any(kind_of(cell) is Kind.DATE for cell in own_text)
    described = sum(map(bool, own_text)) > 1 or differs > agrees.sum()
    # "Shop 4" is named as "Shop 3" is.
    described |= _undigited(own_text) == _undigited(texts[-1])
    return _Weighed(match, sum(digits.values()), looks, bool(dated or described))


def _undigited(cells: list[str]) -> str:
    return re.sub(r"\d+", "", " ".join(cells))


def _together(figures: Figures, weighed: list[_Weighed], above: bool) -> Proof | None:
    """The verdict on sums that between them cover the table."""
    labelled = {each.sum.row for each in weighed if each.sum.row in figures.labels}
    unnamed = [each for each in weighed if each.sum.row not in labelled]
    rows = {each.sum.row for each in unnamed}
    groups = [each for each in weighed if len(each.sum.parts) > 1 or each.looks >= _OUTLINED]
    # A named total vouches for the sums that it adds up. Equal sums count once.
    evidence = {
        (each.digits, figures.amounts[each.sum.row, -1]): each.digits + each.looks
        for each in groups
        if not rows or each.sum.row in rows or rows.intersection(each.sum.parts)
    }
    digits = sum(evidence.values())
    plain = not any(each.looks for each in unnamed or weighed)
    if len(groups) == 1:
        [only] = groups
        rows &= {only.sum.row}
        few = len(only.sum.parts) < 3
        # Income above the spending that uses it up, or a payment that settles the invoices above.
        hinted = only.sum.row in figures.words and not only.like_a_record
        ambiguous = (plain and (above or only.like_a_record)) or (
            few and bool(only.sum.signs) and not hinted
        )
        stated = np.nan_to_num(figures.amounts[only.sum.row])
        sizeable = ((abs(stated) > 100) | (stated % 1 != 0)).any()
        # Only one row can end a table, so there are no other tries to allow for.
        ends = only.sum.row == figures.height - 1 and not only.like_a_record
        needed = _PROOF + (few and plain) - _SUSPICION * bool(ends and sizeable)
        if digits >= needed and not ambiguous:
            return Proof({only.sum.row})
        telling = not few and only.digits > 0.5 and sizeable
        likely = (
            digits >= _PROOF
            or (telling and (digits >= _SUSPICION or not only.like_a_record))
            or (ends and digits >= _SUSPICION + few / 2)
        )
        return Proof(suspects=rows) if likely else None
    weights = [each.digits + each.looks for each in groups if each.sum.row in rows]
    if rows and sum(weights) < _LEAST_ON_AVERAGE * len(weights):
        return None
    if digits >= _PROOF - 0.5 and not (plain and _are_categories(figures, groups, above)):
        return Proof(rows | labelled)
    return Proof(suspects=rows) if rows and digits >= _SUSPICION else None


def _are_categories(figures: Figures, groups: list[_Weighed], above: bool) -> bool:
    """Whether the sums are records too, as "Both sexes" is beside "Men" and "Women"."""
    if not all(each.like_a_record for each in groups):
        return False
    rows = [[each.sum.row, *each.sum.parts[:_PARTS_COMPARED]] for each in groups[:20]]
    texts = [figures.texts(own) for own in rows]
    if all(any(kind_of(cell) is Kind.DATE for cell in own[0]) for own in texts):
        return True
    columns = Counter(column for own in texts for column in zip(*own, strict=True))
    alike = any(count == len(texts) and len(set(own)) > 2 for own, count in columns.items())
    return alike and (above or groups[0].sum.row not in figures.labels)


def _one_by_one(figures: Figures, weighed: list[_Weighed], tries: float) -> Proof:
    """The verdict on each sum by itself, where `tries` digits' worth of others were tried."""
    proof = Proof()
    for (row, parts, _), digits, looks, like_a_record in weighed:
        named = row in figures.labels
        margin = digits + looks + _HINTED * named - tries
        if len(parts) < 2 or not digits:
            if looks >= _OUTLINED and not like_a_record:
                proof.totals.add(row)
        elif margin >= _PROOF if looks or named else margin > _PROOF + 0.5 and not like_a_record:
            proof.totals.add(row)
        elif margin >= _PROOF and len(parts) > 2 and not named:
            proof.suspects.add(row)
    return proof
