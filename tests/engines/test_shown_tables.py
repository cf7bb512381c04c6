import datetime
import decimal

import msgspec
import numpy as np
import pandas as pd
import pytest

from desktop_agent_sandbox.grids import grid_of
from desktop_agent_sandbox.protocol.tables import Grid

SALES = pd.DataFrame({"region": ["N", "N", "S"], "year": [2024, 2025, 2025], "sum": [1, 2, 3]})


def as_dict(table):
    grid = msgspec.json.decode(msgspec.json.encode(grid_of(table, 100)), type=Grid)
    return {column.name: cells for column, cells in zip(grid.columns, grid.cells, strict=True)}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (SALES[SALES.year > 2024][["sum"]], {"sum": [2, 3]}),
        (SALES.groupby("year")["sum"].sum(), {"year": [2024, 2025], "sum": [1, 5]}),
        (pd.Series({"min": 1}), {"index": ["min"], "value": [1]}),
        (
            SALES.groupby(["region", "year"]).agg({"sum": ["max"]}).head(1),
            {"region": ["N"], "year": [2024], "sum max": [1]},
        ),
        (
            SALES.pivot(index="region", columns="year", values="sum"),
            {"region": ["N", "S"], "2024": [1, None], "2025": [2, 3]},
        ),
        (SALES.head(0), {"region": [], "year": [], "sum": []}),
    ],
)
def test_an_index_is_kept_where_it_means_something(table, expected):
    assert as_dict(table) == expected


@pytest.mark.parametrize(
    ("values", "kind", "cells"),
    [
        (pd.array([2**62 + 1, None], "Int64"), "integer", [2**62 + 1, None]),
        ([10**30, 1], "integer", [10**30, 1]),
        ([0.5, np.nan, -np.inf], "number", [0.5, None, "-inf"]),
        (np.array([0.1, np.nan], "float32"), "number", [0.1, None]),
        ([decimal.Decimal("1.25")], "number", [1.25]),
        (pd.array([True, None]), "boolean", [True, None]),
        (pd.to_datetime(["2025-01-31", None]), "date", ["2025-01-31", None]),
        (pd.to_datetime(["2025-01-31 09:30"]), "date", ["2025-01-31 09:30:00"]),
        (pd.to_datetime(["2025-01-31 09:30Z"]), "date", ["2025-01-31 09:30:00+00:00"]),
        ([datetime.time(9, 30)], "time", ["09:30:00"]),
        (pd.Categorical(["a", None]), "text", ["a", None]),
        (pd.Series([[1, 2], "a\udcff"], dtype=object), "text", ["[1, 2]", "a\ufffd"]),
    ],
)
def test_values_arrive_intact(values, kind, cells):
    frame = pd.DataFrame({"a": values})
    assert grid_of(frame, 9).columns[0].type == kind
    assert as_dict(frame) == {"a": cells}


def test_a_table_of_long_texts_is_cut_but_counted_whole():
    grid = grid_of(pd.DataFrame({"a": pd.Series(["x" * 20_000] * 5_000, dtype=object)}), 100_000)
    assert grid.rows == 5_000
    assert 1_000 < len(grid.cells[0]) < 2_000


def test_a_table_that_ends_a_step_is_shown_and_told_to_the_model(kernel):
    output = kernel.ok("pd.DataFrame({'n': range(120_000), 'amount': 1393939123.09, 'p': 1.5e-9})")
    [table] = output.displays
    grid = msgspec.json.decode(table.grid, type=Grid)
    assert (table.rows, table.columns, len(grid.cells[0])) == (120_000, 3, 100_000)
    assert output.value.splitlines()[1].split() == ["0", "1393939123.09", "1.5e-09"]
    assert output.value.endswith("[120000 rows x 3 columns]")
    assert len(output.value) < 1_000


def test_columns_are_hidden_only_when_there_are_very_many(kernel):
    output = kernel.ok("wide = pd.DataFrame([range(40)]).add_prefix('column'); print(wide); wide")
    assert output.stdout.count("column") == 40
    assert "column20" in output.value
    output = kernel.ok("pd.DataFrame(np.ones((3, 1500)))")
    assert "1500 columns" in output.value
    assert len(output.value) < 2_000
