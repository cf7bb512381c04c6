"""Columns that look like numbers and are codes, which converting would damage."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from desktop_agent_sandbox.tables.strings import Mask, possible_identifiers, strings
from desktop_agent_sandbox.tables.values.cells import MISSING

CODE_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|code|sku|zip|postcode|phone|tel|mobile|fax|version|isbn|iban|ref|icd)"
    r"(?:[ _](?:no\.?|number))?)$|[a-z](?:ID|Id|Code)$"
    r"|(?i:^(?:gl )?(?:account|acct|konto|cuenta|compte)(?:[ _](?:no\.?|number))?$)"
)
# These may name a measure too, so the cells have to show that they are codes.
_NUMBERING_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:no|nr|num|number|nummer|n[°º]|#|item|pos|position|line|section|clause|para"
    r"|paragraph|chapter|article|artikel|step|task|wbs|question|release|part|partida|poste)\.?$"
)
_SURELY_NUMBERING = re.compile(r"(?i)(?:\w\W*\b(?:no|nr)|section|clause|paragraph|chapter|wbs)\.?$")
_MEASURE_NAME = re.compile(
    r"(?i)price|prix|pre[iç][os]|prec|prez|prij|cost|kost|amount|betrag|total|sum|rate|value|wert"
    r"|val[oe]u?r|mont[ao]|import|fee|qty|quant|menge|weight|hours|score|[%€$£(]"
)
_MONTH_NAME = re.compile(r"(?i)p[eé]r[ií]od|month|monat|mois|\bmes\b|maand")
_MONTH = r"^(19|20)[0-9]{2}\.(0[1-9]|1[0-2])$|^(0?[1-9]|1[0-2])\.(19|20)[0-9]{2}$"
# Leading zeros, more digits than a float holds, a telephone number, or hexadecimal.
_CODE = r"^0[0-9xX]|^-?[0-9]{16,}$|^\+[0-9][0-9 ]{8,}$"
_OUTLINE = re.compile(r"[0-9]+(?:[.,][1-9][0-9]{0,2})?")
_ROWS_JUDGED = 2_000


def are_codes(name: str, text: pa.Array, stored: Mask | None, *, leads: bool) -> bool:
    """`leads`: whether this is the table's first column."""
    written = text if stored is None else text.filter(~stored)
    if _are_months(name, written) or _are_outline_numbers(name, text, leads):
        return True
    if _are_lettered(name, written[:_ROWS_JUDGED]):
        return True
    if CODE_NAME.search(name) and pc.ascii_is_decimal(text).false_count:
        # 1.10 is not version 1.1, and 12E3 is not code 12000.
        written = written.filter(pc.invert(pc.ascii_is_decimal(written)))
        written = written.filter(pc.invert(pc.is_in(written, strings(MISSING))))
        if pc.match_substring_regex(written, r"^-?[0-9]+(\.0)?$").false_count:
            return True
    suspects = possible_identifiers(text)
    return bool(len(suspects) and pc.match_substring_regex(suspects, _CODE).true_count)


def padded_width(text: pa.Array) -> int | None:
    """How many digits codes with leading zeros have. 0 if that varies, and None with no zeros."""
    digits = text.filter(pc.ascii_is_decimal(text))
    shortest, longest = pc.min_max(pc.binary_length(digits)).as_py().values()
    if not pc.match_substring_regex(digits[: _ROWS_JUDGED * 50], "^0.").true_count:
        return None
    return int(longest) if shortest == longest else 0


def _are_lettered(name: str, text: pa.Array) -> bool:
    """Whether 12E3 is a part's name. A program would write that number as 1.2E+04."""
    if not pc.match_substring(text, "E").true_count or _MEASURE_NAME.search(name):
        return False
    lettered = pc.match_substring_regex(text, "^[0-9]{2,}E[0-9]+$").true_count
    return bool(lettered) and not pc.match_substring_regex(text, "[0-9][.,][0-9]").true_count


def _are_months(name: str, text: pa.Array) -> bool:
    """Whether the cells are months such as 2025.10, which would turn into 2025.1."""
    if not _MONTH_NAME.search(name):
        return False
    months = pc.match_substring_regex(text, _MONTH)
    return bool(months.true_count and not months.false_count)


def _are_outline_numbers(name: str, text: pa.Array, leads: bool) -> bool:
    """Whether 1.10 is the item after 1.9, and so another than 1.1."""
    named = _NUMBERING_NAME.search(name)
    head = text if named else text[:_ROWS_JUDGED]
    if not pc.match_substring_regex(head, r"^[0-9]+[.,][1-9][0-9]?0$").true_count:
        return False
    cells = set(pc.unique(head).drop_null().to_pylist()) - MISSING
    if not all(map(_OUTLINE.fullmatch, cells)):
        return False
    cells = {cell.replace(",", ".") for cell in cells}
    tens = [cell for cell in cells if "." in cell and cell.endswith("0")]
    if named:
        lengths = {len(cell.partition(".")[2]) for cell in cells if "." in cell}
        return len(lengths) > 1 or bool(_SURELY_NUMBERING.search(name))
    counts_up = any(
        all(f"{cell.partition('.')[0]}.{number}" in cells for number in range(1, 11))
        for cell in tens
    )
    collides = any(cell.rstrip("0") in cells for cell in tens) and not _MEASURE_NAME.search(name)
    few_chapters = len({cell.partition(".")[0] for cell in cells}) * 2 <= len(cells)
    return counts_up or (collides and (leads or few_chapters))
