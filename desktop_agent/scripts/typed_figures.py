"""The figures that a script would give again whatever its data, because they are typed in."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.checks.figures import typed_in
from desktop_agent.checks.figures.claims import claim_of, written_numerals
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.literals import Literal, Script
from desktop_agent.presets.script import LANGUAGE_NAMES
from desktop_agent.scripts.standstill import NUMBER, Finding, Seen, size_of
from desktop_agent_sandbox.protocol.variation import PLANS

# Such as any formula may hold.
CONSTANTS = {252, 255, 256, 365, 365.25, 366, 1024, 86400, 1.96, 0.975, 0.995, 0.999}
# In SQL or a query, before a number that picks rows.
PICKS = re.compile(r"(?is)(\bselect\b.*(=|\bin\s*\([\d\s,']*)|==)\s*'?$")
SENTENCE = re.compile(r"[^\W\d]{2}.* | .*[^\W\d]{2}")
# As in "Total: 48250", or money that has lost its sign.
AS_AMOUNT = re.compile(r"[:=] \d{3}|.{0,2}\d[\d,]*(,\d{3}|\d\.\d\d)\b")
# Calls whose text is code, or the name of something in the data.
NOT_SAID = {"use_tool", "run_sql", "sql", "query", "execute", "eval", "shell", "strftime", "rename"}
LOOKING_UP = {"map", "merge", "join", "get", "replace", "fillna"}
PICTURES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".heic", ".pdf")
# Among more results than this, a small number could be one by chance.
FEW_RESULTS = 40
ADVICE = "holds a figure that is typed in. It must be worked out from the files."


def typed_figures(
    script: Script,
    steps: Sequence[WorkStep],
    earlier: Sequence[WorkStep],
    given: str,
    before: Seen,
    after: Seen,
) -> list[Finding]:
    """`steps` are the script's, and `earlier` those of the run that it was made of."""
    copied = _copied(steps) | _copied(earlier)
    # What the data gave, and no longer gives once it has changed.
    moved = (_sizes(before.text) - _sizes(after.text)) if after.stopped_at is None else Counter()
    results = moved.keys() | _totals(steps)
    found = [
        _finding(script.line_of(literal, text), text, copied.get(size, ""))
        for literal, text in _held(script, given)
        if _is_distinct(size := size_of(text)) and (size in copied or size in results)
    ]
    return [
        *found,
        *_stated(script, given, moved.keys(), before),
        *_made_by_hand(script, steps, given, before),
    ]


def _made_by_hand(
    script: Script, steps: Sequence[WorkStep], given: str, before: Seen
) -> Iterator[Finding]:
    """Typed numbers that reach the results, though no step had given them."""
    # What a model read off a picture is this month's data, however the code then uses it.
    is_transcribed = any(path.lower().endswith(PICTURES) for path in before.read)
    typed = {
        (each.code, numeral.size)
        for each in typed_in(steps, given)
        for numeral in written_numerals(each.text)
        if numeral.size >= 10 or numeral.unit < 1
    }
    for literal in script.literals:
        if _is_sentence(literal, before) or (_is_lookup(script, literal) and not is_transcribed):
            continue
        for text in _figures(literal):
            line = script.line_of(literal, text)
            is_typed = (script.lines[line - 1].strip(), size_of(text)) in typed
            if is_typed and not _is_code(literal, text):
                yield _finding(line, text, "")


def _is_lookup(script: Script, literal: Literal) -> bool:
    """Whether it is a budget, a fee or the like, which the code applies to the data."""
    if not isinstance(literal.statement, ast.Assign):
        return literal.call in LOOKING_UP
    name = ast.unparse(literal.statement.targets[0])

    def applies(node: ast.AST) -> bool:
        match node:
            case ast.Call(ast.Attribute(table, method), args) if method in LOOKING_UP:
                return name in map(ast.unparse, (table, *args))
            case ast.Subscript(ast.Name(table), key):
                return table == name and not isinstance(key, ast.Constant)
            case ast.BinOp(left, _, right):
                return name in map(ast.unparse, (left, right))
        return False

    is_applied = literal.call in LOOKING_UP or any(map(applies, ast.walk(script.tree)))
    # A score or a rate that the rows which meet a condition are given.
    is_rule = bool(re.search(r"\[.*[<>]", name))
    return is_applied or is_rule or bool(PLANS.search(name))


def _stated(script: Script, given: str, moved: Set[float], before: Seen) -> Iterator[Finding]:
    """Figures in the script's sentences, however they are spelt or rounded."""
    said = [each for each in script.literals if _is_sentence(each, before)]
    used = {numeral.size for numeral in written_numerals(given)}
    for each in {*script.literals} - {*said}:
        for size in _sizes(str(each.value)):
            # A rate is written 0.175, 1.175 or 0.825 in code, and 17.5% in a label.
            used |= {size, round(size * 100, 6), round(abs(size - 1) * 100, 6)}
    for literal in said:
        text = str(literal.value)
        for numeral in written_numerals(text):
            size, claim = numeral.size, claim_of(numeral, text)
            digits = len(numeral.digits.strip("0.,").replace(".", "").replace(",", ""))
            if size in used or size in CONSTANTS or digits < 2:
                continue
            is_amount = numeral.money or numeral.scaled or (numeral.percent and numeral.unit < 1)
            is_amount |= bool(AS_AMOUNT.match(text, max(numeral.start - 2, 0)))
            scales = (1, 100) if numeral.percent else (1,)
            is_copied = len(moved) <= FEW_RESULTS and any(
                claim.low <= each * scale <= claim.high for each in moved for scale in scales
            )
            if is_amount or (is_copied and size not in (12, 24, 52) and size % 5):
                figure = text[numeral.start : numeral.end]
                yield _finding(script.line_of(literal, figure), figure, "")


def _is_sentence(literal: Literal, before: Seen) -> bool:
    """Whether it is words for the person, which one of the script's results holds."""
    text = literal.value
    if not (isinstance(text, str) and SENTENCE.search(text)) or literal.call in NOT_SAID:
        return False
    picks = isinstance(literal.around[0], ast.Subscript | ast.Compare | ast.List | ast.Dict)
    return not picks and text.strip() in before.text


def copied_from_tools(script: Script, earlier: Sequence[WorkStep], given: str) -> list[Finding]:
    """Those of `typed_figures` that show with no trial, and so with no further call of a tool."""
    copied = {size: tool for size, tool in _copied(earlier).items() if tool not in LANGUAGE_NAMES}
    return [
        _finding(script.line_of(literal, text), text, copied[size])
        for literal, text in _held(script, given)
        if _is_distinct(size := size_of(text)) and size in copied
    ]


def _held(script: Script, given: str) -> list[tuple[Literal, str]]:
    """The script's numbers, without the person's own and without codes."""
    held = [(each, text) for each in script.literals for text in _figures(each)]
    allowed = {size_of(text) for each, text in held if _is_code(each, text)} | _sizes(given).keys()
    return [(each, text) for each, text in held if size_of(text) not in allowed]


def _finding(line: int, text: str, tool: str) -> Finding:
    if tool and tool not in LANGUAGE_NAMES:
        advice = "holds a figure from a tool. It must compute with what `use_tool` returns."
        return Finding(line, f"holds {text}, copied from what the tool “{tool}” returned.", advice)
    return Finding(line, f"holds {text}, which is typed in and so would never change.", ADVICE)


def _figures(literal: Literal) -> list[str]:
    """Not an option such as `dpi=144`, nor a limit."""
    is_option = isinstance(literal.around[0], ast.keyword) and isinstance(literal.value, int)
    return [] if is_option or _is_limit(literal) else NUMBER.findall(str(literal.value))


def _is_limit(literal: Literal) -> bool:
    """Whether it bounds a band, or is one of several limits that are tried in turn."""
    is_tried = any(
        isinstance(each, ast.For | ast.comprehension) and each.iter is literal.around[0]
        for each in literal.around[1:2]
    )
    is_compared = any(isinstance(node, ast.Compare) for node in ast.walk(literal.statement))
    return literal.call == "cut" or (is_tried and is_compared)


def _is_code(literal: Literal, text: str) -> bool:
    """Whether it names something, as an account's number does."""
    if "." in text:
        return False
    if isinstance(literal.value, str) and literal.value != text:
        is_path = re.search(r"\.[a-z]{2,7}$", literal.value)
        return bool(is_path or PICKS.search(literal.value.partition(text)[0]))
    nearest = literal.around[0]
    is_key = isinstance(nearest, ast.Subscript) or literal.node in getattr(nearest, "keys", ())
    is_compared = any(
        isinstance(each, ast.Compare) and isinstance(each.ops[0], ast.Eq | ast.NotEq | ast.In)
        for each in literal.around[:2]
    )
    picks = is_key or is_compared or literal.call in ("isin", "eq", "startswith", "drop")
    return text.startswith("0") or (picks and not isinstance(literal.statement, ast.Assert))


def _is_distinct(size: float) -> bool:
    """Not a year or a round number, which code may well hold by chance."""
    digits = len(f"{size:.6f}".replace(".", "").strip("0"))
    is_year = size.is_integer() and 1900 <= size <= 2100
    return digits > 2 and not is_year and size not in CONSTANTS


def _sizes(text: str) -> Counter[float]:
    return Counter(map(size_of, NUMBER.findall(text)))


def _copied(steps: Sequence[WorkStep]) -> dict[float, str]:
    """Each number that a step gave before any code held it, with that step's tool."""
    written: set[float] = set()
    given: dict[float, str] = {}
    for _, step, result in steps:
        written |= _sizes(step.code).keys()
        sizes = _sizes(f"{result.stdout}\n{result.value}").keys() - written
        # A model rounds what it copies.
        rounded = {round(size, places) for size in sizes if size > 1000 for places in (0, 1, 2)}
        given = dict.fromkeys((sizes | rounded) - written, step.tool) | given
    return given


def _totals(steps: Sequence[WorkStep]) -> set[float]:
    """Of each column that was read: in each file, and in all."""

    def sums() -> Iterator[float]:
        overall: dict[str, float] = {}
        for read in input_reads(step.result for step in steps):
            for column in read.columns:
                overall[column.name] = overall.get(column.name, 0) + (column.total or 0)
                yield column.total or 0
        yield from overall.values()

    return {round(abs(total), 2) for total in sums()}
