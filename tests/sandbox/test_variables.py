"""What a branch gets back of a task's variables, and what it is told is lost."""

import sys
from types import ModuleType

import pandas as pd
import pytest

from desktop_agent_sandbox import variables
from desktop_agent_sandbox.watch.origins import Origin, origin_of, set_origin

STEP = """
import collections, datetime, decimal, pathlib, re, numpy as np, openpyxl, pandas as pd
table = pd.DataFrame({
    "text": ["a", None], "day": pd.to_datetime(["2025-01-31", None], utc=True), "sum": [1.5, 2],
    "kind": pd.Categorical(["x", "y"]), "month": pd.period_range("2025-01", periods=2, freq="M"),
}).set_index(["text", "kind"])
groups, column, turned = table.groupby("kind"), table["sum"], np.eye(2).T[::-1]
fortran = np.asfortranarray(np.ones((200, 200)))
plain = [decimal.Decimal(1), datetime.date.max, pathlib.Path("a"), re.compile("a"), pd.NA is None]
counts = collections.defaultdict(lambda: 0, a=1)
huge = np.zeros(200_000)
book, lazy = openpyxl.Workbook(), (row for row in plain)
sheets = {"first": book.active}
class Own: pass
"""


@pytest.fixture
def new_kernel(monkeypatch):
    def new_kernel():
        monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))
        return vars(main)

    return new_kernel


def test_data_comes_back_and_what_cannot_is_named(new_kernel, monkeypatch):
    monkeypatch.setattr(variables, "MOST_BYTES", 1 << 20)
    monkeypatch.setattr(variables, "_sql_tables", list)
    exec(STEP, before := new_kernel())
    set_origin(before["table"], Origin(narrowed=True))
    parts, after = variables.save_variables(), new_kernel()

    assert variables.restore_variables(parts) == ["Own", "book", "huge", "lazy", "sheets"]

    pd.testing.assert_frame_equal(after["table"], before["table"])
    assert origin_of(after["table"]).narrowed
    assert after["plain"] == before["plain"]
    assert (after["counts"]["b"], after["fortran"].sum()) == (0, 40_000)
