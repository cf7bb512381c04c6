"""A quick search of a pandas column or index for the few texts that start like a formula."""

from typing import Any


def texts_starting(values: Any, starts: tuple[str, ...]) -> set[str]:
    if levels := getattr(values, "levels", None):
        return {text for level in levels for text in texts_starting(level, starts)}
    if values.dtype.kind not in "OU":
        return set()
    if values.dtype == "category":
        return texts_starting(values.dtype.categories, starts)
    # pandas' own search pays only for a long column.
    if values.dtype == "str" and len(values) > 1000:
        if values.dtype.storage == "pyarrow" and not _has_any(
            values.array.__arrow_array__(), starts
        ):
            return set()
        values = values[values.str.startswith(starts, na=False)]
    return {cell for cell in values.tolist() if isinstance(cell, str) and cell.startswith(starts)}


def _has_any(cells: Any, starts: tuple[str, ...]) -> bool:
    """Whether the first character of any of these is anywhere in the cells' bytes."""
    initials = {start.encode()[:1] for start in starts}
    texts = (bytes(chunk.buffers()[2] or b"") for chunk in cells.chunks)
    return any(initial in text for text in texts for initial in initials)
