"""The check on saved workbooks: errors, losses and uncalculated cells that are still there."""

from collections.abc import Iterable, Iterator

from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent_sandbox.protocol.steps import Save
from desktop_agent_sandbox.protocol.text import counted

# The app's own words. In structure mode a model is told these, and the counts of a save.
BROKEN = "Mend the formulas that give an error or point at the wrong cells, and save again."
LOST = (
    "Unless the analyst asked for that loss, load the original with openpyxl, change only the "
    "cells that must change, and save. If it was asked for, say so in the answer."
)
UNCALCULATED = (
    "Check the uncalculated formulas for a mistake, a circle, or dates stored as text, and use "
    "ordinary functions in any that you wrote. Quote no total that rests on those cells."
)
_MAX_SHOWN = 6


def advice(save: Save) -> str:
    counts = ((BROKEN, save.broken), (LOST, save.losses), (UNCALCULATED, save.uncalculated))
    return " ".join(text for text, count in counts if count)


def in_counts(saves: Iterable[Save]) -> list[str]:
    """The report of each save, with nothing from the data."""
    return list(dict.fromkeys(filter(None, map(_in_counts, saves))))[:_MAX_SHOWN]


def _in_counts(save: Save) -> str:
    counts = (
        (save.edited, "cell edited", "cells edited"),
        (save.moved, "result moved", "results moved"),
        (save.broken, "formula broken", "formulas broken"),
        (save.losses, "kind of loss", "kinds of loss"),
        (save.uncalculated, "formula not calculated", "formulas not calculated"),
        (save.remarks, "sum, chart or pivot to check", "sums, charts or pivots to check"),
    )
    said = ", ".join(counted(*count) for count in counts if count[0])
    return said and f"A workbook was saved: {said}. {advice(save)}".strip()


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    # A file is known by its hash, so a fault follows it when it is copied or renamed.
    saves = [save for step in evidence.steps for save in step.result.saves]
    by_hash = {save.sha256: save for save in saves}
    files = {}
    for step in evidence.steps:
        by_path = {save.path: save for save in step.result.saves}
        for file in step.result.files if step.run == evidence.run.recorder.run else ():
            save = by_hash.get(file.sha256) if file.sha256 else by_path.get(file.path)
            files[file.path] = None if file.kind == "deleted" else save
    for path, save in files.items():
        if save and save.faults:
            yield Doubt(f"{path}: {' '.join(save.faults)}", advice(save), path=path)
