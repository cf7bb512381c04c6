"""Where each row of a table stands in its file. It is kept beside the table, not in a column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# Not among pandas' own `attrs`, which are copied at every turn and saved into files.
_ATTRIBUTE = "_places"


class Places(NamedTuple):
    """The places of some consecutive rows, all from one sheet."""

    file: str
    sheet: str | None
    # From 1: a text file's line, a sheet's row, or the record's number where there is neither.
    lines: NDArray[np.int32]
    # In a PDF, whose lines have no numbers of their own.
    pages: NDArray[np.int32] | None = None


def keep_places(frame: pd.DataFrame, places: Sequence[Places]) -> None:
    frame.__dict__[_ATTRIBUTE] = places


def parts_of(frame: pd.DataFrame) -> Sequence[Places]:
    places: Sequence[Places] = frame.__dict__[_ATTRIBUTE]
    return places
