"""The check on which files a run read: each once, none overlooked, and none out of date."""

from collections.abc import Iterator

from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent.checks.inputs import doubles, edited, totals, unread
from desktop_agent.checks.inputs.files import Files


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    files = Files(evidence)
    yield from doubles.doubts(files)
    yield from totals.doubts(files)
    yield from unread.doubts(files)
    yield from edited.doubts(files)


def counted_twice(evidence: Evidence) -> set[str]:
    """The paths of tables whose repeats this check warns of, or the person asked to see."""
    files = Files(evidence)
    if doubles.are_sought(files):
        return set(files.entries)
    return {double.extra.path for double in doubles.find(files)}
