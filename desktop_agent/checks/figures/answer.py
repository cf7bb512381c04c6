"""The figures of an answer, and the doubts that they raise."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent.checks.figures.claims import written_numerals
from desktop_agent.checks.figures.known import Known
from desktop_agent.checks.figures.matching import figures_of
from desktop_agent.checks.figures.outputs import Output, Work
from desktop_agent.events import Figure, Mark, ScriptBegan, StepResult, Table
from desktop_agent.history.log import grid_or_empty
from desktop_agent.history.recorder import Recorder
from desktop_agent_sandbox.protocol.tables import Grid
from desktop_agent_sandbox.protocol.text import figure as spelt
from desktop_agent_sandbox.protocol.text import some_of

# Of a larger table, only the rows that the model saw are searched.
CELLS_SEARCHED = 5000
NAMED = 8
# For the person, and for the model. A figure that follows from sound ones raises no doubt.
_DOUBTS: dict[Mark, tuple[str, str]] = {
    "typed": (
        "{figures} {was} typed into the code, not worked out from your data.",
        "Your answer holds a figure that was typed into code, or comes only from values that were. "
        "Work it out from the files. If you read it from a picture or assumed it, say so.",
    ),
    "not_found": (
        "No step worked out {figures}.",
        "Your answer holds a figure that no step has shown. Work it out, or leave it out.",
    ),
    "sign": (
        "The steps gave {figures} with the opposite sign: a rise and a fall may be mixed up.",
        "Your answer gives a figure the opposite sign or direction to the one that a step showed.",
    ),
    "label": (
        "The steps gave {figures} under another name than the answer does: two may be swapped.",
        "Your answer gives a figure to another row or column than a step showed it in.",
    ),
}


def work_of(evidence: Evidence) -> Work:
    return Work(evidence.steps, evidence.given, partial(_cells, recorder=evidence.run.recorder))


def in_answer(evidence: Evidence) -> tuple[Figure, ...]:
    if not written_numerals(evidence.answer):
        return ()
    found = figures_of(evidence.answer, work_of(evidence), Known.of(evidence))
    return tuple(figure for figure, _ in found)


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    for mark, (text, advice) in _DOUBTS.items():
        if marked := [f for f in evidence.figures if f.step is None and f.mark == mark]:
            yield Doubt(worded(text, marked), advice)


def assumed_doubts(evidence: Evidence) -> Iterator[Doubt]:
    """A saved script may keep such an amount, which the person saw when it was saved."""
    quoted = {figure.step for figure in evidence.figures}
    if not any(quoted) or any(evidence.run.recorder.in_run(ScriptBegan)):
        return
    work = work_of(evidence)
    origins = (work.origin_of([each]) for each in work.flow.assumed if each.step in quoted)
    if typed := sorted({each.size for o in origins if o.is_doubtful for each in o.typed}):
        amounts = some_of(list(map(spelt, typed)), NAMED)
        yield Doubt(
            f"The answer rests on {amounts}, typed into the code and not read from your data.",
            "Your code works with an amount that was typed in. Read it from the files, or ask.",
        )


def worded(sentence: str, figures: Sequence[Figure]) -> str:
    texts = list(dict.fromkeys(figure.text for figure in figures))
    return sentence.format(figures=some_of(texts, NAMED), was="were" if texts[1:] else "was")


def check_figures(answer: str, outputs: Mapping[int, str], given: str) -> tuple[Figure, ...]:
    """The figures of a Markdown answer, against outputs that are taken to come from data."""
    work = Work([], given)
    work.outputs += [Output(step, outputs[step]) for step in sorted(outputs)]
    return tuple(figure for figure, _ in figures_of(answer, work, Known(given)))


def step_output(result: StepResult, recorder: Recorder) -> str:
    return "\n".join([result.stdout, result.value, _cells(result, recorder)])


def grid_text(grid: Grid, most_rows: int = CELLS_SEARCHED) -> str:
    """With tabs between its cells, so that each stays beside its row's name."""
    rows = zip(*(column[:most_rows] for column in grid.cells), strict=False)
    lines = [[column.name for column in grid.columns], *rows]
    return "\n".join("\t".join("" if cell is None else str(cell) for cell in row) for row in lines)


def _cells(result: StepResult, recorder: Recorder) -> str:
    return "\n\n".join(
        grid_text(grid_or_empty(recorder.blob(table.blob)))
        for table in result.displays
        if isinstance(table, Table) and table.rows * table.columns <= CELLS_SEARCHED
    )
