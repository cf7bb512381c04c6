"""What a table says through its looks: hidden rows, mixed currencies and unsigned debits."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.values.numerals import Numeral

_SIDES = [
    set(pair.split())
    for pair in ("dr cr", "d c", "debit credit", "dbit crdt", "s h", "soll haben", "af bij")
]
_SIDE_WORDS = set().union(*_SIDES)
_SIDE_NAME = re.compile(r"(?i)^[dcs]r?\W?[dch]r?\b|deb|cred|soll|sign")
_COLUMNS_SEARCHED = 40


def without_unwanted(body: Block, options: Options, notes: list[Note]) -> Block:
    """The body without the hidden or struck-out rows that the caller chose to leave out."""
    for rows, state, keep, _ in _set_aside(body, options):
        if keep is False and (found := np.flatnonzero(body.among(rows)).tolist()):
            notes.append(
                Note("layout", f"{counted(len(found), f'{state} row')} left out", len(found))
            )
            body = body.without(found)
    return body


def set_aside_notes(body: Block, frame: pd.DataFrame, options: Options) -> list[Note]:
    """Whether such rows count is for the person to say, so they are read and flagged."""
    notes = []
    for rows, state, keep, argument in _set_aside(body, options):
        if keep is None and (found := body.among(rows)).any():
            text = f"{counted(int(found.sum()), f'{state} row')} of {len(found):,} read as data"
            numbers = frame.select_dtypes("number")
            if len(numbers.columns):
                # Amounts mostly stand to the right of codes and counts.
                amounts = numbers.iloc[:, -1]
                share = f"{amounts[found].sum():,.12g} of {amounts.sum():,.12g}"
                text += f", with {share} in {listed([str(amounts.name)])}"
            notes.append(Note("ambiguous", f"{text} (see {argument}=)", warns=True))
    return notes


def _set_aside(
    body: Block, options: Options
) -> list[tuple[Collection[int], str, bool | None, str]]:
    looks = body.sheet.looks
    return [
        (looks.hidden, "hidden", options.keep_hidden, "keep_hidden"),
        (looks.struck, "struck-out", options.keep_struck, "keep_struck"),
    ]


def side_notes(frame: pd.DataFrame) -> list[Note]:
    """Amounts with no sign, beside a column that says which are debits and which credits."""
    texts = [
        name for name, dtype in frame.dtypes.iloc[:_COLUMNS_SEARCHED].items() if dtype == "str"
    ]
    for name in texts if len(frame) > 1 else ():
        if str(frame[name].iloc[0]).lower().rstrip(".") not in _SIDE_WORDS:
            continue
        sides = {side.lower().rstrip(".") for side in frame[name].dropna().unique()}
        # A single letter may as well be a grade.
        if sides not in _SIDES or (len(min(sides)) == 1 and not _SIDE_NAME.search(name)):
            continue
        at = list(frame.columns).index(name)
        for amount in [*frame.columns[at - 1 : at], *frame.columns[at + 1 : at + 3]]:
            if frame[amount].dtype.kind in "if" and not (frame[amount] < 0).any():
                text = f"{listed([amount])} has no signs, so its sum adds debits to credits"
                text += f"; {listed([name])} says which is which"
                return [Note("ambiguous", text, 0, True, (amount,), settled_by=(name,))]
    return []


def unit_columns(body: Block, names: Sequence[str], notes: list[Note]) -> dict[str, dict[int, str]]:
    """A new column for each whose number formats show more than one currency or measure."""
    added = {}
    for name, column in zip(names, body.columns.tolist(), strict=True):
        by_row = body.sheet.units.get(column, {})
        units = [by_row.get(row) for row in body.rows.tolist()] if by_row else []
        kinds = sorted(set(filter(None, units)))
        if len(kinds) > 1:
            new = f"{name} {'currency' if Numeral(0, 0, kinds[0]).is_money else 'unit'}"
            own = next((n for i, n in enumerate(names) if _tells(body, i, units)), None)
            if not own:
                added[new] = by_row
            text = f'"{name}": its cells are shown in {listed(kinds)}, so they do not add up'
            text += f"; {listed([own or new])} says which is which"
            notes.append(Note("ambiguous", text, 0, True, (name,), settled_by=(own or new,)))
    return added


def _tells(body: Block, index: int, units: list[str | None]) -> bool:
    """Whether this column names each row's currency already."""
    cells = body.column(index).to_pylist()
    pairs = {(cell, unit) for cell, unit in zip(cells, units, strict=True) if unit}
    one_to_one = len(pairs) == len(dict(pairs)) == len({unit for _, unit in pairs})
    return one_to_one and all(
        cell and (cell == unit or (len(cell) == 3 and cell.isalpha() and cell.isupper()))
        for cell, unit in pairs
    )
