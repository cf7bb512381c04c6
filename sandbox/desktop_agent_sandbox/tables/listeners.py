"""Who is told of each table that `read_table` returns."""

from collections.abc import Callable

from desktop_agent_sandbox.protocol.tables import Read

listeners: list[Callable[[Read], None]] = []
