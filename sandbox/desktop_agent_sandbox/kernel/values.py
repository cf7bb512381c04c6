"""What becomes of a step's last value, and of whatever it passes to `display`."""

import itertools
import math
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pprint import pformat
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from desktop_agent_sandbox.kernel.charts import album, next_place
from desktop_agent_sandbox.kernel.interactive import gallery, is_interactive
from desktop_agent_sandbox.protocol.documents import SUFFIXES
from desktop_agent_sandbox.protocol.steps import ChartData, TableData

MAX_TABLES = 20
MAX_TABLE_ROWS = 100_000
MAX_TABLE_BYTES_IN_A_STEP = 48 << 20
MAX_PLOT_BYTES_IN_A_STEP = 16 << 20
MAX_TEXT_COLUMNS = 60
MAX_TEXT_ROWS = 40
MAX_VALUE_CHARACTERS = 40_000
MAX_PICTURES = 20
# The options of `display` that name a place in a file.
PLACES = ("sheet", "cells", "slide", "page")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".avif", ".heic")

# Each is given every value that a step shows.
listeners: list[Callable[[Any], None]] = []


class FileShown(NamedTuple):
    path: Path
    place: dict[str, Any]


def can_be_looked_at(path: "str | os.PathLike[str]") -> bool:
    """Other text is displayed as text, such as "Saved chart.png"."""
    name = os.fspath(path)
    is_drawable = name.lower().endswith((*SUFFIXES, *_PICTURES, ".xlsx", ".xlsm"))
    return is_drawable and (os.path.isfile(name) or " " not in name)


def plain_number(number: float) -> str:
    """Six decimals, or six digits of a small number, with an exponent only at the extremes."""
    if math.isnan(number):
        return "NaN"
    if number and not 1e-6 <= abs(number) < 1e16:
        return f"{number:.6g}"
    digits_before = math.floor(math.log10(abs(number))) + 1 if number else 1
    decimals = max(1, min(15 - digits_before, 6 - min(digits_before, 0)))
    text = f"{number:.{decimals}f}".rstrip("0")
    return text + "0" if text.endswith(".") else text


class Shown:
    """What one step has put on show."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._tables: list[tuple[int, TableData]] = []
        self._tables_left_out = 0
        self._pictures: list[tuple[int, ChartData]] = []
        self._pictures_left_out = 0

    def add(self, value: Any) -> None:
        for listener in listeners:
            listener(value)
        if figure := _figure_of(value):
            album.draw(figure)
        elif is_interactive(value):
            gallery.add(value)
        elif isinstance(value, FileShown) or _is_picture(value):
            self._add_pictures(value)
        elif value is None or _is_plotting_debris(value):
            return
        elif (table := _table_of(value)) is not None:
            self._add_table(table, value)
        else:
            # Markdown and HTML objects hold their text, and would otherwise print as an address.
            rich = type(value).__module__ == "IPython.core.display" and isinstance(value.data, str)
            self._texts.append(value.data if rich else _text_of(value))

    def text(self) -> str:
        text, half = "\n\n".join(self._texts), MAX_VALUE_CHARACTERS // 2
        if (cut := len(text) - MAX_VALUE_CHARACTERS) > 0:
            return f"{text[:half]}\n[… {cut:,} characters were cut …]\n{text[-half:]}"
        return text

    def left_out(self) -> list[str]:
        counts = {
            "charts": album.left_out + gallery.left_out,
            "tables": self._tables_left_out,
            "pictures": self._pictures_left_out,
        }
        return [
            f"This step made too many {kind} to show: {count} more were left out."
            for kind, count in counts.items()
            if count
        ]

    def take_displays(self) -> tuple[ChartData | TableData, ...]:
        charts = [*album.turn_page(), *gallery.turn_page(), *self._pictures]
        used = itertools.accumulate(len(chart.plot) for _, chart in charts)
        placed: list[tuple[int, ChartData | TableData]] = [*self._tables]
        for (place, chart), size in zip(charts, used, strict=True):
            fits = size <= MAX_PLOT_BYTES_IN_A_STEP
            placed.append((place, chart if fits else replace(chart, plot=b"")))
        return tuple(display for _, display in sorted(placed, key=lambda pair: pair[0]))

    def _add_pictures(self, value: Any) -> None:
        from desktop_agent_sandbox.kernel.looking import picture_of, pictures_of

        is_file = isinstance(value, FileShown)
        for picture in pictures_of(value.path, **value.place) if is_file else [picture_of(value)]:
            if len(self._pictures) < MAX_PICTURES:
                self._pictures.append((next_place(), picture))
            else:
                self._pictures_left_out += 1

    def _add_table(self, table: Any, value: Any) -> None:
        from desktop_agent_sandbox.grids import flattened, grid_of

        frame = flattened(table)
        rows, columns = frame.shape
        self._texts.append(_table_text(frame))
        used = sum(len(shown.grid) for _, shown in self._tables)
        if len(self._tables) >= MAX_TABLES or used > MAX_TABLE_BYTES_IN_A_STEP:
            self._tables_left_out += 1
        elif columns:
            # The columns of an index come first.
            shares = () if value is table else _shares_in(value, columns - table.shape[1])
            grid = msgspec.json.encode(replace(grid_of(frame, MAX_TABLE_ROWS), shares=shares))
            self._tables.append((next_place(), TableData(grid, rows, columns)))


def _text_of(value: object) -> str:
    text = repr(value)
    wraps = type(value) in (list, tuple, dict, set) and len(text) <= MAX_VALUE_CHARACTERS
    return pformat(value, width=200, sort_dicts=False) if wraps else text


def _table_text(frame: Any) -> str:
    rows, columns = frame.shape
    text = frame.to_string(
        index=False,
        max_rows=MAX_TEXT_ROWS,
        min_rows=MAX_TEXT_ROWS // 4,
        max_cols=MAX_TEXT_COLUMNS,
        max_colwidth=100,
    )
    shape = f"{rows} row{'s' * (rows != 1)} x {columns} column{'s' * (columns != 1)}"
    return f"{text}\n[{shape}]"


def _library_of(value: object) -> str:
    return str(type(value).__module__).partition(".")[0]


def _is_picture(value: Any) -> bool:
    if type(value).__module__ == "IPython.core.display" and type(value).__name__ == "Image":
        return isinstance(value.data, bytes)
    return _library_of(value) == "PIL" and isinstance(value, sys.modules["PIL.Image"].Image)


def _table_of(value: Any) -> Any:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        return value
    if _library_of(value) == "pandas" and type(value).__name__ == "Styler":
        return value.data
    return None


def _shares_in(styler: Any, first: int) -> tuple[int, ...]:
    """The columns in which a Styler writes a quarter as 25%."""
    rows, columns = styler.data.shape

    def is_share(column: int) -> bool:
        with suppress(Exception):
            writers = {styler._display_funcs[row, column] for row in range(min(rows, 100))}
            return all(re.fullmatch(r"\+?25([.,]0+)? ?%", write(0.25)) for write in writers)
        return False

    return tuple(first + column for column in range(columns) if rows and is_share(column))


def _figure_of(value: Any) -> Any:
    figures = sys.modules.get("matplotlib.figure")
    if _library_of(value) == "seaborn":
        value = getattr(value, "figure", None)
    return value if figures and isinstance(value, figures.Figure) else None


def _is_plotting_debris(value: Any, depth: int = 0) -> bool:
    """What plotting calls return: artists, or lists and arrays with artists among them."""
    if _library_of(value) in ("matplotlib", "mpl_toolkits", "seaborn"):
        return True
    if type(value).__name__ == "ndarray" and value.dtype == object:
        value = list(value.flat[:3])
    elif type(value) is dict:
        value = list(itertools.islice(value.values(), 3))
    elif type(value).__name__ == "Series" and value.dtype == object:
        value = list(value.iloc[:3])
    return (
        depth < 3
        and type(value) in (list, tuple)
        and any(_is_plotting_debris(item, depth + 1) for item in value[:3])
    )
