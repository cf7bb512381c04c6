"""Where a script stops at the latest period by counting up to it, as `files[:3]` does in March.

The changed copy cannot show this if another line reads the next period: a part of a total moves as
the whole does.
"""

import ast
import re

from desktop_agent.presets.literals import Literal, Script
from desktop_agent.presets.typed_periods import MONTHLY, unit_in
from desktop_agent.scripts.standstill import LISTS_FILES
from desktop_agent_sandbox.protocol.periods import Unit

CALCULATES = re.compile(r"sum\(|mean\(|concat|append|groupby|plot|\+=|\.to_(?!string)|write")
RANKS = re.compile(r"sort_values|nlargest|nsmallest|reverse|ascending|::-1")


def stops_at_latest(script: Script, literal: Literal, count: int, number: int, unit: Unit) -> bool:
    """There are `count` periods so far, and the latest has that `number` in its year."""
    value, statement = literal.value, literal.statement
    if not (isinstance(statement, ast.Assign) or CALCULATES.search(ast.unparse(statement))):
        return False
    match literal.around:
        case (ast.Slice(lower, upper), ast.Subscript(whole), *_) if upper is literal.node:
            by_label = ast.unparse(whole).endswith(".loc")
            from_start = lower is None or getattr(lower, "value", None) in (0, number - count + 1)
            is_last = from_start and value == (number if by_label else count)
            return is_last and _is_by_period(script, whole, unit)
        case (ast.Call(ast.Attribute(whole, "head")), *_):
            return value == count and _is_by_period(script, whole, unit)
        case (ast.Call(ast.Name("range"), ends), loop, *_) if ends[-1] is literal.node:
            is_last = value == (number + 1 if ends[1:] else count)
            return is_last and _picks_periods(script, loop, statement, unit)
        case (ast.keyword("periods"), ast.Call(keywords=others), *_):
            from_start = literal.call.endswith("_range") and all(k.arg != "end" for k in others)
            call = ast.unparse(literal.around[1])
            return value == count and from_start and bool(re.search(r"\((start=)?'\d{4}", call))
        case (ast.Compare(left, [ast.Lt()]), *_) if not literal.is_condition:
            return value == number + 1 and unit_in(ast.unparse(left)[-12:]) == unit
    return False


def _is_by_period(script: Script, node: ast.expr, unit: Unit) -> bool:
    """Whether it is the files, or totals for each period, in their own order."""
    code = ast.unparse(node)
    if name := re.fullmatch(r"(\w+)(?:\.i?loc|\.values|\.index)?", code):
        code = " ".join(re.findall(rf"(?m)^\s*{name[1]}\s*=(.*)", script.code))
    keys = re.findall(r"\.(?:groupby|resample)\(([^)]*)", code)
    if keys:
        is_listed = any(unit_in(MONTHLY.sub(" month ", key)) == unit for key in keys)
    else:
        is_listed = bool(LISTS_FILES.search(code.replace("*", ""))) and "read" not in code
    return is_listed and not RANKS.search(code)


def _picks_periods(script: Script, loop: ast.AST, statement: ast.AST, unit: Unit) -> bool:
    """Whether a loop's counter chooses a file or a period."""
    if not isinstance(loop, ast.For | ast.comprehension):
        return False
    counter = re.escape(ast.unparse(loop.target))
    for node in ast.walk(statement):
        match node:
            case ast.Subscript(whole, index) if re.fullmatch(counter, ast.unparse(index)):
                if _is_by_period(script, whole, unit):
                    return True
            case ast.Compare(left, [ast.Eq()], [right]) if re.fullmatch(
                counter, ast.unparse(right)
            ):
                if unit_in(ast.unparse(left)) == unit:
                    return True
            case ast.JoinedStr() if re.search(
                rf"\d\d[-_]?0?{{{counter}\b.*\.\w+'$", ast.unparse(node)
            ):
                return True
    return False
