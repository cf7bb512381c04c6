"""Plain words for what code does to values."""

import datetime
import numbers
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.protocol.text import some_of

FUNCTIONS = {
    "sum": "sum",
    "mean": "mean",
    "median": "median",
    "std": "standard deviation",
    "var": "variance",
    "sem": "standard error",
    "skew": "skewness",
    "kurt": "kurtosis",
    "prod": "product",
    "quantile": "percentile",
    "max": "largest",
    "min": "smallest",
    "first": "first",
    "last": "last",
    "nunique": "count of different values",
}
SIGNS = {"add": "+", "sub": "−", "mul": "×", "truediv": "÷", "floordiv": "÷", "pow": "^"}
# Each comparison, and its opposite.
_COMPARISONS = {
    "eq": ("is", "is not"),
    "ne": ("is not", "is"),
    "gt": ("is over", "is not over"),
    "lt": ("is under", "is not under"),
    "ge": ("is at least", "is not at least"),
    "le": ("is at most", "is not at most"),
    "isin": ("is one of", "is none of"),
    "between": ("is between", "is not between"),
    "contains": ("contains", "does not contain"),
    "startswith": ("begins with", "does not begin with"),
    "endswith": ("ends with", "does not end with"),
    "match": ("fits the pattern", "does not fit the pattern"),
    "isna": ("is blank", "is not blank"),
    "notna": ("is not blank", "is blank"),
    "duplicated": ("is a repeat", "is not a repeat"),
    "true": ("is true", "is not true"),
}
COMPARISONS = frozenset(_COMPARISONS)
_LONGEST = 240


class Meaning(NamedTuple):
    """What the cells of a column are."""

    words: str = "a value"
    # For a condition: what holds where it does not.
    opposite: str = ""
    # For totals: what their groups go by, which is empty if there is only one. Otherwise None.
    each: str | None = None
    # It is a sum, a difference or a choice, which needs brackets inside a formula.
    is_loose: bool = False

    @property
    def tight(self) -> str:
        return f"({self.words})" if self.is_loose else self.words


UNKNOWN_TEST = Meaning("a test in the code is met", "a test in the code is not met")


def of(function: str, name: str) -> str:
    if function == "size":
        return "count of rows"
    return f"{FUNCTIONS[function]} of {name}" if function else name


def spelt(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and not pd.isna(value):
        number = float(value)
        # A year takes no comma.
        return f"{number:.6g}" if abs(number) < 10_000 else f"{number:,.2f}".removesuffix(".00")
    if isinstance(value, list | tuple | set | range | np.ndarray | pd.Index | pd.Series):
        return some_of([spelt(each) for each in list(value)], 4) if len(value) < 50 else "a list"
    return "blank" if pd.isna(value) is True else short(str(value))


def short(words: str) -> str:
    return words if len(words) <= _LONGEST else textwrap.shorten(words, _LONGEST, placeholder="…")


def listed(words: Iterable[str]) -> str:
    return some_of(list(dict.fromkeys(words)), 4)


def comparison(kind: str, subject: str, *others: str) -> Meaning:
    other = " and ".join(others)
    if kind == "eq" and other == subject:
        return Meaning(f"{subject} matches", f"{subject} does not match")
    holds, fails = (short(f"{subject} {verb} {other}".strip()) for verb in _COMPARISONS[kind])
    return Meaning(holds, fails)


def as_test(meaning: Meaning) -> Meaning:
    """A column of true and false may be a test already, or only have a name."""
    if meaning.opposite:
        return meaning
    return UNKNOWN_TEST if meaning.words == Meaning().words else comparison("true", meaning.words)


def negated(test: Meaning) -> Meaning:
    return Meaning(test.opposite, test.words)


def both(conditions: Sequence[str]) -> str:
    several = len(conditions) > 1
    return " and ".join(f"({c})" if several and " or " in c else c for c in conditions)


def all_of(tests: Sequence[Meaning]) -> Meaning:
    holds, fails = [test.words for test in tests], [test.opposite for test in tests]
    return Meaning(short(both(holds)), short(" or ".join(fails)))


def any_of(tests: Sequence[Meaning]) -> Meaning:
    return negated(all_of([negated(test) for test in tests]))


def formula(operator: str, left: Meaning, right: Meaning) -> Meaning:
    first = left.words if operator in ("add", "sub") else left.tight
    second = right.words if operator == "add" else right.tight
    if operator in ("truediv", "floordiv") and not right.is_loose and set("×÷") & set(second):
        second = f"({second})"
    sign = SIGNS.get(operator, operator)
    return Meaning(short(f"{first} {sign} {second}"), is_loose=operator in ("add", "sub"))


def choice(test: Meaning, one: str, other: str) -> Meaning:
    return Meaning(short(f"{one} if {test.words}, else {other}"), is_loose=True)


def capitalised(words: str) -> str:
    start = len(words) - len(words.lstrip("("))
    return words[: start + 1].upper() + words[start + 1 :]
