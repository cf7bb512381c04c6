"""A query's result as a DataFrame, with no value changed on the way."""

from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from desktop_agent_sandbox.protocol.queries import DECIMAL_TEXT
from desktop_agent_sandbox.queries import decimals
from desktop_agent_sandbox.tables.layout.header import distinct


def frame_of(table: pa.Table) -> pd.DataFrame:
    names = distinct([name or "value" for name in table.column_names])
    columns = zip(names, table.schema, table.columns, strict=True)
    return pd.DataFrame({name: _series(field, data) for name, field, data in columns}, copy=False)


def _series(field: pa.Field, column: pa.ChunkedArray) -> pd.Series:
    if field.metadata == DECIMAL_TEXT:
        try:
            column = _as_decimals(column)
        except pa.ArrowInvalid:
            # NaN, infinity, or more digits than Arrow has room for.
            return pd.Series([text and Decimal(text) for text in column.to_pylist()], dtype=object)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0):
        try:
            # At full width, as a product of narrow ones would wrap round.
            whole = column.cast(pa.int64())
        except pa.ArrowInvalid:
            return pd.Series(decimals.array_of(_as_decimals(column)))
        return _plain(whole, pd.Int64Dtype())
    if pa.types.is_decimal(kind):
        return pd.Series(decimals.array_of(column))
    if pa.types.is_date(kind):
        column = column.cast(pa.timestamp("us"))
    elif pa.types.is_timestamp(kind) and kind.tz:
        column = column.cast(pa.timestamp(kind.unit, "UTC"))
    elif pa.types.is_float32(kind):
        # By way of text, so that 0.1 does not become 0.10000000149.
        column = column.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_nested(kind):
        return pd.Series(column.to_pylist(), dtype=object)
    elif pa.types.is_interval(kind):
        return _spans(column)
    return _plain(column, pd.BooleanDtype() if pa.types.is_boolean(kind) else None)


def _plain(column: pa.ChunkedArray, with_blanks: object) -> pd.Series:
    """pandas would make floats of whole numbers that stand beside a blank."""
    return column.to_pandas(
        types_mapper=lambda _: with_blanks if column.null_count else None
    ).copy()


def _as_decimals(column: pa.ChunkedArray) -> pa.ChunkedArray:
    texts = column.cast(pa.string())
    lengths, points = pc.binary_length(texts), pc.find_substring(texts, ".")
    points = pc.if_else(pc.less(points, 0), lengths, points)
    before = pc.max(points).as_py() or 1
    after = max((pc.max(pc.subtract(lengths, points)).as_py() or 0) - 1, 0)
    if before + after <= decimals.DIGITS:
        return texts.cast(pa.decimal128(decimals.DIGITS, after))
    if before + after > decimals.MOST_DIGITS:
        raise pa.ArrowInvalid
    return texts.cast(pa.decimal256(decimals.MOST_DIGITS, after))


def _spans(column: pa.ChunkedArray) -> pd.Series:
    spans = column.to_pylist()
    if any(span and span.months for span in spans):
        # A month has no fixed length.
        return column.to_pandas()
    lengths = [
        span and pd.Timedelta(days=span.days, microseconds=span.nanoseconds // 1000)
        for span in spans
    ]
    return pd.Series(lengths, dtype="timedelta64[us]")
