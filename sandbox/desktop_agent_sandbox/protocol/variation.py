"""A changed copy of a script's inputs, as the sandbox describes it to the host."""

import re

from msgspec import Struct

from desktop_agent_sandbox.protocol.periods import Period, Step

# What the amounts of a file are multiplied by. Whole factors keep every total row true, and
# three different ones show which period a result came from.
EARLIER, LATEST, NEXT = 2, 3, 7
# In the name of a table that is only looked up, and whose periods do not move on.
PLANS = re.compile(
    r"(?i)(?<![a-z])(budget|target|forecast|plan|quota|rate|fx|price|pricelist|tariff|calendar"
    r"|holiday|lookup|mapping|template)s?(?![a-z])"
)


class Timeline(Struct, frozen=True):
    """The periods that the inputs covered before they were changed."""

    first: Period
    latest: Period
    step: Step

    @property
    def previous(self) -> Period:
        return self.latest.after(Step(-self.step.months, -self.step.days))

    @property
    def next(self) -> Period:
        return self.latest.after(self.step)


class Variation(Struct, frozen=True):
    """What was changed. Paths are those that the files had before."""

    other_amounts: tuple[str, ...] = ()
    # Pictures, PDFs, files that are too large, and the like.
    unchangeable: tuple[str, ...] = ()
    timeline: Timeline | None = None
    # Every file that has a period in its name and belongs with the latest ones.
    series: tuple[str, ...] = ()
    # The next period's files, each by the latest one, which it joins or replaces.
    added: dict[str, str] = {}
    replaced: dict[str, str] = {}


class LabelledLine(Struct, frozen=True):
    """A row or a column of a sheet whose label is a period."""

    sheet: str
    is_row: bool
    # From 1, as Excel counts.
    number: int
    period: Period
    # The same for the same cells.
    digest: int


class Content(Struct, frozen=True):
    """What one file holds, as far as it can show that a result stood still."""

    text: str = ""
    lines: tuple[LabelledLine, ...] = ()
    sheets: tuple[str, ...] = ()
