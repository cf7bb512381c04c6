"""Who is told of each table that `read_table` returns."""

from collections.abc import Callable, Sequence
from typing import Any

from desktop_agent_sandbox.protocol.tables import Read

listeners: list[Callable[[Read], None]] = []
# These are shown the DataFrame as well, with a read for each file in the order of its rows.
table_listeners: list[Callable[[Any, Sequence[Read]], None]] = []
