"""Columns of text, as Arrow's large strings.

Arrow's text functions decode every cell. On millions of rows it pays to look at the bytes first,
and hand over only the cells that need it.
"""

import unicodedata
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

_SHORT = 5_000
# A no-break space, or a Latin, Korean or Japanese mark that is stored apart from its letter.
_UNEVEN = "[\xa0\u0300-\u036f\u1160-\u11ff\u3099\u309a]"


def strings(cells: Collection[str | None]) -> pa.Array:
    return pa.array(list(cells), pa.large_string())


def as_mask(flags: pa.Array) -> Mask:
    flags = flags.fill_null(False) if flags.null_count else flags
    mask: Mask = flags.to_numpy(zero_copy_only=False)
    return mask


def blanked(column: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, pa.scalar(None, column.type), column) if where.true_count else column


def _bytes(column: pa.Array) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """All the cells' bytes, and the offsets at which each starts and the last one ends."""
    _, offsets, data = column.buffers()
    edges = np.frombuffer(offsets, np.int64, len(column) + 1, column.offset * 8)
    return np.frombuffer(data or b" ", np.uint8), edges


def trimmed(column: pa.Array) -> pa.Array:
    """The column without spaces around each cell, and null where that leaves nothing."""
    if not len(column):
        return column
    data, edges = _bytes(column)
    # As signed bytes, all that is not ASCII lies below the space too.
    signed = data.view(np.int8)
    if signed.min() <= ord(" "):
        first, last = signed.take(edges[:-1], mode="clip"), signed.take(edges[1:] - 1, mode="clip")
        if min(first.min(), last.min()) <= ord(" "):
            column = pc.utf8_trim_whitespace(column)
            data, edges = _bytes(column)
    empty = edges[1:] == edges[:-1]
    return (
        blanked(column, pa.array(empty)) if np.count_nonzero(empty) > column.null_count else column
    )


def lost_spaces(written: pa.Array, tidy: pa.Array) -> bool:
    """Whether trimming took anything off."""
    if tidy is written:
        return False
    before, after = _bytes(written)[1], _bytes(tidy)[1]
    return bool(after[-1] - after[0] < before[-1] - before[0])


def has_character(column: pa.Array, character: str) -> bool:
    data = _bytes(column)[0]
    return bool(data.min() <= ord(character)) and ord(character) in data


def evenly_spelled(column: pa.Array) -> pa.Array:
    """The column with plain spaces and composed accents, so that what looks equal is equal.

    It is the very same array if it needs no change.
    """
    if not len(column) or _bytes(column)[0].max() < 128:
        return column
    coded = column.dictionary_encode()
    if not pc.match_substring_regex(coded.dictionary, _UNEVEN).true_count:
        return column
    cells = coded.dictionary.to_pylist()
    even = [unicodedata.normalize("NFC", cell).replace("\xa0", " ") for cell in cells]
    return column if even == cells else strings(even).take(coded.indices)


def possible_identifiers(column: pa.Array) -> pa.Array:
    """At least the cells that start with a plus or with a needless zero, or are very long."""
    data, edges = _bytes(column)
    first, lengths = data.take(edges[:-1], mode="clip"), edges[1:] - edges[:-1]
    if first.min() > ord("0") and lengths.max() <= 15:
        return column[:0]
    second = data.take(edges[:-1] + 1, mode="clip")
    zero = (first == ord("0")) & (second > ord(".")) & (lengths > 1)
    long = lengths > 15
    if long.any():
        long &= as_mask(pc.ascii_is_decimal(column)) | (first == ord("-"))
    suspects = zero | long | (first == ord("+"))
    return column.filter(suspects) if suspects.any() else column[:0]


def possible_words(column: pa.Array) -> pa.Array:
    """At least the cells that do not both start and end with a digit, as numbers and dates do."""
    data, edges = _bytes(column)
    first, last = data.take(edges[:-1], mode="clip"), data.take(edges[1:] - 1, mode="clip")
    # Unsigned, so that what lies below "0" wraps round to the top.
    words = (first - ord("0") > 9) | (last - ord("0") > 9)
    return column if words.all() else column.filter(words)


def possible_oddities(column: pa.Array) -> Mask:
    """At least the cells with spaces around them, and such as NA, #N/A, '=1 or a ditto mark."""
    data, edges = _bytes(column)
    first, last = data.take(edges[:-1], mode="clip"), data.take(edges[1:] - 1, mode="clip")
    lengths = edges[1:] - edges[:-1]
    marked = (first <= ord("'")) | (first - ord("<") < 2) | (first == ord("\\")) | (last <= 32)
    letter = first | 32
    missing = (letter == ord("n")) & (lengths < 5)
    ditto = (letter == ord("d")) & (lengths == 5) & (last == ord("o"))
    odd: Mask = (marked | missing | ditto) & (lengths > 0)
    if data.max() > 127:
        odd |= as_mask(pc.match_substring_regex(column, r"^\pZ|\pZ$|^(?:[〃„”]|同上)$"))
    return odd


def cells_among(column: pa.Array, cells: Collection[str]) -> set[str]:
    """Which of these the column holds."""
    if len(column) >= _SHORT:
        data, edges = _bytes(column)
        initials = np.zeros(256, dtype=bool)
        initials[[cell.encode()[0] for cell in cells]] = True
        column = pc.unique(column.filter(initials.take(data.take(edges[:-1], mode="clip"))))
    return set(pc.unique(column.filter(pc.is_in(column, strings(cells)))).to_pylist())
