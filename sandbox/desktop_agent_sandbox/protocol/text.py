"""Counts, lists and sizes, as a person would say them. The host and the sandbox word them alike."""

from collections.abc import Sequence

NAMES_SHOWN = 20


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"


def figure(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")


def some_of(names: Sequence[str], most: int = NAMES_SHOWN) -> str:
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more:,} more" if more > 0 else "")


def file_size(size: float) -> str:
    if size < 1000:
        return counted(int(size), "byte")
    for unit in ("kB", "MB", "GB", "TB"):
        size /= 1000
        if size < 999.5 or unit == "TB":
            break
    return f"{size:.{1 if size < 9.95 else 0}f} {unit}"
