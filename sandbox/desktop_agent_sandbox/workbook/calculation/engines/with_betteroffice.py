"""betteroffice: quick and broad. It gives #NUM! past its limit on work, and 0 in a circle."""

import betteroffice_xlsx

from desktop_agent_sandbox.workbook.calculation.engines.questions import Question, read_results
from desktop_agent_sandbox.workbook.calculation.values import Error, Place, Result, Value, address


def answer(question: Question) -> dict[Place, Result]:
    book = betteroffice_xlsx.Workbook.open(question.content)
    done = book.recalculate(now_serial=question.serial)

    def value(place: Place) -> Value | None:
        found = book.value(place[0], address(*place[1:]))
        if isinstance(found, betteroffice_xlsx.CellError):
            return None if done.limited and found.code == "#NUM!" else Error(found.code)
        return None if done.cycles and found == 0 else found

    return read_results(question, value)
