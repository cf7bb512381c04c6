"""What a run gave, and whether a script gives the same."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from desktop_agent.checks.figures import check_figures, grid_text
from desktop_agent.events import Answered, Chart, FileChange, StepResult, Table
from desktop_agent.history.log import grid_or_empty
from desktop_agent.presets.differences import same_cell
from desktop_agent_sandbox.protocol.tables import Grid


class Mismatch(Struct, frozen=True):
    # The app's own words, which hold nothing from the data.
    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}" if self.detail else self.kind


class Outputs(Struct, frozen=True):
    printed: list[str]
    tables: list[Grid]
    charts: list[tuple[str, Path]]
    files: dict[str, FileChange]
    # An answer whose figures the steps gave.
    answer: Answered | None = None

    @classmethod
    def of(cls, results: Sequence[StepResult], blob: Callable[[str], Path]) -> "Outputs":
        """What a failed step showed does not count, but the files that it left do."""
        worked = [result for result in results if result.status == "ok"]
        displays = [display for result in worked for display in result.displays]
        return cls(
            printed=[f"{result.stdout}\n{result.value}" for result in worked],
            tables=[grid_or_empty(blob(each.blob)) for each in displays if isinstance(each, Table)],
            charts=[
                (each.title, blob(each.blob if isinstance(each, Chart) else each.page))
                for each in displays
                if not isinstance(each, Table)
            ],
            files=net_changes(results),
        )

    def essentials(self, answer: Answered | None) -> "Outputs":
        """What a clean script must still give, without the looking around that led to it."""
        shows_more = self.tables or self.charts or self.files
        has_figures = answer and any(figure.step for figure in answer.figures)
        last_printed = [text for text in self.printed if text.strip()][-1:]
        ends_in_table = last_printed and last_printed[0].rstrip().endswith(("column]", "columns]"))
        return Outputs(
            printed=[] if shows_more or has_figures else last_printed,
            tables=self.tables[-1:] if ends_in_table or not (has_figures or self.files) else [],
            charts=list(dict(self.charts).items()),
            files=self.files,
            answer=answer,
        )


def net_changes(results: Iterable[StepResult]) -> dict[str, FileChange]:
    """What the steps did in all, so without a file that one made and another deleted."""
    existed: dict[str, bool] = {}
    net: dict[str, FileChange] = {}
    for file in (file for result in results for file in result.files):
        had = existed.setdefault(file.path, file.kind != "created")
        if file.kind != "deleted":
            net[file.path] = msgspec.structs.replace(file, kind="changed" if had else "created")
        elif had:
            net[file.path] = file
        else:
            del net[file.path]
    return net


def mismatches(
    wanted: Outputs,
    got: Outputs,
    same_file: Callable[[str], bool],
    same_picture: Callable[[Path, Path], bool],
) -> Iterator[Mismatch]:
    """A script may show more than was wanted, but may touch no other file."""
    for path, file in wanted.files.items():
        made = got.files.get(path)
        if made is None or (made.kind == "deleted") != (file.kind == "deleted"):
            verb = "deleted or moved" if file.kind == "deleted" else "written"
            yield Mismatch(f"a file was not {verb}", path)
        elif file.kind == "deleted" or (file.sha256 and file.sha256 == made.sha256):
            continue
        elif not same_file(path):
            yield Mismatch("a file has other content", path)
    for path in got.files.keys() - wanted.files.keys():
        yield Mismatch("a file was touched that the run left alone", path)
    for table in wanted.tables:
        if not any(_same_table(table, other) for other in got.tables):
            names = ", ".join(column.name for column in table.columns[:8])
            yield Mismatch("a table is missing or has other values", names)
    for title, png in wanted.charts:
        if not any(same_picture(png, other) for name, other in got.charts if name == title):
            yield Mismatch("a chart is missing or looks different", title)
    had = Counter(map(_gist, _lines(got.printed)))
    if lost := [line for line in _lines(wanted.printed) if not had[_gist(line)]]:
        yield Mismatch("a printed line is missing or differs", lost[0][:200])
    if wanted.answer:
        cells = [grid_text(grid, 500) for grid in got.tables]
        found = check_figures(wanted.answer.text, {1: "\n\n".join([*got.printed, *cells])}, "")
        given = {figure.start for figure in found if figure.step}
        for figure in wanted.answer.figures:
            if figure.step and figure.start not in given:
                yield Mismatch("a figure of the answer is not printed", figure.text)


def _same_table(one: Grid, other: Grid) -> bool:
    def outline(grid: Grid) -> object:
        return grid.rows, [column.name for column in grid.columns], list(map(len, grid.cells))

    return outline(one) == outline(other) and all(
        mine == theirs or all(map(same_cell, mine, theirs))
        for mine, theirs in zip(one.cells, other.cells, strict=True)
    )


def _lines(texts: list[str]) -> list[str]:
    return [line for text in texts for line in text.splitlines() if line.strip()]


def _gist(line: str) -> tuple[str, ...]:
    """Without what varies by chance: addresses in memory, and the order within a set."""
    words = re.findall(r"[^\s,{}]+", re.sub(r"0x[0-9a-f]{6,}", "", line))
    return tuple(sorted(words) if "{" in line and ":" not in line else words)
