"""Keeps a code such as 10001 one code when files are stacked.

A file that holds 02134 has that column read as text, and a file with no leading zero has it read
as numbers. pandas would stack the two as they are, and then take 10001 and "10001" for two codes.
"""

from collections.abc import Mapping
from functools import wraps
from typing import Any

import pandas as pd


def install() -> None:
    concat = pd.concat

    @wraps(concat)
    def stacking(objs: Any, *args: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        if not isinstance(objs, pd.DataFrame | pd.Series | str):
            is_stack = options.get("axis", 0) in (0, "index")
            parts = list(objs.values() if isinstance(objs, Mapping) else objs)
            parts = _alike(parts) if is_stack else parts
            objs = dict(zip(objs, parts, strict=True)) if isinstance(objs, Mapping) else parts
        return concat(objs, *args, **options)

    pd.concat = stacking


def _alike(parts: list[Any]) -> list[Any]:
    if not all(isinstance(part, pd.DataFrame) and part.columns.is_unique for part in parts):
        return parts
    kinds = [dict(part.dtypes.items()) for part in parts]
    numbers = {name for each in kinds for name, kind in each.items() if kind.kind in "iuf"}
    codes = {
        name
        for part, each in zip(parts, kinds, strict=True)
        for name in numbers & each.keys()
        if isinstance(each[name], pd.StringDtype) and _holds_codes(part[name].dropna())
    }
    return [_as_text(part, codes) for part in parts] if codes else parts


def _holds_codes(texts: Any) -> bool:
    """Digits after a zero, or after letters. An amount with a stray word in it is neither."""
    return bool(texts.str.fullmatch(r"0\d+|[A-Za-z]+-?\d+|\d+[A-Za-z]").any())


def _as_text(part: Any, names: set[Any]) -> Any:
    part = part.copy(deep=False)
    for name in names & set(part.columns):
        if part[name].dtype.kind in "iuf" and (part[name].dropna() % 1 == 0).all():
            part[name] = part[name].astype("Int64").astype("str")
    return part
