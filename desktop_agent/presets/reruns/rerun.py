"""What the checks on a script's run are given."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from msgspec import Struct

from desktop_agent.presets.last_run import Facts
from desktop_agent.presets.reruns.series import (
    Series,
    Table,
    counterpart,
    is_before,
    newest,
    series_of,
)
from desktop_agent_sandbox.protocol.periods import Period


class Rerun(Struct, frozen=True, dict=True):
    """A script's run, beside the last one that had no open warning."""

    code: str
    now: Facts
    # Empty for a script that has not run here.
    before: Facts
    # The request, with the parameters' values in it.
    asked: str = ""
    # The values that the person set to something other than their defaults.
    chosen: str = ""
    # The titles of its charts, and the paths that it wrote.
    titles: Sequence[str] = ()
    written: Sequence[str] = ()
    # The files that it neither read nor made, each with whether it has come since `before`.
    unread: Mapping[str, bool] = {}
    # The warnings that other checks give. One fault is not told twice.
    told: str = ""

    @cached_property
    def pairs(self) -> list[tuple[Series, Series]]:
        """Each series as it is, and as it was. A file that the script edits is in neither."""
        now, before = (
            [kept for each in series_of(facts) if (kept := self._inputs(each))]
            for facts in (self.now, self.before)
        )
        by_name = {table.name: table for series in before for table in series}
        for table in (table for series in now for table in series):
            if old := by_name.get(table.name):
                table.namesake, old.namesake = old, table
        return [(series, counterpart(series, before)) for series in now]

    @cached_property
    def tables(self) -> list[Table]:
        return [table for series, _ in self.pairs for table in series]

    @cached_property
    def old_tables(self) -> list[Table]:
        return [table for _, series in self.pairs for table in series]

    @cached_property
    def main(self) -> tuple[Series, Series]:
        """The series that says which period the run is for."""

        def rank(pair: tuple[Series, Series]) -> tuple[bool, bool, int]:
            series, was = pair
            rows = sum(table.read.rows or 0 for table in series)
            return is_before(newest(was), newest(series)), any(t.period for t in series), rows

        return max((pair for pair in self.pairs if newest(pair[0])), key=rank, default=([], []))

    @property
    def latest(self) -> Period | None:
        return newest(self.main[0])

    @property
    def has_moved_on(self) -> bool:
        """Whether the input has reached a later period."""
        return is_before(newest(self.main[1]), self.latest)

    @property
    def is_replaced(self) -> bool:
        """Whether the input holds one period at a time."""
        is_single = len({table.period for table in self.main[0]}) == 1
        was_single = len({table.period for table in self.main[1]}) == 1
        return is_single and was_single and (self.has_moved_on or self.before.is_replaced)

    @property
    def is_same_job(self) -> bool:
        """Whether the script and its values are those of last time."""
        before, now = self.before, self.now
        return before.script in ("", now.script) and (
            before.values == now.values if before.values else not self.chosen
        )

    def _inputs(self, series: Series) -> Series:
        return [table for table in series if table.path not in self.written]
