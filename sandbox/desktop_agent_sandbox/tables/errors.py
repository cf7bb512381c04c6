"""How the reader words its refusals and its notes."""

from collections.abc import Sequence

OCR_IS_OFF = "Reading a picture needs OCR, which read_table() and read_text() do"


class TableError(ValueError):
    """A file or a call that gives no table. The message names the cause and the next step."""


class NoTableError(TableError):
    """The file is sound, but holds something other than a table."""


class TooLargeError(TableError):
    """A refusal of a file that does not fit in memory."""


def damaged(what: str, cause: object) -> TableError:
    return TableError(
        f"This {what} is damaged or cut off ({shorten(str(cause), 120)}). "
        "Save or download it again."
    )


def encrypted(what: str) -> TableError:
    return TableError(f"This {what} is encrypted. Save a copy of it without the password.")


def shorten(text: str, length: int = 40) -> str:
    text = " ".join(text[: length * 4].split())
    return text if len(text) <= length else text[: length - 1] + "…"


def listed(texts: Sequence[str], most: int = 3, length: int = 40) -> str:
    shown = ", ".join(f'"{shorten(text, length)}"' for text in texts[:most])
    return shown + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
