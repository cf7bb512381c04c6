"""What code asks of a connection, and what it gets. The host does the asking."""

import re
from typing import Literal

from msgspec import Struct

# Under `layout.ADDED`: where the host puts what it has fetched.
RESULTS = "results"
S3 = "s3://"
# In a SQL step, which that connection's server then runs.
CONNECTION_LINE = re.compile(r"""(?im)^\s*--\s*connection\s*[:=]\s*["'“]?([\w-]+)["'”]?\s*$""")
# In a column's metadata: its texts are decimals, whose size is known only once all have come.
DECIMAL_TEXT = {b"holds": b"decimals"}

ValueKind = Literal["text", "integer", "number", "decimal", "boolean", "date", "moment", "null"]


class Bound(Struct, frozen=True):
    """A value for a placeholder, as exact text. Dates and moments are ISO."""

    kind: ValueKind
    text: str = ""


Params = dict[str, Bound | tuple[Bound, ...]]


class Query(Struct, frozen=True, tag=True):
    connection: str
    text: str
    # By name, or by position from "1".
    params: Params = {}


class Filter(Struct, frozen=True):
    column: str
    operator: str
    value: Bound | tuple[Bound, ...]


class Objects(Struct, frozen=True, tag=True):
    """Files in S3 storage. The last three fields say which part of a Parquet file is wanted."""

    # Empty where the paths name their bucket.
    connection: str
    paths: tuple[str, ...]
    columns: tuple[str, ...] = ()
    filters: tuple[Filter, ...] = ()
    rows: int | None = None


class Delivery(Struct, frozen=True):
    """The answer to a `Query` or to `Objects`."""

    # Each file, from `RESULTS`, by its address. A query has one Arrow stream, with no address.
    files: dict[str, str] = {}
    rows: int = 0
    # A LIMIT with no ORDER BY has left rows out.
    is_sample: bool = False
    error: str = ""
    # The error is only that the task has no such connection.
    is_unknown: bool = False
