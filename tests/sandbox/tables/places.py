"""Where each row of a table came from, as a table."""

import numpy as np
import pandas as pd

from desktop_agent_sandbox.tables.places import parts_of


def places_of(frame):
    """The file, sheet, line and page of each row, by the index that `read_table` gave it.

    `frame` is the very table that `read_table` returned. A row has a line or a page, never both.
    """
    places = parts_of(frame)
    counts = [len(each.lines) for each in places]
    paged = np.repeat([each.pages is not None for each in places], counts)
    numbers = np.concatenate([each.lines if each.pages is None else each.pages for each in places])
    return pd.DataFrame(
        {
            "file": pd.array([each.file for each in places], dtype="str").repeat(counts),
            "sheet": pd.array([each.sheet for each in places], dtype="str").repeat(counts),
            "line": pd.arrays.IntegerArray(numbers, paged),
            "page": pd.arrays.IntegerArray(numbers, ~paged),
        }
    )
