"""Signs that a column which reads well as decimal numbers was meant as something else."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_MONTH_NAME = re.compile(r"(?i)p[eé]r[ií]od|month|monat|mois|\bmes\b|maand")
_MONTH = r"^(19|20)[0-9]{2}\.(0[1-9]|1[0-2])$|^(0?[1-9]|1[0-2])\.(19|20)[0-9]{2}$"
_THOUSANDS = re.compile(r"-?(?:[0-9]{1,3}|[1-9][0-9]{0,2}\.[0-9]{3})")


def are_months(name: str, text: pa.Array) -> bool:
    """2025.10 is October, and would turn into 2025.1."""
    if not _MONTH_NAME.search(name):
        return False
    months = pc.match_substring_regex(text, _MONTH)
    return bool(months.true_count and not months.false_count)


def may_be_thousands(text: pa.Array) -> bool:
    """Whoever writes 1.200 for 1.2 also writes 980.000, and not 980."""
    cells = text[:200].drop_null().to_pylist()
    return (
        all(map(_THOUSANDS.fullmatch, cells))
        and any("." not in cell and cell != "0" for cell in cells)
        and any("." in cell and cell.endswith("0") for cell in cells)
    )


def may_be_shortened(text: pa.Array, numbers: NDArray[np.float64]) -> bool:
    """Excel saves a barcode or a card number to CSV as it shows it, with six digits left."""
    large = numbers >= 1e11
    if not large.any():
        return False
    short = pc.match_substring_regex(text.filter(large), r"^[1-9][.,][0-9]{3,5}E\+[12][0-9]$")
    return bool(short.true_count)
