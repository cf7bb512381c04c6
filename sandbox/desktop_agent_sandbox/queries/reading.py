"""`read_sql`."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa

from desktop_agent_sandbox.protocol.queries import Query
from desktop_agent_sandbox.queries.frames import frame_of
from desktop_agent_sandbox.remote.asking import QueryError, ask, params_of

# Each is shown a result, with its connection's name and whether it is only a sample.
listeners: list[Callable[[pd.DataFrame, str, bool], None]] = []


def read_sql(query: str, connection: str = "", params: Any = None, **others: Any) -> pd.DataFrame:
    """The rows of one SELECT, which the server of the connection of that name runs.

    `params` are bound to its placeholders: a dict for `:name`, or a list for `?`. A list among them
    stands for its items, as in `IN :ids`. The name may be left out where the task has only one.
    """
    connection = others.pop("con", connection)
    dates = others.pop("parse_dates", None) or ()
    if others:
        raise TypeError(f"read_sql has no argument {min(others)}=. It takes only params=.")
    if not (isinstance(query, str) and isinstance(connection, str)):
        raise TypeError(
            'read_sql takes a query and a connection\'s name, as in read_sql(query, "books"). '
            "For a SQLite file, use read_table or pd.read_sql."
        )
    delivery, files = ask(Query(connection, query, params_of(params)))
    # Not mapped, as the host takes the file away when the step ends.
    with pa.OSFile(str(files[""])) as file:
        table = pa.ipc.open_stream(file).read_all()
    # A stream that is cut between two batches reads like a whole one.
    if table.num_rows != delivery.rows:
        raise QueryError("The result did not arrive whole. Run the query again.")
    frame = frame_of(table)
    for name in [dates] if isinstance(dates, str) else dates:
        frame[name] = pd.to_datetime(frame[name])
    for listener in listeners:
        listener(frame, connection, delivery.is_sample)
    return frame
