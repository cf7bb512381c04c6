"""Total and subtotal rows, told from data by their label, their empty cells and their sums."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from desktop_agent_sandbox.tables.sheet import Block, each_column
from desktop_agent_sandbox.tables.strings import as_mask, possible_words
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of
from desktop_agent_sandbox.tables.values.numerals import parse_numeral

Numbers = NDArray[np.float64]

_SURELY = r"grand[ -]?totals?|sub[ -]?totals?|zwischensumme|gesamtsumme|sous-total|小计|小計"
_CARRIED = r"übertrag|(?:balance )?(?:carried|brought) forward|à reporter|suma y sigue"
_TOTAL = (
    rf"{_SURELY}|totals?|totale|totaal|totalt|totaux|sum|summe|summa|suma|soma|somme|gesamt"
    r"|gesamtergebnis|insgesamt|razem|celkem|toplam|итого|всего|合计|合計|总计|總計|総計|합계|소계"
    r"|ergebnis|yhteensä|i alt|összesen|ogółem|spolu|ukupno|skupaj|σύνολο|разом|jumlah|tổng cộng"
    r"|المجموع|الإجمالي|รวม"
)
_AVERAGE = r"average|mean|avg|durchschnitt|mittelwert|moyenne|promedio|平均"
# In a form that both Python and Arrow read.
_LABEL = (
    rf"^[*= -]*(?:{_TOTAL}|{_AVERAGE}|{_CARRIED}|overall|all)(?:$|[ :,.(*])|[ -](?:{_TOTAL})[:.]?$"
)
_COMMON_WORDS = re.compile(
    r"\b(?:for|of|all|the|year|month|quarter|week|period|sales|revenue|amount|costs?|spend|due|net"
    r"|expenses|income|general|général|geral|q[1-4]|[0-9]+)\b|\W"
)
# Up to this many cells, the last row is compared with the sums whatever its label.
_CHECK_LAST_UP_TO = 50_000


@dataclass
class Totals:
    rows: list[int] = field(default_factory=list)
    # The labels of rows that were kept, though they may be totals.
    doubtful: list[str] = field(default_factory=list)


def is_total_label(text: str) -> bool:
    return re.search(_LABEL, text, re.IGNORECASE) is not None


def find_totals(body: Block, decimal: str) -> Totals:
    totals = Totals()
    height = len(body.rows)
    if height < 2 or len(body.columns) < 2:
        return totals
    sample = body.spread()
    numeric = [i for i, column in enumerate(zip(*sample, strict=True)) if _holds_amounts(column)]
    if not numeric:
        return totals
    others = [index for index in range(len(body.columns)) if index not in numeric]
    labels = _labels(body, sorted({0, *others}))
    unlabelled = _unlabelled(body, others)
    candidates = sorted({*labels, *unlabelled})
    last = height - 1
    if last not in candidates and _ends_in_sums(body, numeric, decimal):
        totals.doubtful.append(next(cell for cell in body.text([last])[0] if cell))
    if not candidates:
        return totals

    # The columns that describe a record, such as its date, which a total leaves empty.
    plain = np.delete(body.filled, candidates, axis=1)
    describing = [i for i in others if plain.shape[1] and plain[i].mean() > 0.9]
    amounts = np.column_stack([_amounts(body.column(index), decimal) for index in numeric])
    sums = _Sums(np.where(np.isinf(amounts), np.nan, amounts))
    for position in candidates:
        label = labels.get(position, "")
        empty = sum(not body.filled[index, position] for index in describing)
        verdict = _judge(body, sums, position, label, empty, len(describing))
        if verdict:
            totals.rows.append(position)
            sums.leave_out(position)
        elif verdict is None:
            totals.doubtful.append(label)
    # Where "Total" is a category that mostly does not add up, the rest did so by chance.
    kept, gone = Counter(totals.doubtful), Counter(labels.get(row) for row in totals.rows)
    by_chance = [row for row in totals.rows if kept[labels.get(row, "")] > gone[labels.get(row)]]
    totals.rows = sorted(set(totals.rows) - set(by_chance))
    totals.doubtful += [labels[row] for row in by_chance]
    return totals


def _judge(
    body: Block, sums: "_Sums", position: int, label: str, empty: int, describing: int
) -> bool | None:
    """Whether the row is a total, or None if that cannot be told."""
    word = label.lower().strip("*=-:. ")
    at_end = position >= len(body.rows) - 3
    if re.match(rf"(?:{_AVERAGE})\b", word):
        return at_end and sums.is_mean(position) and (empty > 0 or position > 2)
    columns, rows = sums.match(position)
    if not word:
        return columns > 0 and rows > 1 and empty > 0 and (rows > 2 or at_end)
    if re.match(_CARRIED, word):
        # At the top it is an opening balance, which nothing else in the table accounts for.
        return columns > 0 and rows > 1 and position > 0
    if not re.search(_TOTAL, word):
        return None if columns and rows > 1 else False
    if re.search(_SURELY, word):
        return sums.has_amount(position) if empty or columns else None
    subject = re.sub(rf"\b(?:{_TOTAL})\b", "", word).strip()
    if not subject:
        if columns and (rows > 1 or empty or at_end):
            return True
        # A firm can be called Total, but then it has a date or a town like the other rows.
        if empty and empty >= describing - 1 and (at_end or empty > 1):
            return True
        return None
    if not columns:
        return None if empty and empty >= describing - 1 else False
    named_above = _is_named_above(body, position, _COMMON_WORDS.sub(" ", subject).strip())
    if empty or (rows > 1 and (named_above or (columns > 1 and describing < 2))):
        return True
    return None if rows > 1 else False


def _ends_in_sums(body: Block, numeric: list[int], decimal: str) -> bool:
    """Whether the last row adds up a column, under a label such as "Closing balance"."""
    if body.filled.size > _CHECK_LAST_UP_TO or body.sheet.unread != 0:
        return False
    for index in numeric[-5:]:
        amounts = np.nan_to_num(_amounts(body.column(index), decimal), posinf=0, neginf=0)
        above, last = amounts[:-1], amounts[-1]
        # Small whole numbers add up by chance, and so do large ones that cancel out.
        telling = len(above) > 2 and (abs(last) > 100 or last % 1 != 0)
        if telling and abs(last) > np.abs(above).max() and abs(above.sum() - last) < 1e-6:
            return True
    return False


def _is_named_above(body: Block, position: int, subject: str) -> bool:
    """Whether a row above names the subject, as with "Total North" but not "Total Energies"."""
    above = body.text(slice(max(position - 200, 0), position))
    return not subject or any(cell.lower() == subject for row in above for cell in row)


def _holds_amounts(cells: tuple[str, ...]) -> bool:
    kinds = [kind_of(cell) for cell in cells if cell[:1] != "0" or not cell[1:].isdigit()]
    numbers = kinds.count(Kind.NUMBER)
    return numbers > 0 and numbers * 2 >= len(kinds) - kinds.count(Kind.BLANK)


def _labels(body: Block, columns: list[int]) -> dict[int, str]:
    def search(index: int) -> dict[int, str]:
        cells = body.column(index)
        # Most cells repeat, and the pattern is slow.
        words = pc.unique(possible_words(cells))
        words = words.filter(pc.match_substring_regex(words, _LABEL, ignore_case=True))
        if not len(words):
            return {}
        hits = np.flatnonzero(as_mask(pc.is_in(cells, words)))
        return dict(zip(hits.tolist(), cells.take(hits).to_pylist(), strict=True))

    # From the right, so that a row is known by its first label.
    found = each_column(search, columns[:12][::-1], len(body.rows))
    return {row: label for own in found for row, label in own.items() if len(label) <= 60}


def _unlabelled(body: Block, others: list[int]) -> list[int]:
    bare = np.flatnonzero(~body.filled[others].any(axis=0)) if others else np.array([])
    return [int(position) for position in bare] if len(bare) * 3 <= len(body.rows) else []


def _amounts(column: pa.Array, decimal: str) -> Numbers:
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            return np.asarray(column.cast(pa.float64()))
    coded = column.dictionary_encode()
    numerals = map(parse_numeral, coded.dictionary.to_pylist())
    values = pa.array([numeral and numeral.value(decimal) for numeral in numerals], pa.float64())
    amounts: Numbers = values.take(coded.indices).to_numpy(zero_copy_only=False)
    return amounts


class _Sums:
    """Running sums of the amounts, less the totals found so far. Rows are asked for in order."""

    def __init__(self, amounts: Numbers) -> None:
        self.amounts = amounts
        self.running = np.vstack([np.zeros(amounts.shape[1]), np.nancumsum(amounts, axis=0)])
        self.removed = np.zeros(amounts.shape[1])
        self.count = 0
        # Where a group can start: the sum of the data before it, and how many rows that is.
        self.starts: list[tuple[Numbers, int]] = [(self.removed, 0)]

    def leave_out(self, position: int) -> None:
        self.starts.append((self.running[position] - self.removed, position - self.count))
        self.removed = self.removed + np.nan_to_num(self.amounts[position])
        self.count += 1

    def has_amount(self, position: int) -> bool:
        return not np.isnan(self.amounts[position]).all()

    def match(self, position: int) -> tuple[int, int]:
        """In how many columns the row equals the sum of a group of rows, and that group's size."""
        above, rows = self.running[position] - self.removed, position - self.count
        before, at = zip(self.starts[0], *self.starts[-20:], strict=True)
        sums, sizes = above - np.array(before), rows - np.array(at)
        if position == 0:
            sums, sizes = self.running[-1:] - self.running[1], np.array([len(self.amounts) - 1])
        row = self.amounts[position]
        # The rows may each have been rounded, to a cent or to a whole number.
        rounding = np.where(row % 1 == 0, 1, 0.01) * np.sqrt(sizes)[:, None]
        close = np.abs(row - sums) <= np.minimum(rounding, np.abs(row) * 0.001) + 1e-9
        matches = (close & (row != 0)).sum(axis=1)
        return max(zip(matches.tolist(), sizes.tolist(), strict=True))

    def is_mean(self, position: int) -> bool:
        rows = max(position - self.count, 1)
        mean = (self.running[position] - self.removed) / rows
        return bool(np.isclose(self.amounts[position], mean, rtol=0.005).any())
