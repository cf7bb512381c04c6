"""Where in its code a script or a run holds figures that it did not work out."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from desktop_agent.checks.evidence import Doubt, Evidence, WorkStep
from desktop_agent.checks.figures.answer import NAMED
from desktop_agent.checks.figures.claims import written_numerals
from desktop_agent.checks.figures.flow import significant_digits
from desktop_agent.checks.figures.outputs import Origin, Work
from desktop_agent.events import ScriptBegan
from desktop_agent_sandbox.protocol.text import some_of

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


def script_doubts(evidence: Evidence) -> Iterator[Doubt]:
    """A script's answer may hold only a part of what it printed, so its other results count too."""
    if not any(evidence.run.recorder.in_run(ScriptBegan)):
        return
    # The answer's own doubt has said that this script holds such figures.
    if any(figure.step is None and figure.mark == "typed" for figure in evidence.figures):
        return
    captions = {step.start.step: step.start.caption for step in evidence.steps}
    found = [
        each
        for each in typed_in(evidence.steps, evidence.given)
        if not each.copied and _is_amount(each.text)
    ]
    if found:
        texts = some_of(list(dict.fromkeys(each.text for each in found)), NAMED)
        yield Doubt(
            f"The script's results hold figures that are typed into it, and do not follow your "
            f"data: {texts}. See line {found[0].line} of the step “{captions[found[0].step]}”."
        )


def _is_amount(text: str) -> bool:
    """Unlike a rate or a round limit, which a script may well keep from month to month."""
    sizes = (each.size for each in written_numerals(text))
    return any(size >= 10 and significant_digits(size) > 2 for size in sizes)


def _origins(work: Work, steps: Sequence[WorkStep]) -> Iterator[Origin]:
    for output in work.outputs:
        for printed in islice(output.numerals, NUMBERS_SEARCHED if output.may_hold_typed else 0):
            if origin := work.origin(output, printed):
                yield origin
    for path in {file.path for step in steps for file in step.result.files}:
        yield from work.typed_into(path)
