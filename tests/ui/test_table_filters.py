import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_agent.history.cell_text import formatter, percentage
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.tables import Column, Grid
from desktop_agent_ui.views.table_filters import as_listed, listing, rows_that_pass

VALUES = {
    "number": [-5.0, 0.1 + 0.2, 1000.0, 6004.219, None],
    "integer": [1, 2, 12345678901234567, 12345678901234568, None],
    "date": ["2024-12-31", "2025-01-01 09:30:00", "2025-03-31 23:59:00", "2025-04-01", None],
    "text": ["North", "Northeast", "Smith, John", "not paid", None],
    "time": ["09:00:00", "09:30:00", "17:00:00", None],
    "boolean": [True, False, None],
}


def passing(text, kind, values=None, show=None):
    column, values = Column("Net", kind), values or VALUES[kind]
    grid = Grid((column,), (values,), len(values))
    return rows_that_pass(text, grid, 0, show or formatter(column, values), range(len(values)))


@pytest.mark.parametrize(
    ("kind", "text", "rows"),
    [
        ("number", "> 1000", [3]),
        ("number", ">=£1,000", [2, 3]),
        ("number", "over 1k", [3]),
        ("number", "<= 0.3", [0, 1]),
        ("number", "-5 to 1000", [0, 1, 2]),
        ("number", "between 0 and 1,000", [1, 2]),
        ("number", "> 0 and < 1000", [1]),
        ("number", "< 0 or > 5000", [0, 3]),
        ("number", "-5, 1000", [0, 2]),
        ("number", "6,004.22", [3]),
        ("number", "not blank", [0, 1, 2, 3]),
        ("number", "<> 1000", [0, 1, 3, 4]),
        ("integer", "12345678901234567", [2]),
        ("date", "2025", [1, 2, 3]),
        ("date", "Jan 2025 to March 2025", [1, 2]),
        ("date", "2025-01-01..2025-03-31", [1, 2]),
        ("date", "from Oct 2024 to 1 Jan 2025", [0, 1]),
        ("date", "after 31/03/2025", [3]),
        ("date", "< Jan 1, 2025", [0]),
        ("date", "> 2025-01-01 9:00", [1, 2, 3]),
        ("time", ">= 9:30", [1, 2]),
        ("text", "north", [0]),
        ("text", "nor", [0, 1]),
        ("text", "North, smith", [0, 2]),
        ("text", "Smith, John", [2]),
        ("text", "not paid", [3]),
        ("text", "not North", [1, 2, 3, 4]),
        ("text", "blank", [4]),
        ("boolean", "true", [0]),
    ],
)
def test_a_filter_lets_through_what_it_says(kind, text, rows):
    assert passing(text, kind) == rows


def test_months_in_text_and_percentages_are_filtered_as_they_are_read():
    assert passing("Feb 2025 to Mar 2025", "text", ["2025-01", "2025-02", "2025-03"]) == [1, 2]
    assert passing("< -4%", "number", [-0.0472, 0.25], percentage) == [0]
    with pytest.raises(Problem, match="with its sign"):
        passing("> 5", "number", [-0.0472, 0.25], percentage)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("number", "> 1,5"),
        ("number", "big"),
        ("date", "01/03/2025"),
        ("date", "2025-13"),
        ("text", "> 5"),
    ],
)
def test_a_filter_that_could_be_misread_is_refused(kind, text):
    with pytest.raises(Problem, match="Net: "):
        passing(text, kind)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(list(VALUES)),
    st.lists(st.sampled_from([*'<>=.,;:-/"%e019 ', "to", "not ", "Mar ", "2025", " and "])),
)
def test_any_text_filters_or_is_refused_in_words(kind, pieces):
    try:
        rows = passing("".join(pieces), kind)
    except Problem as problem:
        assert "try" in problem.cause or "," in problem.cause  # noqa: PT017
    else:
        assert rows == sorted(set(rows))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.text('ab,"<= ') | st.none(), min_size=1, max_size=6, unique_by=as_listed), st.data()
)
def test_ticked_values_pass_and_no_others(values, data):
    ticked = sorted(data.draw(st.sets(st.sampled_from(range(len(values))), min_size=1)))

    assert passing(listing(as_listed(values[at]) for at in ticked), "text", values) == ticked
