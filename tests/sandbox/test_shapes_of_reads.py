"""The dates that a read reports, by which a saved script knows what period a file is for."""

from datetime import date

import pandas as pd
import pytest

from desktop_agent_sandbox.shapes import columns_of

MARCH = (date(2025, 3, 2), date(2025, 3, 5), date(2025, 3, 9))


@pytest.mark.parametrize(
    "cells",
    [
        pd.to_datetime([None, *MARCH]),
        pd.to_datetime(MARCH, utc=True),
        MARCH[::-1],
        *(
            [None, *(format(day, form) for day in MARCH)]
            for form in ("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%Y-%m-%d 10:30", "%d %b %Y")
        ),
    ],
)
def test_dates_are_reported_however_they_were_read(cells):
    assert columns_of(pd.DataFrame({"When": cells}))[0].dates == MARCH


@pytest.mark.parametrize(
    "cells",
    [
        ["North", "May"],
        ["40.20.30", "1-2-3"],
        ["Order 2025"],
        ["01/02/2025", "01/03/2025"],
        [20250302],
        [b"x", 1],
        [[1]],
    ],
)
def test_other_cells_give_no_dates(cells):
    assert columns_of(pd.DataFrame({"What": cells}))[0].dates == ()
