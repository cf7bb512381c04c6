"""The axes of a chart that the window draws: where a value or a label goes, and the ticks."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from desktop_agent.history.cell_text import exact, month_text
from desktop_agent_sandbox.protocol.tables import Cell
from desktop_agent_ui.charts.data import label_text

TICKS = 5


class Values:
    """An axis of numbers. A place on it runs from 0 to 1."""

    def __init__(self, values: Sequence[float], from_zero: bool, logarithmic: bool = False) -> None:
        low, high = min(values, default=0), max(values, default=1)
        self._is_logarithmic = logarithmic and low > 0
        if self._is_logarithmic:
            first, last = math.ceil(math.log10(low)) - 1, math.ceil(math.log10(high))
            step = -(-(last - first) // 8)
            self.ticks = [10.0**power for power in range(first, last + step, step)]
            return
        if from_zero or low == high:
            low, high = min(low, 0), max(high, 0)
        rough = (high - low) / TICKS or 1
        power = 10.0 ** math.floor(math.log10(rough))
        size = next(power * each for each in (1, 2, 5, 10) if power * each >= rough * 0.8)
        first = math.floor(low / size)
        last = max(math.ceil(high / size), first + 1)
        self.ticks = [at * size for at in range(first, last + 1)]

    def place(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        if self._is_logarithmic:
            return math.log(max(value, low) / low) / math.log(high / low)
        return (value - low) / (high - low)

    def named(self, whole: float = 0) -> list[tuple[float, str]]:
        """Each tick's place and text. `whole` is the value that is called 100%, if any is."""
        return [
            (self.place(tick), f"{exact(tick / whole * 100)}%" if whole else exact(tick))
            for tick in self.ticks
        ]


class Labels:
    """An axis of labels. Dates and numbers keep their distances, unless each is to have a slot."""

    def __init__(self, labels: list[Cell], dated: bool, in_slots: bool) -> None:
        self.slot = 1 / len(labels)
        self.places = {label: (at + 0.5) * self.slot for at, label in enumerate(labels)}
        is_monthly = dated and all(str(label)[7:] == "-01" for label in labels)
        name = month_text if is_monthly else label_text
        numbers = None if in_slots else _as_numbers(labels, dated)
        if numbers and (span := max(numbers) - (low := min(numbers))):
            spread = (0.03 + 0.94 * (number - low) / span for number in numbers)
            self.places = dict(zip(labels, spread, strict=True))
        self.ticks = sorted((place, name(label)) for label, place in self.places.items())
        if numbers and not dated and not all(isinstance(label, int) for label in labels):
            axis = Values(numbers, from_zero=False)
            self.places = dict(zip(labels, map(axis.place, numbers), strict=True))
            self.ticks = axis.named()


def _as_numbers(labels: list[Cell], dated: bool) -> list[float] | None:
    if dated:
        with suppress(ValueError, TypeError):
            return [(datetime.fromisoformat(str(x)) - datetime.min).total_seconds() for x in labels]
    numbers = [float(label) for label in labels if isinstance(label, int | float)]
    return numbers if len(numbers) == len(labels) else None
