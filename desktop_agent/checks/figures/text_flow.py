"""Following numbers through SQL, bash and JavaScript, by their words alone."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from desktop_agent.checks.figures.flow import (
    DATA,
    NOTHING,
    Step,
    Value,
    joined,
    made_from,
    with_totals,
)

_NUMBER = r"(?<![\w.$])\d[\d_]{0,30}(?:\.\d+)?(?![\w.])"
_TERM = rf"(?:\( *)*{_NUMBER}(?: *\))*"
_SUM = re.compile(rf"{_TERM}(?: *[-+*/] *{_TERM}){{1,40}}")
_SQL_TOKEN = re.compile(r"'(?:[^']|'')*'|\"[^\"]*\"|--.*|/\*(?s:.*?)\*/|;")
_SQL_SOURCE = re.compile(
    r"""(?i)\b(?:from|join|pivot|summarize|describe)\s+('[^']*'|"[^"]*"|\w+)"""
)
_SQL_LISTED = re.compile(r"(?i)\bfrom\s+\w+(?:\s+(?:as\s+)?\w+)?\s*,\W*(\w+)")
_SQL_ALIAS = re.compile(r"(?i)(\w+)\s*(?:\([^()]*\))?\s+as\s*(?:materialized\s*)?\(")
_SQL_TARGET = re.compile(r"(?i)\b(?:table|view|(into))\s+(?:if\s+not\s+exists\s+)?\"?(\w+)")
_SQL_COPY = re.compile(r"(?is)\bcopy\b.*\bto\s+'([^']+)'")
_SQL_OPTION = re.compile(
    r"(?i)(?:[<>=]|\b(?:limit|offset|by|between|and|interval|top|in ?\())\s*\Z"
)
_SQL_DIGITS = re.compile(r"(?i)(?<=\w\)),\s*\d\s*\)|\b(?:decimal|numeric|varchar)\s*\([\d, ]*\)")
_SQL_TYPED = re.compile(r"(?i)\bvalues\b|\bunion\b")
_OPTION = re.compile(r"(?:[<>]=?|-(?:n|[gl][te])?|(?:slice|toFixed)\([\d, ]*)\s*\Z")
_FACTOR_BEFORE, _FACTOR_AFTER = re.compile(r"[*/]\s*\Z"), re.compile(r"\s*[*/]")
_COMMENT = re.compile(r"^\s*(?:#|//).*", re.MULTILINE)
_ASSIGNED = re.compile(rf"\b([A-Za-z_]\w*) *= *({_NUMBER})(?= *(?:[;,\n]|$))")
_ARRAY = re.compile(r"\[[^\[\]]*\]")
_PUTS_OUT = re.compile(r"\b(?:echo|printf?|console\.\w+|write\w*)\b")
_LOOKS_AROUND = re.compile(
    r"\bin [^\n;]*\*|PARAM_|readdir|statSync|exec\w*Sync|\bfetch\(|\bDate\b"
    r"|process\.(?:env|version)|glob|listdir"
)
_QUOTED = re.compile(r"""<<-? *['"]?(\w+)(?s:.*?)\n\1\b|'[^']*'|"[^"]*\"""")
_COMMAND = re.compile(
    r"(?:^|[;|&`!]|\$\((?!\()|\bdo\b)[ \t]*([a-z./][\w./-]*(?![\w=]).*?)(?=[;|&]|$)",
    re.MULTILINE,
)
_CALCULATOR = re.compile(
    r"(?:echo|printf|expr|bc|awk|seq|cat|tee|let|for|do|done|set|export|paste|sort|mkdir|cd)\b"
    r"|(?:python3?|node)(?: +-[ce]?)?\s*$"
)
_OPENS = re.compile(r"\b(?:cat|wc|awk|grep|cut|head|tail|sort|readFile\w*)\b[^\n]*\w\.[a-z]{2,7}\b")


def follow_sql(code: str, step: Step, line: int = 1, bound: Value = NOTHING) -> Value:
    """What the statements give. `bound` is what their placeholders stand for."""
    results = []
    for statement in _statements(code):
        sources = joined([*_sql_sources(statement, step), bound])
        typed = _numbers(_SQL_DIGITS.sub(_blank, statement), step, line, _SQL_OPTION)
        if not sources.from_data or _SQL_TYPED.search(statement):
            numbers = tuple(each.size for each in typed.literals if not each.made_of)
            typed = typed._replace(series=frozenset([numbers] if len(numbers) > 1 else []))
        value = joined([sources, typed])
        if re.search(r"(?i)\b(?:sum|avg)\s*\(", statement):
            value = with_totals(value)
        if target := _SQL_TARGET.search(statement):
            tables, name = step.flow.sql_tables, target[2].lower()
            tables[name] = joined([tables.get(name, DATA), value]) if target[1] else value
        elif copy := _SQL_COPY.search(statement):
            step.flow.files[copy[1]] = value
        else:
            results.append(value)
        line += statement.count("\n")
    return joined(results)


def follow_script(code: str, step: Step, is_shell: bool = True) -> None:
    """For bash and JavaScript, whose steps keep no variables."""
    code = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), code)
    code = re.sub(r"\\[nt]", " ; ", code)
    own_files = re.search(r"writeFile|>\s*[\"']?[\w/-]+\.[a-z]", code)
    opens = _OPENS.search(code) and not own_files
    looks_around = _LOOKS_AROUND.search(code) or (is_shell and _runs_programs(code))
    source = DATA if looks_around else step.read or Value(bool(opens))
    typed = _numbers(_with_values(code), step, 1, _OPTION)
    lists = (tuple(map(_size, re.findall(_NUMBER, each))) for each in _ARRAY.findall(code))
    typed = with_totals(typed._replace(series=frozenset(each for each in lists if len(each) > 1)))
    if source.from_data:
        # Commands are full of small numbers, such as those of fields.
        lines = code.split("\n")
        said = (
            each
            for each in typed.literals
            if each.is_distinct or each.announced or _says(lines[each.line - 1])
        )
        typed = Value(literals=frozenset(said))
    value = joined([source, typed])
    step.flow.worded |= typed.literals
    for put_out in (step.printed, step.shown, step.written):
        put_out.append(value)


def _runs_programs(code: str) -> bool:
    """Whether a command may know more than it is told."""
    bare = _QUOTED.sub(lambda text: text[0] if "$(" in text[0] else " ", code)
    return any(not _CALCULATOR.match(each) for each in _COMMAND.findall(bare))


def _says(line: str) -> bool:
    return bool(_PUTS_OUT.search(line)) and not re.search(r"[$|\[]|\w\(.*\w\(", line)


def _with_values(code: str) -> str:
    """With each variable that only ever holds one number replaced by that number."""
    for name, number in _ASSIGNED.findall(code)[:50]:
        if len(re.findall(rf"\b{name}\s*(?:[-+*/]?=(?!=)|\+\+|--)", code)) == 1:
            code = re.sub(rf"\$\{{{name}\}}|\$?\b{name}\b(?= *[-+*/)])", number, code)
    return code


def _statements(code: str) -> list[str]:
    def tidied(token: re.Match[str]) -> str:
        if token[0] == ";":
            return "\0"
        return token[0] if token[0][0] in "'\"" else "\n" * token[0].count("\n")

    return _SQL_TOKEN.sub(tidied, code).split("\0")


def _sql_sources(statement: str, step: Step) -> Iterator[Value]:
    flow = step.flow
    own = {"values", "unnest", "range", "generate_series"}
    own |= {name.lower() for name in _SQL_ALIAS.findall(statement)}
    for source in _SQL_SOURCE.findall(statement):
        name = source.strip("'\"")
        if name.lower().startswith("read_"):
            paths = re.findall(r"'([^']+\.\w+)'", statement)
            yield joined(map(flow.read, paths)) if paths else DATA
        elif name.lower() not in own:
            variable = flow.variables.get(name)
            frame = variable if variable and variable.constant is None else None
            yield flow.sql_tables.get(name.lower()) or frame or flow.read(name)
    # After a comma, a source has no word of its own before it.
    for listed in _SQL_LISTED.findall(statement):
        if listed.lower() not in own:
            yield DATA
    if re.search(r"\)\s*,\s*(?:'[^']+\.\w+'|read_)", statement):
        yield step.read or NOTHING
    if re.search(r"(?i)\b(?:current_\w+|now|today|version)\b", statement):
        yield DATA


def _numbers(code: str, step: Step, line: int, option: re.Pattern[str]) -> Value:
    """Those that may show in what the code puts out. The others steer it."""
    found = []
    for number, text in enumerate(code.split("\n"), line):
        if not re.search(r"\d", text):
            continue
        steering = set()
        for match in re.finditer(_NUMBER, text):
            before, value = text[max(0, match.start() - 20) : match.start()], _size(match[0])
            literals = step.number_at(int(value) if value.is_integer() else value, number).literals
            factor = _FACTOR_BEFORE.search(before) or _FACTOR_AFTER.match(text, match.end())
            if option.search(before) or factor:
                step.flow.steers(literals, as_factor=bool(factor))
                steering.add(value)
            # In a list, "100,200" is two numbers, and in a sentence it is one.
            elif re.search(r"[(\[][\d,. ]*\Z", before):
                found.append(Value(literals=literals))
        worded = step.text_at(re.sub(r"\$\d\b(?![.,]\d)", "", text), number).literals
        step.flow.worded -= worded
        found.append(
            Value(literals=frozenset(each for each in worded if each.size not in steering))
        )
        for match in _SUM.finditer(text[:2000]):
            parts = [step.number_at(_size(each), number) for each in re.findall(_NUMBER, match[0])]
            found.append(Value(literals=made_from(joined(parts), _worked_out(match[0]))))
    return joined(found)


def _worked_out(text: str) -> list[float]:
    def value(node: ast.expr) -> float:
        match node:
            case ast.Constant(int(number) | float(number)):
                return number
            case ast.BinOp(left, ast.Add() | ast.Sub() as how, right):
                return value(left) + value(right) * (1 if isinstance(how, ast.Add) else -1)
            case ast.BinOp(left, ast.Mult(), right):
                return value(left) * value(right)
            case ast.BinOp(left, ast.Div(), right):
                return value(left) / value(right)
        raise ValueError

    # The brackets at either end may belong to a call.
    unclosed = text.count("(") - text.count(")")
    with suppress(SyntaxError, ValueError, ArithmeticError):
        return [value(ast.parse("(" * -unclosed + text + ")" * unclosed, mode="eval").body)]
    return []


def _size(digits: str) -> float:
    return float(digits.replace("_", ""))


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"\d", " ", match[0])
