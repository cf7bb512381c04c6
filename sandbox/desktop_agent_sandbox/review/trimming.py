"""Cutting a comparison down to what a person can look through."""

from itertools import zip_longest

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.review import CellChange, Comparison
from desktop_agent_sandbox.protocol.sheets import MAX_TEXT
from desktop_agent_sandbox.review.limits import LISTED, MAX_VALUE_LENGTH, MAX_VALUES

_DIFF_LINES = 4 * LISTED
_DIFF_LINE_LENGTH = 5 * MAX_VALUE_LENGTH


def trimmed(whole: Comparison) -> Comparison:
    lines = whole.diff.split("\n", _DIFF_LINES)[:_DIFF_LINES]
    short = replace(
        whole,
        summary=_clip(whole.summary),
        losses=_values(whole.losses),
        layout=_values(whole.layout),
        cells=tuple(map(_cell, whole.cells)),
        results=tuple(map(_cell, whole.results)),
        broken=tuple(map(_cell, whole.broken)),
        brief=_clip(whole.brief),
        rows=tuple(replace(row, values=_values(row.values)) for row in whole.rows),
        columns=tuple(replace(c, values=_values(c.values)) for c in whole.columns[:MAX_VALUES]),
        diff="\n".join(_clip(line, length=_DIFF_LINE_LENGTH) for line in lines),
    )
    return replace(short, cut=whole.cut or short != whole)


def _values(values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_clip, values[:MAX_VALUES]))


def _cell(change: CellChange) -> CellChange:
    """The change cut short, round the place where two long values begin to differ.

    A formula stays whole.
    """
    letters = enumerate(zip_longest(change.before, change.after))
    same = next((at for at, (was, now) in letters if was != now), 0)
    start = same - 20 if same > MAX_VALUE_LENGTH - 20 else 0
    before, after = (
        _clip(text, length=MAX_TEXT) if text.startswith("=") else _clip(text, start)
        for text in (change.before, change.after)
    )
    return replace(change, before=before, after=after, result=_clip(change.result))


def _clip(text: str, start: int = 0, length: int = MAX_VALUE_LENGTH) -> str:
    return "…" * bool(start) + text[start : start + length] + "…" * (len(text) > start + length)
