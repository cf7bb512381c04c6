"""cellrune: the one that copes with many lookups. It gives no value where it has a gap."""

from typing import Any

import cellrune

from desktop_agent_sandbox.workbook.calculation.engines.questions import Question, read_results
from desktop_agent_sandbox.workbook.calculation.values import Error, Place, Result, Value, address


def answer(question: Question) -> dict[Place, Result]:
    book = cellrune.Workbook.from_bytes(question.content)
    book.calculate(today_serial=question.serial // 1, now_serial=question.serial)

    def value(place: Place) -> Value | None:
        cell = address(*place[1:])
        page: Any = book.read_range(place[0], cell, cell, compact=True)
        match page["rows"][0][0]:
            # It also says this of a spill that only outgrew its stored size.
            case {"kind": "error", "value": code}:
                return None if code == "#SPILL!" else Error(code)
            case {"kind": "number", "value": number}:
                return float(number)
            case {"value": str() | bool() as found}:
                return found
        return None

    return read_results(question, value)
