"""Who is told of each table that `read_table` returns."""

from collections.abc import Callable
from typing import Any

from desktop_agent_sandbox.protocol.tables import Read

listeners: list[Callable[[Read], None]] = []
# These are shown the DataFrame as well.
table_listeners: list[Callable[[Any, Read], None]] = []
