from desktop_agent.history.shares import is_share
from desktop_agent_sandbox.protocol.tables import Column, Grid


def test_a_variance_over_a_budget_that_the_table_leaves_out_is_a_share():
    columns = tuple(Column(name, "number") for name in ("YTD", "Variance", "Var %"))
    amounts = [1524485.92, 1604752.18], [-75514.08, 104752.18]

    assert is_share(Grid(columns, (*amounts, [-0.0471963, 0.0698348]), 2), 2)
    assert not is_share(Grid(columns, (*amounts, [-4.71963, 6.98348]), 2), 2)
