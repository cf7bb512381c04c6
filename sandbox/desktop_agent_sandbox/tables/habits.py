"""How files of one shape are written. What one file's cells leave open, another's may settle."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Literal, NamedTuple


class Question(NamedTuple):
    about: Literal["decimal", "dayfirst", "codes"]
    # For the decimal mark, the separator that it goes with. For codes, the column.
    of: str | None = None


class Weight(IntEnum):
    NONE = 0
    HINT = 1
    LIKELY = 2
    PROOF = 3


class Sign(NamedTuple):
    """What a table's cells say to a question."""

    question: Question
    weight: Weight = Weight.NONE
    # The mark, whether the day is first, or how many digits the codes have (0 if that varies).
    answer: str | int | None = None


Habits = Mapping[Question, Sign]


def agreed(signs: Iterable[Sign]) -> Habits:
    """The weightiest sign on each question, unless another as weighty contradicts it."""
    by_question = defaultdict(set)
    for sign in signs:
        by_question[sign.question].add(sign)
    habits = {}
    for question, own in by_question.items():
        weight = max(sign.weight for sign in own)
        best = [sign for sign in own if sign.weight == weight]
        if weight and len(best) == 1:
            habits[question] = best[0]
    return habits


def open_questions(signs: Iterable[Sign]) -> dict[Question, Weight]:
    """What a table does not prove, and how much its own cells say to it."""
    weights = {sign.question: sign.weight for sign in sorted(signs, key=lambda sign: sign.weight)}
    return {question: weight for question, weight in weights.items() if weight < Weight.PROOF}


def lessons(signs: Iterable[Sign], habits: Habits) -> Habits:
    """The habits that say more than a table's own signs do."""
    return {
        question: habits[question]
        for question, weight in open_questions(signs).items()
        if question in habits and habits[question].weight > weight
    }
