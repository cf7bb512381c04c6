"""Asking the engines, and deciding which of their results can be trusted."""

import re
import time
from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import combinations
from typing import NamedTuple

from desktop_agent_sandbox.workbook.calculation.book import Book, Formula
from desktop_agent_sandbox.workbook.calculation.dependencies import Dependencies
from desktop_agent_sandbox.workbook.calculation.engines.processes import (
    ENGINES,
    QUICK_ENGINES,
    Answers,
    ask,
)
from desktop_agent_sandbox.workbook.calculation.engines.questions import Asked, Question
from desktop_agent_sandbox.workbook.calculation.patterns import Pattern
from desktop_agent_sandbox.workbook.calculation.pitfalls import (
    computes_on_a_range,
    has_fractions,
    unknowable,
)
from desktop_agent_sandbox.workbook.calculation.values import Error, Place, Result, alike, spread
from desktop_agent_sandbox.workbook.calculation.writing import for_engines

# By the clock, with room for a busy computer. Each engine also has its limit on processor time.
SECONDS = 120
# Past this many cells read, formulon is asked only about what the others leave open.
_LIGHT_WORK = 1_000_000
# Where one engine alone can finish a long filled range, another must confirm this much of it.
_SAMPLE = 100


class Model:
    """A workbook with its dependencies, from which questions for the engines are made."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self.uses = uses = Dependencies(book)
        # Other formulas can tell these from constants: a subtotal skips subtotals, for one.
        self._live = uses.calling("SUBTOTAL", "AGGREGATE")
        if uses.calling("ANCHORARRAY"):
            self._live |= {place for place, each in book.formulas.items() if each.kind == "spill"}
        if uses.calling("ISFORMULA", "FORMULATEXT"):
            self._live = set(book.formulas)

    def question(
        self, wanted: Collection[Place], known: Mapping[Place, Result], now: datetime
    ) -> Question:
        asked, book = {}, self.book
        for place in {*wanted, *self._live}:
            formula, functions = book.formulas[place], self.uses.inputs(place).functions
            if formula.kind != "dataTable":
                size = None if formula.kind == "spill" else (formula.height, formula.width)
                asked[place] = Asked(size, frozenset(f for f in functions if f[0].isalpha()))
        filled: set[Place] = set()
        if any(each.size is None for each in asked.values()):
            filled.update(book.constants, book.formulas)
            for place in book.formulas:
                if place not in asked:
                    filled.update(cell for cell, _ in spread(place, known.get(place, ())))
                elif asked[place].size:
                    filled.update(book.cells_of(place))
        return Question(for_engines(book, known, asked), asked, filled, now)

    def cells_at_stake(self, place: Place, answers: Answers) -> set[Place]:
        """Those that a formula fills, or would fill if any engine were right."""
        spills = (spread(place, results.get(place, ())) for results in answers.values())
        return {*self.book.cells_of(place), *(cell for spill in spills for cell, _ in spill)}


class Trial(NamedTuple):
    """Formulas of the original workbook, whose stored results the engines should reproduce."""

    model: Model
    formulas: set[Place]
    # Those of them that the edit left as they were.
    unchanged: set[Place]


class Jury:
    """Judges the engines' results for one workbook."""

    def __init__(self, model: Model, trial: Trial | None) -> None:
        self._model, self._trial = model, trial
        self._now = datetime.now().replace(microsecond=0)
        self._deadline = time.monotonic() + SECONDS
        self._tried: set[str] = set()
        # The engines that reproduced every result, and each pattern that one got wrong.
        self._proven: set[str] = set()
        self._failed: set[tuple[str, Pattern]] = set()

    def settle(self, wanted: set[Place], known: dict[Place, Result]) -> dict[Place, Result]:
        """The results of those `wanted` that can be trusted.

        Each round makes constants of what is settled. So an engine that failed on one formula, or
        ran out of work, can still confirm the formulas that use it.
        """
        model, settled, is_stuck = self._model, dict[Place, Result](), False
        while (left := wanted - settled.keys()) and time.monotonic() < self._deadline:
            question = model.question(left, known | settled, self._now)
            asks_all = is_stuck or model.uses.cells_read(question.asked) <= _LIGHT_WORK
            answers = self._ask(ENGINES if asks_all else QUICK_ENGINES, question)
            agreed = self._agreed(question.asked, answers, known | settled)
            doubtful = {*left, *question.asked} - agreed.keys()
            cells = [cell for place in doubtful for cell in model.cells_at_stake(place, answers)]
            new = left - doubtful - model.uses.dependents(cells, model.book.formulas)
            settled |= {place: agreed[place] for place in new}
            is_stuck = not any(
                place not in results or not alike(results[place], agreed[place])
                for results in answers.values()
                for place in new
            )
            if is_stuck and asks_all:
                break
        return settled

    def _ask(self, engines: Collection[str], question: Question) -> Answers:
        trial = self._trial
        if not trial or self._tried >= set(engines):
            return ask(engines, [question], self._deadline)[0]
        self._tried.update(engines)
        test = trial.model.question(trial.formulas, trial.model.book.results, self._now)
        answers, marks = ask(engines, [question, test], self._deadline)
        book = trial.model.book
        for engine, results in marks.items():
            given = trial.formulas & results.keys()
            wrong = {place for place in given if not alike(results[place], book.results[place])}
            if given == trial.formulas and not wrong:
                self._proven.add(engine)
            # The fault is where it went wrong first, not in what follows from that.
            cells = (c for place in trial.formulas - (given - wrong) for c in book.cells_of(place))
            wrong -= trial.model.uses.dependents(cells, trial.formulas)
            self._failed |= {(engine, book.formulas[place].pattern) for place in wrong}
        return answers

    def _agreed(
        self, asked: Collection[Place], answers: Answers, known: dict[Place, Result]
    ) -> dict[Place, Result]:
        formulas, agreed, lone = self._model.book.formulas, {}, {}
        seen = {
            place: result for each in (*answers.values(), known) for place, result in each.items()
        }
        blind = unknowable(self._model.book, self._model.uses, seen)
        confirmed, disputed = Counter[tuple[Pattern, object]](), {}
        for place in asked:
            pattern = formulas[place].pattern
            votes = {
                engine: results[place]
                for engine, results in answers.items()
                if place in results and (engine, pattern) not in self._failed
            }
            is_old = self._trial is not None and place in self._trial.unchanged
            proven = [votes[engine] for engine in votes if is_old and engine in self._proven]
            if place not in blind and (result := _majority(formulas[place], votes)):
                agreed[place] = result
                confirmed[pattern, _kind(result)] += 1
            elif proven and all(alike(proven[0], other) for other in proven):
                agreed[place] = proven[0]
            elif len(votes) == 1:
                (lone[place],) = votes.values()
            elif votes:
                disputed[place] = pattern
        # A dispute that only follows from an unfinished cell says nothing against a pattern.
        cells = (c for place in {*asked} - agreed.keys() for c in self._model.book.cells_of(place))
        follow = self._model.uses.dependents(cells, asked) if lone and disputed else ()
        barred = {pattern for place, pattern in disputed.items() if place not in follow}
        for place, result in lone.items():
            pattern = formulas[place].pattern
            if confirmed[pattern, _kind(result)] >= _SAMPLE and pattern not in barred:
                agreed[place] = result
        if self._model.book.rounds_as_shown:
            return {place: each for place, each in agreed.items() if not has_fractions(each)}
        return agreed


def _majority(formula: Formula, votes: dict[str, Result]) -> Result | None:
    """What two engines agree on, unless the third dissents in a way that is often right."""
    result = next((a for a, b in combinations(votes.values(), 2) if alike(a, b)), None)
    for engine, vote in votes.items():
        if not result or vote is result or alike(vote, result):
            continue
        is_error = isinstance(vote[0][0], Error)
        # Different gaps can end in the same error.
        if isinstance(result[0][0], Error) and not is_error:
            return None
        # Engines guess at what an argument that is left out means.
        if not is_error and re.search(r", *[,)]", formula.pattern.text):
            return None
        # Only formulon takes one cell of a range where Excel does.
        may_intersect = not formula.kind and (not is_error or computes_on_a_range(formula.pattern))
        if engine == "formulon" and may_intersect:
            return None
    return result


def _kind(result: Result) -> object:
    """Agreeing on numbers says nothing of the lookups that found none."""
    value = result[0][0]
    return value if isinstance(value, Error) or not value else type(value)
