"""Where in its code a script or a run holds figures that it did not work out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.figures.outputs import Origin, Work

# Of one output. What was typed in comes early, or is in a short one.
NUMBERS_SEARCHED = 2000


class TypedFigure(NamedTuple):
    text: str
    step: int
    # Counted from 1, in the step's own code.
    line: int
    # That line.
    code: str
    # An earlier step had worked it out. So it is right for now, and wrong once the data changes.
    copied: bool


def typed_in(steps: Sequence[WorkStep], given: str) -> list[TypedFigure]:
    """The numbers typed into these steps that reach what they print, show or write.

    Thresholds, rates and the numbers in `given`, the person's own words, are not among them.
    """
    work = Work(steps, given)
    lines = {step.start.step: step.start.code.split("\n") for step in steps}
    found = {
        (each.step, each.line, each.size): TypedFigure(
            each.text,
            each.step,
            each.line,
            "".join(lines[each.step][each.line - 1 : each.line]).strip(),
            origin.copied,
        )
        for origin in _origins(work, steps)
        for each in sorted(origin.typed, key=lambda each: each.text)
        if not each.is_year
    }
    return [found[place] for place in sorted(found)]


def _origins(work: Work, steps: Sequence[WorkStep]) -> Iterator[Origin]:
    for output in work.outputs:
        for printed in islice(output.numerals, NUMBERS_SEARCHED if output.may_hold_typed else 0):
            if origin := work.origin(output, printed):
                yield origin
    for path in {file.path for step in steps for file in step.result.files}:
        yield from work.typed_into(path)
