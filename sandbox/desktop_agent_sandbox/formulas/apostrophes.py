"""The apostrophe that keeps Excel from running a cell of a CSV file, which has no type for text."""

import re
from collections.abc import Callable
from typing import Any

from desktop_agent_sandbox.formulas.texts import texts_starting

# After a sign: a number, an amount such as -1 234,50 €, or a telephone number with its spaces.
_HARMLESS = r"[\d.,]*(?:[eE][-+]?\d+)?%?$|[$€£¥]?\d[\d., ]*[$€£¥%]?$|[\d().-]+ \(?\d[\d ().-]*$"
# Whatever Excel would try to run. Apostrophes before it count, so that marking can be undone.
LOOKS_LIKE_FORMULA = re.compile(rf"'*(?:\s*(?:[=@]|[-+](?!{_HARMLESS}))|[\t\r])")
# Whatever would then calculate, call or fetch something. Not "@ann" or "- a remark".
WORKS_AS_FORMULA = re.compile(
    r"\s*(?:=.|[-+@].*(?:[A-Za-z]\(|\|.*!)|[-+][\d.]+ ?[+*/^] ?\d|[-+]\$?[A-Z]{1,3}\$?\d+\b)", re.S
)


def marked(table: Any, needs_mark: Callable[[str], object], *, names: bool = True) -> Any:
    """A DataFrame or a Series with apostrophes added. The very same one if it needs none."""

    def mark(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and needs_mark(value) else value

    def changes(values: Any) -> bool:
        return any(map(needs_mark, texts_starting(values, tuple("=+-@' \t\r"))))

    frame = given = table.to_frame() if table.ndim == 1 else table
    if changes(frame.index):
        frame = frame.rename(index=mark)
    if names and changes(frame.columns):
        frame = frame.rename(columns=mark)
    for axis, labels in enumerate(frame.axes):
        if (axis_names := list(map(mark, labels.names))) != list(labels.names):
            frame = frame.rename_axis(axis_names, axis=axis)
    for place, dtype in enumerate(given.dtypes):
        if dtype.kind in "OUS" and changes(column := given.iloc[:, place]):
            frame = frame.copy(deep=False)
            frame.isetitem(place, column.astype(object).map(mark).array)
    return table if frame is given else frame


def unmarked(text: str) -> str:
    return text[1:] if text.startswith("'") and LOOKS_LIKE_FORMULA.match(text) else text
