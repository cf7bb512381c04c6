"""What a task's steps put out, and for each number there, whether it was typed into the code."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.figures.claims import (
    Claim,
    possible_leads,
    size_as_claimed,
    written_numerals,
)
from desktop_agent.checks.figures.flow import DATA, Flow, Literal, Step, Value, joined, roots
from desktop_agent.checks.figures.labels import Layout
from desktop_agent.checks.figures.prose import printed_figures
from desktop_agent.checks.figures.python_flow import Python
from desktop_agent.checks.figures.text_flow import follow_script, follow_sql
from desktop_agent.checks.numerals import Numeral, PrintedNumerals
from desktop_agent.events import StepResult

# The step in which a script is given the person's choices.
PARAMETERS_CAPTION = "Set the parameters"
Pieces = list[str | Value]


class Origin(NamedTuple):
    """Where a number came from, if it was not worked out from data."""

    # What was typed. Empty for a caption's number, a threshold, or a number of the person's.
    typed: frozenset[Literal] = frozenset()
    # Whether earlier steps had worked out all of that.
    copied: bool = False
    # Whether the number stands in the code as it is.
    as_typed: bool = True

    @property
    def is_doubtful(self) -> bool:
        return bool(self.typed) and not self.copied


class Output:
    """One step's printed or shown text, with the values that its code put there."""

    def __init__(self, step: int, text: str, values: Sequence[Value] = (), code: str = "") -> None:
        self.step = step
        self.text = text
        self.code = code
        self.layout = Layout(text)
        self._values = values

    @cached_property
    def numerals(self) -> PrintedNumerals:
        return PrintedNumerals(printed_figures(self.text))

    @cached_property
    def may_hold_typed(self) -> bool:
        return any(value.literals for value in self._values)

    def value_at(self, printed: Numeral) -> Value | None:
        """What the code put there. None for a number in a caption."""
        row, column = self.layout.place(printed.start)
        line = self.layout.lines[row]
        fits = [
            (sum(len(each) for each in form if isinstance(each, str)), piece, whole)
            for form, whole in self._forms
            if (piece := _piece_at(form, line, column)) is not None
        ]
        if not fits:
            return self._any_blank
        best = max(length for length, *_ in fits)
        chosen = [(piece, whole) for length, piece, whole in fits if length == best]
        if all(isinstance(piece, Value) for piece, _ in chosen):
            return joined(piece for piece, _ in chosen if isinstance(piece, Value))
        every = joined(whole for _, whole in chosen).literals
        found = [each for each in equal_to(printed, every) if each.beside is not None]
        in_caption = re.match(r"[^.:]*:", line[column + printed.end - printed.start :])
        if in_caption and not (printed.money and found and found[0].is_distinct):
            found = [each for each in found if each.announced or each.is_distinct]
        return Value(literals=frozenset(found)) if found else None

    @cached_property
    def _forms(self) -> list[tuple[Pieces, Value]]:
        """The lines that the code prints, where they have words to know them by."""
        return [
            (form, value)
            for value in dict.fromkeys(each._replace(constant=None) for each in self._flat)
            for form in _lines(value.pieces)
            if any(isinstance(each, str) and re.search(r"\w", each) for each in form)
        ]

    @cached_property
    def _flat(self) -> list[Value]:
        return [_in_pieces(value) for value in self._values]

    @cached_property
    def _any_blank(self) -> Value:
        blanks = [each for value in self._flat for each in value.pieces if isinstance(each, Value)]
        return joined(blanks) if blanks else DATA


class Work:
    """A task's steps, followed in their order. `tables` gives the cells that a step showed."""

    def __init__(
        self,
        steps: Sequence[WorkStep],
        given: str,
        tables: Callable[[StepResult], str] = lambda _: "",
    ) -> None:
        self.flow = Flow()
        self.outputs: list[Output] = []
        self._given = [(each.size, each.percent) for each in written_numerals(given)]
        self._copied: dict[Literal, bool] = {}
        self._python = Python()
        self._returned: set[str] = set()
        for _, start, result in steps:
            step = Step(start.step, self.flow, (read.path for read in result.reads))
            before = dict(self.flow.files)
            self._follow(start.tool, start.code, start.caption, step)
            self._note_files(result, step, before)
            if start.tool != "python":
                self._returned.add(repr(result.value or result.stdout))
            if result.status == "ok":
                counted = (read for read in result.reads if self.flow.read(read.path).from_data)
                rows = "\n\n".join(f"{read.rows} rows" for read in counted if read.rows is not None)
                shown = "\n\n".join(filter(None, [result.value, tables(result)]))
                texts = [(result.stdout, step.printed), (shown, step.shown), (rows, [])]
                saves = (save for save in result.saves if self.flow.read(save.path).from_data)
                texts += [(save.results, []) for save in saves]
                self.outputs += [Output(start.step, *each, start.code) for each in texts if each[0]]

    def origin(self, output: Output, printed: Numeral) -> Origin | None:
        """None if the number was worked out from data."""
        if not output.may_hold_typed:
            return None
        if (value := output.value_at(printed)) is None:
            return Origin()
        equal = equal_to(printed, value.literals)
        if not value.from_data:
            return self.origin_of(equal or value.literals, bool(equal)) if value.literals else None
        # Among data, only what is surely typed counts.
        origin = self.origin_of([each for each in equal if not each.is_plain])
        return origin if origin.typed else None

    def origin_of(self, literals: Iterable[Literal], equal: bool = True) -> Origin:
        """`equal` says that they are the number itself, and not only what it is made of."""
        every = list(literals)
        as_typed = equal and any(not each.made_of for each in every)
        parts = {each for each in every if not each.made_of} if as_typed else roots(every)
        typed = {each for each in parts if not self._is_given(each, as_typed)}
        if as_typed:
            typed = {each for each in typed if not self._is_setting(each)}
        else:
            chosen = {each for each in typed if not (each.is_plain or each in self.flow.settings)}
            typed = chosen if chosen or typed != parts else typed
        return Origin(frozenset(typed), all(map(self._was_worked_out, typed)), as_typed)

    def typed_into(self, path: str) -> Iterator[Origin]:
        """Of the numbers in a file that the steps wrote, those that data would hardly give."""
        for each in self.flow.read(path).literals:
            if each.is_distinct and (origin := self.origin_of([each])).typed:
                yield origin

    def is_setting(self, size: float, percent: bool) -> bool:
        forms = [size, size / 100, 1 - size / 100, 1 + size / 100] if percent else [size]
        return any(
            math.isclose(each.size, form) and not (percent and each.is_plain)
            for each in self.flow.settings
            for form in forms
        )

    def _is_setting(self, literal: Literal) -> bool:
        if literal.beside is None:
            return literal in self.flow.settings
        # "Rate: 20%" may well be the 0.2 that the code multiplies by. "Refunds: 5" is no `head(5)`.
        is_result = literal.announced and not re.search(
            r"(?i)rate|thresh|limit|cut|vat|tax|alpha|level|factor", " ".join(literal.beside)
        )
        return not is_result and self.is_setting(literal.size, literal.percent)

    def _is_given(self, literal: Literal, as_typed: bool) -> bool:
        for size, percent in self._given:
            forms = [size, size / 100] if percent else [size, size * 100 * literal.percent]
            if percent and not as_typed:
                forms += [1 + size / 100, 1 - size / 100]
            if any(math.isclose(literal.size, form) for form in forms if form or not size):
                return True
        return False

    def _was_worked_out(self, literal: Literal) -> bool:
        if literal not in self._copied:
            self._copied[literal] = False
            numeral = Numeral(
                0, 0, literal.text, literal.size, literal.unit, percent=literal.percent
            )
            reach = literal.unit / 2 if literal.size >= 10 or literal.unit < 1 else 0
            claim = Claim(numeral, (literal.size - reach) * 0.999999999, literal.size + reach)
            earlier = [output for output in self.outputs if output.step < literal.step]
            self._copied[literal] = any(
                not (origin := self.origin(output, printed)) or (origin.typed and origin.copied)
                for output, printed, _ in sightings(claim, earlier)
            )
        return self._copied[literal]

    def _follow(self, tool: str, code: str, caption: str, step: Step) -> None:
        name, _, assigned = code.partition(" = ")
        if tool == "python" and caption == PARAMETERS_CAPTION and "params = {" in code:
            self.flow.variables |= {"params": DATA, "parameters": DATA}
            self._given += [(each.size, each.percent) for each in written_numerals(code)]
        elif tool == "python" and name.isidentifier() and assigned in self._returned:
            self.flow.variables[name] = DATA
        elif tool == "python":
            self._python.follow(code, step)
        elif tool == "sql":
            step.shown.append(value := follow_sql(code, step))
            self.flow.variables["sql_result"] = value
        elif tool in ("bash", "javascript"):
            follow_script(code, step, is_shell=tool == "bash")

    def _note_files(self, result: StepResult, step: Step, before: dict[str, Value]) -> None:
        files = self.flow.files
        for file in result.files:
            if file.kind == "deleted":
                files.pop(file.path, None)
            elif files.get(file.path) is before.get(file.path):
                had = self.flow.read(file.path) if file.kind == "changed" else Value()
                files[file.path] = joined([had, *(step.written or [DATA])])


def sightings(claim: Claim, outputs: Iterable[Output]) -> Iterator[tuple[Output, Numeral, float]]:
    """The printed numbers that could have been written so, each with its size in those terms."""
    leads = possible_leads(claim)
    for output in outputs:
        for printed in output.numerals.starting_with(leads):
            if (size := size_as_claimed(claim, printed, output.text)) is not None:
                yield output, printed, size


def equal_to(numeral: Numeral, literals: Iterable[Literal]) -> list[Literal]:
    """Those that read as this numeral, once they are formatted."""
    reach = numeral.unit / 2 * (1 + 1e-9) + numeral.size * 1e-12
    scales = (1, 100) if numeral.percent else (1,)
    return [
        each
        for each in literals
        if any(abs(each.size * scale - numeral.size) <= reach for scale in scales)
    ]


def _in_pieces(value: Value) -> Value:
    """As text and blanks, without the constants that would make it unhashable."""
    pieces = value.pieces or [value.constant if isinstance(value.constant, str) else value]
    return value._replace(pieces=tuple(p if isinstance(p, str) else _blank(p) for p in pieces))


def _blank(value: Value) -> Value:
    return Value(value.from_data, value.literals)


def _lines(pieces: Iterable[str | Value]) -> list[Pieces]:
    """Text and blanks in turn. Blanks that only spaces part cannot be told apart, and are one."""
    lines: list[Pieces] = [[]]
    for piece in pieces:
        parts: Pieces = [*piece.split("\n")] if isinstance(piece, str) else [piece]
        for number, part in enumerate(parts):
            if number:
                lines.append([])
            line, last = lines[-1], lines[-1][-1] if lines[-1] else None
            if isinstance(part, str) and isinstance(last, str):
                line[-1] = last + part
            elif isinstance(part, Value) and isinstance(last, Value):
                line[-1] = joined([last, part])
            elif isinstance(part, Value) or part.strip():
                line.append(part)
            elif isinstance(last, str):
                line[-1] = last + part
    return lines


def _piece_at(form: Pieces, line: str, column: int) -> str | Value | None:
    """Which piece of the form holds this column. None if the line is not of that form."""
    reached, blank, found = 0, None, None
    for piece in form:
        if isinstance(piece, Value):
            blank = piece
            continue
        text = piece.strip()
        ends = piece is form[-1] and blank
        start = line.rfind(text, reached) if ends else line.find(text, reached)
        if start < 0 or (blank is None and line[reached:start].strip()):
            return None
        if found is None and column < start + len(text):
            found = blank if column < start else piece
        reached, blank = start + len(text), None
    if blank is None and line[reached:].strip():
        return None
    return blank if found is None else found
