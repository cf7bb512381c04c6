"""Leaving a table's totals out, with a note of each and a warning of what does not add up."""

from collections import defaultdict
from collections.abc import Iterator

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import listed
from desktop_agent_sandbox.tables.layout.totals.finding import Totals, find_totals
from desktop_agent_sandbox.tables.layout.totals.labels import is_balance_label, is_total_label
from desktop_agent_sandbox.tables.sheet import Block
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of
from desktop_agent_sandbox.tables.values.conventions import Conventions

_MAX_NAMED = 20


def without_totals(
    body: Block, names: list[str], conventions: Conventions, notes: list[Note]
) -> tuple[Block, dict[str, dict[int, str]]]:
    """The records, and new columns for the headings that went with the totals."""
    totals = find_totals(body, conventions)
    if count := len(totals.rows):
        text = f"{counted(count, 'total row')} left out"
        found = [name for name in dict.fromkeys(totals.rows.values()) if name]
        if unusual := [name for name in found if not is_total_label(name)]:
            text += f", such as {listed(unusual)} (see keep_totals=)"
        notes.append(Note("totals", text, count))
    notes += _warnings(body, names, totals)
    groups = _groups(body, totals)
    if groups:
        notes.append(Note("layout", f"The rows' headings were put in {listed(list(groups))}"))
    return body.without(sorted(totals.rows)), groups


def _warnings(body: Block, names: list[str], totals: Totals) -> Iterator[Note]:
    if totals.doubtful:
        first = min(totals.doubtful)
        labels = list(dict.fromkeys(totals.doubtful.values()))
        cells = dict(zip(names, body.text([first])[0], strict=True))
        amounts = {name: cell for name, cell in cells.items() if kind_of(cell) is Kind.NUMBER}
        text = f"{counted(len(totals.doubtful), 'row')} that may be a total kept as data: "
        text += f"{listed(labels)}. Sums include {body.sheet.place(int(body.rows[first]))}"
        if amounts:
            name = max(amounts, key=lambda name: len(amounts[name]))
            text += f", with {amounts[name]} in {listed([name])}"
        settled_by = tuple(labels) if len(labels) <= _MAX_NAMED else ()
        # An opening balance that stands only in the column of balances is in no other sum.
        aside = len(totals.doubtful) == 1 and all(map(is_balance_label, amounts))
        about = tuple(amounts) if aside else ()
        text += " (see keep_totals=)"
        yield Note("ambiguous", text, warns=True, columns=about, settled_by=settled_by)
    if totals.unreached is not None:
        place = body.sheet.place(int(body.rows[totals.unreached]))
        text = f"The payments do not lead from one balance to the other ({place})"
        yield Note("ambiguous", f"{text}, so a row may be missing or misread", warns=True)
    if totals.mismatches:
        row, column, stated, summed = totals.mismatches[0]
        text = (
            f"The total in {body.sheet.place(int(body.rows[row]))} gives {listed([names[column]])} "
            f"as {stated:,.12g}, but its rows add up to {summed:,.12g}"
        )
        if more := len(totals.mismatches) - 1:
            text += f"; there {'is' if more == 1 else 'are'} {counted(more, 'more such gap')}"
        columns = dict.fromkeys(names[each.column] for each in totals.mismatches)
        yield Note("ambiguous", text, warns=True, columns=tuple(columns))


def _groups(body: Block, totals: Totals) -> dict[str, dict[int, str]]:
    """For each level of a pivot table, the heading that each of the sheet's rows stands under."""
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    above: dict[int, tuple[str, ...]] = {}
    headings = sorted(each for each in totals.headings if each.row in totals.rows)
    for row, parts, _ in headings if len(headings) > 1 else ():
        name = totals.rows[row]
        repeated = name in body.text(parts[:1])[0] and len(parts) > 1
        path = above.pop(row, ()) + (() if repeated or not name else (name,))
        above |= dict.fromkeys(parts, path)
    for row, path in above.items():
        for level, name in enumerate(path, 1):
            groups["Group" if level == 1 else f"Group {level}"][int(body.rows[row])] = name
    return dict(groups)
