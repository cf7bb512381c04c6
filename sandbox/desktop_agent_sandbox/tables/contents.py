"""What each column of a whole table holds: its values and its range, and never a secret."""

import pandas as pd

from desktop_agent_sandbox.protocol.tables import Contents
from desktop_agent_sandbox.tables.layout.numbering import frame_rows
from desktop_agent_sandbox.tables.privacy.secrets import looks_secret, samples

MOST_VALUES = 2000
_LONGEST_VALUE = 80
_FIRST_ROWS = 300


def contents_of(frame: pd.DataFrame) -> tuple[Contents, ...]:
    frame = frame.reset_index(drop=True)
    distinct = {str(name): _distinct(values) for name, values in frame.items()}
    # The row of each text that could be told, since the label beside it may make it a secret.
    judged = set(frame.index[:_FIRST_ROWS])
    for values in distinct.values():
        if values.dtype.kind == "O" or len(values) <= _FIRST_ROWS:
            judged.update(values.index[:MOST_VALUES])
    rows = frame_rows(frame.loc[sorted(judged)], len(judged))
    found = (
        _contents(name, values, int(frame[name].isna().sum()))
        for (name, values), sample in zip(
            distinct.items(), samples(list(distinct), rows), strict=True
        )
        if not sample.secret
    )
    return tuple(each for each in found if not any(map(looks_secret, each.values)))


def _distinct(values: pd.Series) -> pd.Series:
    present = values.dropna()
    return (present.astype(str) if present.dtype == object else present).drop_duplicates()


def _contents(name: str, distinct: pd.Series, blanks: int) -> Contents:
    kind = distinct.dtype.kind
    is_whole = kind in "iu" or (kind == "f" and bool((distinct % 1 == 0).all()))
    ends = _texts(distinct.agg(["min", "max"])) if kind in "iufM" and len(distinct) else []
    if kind == "M" and ends and (distinct != distinct.dt.normalize()).any():
        # Only a column of whole days has ends with no time.
        ends = [str(distinct.min()), str(distinct.max())]
    listed = _texts(distinct.head(MOST_VALUES)) if is_whole or kind not in "fM" else []
    values = tuple(value for value in listed if len(value) <= _LONGEST_VALUE)
    return Contents(name, len(distinct), blanks, values, *ends)


def _texts(values: pd.Series) -> list[str]:
    return [text for (text,) in frame_rows(values.to_frame(), len(values))]
