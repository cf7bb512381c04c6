"""What each column of a whole table holds: its values and its range, and never a secret."""

from collections.abc import Collection

import pandas as pd

from desktop_agent_sandbox.protocol.tables import Contents
from desktop_agent_sandbox.tables.layout.numbering import frame_rows
from desktop_agent_sandbox.tables.privacy.secrets import looks_secret, samples

MOST_VALUES = 2000
_LONGEST_VALUE = 80
_FIRST_ROWS = 300


def contents_of(frame: pd.DataFrame, title: str) -> tuple[Contents, ...]:
    frame = frame.reset_index(drop=True)
    distinct = {str(name): _distinct(values) for name, values in frame.items()}
    # The row of each value that could be told, since the label beside it may make it a secret.
    judged = set(frame.index[:_FIRST_ROWS])
    for values in distinct.values():
        judged.update(_listed(values).index, _ends(values).index)
    allowed = samples(list(distinct), frame_rows(frame.loc[sorted(judged)], len(judged)), title)
    found = (
        _contents(name, values, int(frame[name].isna().sum()), set(sample.values))
        for (name, values), sample in zip(distinct.items(), allowed, strict=True)
        if sample.values or not sample.secret
    )
    return tuple(each for each in found if not any(map(looks_secret, each.values)))


def _distinct(values: pd.Series) -> pd.Series:
    present = values.dropna()
    return (present.astype(str) if present.dtype == object else present).drop_duplicates()


def _listed(distinct: pd.Series) -> pd.Series:
    """Fractions and dates are told by their range alone."""
    kind = distinct.dtype.kind
    has_range = kind == "M" or (kind == "f" and (distinct % 1 != 0).any())
    return distinct.head(0 if has_range else MOST_VALUES)


def _ends(distinct: pd.Series) -> pd.Series:
    has_ends = distinct.dtype.kind in "iufM" and len(distinct)
    return distinct.loc[[distinct.idxmin(), distinct.idxmax()] if has_ends else []]


def _contents(name: str, distinct: pd.Series, blanks: int, allowed: Collection[str]) -> Contents:
    ends, listed = _texts(_ends(distinct)), _texts(_listed(distinct))
    if not all(end in allowed for end in ends):
        return Contents(name, len(distinct), blanks)
    if distinct.dtype.kind == "M" and (distinct != distinct.dt.normalize()).any():
        # Only a column of whole days has ends with no time.
        ends = list(map(str, _ends(distinct)))
    values = tuple(text for text in listed if text in allowed and len(text) <= _LONGEST_VALUE)
    return Contents(name, len(distinct), blanks, values, *ends)


def _texts(values: pd.Series) -> list[str]:
    return [text for (text,) in frame_rows(values.to_frame(), len(values))]
