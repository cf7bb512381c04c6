"""The verdict on each row that may be a total."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from desktop_agent_sandbox.tables.layout.totals.adding import Sum, are_close
from desktop_agent_sandbox.tables.layout.totals.balances import find_balances
from desktop_agent_sandbox.tables.layout.totals.figures import Figures, Numbers
from desktop_agent_sandbox.tables.layout.totals.labels import (
    AVERAGE,
    CARRIED,
    PART,
    STATISTIC,
    SURELY,
    TOTAL,
)
from desktop_agent_sandbox.tables.layout.totals.proof import Proof, prove
from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.values.conventions import Conventions

_COMMON_WORDS = re.compile(
    r"\b(?:for|of|all|the|year|month|quarter|week|period|sales|revenue|amount|costs?|spend|due|net"
    r"|assets|liabilities|equity|current|payments|receipts|deductions|deposits|withdrawals"
    r"|expenses|income|general|général|geral|q[1-4]|[0-9]+)\b|\W"
)
# A longer table is added up only if a glance finds a sign of totals.
_ALWAYS_ADDED_ROWS = 5_000
_GLANCED_ROWS = 500
# Of a wider table with no label for a total, only the columns at its edges are added up.
_ALWAYS_ADDED_COLUMNS = 12


class Mismatch(NamedTuple):
    """A total that is near the sum of its rows in this column, and yet is another number."""

    row: int
    column: int
    stated: float
    summed: float


@dataclass
class Totals:
    """Rows and columns are positions in the table's body."""

    # The rows to leave out, and those to keep though they may be totals, each with its name.
    rows: dict[int, str] = field(default_factory=dict)
    doubtful: dict[int, str] = field(default_factory=dict)
    mismatches: list[Mismatch] = field(default_factory=list)
    # A balance that the payments do not lead to.
    unreached: int | None = None
    # The totals that stand above their rows, and so are their only heading.
    headings: list[Sum] = field(default_factory=list)


def find_totals(body: Block, conventions: Conventions) -> Totals:
    if len(body.rows) < 2 or len(body.columns) < 2:
        return Totals()
    figures = Figures(body, conventions)
    if not figures.numeric:
        return Totals()
    totals = _find(figures)
    # "Of which" repeats a part of the row above it.
    parts = {row: word for row, word in figures.words.items() if re.match(PART, word, re.I)}
    totals.doubtful |= {row: word for row, word in parts.items() if row not in totals.rows}
    return totals


def _find(figures: Figures) -> Totals:
    body = figures.body
    bare = _unlabelled(body, figures.others)
    if not figures.labels and not bare and len(figures.numeric) > _ALWAYS_ADDED_COLUMNS:
        del figures.numeric[4:-8]
    if figures.height > _ALWAYS_ADDED_ROWS and not _shows_signs(figures):
        return _by_labels(figures, set(), bare)
    balances, unproved = find_balances(figures)
    proof = prove(figures)
    if balances:
        # The closing balance adds up, but nothing else needs to.
        proof = Proof(balances | (proof.totals & figures.labels.keys()))
    # A printed statement that starts and ends with a balance is meant to add up.
    ends = {0, figures.height - 1}
    unreached = ends & unproved if body.sheet.printed and ends <= balances | unproved else set()
    totals = _by_labels(figures, proof.totals | unreached, bare)
    totals.unreached = max(unreached, default=None)
    for row in sorted((proof.suspects | unproved) - totals.rows.keys() - figures.payments):
        totals.doubtful[row] = figures.name(row)
    totals.headings = [each for each in proof.headings if each.row not in figures.labels]
    return totals


def _shows_signs(figures: Figures) -> bool:
    """Totals of small groups show in the first rows, and those of large groups by their size."""
    body, last = figures.body, figures.height - 1
    if {0, last} & (figures.words.keys() - figures.labels.keys()):
        return True
    top = Figures(body.only(slice(_GLANCED_ROWS)), figures.conventions)
    if top.numeric and (proof := prove(top)).totals | proof.suspects:
        return True
    unnamed = np.ones(figures.height, bool)
    unnamed[list(figures.labels)] = False
    spread = np.arange(1, last, last // 100)
    for index in figures.numeric:
        lengths = np.asarray(pc.binary_length(body.column(index)).fill_null(0)) * unnamed
        ends = np.unique([0, int(lengths.argmax()), last])
        usual, odd = (
            np.nan_to_num(np.abs(figures.amounts_in(body.only(rows), index))) * unnamed[rows]
            for rows in (spread, ends)
        )
        if odd.max() > usual.max() * 10:
            return True
    return False


def _by_labels(figures: Figures, proved: set[int], bare: set[int]) -> Totals:
    """The proved totals, with the rows that have a total's label or no label at all."""
    totals, body, labels = Totals(), figures.body, figures.labels
    candidates = sorted({*proved, *labels, *bare} - figures.payments)
    if not candidates:
        return totals
    # The columns that describe a record, such as its date, which a total leaves empty.
    plain = np.delete(body.filled, candidates, axis=1)
    describing = [i for i in figures.others if plain.shape[1] and plain[i].mean() > 0.9]
    sums = _Sums(figures)
    for row in candidates:
        empty = sum(not body.filled[index, row] for index in describing)
        verdict = row in proved or _judge(figures, sums, row, empty, len(describing))
        if verdict:
            totals.rows[row] = labels.get(row) or ("" if row in bare else figures.name(row))
            totals.mismatches += sums.mismatches(row) if row in labels else []
            sums.leave_out(row)
        elif verdict is None:
            totals.doubtful[row] = labels[row]
    # Where "Total" is a category that mostly does not add up, the rest did so by chance.
    kept, gone = Counter(totals.doubtful.values()), Counter(totals.rows.values())
    for row in [row for row, name in totals.rows.items() if kept[name] > gone[name]]:
        totals.doubtful[row] = totals.rows.pop(row)
    totals.mismatches = [each for each in totals.mismatches if each.row in totals.rows]
    if totals.rows:
        totals.rows |= _statistics(figures, totals.rows)
    return totals


def _statistics(figures: Figures, totals: Collection[int]) -> dict[int, str]:
    """Rows such as "Count" and "Max" that end the table together with its total."""
    found = {}
    for row in range(figures.height - 1, 1, -1):
        if row not in totals:
            if not re.fullmatch(rf"(?i)(?:{STATISTIC})[:.]?", name := figures.name(row)):
                break
            found[row] = name
    # Max may well be the last of the people above a total.
    last = max(totals)
    first = min((row for row in totals if row > min(found, default=last) - 2), default=last)
    return {row: name for row, name in found.items() if row > first}


def _judge(figures: Figures, sums: "_Sums", row: int, empty: int, describing: int) -> bool | None:
    """Whether the row is a total, or None if that cannot be told."""
    word = figures.labels.get(row, "").lower().strip("*=-:. ")
    at_end = row >= figures.height - 3
    if re.match(rf"(?:{AVERAGE})\b", word):
        return at_end and sums.is_mean(row) and (empty > 0 or row > 2)
    columns, rows = sums.match(row)
    if not word:
        return columns > 0 and rows > 1 and empty > 0 and (rows > 2 or at_end)
    if re.match(CARRIED, word):
        # At the top it is an opening balance, which nothing else in the table accounts for.
        return columns > 0 and rows > 1 and row > 0
    if not re.search(TOTAL, word):
        return None if columns and rows > 1 else False
    if figures.formulas[row]:
        return True
    has_amount = not np.isnan(figures.amounts[row]).all()
    if re.search(SURELY, word):
        return has_amount and (bool(columns or sums.mismatches(row)) or sums.explains(row) or None)
    subject = re.sub(rf"\b(?:{TOTAL})\b", "", word).strip()
    # A firm can be called Total, but then it has a date or a town like the other rows.
    sparse = empty > 0 and empty >= describing - 1
    if not subject:
        if columns and (rows > 1 or empty or at_end):
            return True
        return ((sparse or at_end) and (sums.explains(row) or bool(sums.mismatches(row)))) or None
    if not columns:
        if sparse and figures.body.sheet.printed and sums.mismatches(row):
            return True
        return None if sparse and has_amount else False
    named_above = _is_named_above(figures.body, row, _COMMON_WORDS.sub(" ", subject).strip())
    if empty or (rows > 1 and (named_above or (columns > 1 and describing < 2))):
        return True
    return None if rows > 1 else False


def _is_named_above(body: Block, position: int, subject: str) -> bool:
    """Whether a row above names the subject, as with "Total North" but not "Total Energies"."""
    above = body.text(slice(max(position - 200, 0), position))
    return not subject or any(cell.lower() == subject for row in above for cell in row)


def _unlabelled(body: Block, others: list[int]) -> set[int]:
    bare = np.flatnonzero(~body.filled[others].any(axis=0)) if others else np.array([])
    return set(bare.tolist()) if len(bare) * 3 <= len(body.rows) else set()


class _Sums:
    """Running sums of the amounts, less the totals found so far. Rows are asked for in order."""

    def __init__(self, figures: Figures) -> None:
        self.figures = figures
        self.amounts = amounts = figures.amounts
        self.hidden = figures.body.among(figures.body.sheet.looks.hidden)
        self.running = np.vstack([np.zeros(amounts.shape[1]), np.nancumsum(amounts, axis=0)])
        self.removed = np.zeros(amounts.shape[1])
        self.count = 0
        # Where a group can start: the sum of the data before it, and how many rows that is.
        self.starts: list[tuple[Numbers, int]] = [(self.removed, 0)]

    def leave_out(self, position: int) -> None:
        self.starts.append((self.running[position] - self.removed, position - self.count))
        self.removed = self.removed + np.nan_to_num(self.amounts[position])
        self.count += 1

    def match(self, position: int) -> tuple[int, int]:
        """In how many columns the row equals the sum of a group of rows, and that group's size."""
        sums, sizes = self._groups(position)
        matches = are_close(self.amounts[position], sums, sizes[:, None]).sum(axis=1)
        return max(zip(matches.tolist(), sizes.tolist(), strict=True))

    def is_mean(self, position: int) -> bool:
        rows = max(position - self.count, 1)
        mean = (self.running[position] - self.removed) / rows
        return bool(np.isclose(self.amounts[position], mean, rtol=0.005).any())

    def explains(self, position: int) -> bool:
        """Whether a row that is no plain sum is a count, a mean, or a sum in another column."""
        stated = np.abs(np.nan_to_num(self.amounts[position]))
        if not stated.any() or self.figures.body.sheet.unread != 0 or self.is_mean(position):
            return True
        sums, sizes = self._groups(position)
        shown = np.nansum(self.amounts[:position][~self.hidden[:position]], axis=0) - self.removed
        known = np.abs([*sums[[0, -1]].flat, *shown, sizes[0], *sums.sum(axis=1)])
        return bool(np.isclose(stated[stated > 0][:50, None], known, rtol=0, atol=0.005).any())

    def mismatches(self, position: int) -> list[Mismatch]:
        if self.figures.body.sheet.unread != 0 or self.hidden.any():
            return []
        stated, (sums, sizes) = self.amounts[position], self._groups(position)
        matches = are_close(stated, sums, sizes[:, None]).sum(axis=1)
        printed = self.figures.body.sheet.printed and position > 0
        if not (matches.any() or printed or (self.figures.formulas[position] and not self.count)):
            return []
        group = matches.argmax() if matches.any() else np.nansum(abs(sums - stated), 1).argmin()
        summed, size = sums[group], sizes[group]
        gap = np.abs(stated - summed)
        rounding = np.where(stated % 1 == 0, 0.5, 0.05) * size
        # What is far from the sum is something else, such as a mean, unless rows were lost.
        near = gap < np.maximum(np.abs(stated), np.abs(summed)) / 3
        off = (gap > rounding) & (near | (printed & (np.abs(stated) > np.abs(summed))))
        return [
            Mismatch(position, self.figures.numeric[at], float(stated[at]), float(summed[at]))
            for at in np.flatnonzero(off & (size > 1))
        ]

    def _groups(self, position: int) -> tuple[Numbers, Numbers]:
        """The sums and the sizes of the groups that this row could be the total of."""
        if position == 0:
            return self.running[-1:] - self.running[1], np.array([len(self.amounts) - 1])
        before, at = zip(self.starts[0], *self.starts[-20:], strict=True)
        above = self.running[position] - self.removed
        return above - np.array(before), position - self.count - np.array(at)
