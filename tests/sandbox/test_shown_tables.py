import msgspec

from desktop_agent.history.cell_text import formatter_in
from desktop_agent_sandbox.protocol.tables import Grid


def test_a_column_that_the_code_formats_as_a_share_is_shown_as_one(box):
    code = """
table = pd.DataFrame({"Gap": [-0.0472], "Growth": [0.5], "Net": [6004.219]}, ["North"])
table.style.format({"Gap": "{:+.1%}", "Growth": "{:.1f}%"})
"""
    grid = msgspec.json.decode(box.ok(code).displays[0].grid, type=Grid)

    shown = [formatter_in(grid, at)(cells[0]) for at, cells in enumerate(grid.cells)]
    assert shown == ["North", "-4.7%", "0.5", "6,004.22"]
