"""Following numbers through a Python step, by its syntax tree. Nothing is run.

Whatever cannot be followed counts as data, so that a sound run is not doubted.
"""

import ast
import builtins
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from desktop_agent.checks.figures.flow import (
    DATA,
    NOTHING,
    Step,
    Value,
    joined,
    made_from,
    tidy_path,
    with_totals,
)
from desktop_agent.checks.figures.text_flow import follow_script, follow_sql

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# A function is followed at each call, so some code would take for ever.
MOST_NODES, DEEPEST_CALL = 20_000, 4
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_FOLDED: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (sum, min, max, abs, float, int)
}
_PROVIDED = {"pd", "np", "plt", "read_table", "write_table", "display", *dir(builtins)}
_PRINTS = re.compile(r"p?print|pp")
_PRINTS_ITSELF = re.compile(r"info|show|print_.*|run|system|call|check_call")
_SPANS = re.compile(r"[Tt]imedelta|relativedelta|DateOffset")
_READS = re.compile(r"read(?!er).*|load(?!s).*|open|imread|Excel.*|genfromtxt|fromfile|scan_.*")
_WRITES = re.compile(r"write.*|save.*|dump|to_(?:csv|excel|json|parquet|pickle|html|markdown)")
_QUERIES = re.compile(r"sql|run_sql|execute(?:many)?|query|read_sql.*")
_OUTSIDE = re.compile(
    r"[ri]?glob|listdir|scandir|iterdir|walk|l?stat|getsize|get[mc]time|exists|now|today|time"
    r"|perf_counter|urlopen|request|post|getenv|eval|exec|globals|locals|vars|fetch_.*|version"
    r"|run|check_output|getoutput|[pP]open|system|cpu_count|disk_usage|.*Reader|.*File"
)
_CALCULATES = re.compile(
    r"pd|pandas|np|numpy|math|statistics|decimal|fractions|scipy|json|io|collections|itertools"
    r"|functools|re|csv|random|textwrap|tabulate|IPython|pathlib|datetime"
)
_LOOKS = re.compile(
    r"Pt|Inches|Cm|Mm|Emu|RGB.*|Font|.*Fill|Side|Border|Alignment|Reference|Spacer|.*Style"
    r"|date|datetime|Timestamp|Period|to_datetime|date_range|seed|default_rng|subplots|figure"
    r"|set_option|compile|strftime"
)
_KEEPS = re.compile(
    r"append|extend|insert|add(?:_(?:paragraph|run|heading|row))?|update|setdefault|assign|concat"
    r"|DataFrame|Series|array|dict|list|tuple|zip|merge|join|map|get|replace|write.*|dumps?|cell"
    r"|Markdown|HTML|tabulate|render|substitute"
)
_TOTALS = re.compile(r"f?sum|nansum|cumsum|mean|average|agg|aggregate|pivot_table|describe")
# In place of a path, for a file or a text that is open to be read.
_READING = "<reading>"
_BLANK = re.compile(r"\{[^{}]*\}|%[-+0#]*\d*(?:\.\d+)?[sdfgeir]")
_MAGIC = re.compile(r"^([ \t]*)[!%](?=[A-Za-z%]).*", re.MULTILINE)


class _TooLong(Exception):
    pass


class Python:
    """One interpreter's steps, in their order."""

    def __init__(self) -> None:
        self._modules: dict[str, str] = {}
        self._functions: dict[str, tuple[Function, int]] = {}
        # `sheet = book.active`: what changes the one changes the other.
        self._part_of: dict[str, str] = {}
        # Of the latest query, which a cursor gives later.
        self._last_rows = DATA

    def follow(self, code: str, step: Step) -> None:
        self._step, self._flow, self._names = step, step.flow, step.flow.variables
        self._nodes, self._steered, self._in_loop = 0, False, False
        self._returns: list[list[Value]] = []
        if not (tree := _parsed(code)):
            code, magics = _MAGIC.sub(r"\1pass", code), _only_magics(code)
            follow_script(magics if (tree := _parsed(code)) else code, step)
        try:
            for statement in tree.body if tree else ():
                if tree and statement is tree.body[-1] and isinstance(statement, ast.Expr):
                    step.shown.append(self._value(statement.value))
                else:
                    self._run(statement)
        except (_TooLong, RecursionError):
            self._flow.variables.update(dict.fromkeys(re.findall(r"\w+", code), DATA))
            step.printed.append(DATA)
            step.shown.append(DATA)

    def _run(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign(targets, given):
                value = self._value(given)
                for target in targets:
                    self._assign(target, value, given)
            case ast.AnnAssign(target, _, given) if given:
                self._assign(target, self._value(given), given)
            case ast.AugAssign(target, how, given):
                self._assign(target, self._arithmetic(self._value(target), how, self._value(given)))
            case ast.For(target, source, body, rest):
                items = self._items(source)
                with self._under(items):
                    for _ in self._rounds():
                        self._assign(target, items, source)
                        self._either(body, rest)
            case ast.While(test, body, rest):
                for _ in self._rounds():
                    with self._under(self._value(test)):
                        self._either(body, rest)
            case ast.If(test, body, rest):
                with self._under(self._value(test)):
                    self._either(body, rest)
            case ast.Try(body, handlers, rest, last):
                self._either([*body, *rest], *(handler.body for handler in handlers))
                self._either(last)
            case ast.Match(subject, cases):
                with self._under(self._value(subject)):
                    self._either(*(case.body for case in cases))
            case ast.With(items=managers, body=body):
                for manager in managers:
                    value = self._value(manager.context_expr)
                    if manager.optional_vars:
                        self._assign(manager.optional_vars, value)
                self._either(body)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                self._functions[name] = node, self._step.number
            case ast.ClassDef(name, body=body):
                numbers = (each for each in ast.walk(node) if isinstance(each, ast.Constant))
                acts = any(isinstance(each, ast.FunctionDef) for each in body)
                self._names[name] = _narrowed(joined([Value(acts), *map(self._value, numbers)]))
            case ast.Return(given) if given and self._returns:
                self._returns[-1].append(self._steered_value(self._value(given)))
            case ast.Import(names) | ast.ImportFrom(_, names):
                for each in names:
                    module = (getattr(node, "module", None) or each.name).partition(".")[0]
                    name = each.asname or each.name.partition(".")[0]
                    self._modules[name] = module
                    self._names.pop(name, None)
            case ast.Expr(given):
                self._value(given)

    def _rounds(self) -> Iterator[int]:
        """What one round of a loop sets, the next may use. An inner loop gets its outer's rounds."""
        was_in_loop, self._in_loop = self._in_loop, True
        yield from range(1 if was_in_loop else 2)
        self._in_loop = was_in_loop

    def _either(self, *branches: Sequence[ast.stmt]) -> None:
        """Afterwards a variable holds what any of the branches left in it."""
        before, outcomes = dict(self._names), []
        for branch in branches:
            self._names.update(before)
            for statement in branch:
                self._run(statement)
            outcomes.append(dict(self._names))
        for name in self._names:
            left = [outcome[name] for outcome in outcomes if name in outcome]
            if any(value is not left[0] for value in left):
                self._names[name] = joined(left)

    @contextmanager
    def _under(self, condition: Value) -> Iterator[None]:
        """A count that goes up once for each row comes from data, though it only adds ones."""
        before, self._steered = self._steered, self._steered or condition.from_data
        yield
        self._steered = before

    def _steered_value(self, value: Value) -> Value:
        is_text = isinstance(value.constant, str) or value.pieces
        return joined([value, DATA]) if self._steered and not (is_text or value.path) else value

    def _assign(self, target: ast.expr, value: Value, source: ast.expr | None = None) -> None:
        match target, source:
            case ast.Name(name), ast.Lambda() as function:
                self._functions[name] = function, self._step.number
            case ast.Name(name), _:
                self._names[name] = self._steered_value(value)
                self._functions.pop(name, None)
                self._part_of[name] = _root(source) if source else ""
            case ast.Tuple(parts), ast.Tuple(givens) if len(parts) == len(givens):
                for part, each in zip(parts, list(map(self._value, givens)), strict=True):
                    self._assign(part, each)
            case ((ast.Tuple(parts) | ast.List(parts)), _):
                for part in parts:
                    self._assign(part, joined([value]))
            case ast.Subscript(whole, key), _:
                self._add_to(_root(whole), joined([value, _bare(self._value(key))]))
            case ast.Attribute(whole, name), _:
                holds = name in ("value", "text") or isinstance(whole, ast.Name)
                self._add_to(_root(whole), value if holds else _bare(value))

    def _add_to(self, name: str, value: Value) -> None:
        seen = set()
        while name in self._names and name not in seen:
            seen.add(name)
            old = self._names[name]
            self._names[name] = joined([old, value, Value(self._steered)])._replace(path=old.path)
            name = self._part_of.get(name, "")

    def _items(self, source: ast.expr) -> Value:
        value = self._value(source)
        counts = isinstance(source, ast.Call) and _name(source.func) == "range"
        return _bare(value) if counts else joined([value])

    def _value(self, node: ast.expr) -> Value:
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise _TooLong
        match node:
            case ast.Constant(str(text)):
                value = self._step.text_at(text, node.lineno, node.end_lineno or 0)
                # Such as "0 duplicates", in the branch that found none.
                kept = (each for each in value.literals if each.size > 1 or not self._steered)
                return value._replace(literals=frozenset(kept))
            case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
                return self._step.number_at(number, node.lineno)
            case ast.Name(name) if name in self._names:
                return self._names[name]
            case ast.Name(name):
                return NOTHING if name in self._modules or name in _PROVIDED else DATA
            case ast.JoinedStr(parts):
                return self._text(map(self._value, parts))
            case ast.FormattedValue(inner):
                return self._value(inner)
            case ast.UnaryOp(how, inner):
                value = self._value(inner)
                if isinstance(how, ast.USub) and isinstance(value.constant, int | float):
                    return value._replace(constant=-value.constant)
                return joined([value])
            case ast.BinOp(left, how, right):
                return self._arithmetic(self._value(left), how, self._value(right))
            case ast.Compare(left, hows, others):
                value = joined(map(self._value, [left, *others]))
                if value.from_data and not isinstance(hows[0], ast.Eq | ast.NotEq):
                    self._flow.steers(value.literals)
                return _bare(value)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return _collection(list(map(self._value, parts)))
            case ast.Dict(keys, parts):
                labels = joined(self._value(key) for key in keys if key)
                value = _collection(list(map(self._value, parts)))
                return joined([value, labels])._replace(constant=value.constant)
            case ast.Subscript(whole, key):
                value, chosen = self._value(whole), self._value(key)
                self._flow.steers(chosen.literals if value.from_data else ())
                return _narrowed(joined([value, _bare(chosen)]))
            case ast.Attribute(whole, name):
                value = self._value(whole)
                return DATA if name == "environ" else _narrowed(joined([value]))
            case ast.IfExp(test, one, other):
                return joined([_bare(self._value(test)), self._value(one), self._value(other)])
            case ast.NamedExpr(target, given):
                self._assign(target, value := self._value(given))
                return value
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node)
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return NOTHING
            case ast.Yield(given) | ast.YieldFrom(given) if given and self._returns:
                self._returns[-1].append(self._steered_value(self._value(given)))
        inside = (each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr))
        return joined(map(self._value, inside))

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
    ) -> Value:
        outer, self._names, found = self._names, dict(self._names), []
        for loop in node.generators:
            self._assign(loop.target, items := self._items(loop.iter))
            found += map(_bare, [items, *map(self._value, loop.ifs)])
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        with self._under(joined(found)):
            found += map(self._value, parts)
        self._names = outer
        return joined(found)

    def _text(self, values: Iterable[Value]) -> Value:
        parts = list(values)
        pieces: list[str | Value] = []
        for part in parts:
            pieces += part.pieces or [part.constant if isinstance(part.constant, str) else part]
        whole = joined(parts)
        self._flow.worded |= whole.literals
        texts = [piece for piece in pieces if isinstance(piece, str)]
        if len(pieces) > 200 or sum(map(len, texts)) > 100_000:
            return whole
        known = "".join(texts) if len(texts) == len(pieces) else None
        return whole._replace(pieces=tuple(pieces), constant=known)

    def _filled(self, form: Value, values: Sequence[Value]) -> Value:
        """By `format` or `%`. Any blank may take any of the values."""
        texts, hole = _BLANK.split(str(form.constant)), joined(values)
        pieces = [piece for text in texts for piece in (hole, Value(constant=text))][1:]
        return self._text([*pieces, Value(literals=form.literals, constant="")])

    def _arithmetic(self, left: Value, how: ast.operator, right: Value) -> Value:
        both, one, other = joined([left, right]), left.constant, right.constant
        if isinstance(one, str) and isinstance(how, ast.Mod):
            return self._filled(left, [right])
        if any(isinstance(side.constant, str) or side.pieces for side in (left, right)):
            if isinstance(how, ast.Div):
                return Value(both.from_data)
            return self._text([left, right]) if isinstance(how, ast.Add) else _bare(both)
        if isinstance(one, list) or isinstance(other, list):
            return both
        if both.from_data:
            for side in (left, right):
                self._flow.steers(() if side.from_data else side.literals, as_factor=True)
            return _narrowed(with_totals(both) if isinstance(how, ast.Add) else both)
        if isinstance(one, int | float) and isinstance(other, int | float):
            with suppress(ArithmeticError, KeyError):
                return _result(both, _OPERATORS[type(how)](float(one), float(other)))
        return both

    def _call(self, node: ast.Call) -> Value:
        name, root = _name(node.func), _root(node.func)
        is_method = isinstance(node.func, ast.Attribute)
        owner = self._value(node.func.value) if isinstance(node.func, ast.Attribute) else NOTHING
        nodes = [*node.args, *(keyword.value for keyword in node.keywords)]
        given = [NOTHING if self._function(each) else self._value(each) for each in nodes]
        named = dict(
            zip((each.arg for each in node.keywords), given[len(node.args) :], strict=True)
        )
        plain = given[: len(node.args)]
        if function := self._function(node.func):
            value = self._enter(function, plain, named)
            for each in nodes if value.from_data or joined(given).from_data else ():
                if not isinstance(self._value(each).constant, int | float | str):
                    self._add_to(_root(each), DATA)
            return value
        for function in filter(None, map(self._function, nodes)):
            given.append(self._enter(function, [], {}, joined([owner, *given])))

        to_screen = ast.unparse(node.func) == "sys.stdout.write" if name == "write" else False
        if to_screen or (_PRINTS.fullmatch(name) and not named.get("file", NOTHING).path):
            gap = named.get("sep", Value(constant=" "))
            self._step.printed.append(self._text([v for each in plain for v in (gap, each)][1:]))
            return NOTHING
        if name == "display":
            self._step.shown += plain
            return NOTHING
        if _PRINTS_ITSELF.fullmatch(name) and root != "plt":
            self._step.printed.append(joined([DATA, owner, *given]))
        if _SPANS.fullmatch(name):
            self._flow.steers(joined(given).literals)
        if _LOOKS.fullmatch(name):
            return _bare(joined([owner, *given]))
        if (value := self._outside(name, owner, given)) is not None:
            return value

        value = self._calculated(name, owner, given, is_method and root in self._names)
        if is_method:
            arguments = joined(given)
            if _KEEPS.fullmatch(name) and name not in ("get", "map", "join", "merge", "replace"):
                self._add_to(root, arguments)
            elif arguments.from_data and self._names.get(root, DATA).constant is None:
                self._add_to(root, DATA)
        library = self._modules.get(root, root)
        known = root in self._names or root in _PROVIDED or _CALCULATES.fullmatch(library)
        return value if known or not root else _narrowed(joined([value, DATA]))

    def _outside(self, name: str, owner: Value, given: list[Value]) -> Value | None:
        """For a call that reads or writes something. None for any other."""
        flow, everything = self._flow, joined([owner, *given])
        handle = next((each.path for each in [owner, *given] if each.path), "")
        texts = [each.constant for each in [owner, *given] if isinstance(each.constant, str)]
        path = next((tidy_path(t) for t in texts if re.fullmatch(r"[^\n]+\.[A-Za-z]\w*", t)), "")
        first = given[0] if given else NOTHING
        if _QUERIES.fullmatch(name) and (first.pieces or isinstance(first.constant, str)):
            pieces = first.pieces or (str(first.constant),)
            query = "".join(each if isinstance(each, str) else " unknown " for each in pieces)
            if re.match(r"(?i)\s*(?:select|with|from|values|create|insert)\b", query):
                line = min((each.line for each in first.literals), default=1)
                flow.worded -= first.literals
                holes = [each for each in pieces if isinstance(each, Value)]
                found = follow_sql(query, self._step, line, joined(given[1:]))
                flow.steers(joined(holes).literals if found.from_data else ())
                self._last_rows = joined([found, *holes])
                return self._last_rows
        if _QUERIES.fullmatch(name) and name != "query":
            self._last_rows = DATA
            return DATA
        if name in ("fetchone", "fetchall", "fetchmany"):
            return self._last_rows
        if name in ("StringIO", "BytesIO"):
            return joined(given)._replace(path=_READING) if given else DATA
        if name == "Path":
            return Value(everything.from_data, constant=first.constant if len(given) == 1 else None)
        mode = next((text for text in texts if re.fullmatch(r"[wxa][bt+]*", text)), "")
        if name == "ExcelWriter" or (name == "open" and mode):
            if path and "a" not in mode:
                flow.files[path] = NOTHING
            return Value(path=path or "<unnamed>")
        if name in ("writer", "DictWriter"):
            return Value(path=handle)
        if (_WRITES.fullmatch(name) or name == "print") and (
            handle or path or not name.startswith("to_")
        ):
            content = joined([everything, Value(self._steered)])
            if handle:
                flow.files[handle] = joined([flow.read(handle), content])
            elif path:
                flow.files[path] = content
            self._step.written.append(content)
            return NOTHING
        if _READS.fullmatch(name) or (name in ("Document", "Presentation") and given):
            if handle == _READING:
                return joined(each for each in [owner, *given] if each.path)
            content = flow.read(path) if path else self._step.read or DATA
            return content._replace(path=_READING if name == "open" else "")
        return _narrowed(joined([everything, DATA])) if _OUTSIDE.fullmatch(name) else None

    def _calculated(self, name: str, owner: Value, given: list[Value], on_variable: bool) -> Value:
        first, everything = given[0] if given else NOTHING, joined([owner, *given])
        if name == "format" and isinstance(owner.constant, str):
            return self._filled(owner, given)
        if name in ("str", "format", "repr"):
            return self._text([first])
        if name == "round":
            return owner if on_variable or owner.literals or owner.from_data else first
        if name == "len":
            return _bare(first)
        if name in ("strip", "lstrip", "rstrip", "dedent", "Decimal"):
            return first if name in ("dedent", "Decimal") else owner
        if everything.from_data:
            if _KEEPS.fullmatch(name):
                return everything
            options = joined(each for each in given if not each.from_data)
            self._flow.steers(options.literals)
            passes = name in ("max", "min", "where", "fillna")
            value = joined(each for each in [owner, *given] if each.from_data or passes)
            return _narrowed(with_totals(value) if _TOTALS.fullmatch(name) else value)
        if name in _FOLDED and len(given) == 1 and first.constant is not None:
            with suppress(TypeError, ValueError, ArithmeticError):
                return _result(everything, _FOLDED[name](first.constant))
        return with_totals(everything) if _TOTALS.fullmatch(name) else everything

    def _function(self, node: ast.expr) -> tuple[Function, int] | None:
        if isinstance(node, ast.Lambda):
            return node, self._step.number
        return self._functions.get(node.id) if isinstance(node, ast.Name) else None

    def _enter(
        self,
        defined: tuple[Function, int],
        plain: list[Value],
        named: dict[str | None, Value],
        otherwise: Value = DATA,
    ) -> Value:
        """What one of the code's own functions returns."""
        if len(self._returns) >= DEEPEST_CALL:
            return DATA
        outer, calling_step = self._names, self._step.number
        function, self._step.number = defined
        takes = function.args
        names = [each.arg for each in [*takes.posonlyargs, *takes.args]]
        own = {each.arg: otherwise for each in ast.walk(takes) if isinstance(each, ast.arg)}
        own |= zip(reversed(names), map(self._value, reversed(takes.defaults)), strict=False)
        own |= zip(names, plain, strict=False)
        own |= {name: value for name, value in named.items() if name}
        self._names = outer | own
        self._returns.append([])
        try:
            if isinstance(function, ast.Lambda):
                return self._value(function.body)
            self._either(function.body)
            # It may have changed what lies outside it.
            for name in outer.keys() - own.keys():
                if self._names.get(name, NOTHING).from_data and not outer[name].from_data:
                    outer[name] = joined([outer[name], DATA])
            results = self._returns[-1]
            return results[0] if len(results) == 1 else joined(results)
        finally:
            self._returns.pop()
            self._names, self._step.number = outer, calling_step


def _parsed(code: str) -> ast.Module | None:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    return None


def _only_magics(code: str) -> str:
    return "\n".join(line if _MAGIC.match(line) else "" for line in code.split("\n"))


def _name(function: ast.expr) -> str:
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _root(node: ast.expr) -> str:
    """The name that a chain such as `book["a"].cell(1, 1)` starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _bare(value: Value) -> Value:
    return Value(value.from_data)


def _narrowed(value: Value) -> Value:
    """In a part or a summary of data, a common number is more likely the data's own."""
    if not value.from_data:
        return value
    return value._replace(literals=frozenset(each for each in value.literals if each.is_distinct))


def _result(source: Value, number: object) -> Value:
    if not isinstance(number, int | float):
        return source
    return Value(literals=made_from(source, [number]), constant=number)


def _collection(items: list[Value]) -> Value:
    constants = [item.constant for item in items]
    rows = [each for each in constants if isinstance(each, list)]
    lists: list[Sequence[object]] = [constants, *zip(*rows, strict=False)]
    numbers = (tuple(each for each in one if isinstance(each, int | float)) for one in lists)
    series = Value(series=frozenset(each for each in numbers if len(each) > 1))
    return joined([*items, series])._replace(constant=constants)
