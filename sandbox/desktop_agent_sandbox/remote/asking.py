"""Putting a request to a connection, with Python's values in the form in which they are bound."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from desktop_agent_sandbox.protocol.queries import Bound, Delivery, Objects, Params, Query
from desktop_agent_sandbox.remote.link import deliver


class QueryError(Exception):
    """A connection gave no result. The message has the cause."""


class NoSuchConnection(QueryError):
    pass


def ask(request: Query | Objects) -> tuple[Delivery, dict[str, Path]]:
    """The answer, with each of its files by its address."""
    delivery, folder = deliver(request)
    if delivery.error:
        raise (NoSuchConnection if delivery.is_unknown else QueryError)(delivery.error)
    return delivery, {address: folder / name for address, name in delivery.files.items()}


def params_of(given: Any) -> Params:
    if given is None:
        return {}
    if not pd.api.types.is_list_like(given):
        raise TypeError('params= takes a dict, as in params={"region": "North"} for :region.')
    named = given.items() if isinstance(given, Mapping) else enumerate(given, 1)
    return {str(name): bound(value) for name, value in named}


def bound(value: Any) -> Bound | tuple[Bound, ...]:
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    return tuple(map(_one, value)) if pd.api.types.is_list_like(value) else _one(value)


def _one(value: Any) -> Bound:
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return Bound("null")
    match value.item() if isinstance(value, np.generic) else value:
        case str(text):
            return Bound("text", text)
        case bool(flag):
            return Bound("boolean", str(flag))
        case int(number):
            return Bound("integer", str(number))
        case float(number):
            return Bound("number", repr(number))
        case Decimal():
            return Bound("decimal", f"{value:f}")
        case datetime():
            return Bound("moment", value.isoformat(" "))
        case date():
            return Bound("date", value.isoformat())
    raise TypeError(f"A query takes text, numbers, dates and lists of them, not {type(value)}.")
