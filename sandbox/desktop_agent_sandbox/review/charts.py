"""The charts that an edit added, altered or broke. Those that it lost are counted elsewhere."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from desktop_agent_sandbox.review.formulas import Move, follows
from desktop_agent_sandbox.workbook.charts import Chart

# Ways to tell that two are the same chart, the surest first.
_LIKENESSES: tuple[Callable[[Chart], object], ...] = (
    lambda chart: chart,
    lambda chart: (chart.sheet, chart.name),
    lambda chart: chart.references,
    lambda chart: chart.name,
    lambda chart: chart.sheet,
    lambda chart: None,
)


def chart_changes(
    old: Sequence[Chart], new: Sequence[Chart], moves: Mapping[str | None, Move], shifted: bool
) -> Iterator[tuple[str, str]]:
    """For each change, what it is counted as and a sentence that names the chart."""
    waiting, added = list(old), list(new)
    for likeness in _LIKENESSES:
        for was in list(waiting):
            now = next((each for each in added if likeness(each) == likeness(was)), None)
            if now:
                waiting.remove(was)
                added.remove(now)
                yield from _changes(was, now, moves, shifted)
    for chart in added:
        yield "chart added", f"{_named(chart)} was added."


def _changes(
    old: Chart, new: Chart, moves: Mapping[str | None, Move], shifted: bool
) -> Iterator[tuple[str, str]]:
    was, now = ",".join(old.references), ",".join(new.references)
    # Each of a chart's references names its sheet.
    followed = follows(was, now, None, moves)
    if now.count("#REF!") > was.count("#REF!"):
        yield "chart broken", f"{_named(new)} refers to cells that are gone."
    elif was == now and shifted and not followed:
        yield "chart stale", f"{_named(new)} still draws the places where its cells used to be."
    move = moves.get(old.sheet)
    differences = {
        f"its title, which was “{old.title}”" if old.title else "its title": old.title != new.title,
        "its sheet": new.sheet != (move.new_name if move else old.sheet),
        "its type": old.kinds != new.kinds,
        "the cells that it draws": was != now and not followed,
        "its formatting": old.formatting != new.formatting
        and (old.kinds, len(old.references)) == (new.kinds, len(new.references)),
    }
    if altered := [what for what, differs in differences.items() if differs]:
        yield "chart altered", f"{_named(new)} was altered: {'; '.join(altered)}."


def _named(chart: Chart) -> str:
    return f"Chart “{chart.name[:60]}” on “{chart.sheet}”"
