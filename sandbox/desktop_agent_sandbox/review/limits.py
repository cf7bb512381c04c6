"""The bounds on one comparison's time and memory, and on the size of its result."""

import time

SECONDS = 20
MAX_CELLS = 1_500_000
MAX_TEXT_BYTES = 32 * 2**20
MAX_COUNTED_LINES = 5_000_000
MAX_UNPACKED_BYTES = 400 * 2**20
# Past this size, a workbook with no formulas is compared by its values, which is far quicker.
MAX_STYLED_BYTES = 2 * 2**20

LISTED = 500
MARKED = 50_000
MAX_VALUE_LENGTH = 200
MAX_VALUES = 50


class TooLarge(Exception):
    pass


class Deadline:
    def __init__(self) -> None:
        self._end = time.monotonic() + SECONDS

    def check(self) -> None:
        if time.monotonic() > self._end:
            raise TooLarge
