"""Columns of exact decimals that everyday pandas code can use.

They are Arrow's, so sums, differences and products stay exact. Left to itself, Arrow rounds a mean
or a quotient to a few places, and much of pandas passes such a column over. So whatever has no
exact answer is worked out in floats.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, localcontext
from functools import cache, wraps
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.arrays import ArrowExtensionArray

DIGITS, MOST_DIGITS = 38, 76
_EXACT = {"sum", "min", "max", "first", "last", "any", "all", "idxmin", "idxmax", "rank"}
_EXACT_OPERATORS = {"add", "sub", "mul"}


class Amount(Decimal):
    """A decimal that can also be used with floats, which then give a float."""

    __repr__ = Decimal.__str__
    __hash__ = Decimal.__hash__

    def __eq__(self, other: object) -> bool:
        return float(self) == other if isinstance(other, float) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def array_of(column: pa.ChunkedArray) -> ArrowExtensionArray:
    _install()
    return ArrowExtensionArray(column)


def is_decimal(array: Any) -> bool:
    return type(array) is ArrowExtensionArray and pa.types.is_decimal(array.dtype.pyarrow_dtype)


def _floats(array: Any) -> Any:
    if not is_decimal(array):
        return float(array) if isinstance(array, Decimal) else array
    # By way of text, which gives the nearest float to each decimal.
    return array.__arrow_array__().cast(pa.string()).cast(pa.float64()).to_numpy().copy()


def _amount(value: Any) -> Any:
    return Amount(value) if isinstance(value, Decimal) else value


def _reduce(original: Any, array: Any, name: str, **options: Any) -> Any:
    if name in _EXACT:
        return _amount(original(array, name, **options))
    return pd.array(_floats(array), dtype="Float64")._reduce(name, **options)


def _grouped(original: Any, array: Any, **options: Any) -> Any:
    if options["how"] in _EXACT:
        return original(array, **options)
    result = pd.array(_floats(array), dtype="Float64")._groupby_op(**options)
    return result.to_numpy(float, na_value=np.nan)


def _accumulate(original: Any, array: Any, name: str, **options: Any) -> Any:
    return getattr(pd.Series(_floats(array)), name)(**options).to_numpy()


def _arithmetic(original: Any, array: Any, other: Any, operation: Any) -> Any:
    kind = getattr(other, "dtype", np.dtype(type(other))).kind
    is_whole_or_decimal = kind in "iu" or is_decimal(other) or isinstance(other, Decimal)
    if operation.__name__.removeprefix("r") in _EXACT_OPERATORS and is_whole_or_decimal:
        # Unless the result would have more digits than Arrow has room for.
        with suppress(pa.ArrowInvalid):
            result = original(_tight(array), _tight(other), operation).__arrow_array__()
            with suppress(pa.ArrowInvalid, ValueError):
                result = result.cast(pa.decimal128(DIGITS, result.type.scale))
            return ArrowExtensionArray(result)
    with np.errstate(all="ignore"):
        return operation(_floats(array), _floats(other))


def _tight(array: Any) -> Any:
    """With only the digits that it uses. Arrow allows for the largest value that could be there."""
    if not is_decimal(array):
        return array
    column = array.__arrow_array__()
    largest, scale = pc.max(pc.abs(column)).as_py() or Decimal(0), column.type.scale
    digits = max(largest.adjusted() + 1, 1) + scale
    return ArrowExtensionArray(column.cast(pa.decimal256(digits, scale)))


def _compare(original: Any, array: Any, other: Any, operation: Any) -> Any:
    """A blank equals nothing, as among floats."""
    return original(array, other, operation).to_numpy(bool, na_value=operation is operator.ne)


class DecimalPlacesError(TypeError):
    """A float that a column of decimals could hold only by rounding it."""


def _to_put_in(original: Any, array: Any, value: Any) -> Any:
    """Floats as decimals. Arrow itself refuses a single float, and rounds several silently."""
    is_list = pd.api.types.is_list_like(value)
    given = value if is_list else [value]
    if pd.api.types.infer_dtype(given) not in ("floating", "mixed-integer-float"):
        return original(array, value)
    floats, kind = pd.Series(given).to_numpy(float, na_value=np.nan), array.dtype.pyarrow_dtype
    with suppress(pa.ArrowInvalid):
        # By way of text, which has the digits that were meant, and is never rounded to fit.
        exact = pa.array(floats, from_pandas=True).cast(pa.string()).cast(kind)
        return exact if is_list else exact[0]
    raise DecimalPlacesError(
        f"This column holds exact decimals with {kind.scale} places, and a value does not fit. "
        f"Use round(..., {kind.scale}) on it, or first do df[name] = df[name].astype(float)."
    )


def _filled(original: Any, array: Any, *args: Any, **options: Any) -> Any:
    """For the methods that give a new column, which can be one of floats."""
    try:
        return original(array, *args, **options)
    except DecimalPlacesError:
        floats = pd.array(_floats(array), dtype="Float64")
        return getattr(floats, original.__name__)(*args, **options)


def _shifted(original: Any, array: Any, periods: int = 1, fill_value: Any = None) -> Any:
    if isinstance(fill_value, float):
        # It refuses one that would be rounded.
        array._validate_setitem_value(fill_value)
    return original(array, periods, fill_value)


def _as_numpy(original: Any, array: Any, dtype: Any = None, copy: Any = None) -> Any:
    return _floats(array) if dtype in (None, float) else original(array, dtype, copy=copy)


def _item(original: Any, array: Any, key: Any) -> Any:
    return _amount(original(array, key))


def _each(original: Any, array: Any) -> Any:
    return map(_amount, original(array))


def _for_decimals(original: Any, instead: Callable[..., Any]) -> Any:
    @wraps(original)
    def method(array: Any, *args: Any, **options: Any) -> Any:
        if is_decimal(array):
            return instead(original, array, *args, **options)
        return original(array, *args, **options)

    return method


def _with_floats(operation: Any, is_reversed: bool) -> Any:
    def method(amount: Amount, other: Any) -> Any:
        if not isinstance(other, int | float | Decimal | np.number):
            return NotImplemented
        is_exact = operation.__name__ in _EXACT_OPERATORS and not isinstance(other, float)
        other = other.item() if isinstance(other, np.generic) else other
        pair = map(Decimal if is_exact else float, (amount, other)[:: -1 if is_reversed else 1])
        with localcontext(prec=2 * MOST_DIGITS):
            return _amount(operation(*pair))

    return method


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow"):
    setattr(Amount, f"__{_name}__", _with_floats(getattr(operator, _name), False))
    setattr(Amount, f"__r{_name}__", _with_floats(getattr(operator, _name), True))


def _as_floats(table: Any) -> Any:
    if not _has_decimals(table):
        return table
    if table.ndim == 1:
        return table.astype(float)
    return table.astype({name: float for name, each in table.items() if is_decimal(each.array)})


def _has_decimals(table: Any) -> bool:
    kinds = [table.dtype] if table.ndim == 1 else table.dtypes
    return any(isinstance(k, pd.ArrowDtype) and pa.types.is_decimal(k.pyarrow_dtype) for k in kinds)


def _count_as_numbers() -> None:
    """These would pass a column of decimals over, or fail on it."""
    select, describe = pd.DataFrame.select_dtypes, pd.core.generic.NDFrame.describe

    @wraps(select)
    def selecting(table: Any, *args: Any, **options: Any) -> Any:
        if not _has_decimals(table):
            return select(table, *args, **options)
        numbered = table.head(0).set_axis(range(table.shape[1]), axis=1)
        return table.iloc[:, select(_as_floats(numbered), *args, **options).columns]

    @wraps(describe)
    def describing(table: Any, *args: Any, **options: Any) -> Any:
        return describe(_as_floats(table), *args, **options)

    pd.DataFrame.select_dtypes, pd.core.generic.NDFrame.describe = selecting, describing
    plot = pd.plotting.PlotAccessor.__init__
    pd.plotting.PlotAccessor.__init__ = lambda accessor, table: plot(accessor, _as_floats(table))
    kind = vars(pd.ArrowDtype)["kind"]
    pd.ArrowDtype.kind = property(
        lambda own: "f" if pa.types.is_decimal(own.pyarrow_dtype) else kind.__get__(own)
    )


def _match_floats() -> None:
    """The decimal 1.10 is not equal to the float 1.1, as which a file's amount is read."""
    merging = pd.core.reshape.merge._MergeOperation
    keys_of, is_in = merging._get_merge_keys, pd.Series.isin

    def comparable(one: Any, other: Any) -> Any:
        both = is_decimal(one) and is_decimal(other)
        return one.to_numpy(object) if both else _floats(one)

    def keys(merge: Any) -> Any:
        left, right, *rest = keys_of(merge)
        if len(left) != len(right):
            return left, right, *rest
        return [*map(comparable, left, right)], [*map(comparable, right, left)], *rest

    @wraps(is_in)
    def among(column: Any, values: Any) -> Any:
        if column.dtype.kind == "f" and not is_decimal(column.array):
            values = [*map(_floats, values)]
        return is_in(column, values)

    merging._get_merge_keys, pd.Series.isin = keys, among


@cache
def _install() -> None:
    replacements: dict[str, Callable[..., Any]] = {
        "_reduce": _reduce,
        "_groupby_op": _grouped,
        "_accumulate": _accumulate,
        "_arith_method": _arithmetic,
        "_cmp_method": _compare,
        "_validate_setitem_value": _to_put_in,
        "fillna": _filled,
        "_where": _filled,
        "shift": _shifted,
        "__array__": _as_numpy,
        "__getitem__": _item,
        "__iter__": _each,
    }
    for name, instead in replacements.items():
        setattr(
            ArrowExtensionArray, name, _for_decimals(getattr(ArrowExtensionArray, name), instead)
        )
    _count_as_numbers()
    _match_floats()
