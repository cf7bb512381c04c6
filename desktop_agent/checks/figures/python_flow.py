"""Following numbers through a Python step, by its syntax tree. Nothing is run.

Whatever cannot be followed counts as data, so that a sound run is not doubted.
"""

import ast
import builtins
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from desktop_agent.checks.figures.flow import (
    DATA,
    NOTHING,
    Step,
    Value,
    joined,
)
from desktop_agent.checks.figures.operations import (
    KEEPS,
    arithmetic,
    bare,
    calculated,
    collection,
    narrowed,
    note_assumed,
    text_of,
)
from desktop_agent.checks.figures.sources import Sources
from desktop_agent.checks.figures.text_flow import follow_script
from desktop_agent.checks.syntax import parsed

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# A function is followed at each call, so some code would take for ever.
MOST_NODES, DEEPEST_CALL = 20_000, 4
_PROVIDED = {
    "pd",
    "np",
    "plt",
    "read_table",
    "read_text",
    "write_table",
    "update_table",
    "write_pdf",
    "display",
    *dir(builtins),
}
_PRINTS = re.compile(r"p?print|pp")
_PRINTS_ITSELF = re.compile(r"info|show|print_.*|run|system|call|check_call")
_SPANS = re.compile(r"[Tt]imedelta|relativedelta|DateOffset")
_CALCULATES = re.compile(
    r"pd|pandas|np|numpy|math|statistics|decimal|fractions|scipy|json|io|collections|itertools"
    r"|functools|re|csv|random|textwrap|tabulate|IPython|pathlib|datetime"
)
_LOOKS = re.compile(
    r"Pt|Inches|Cm|Mm|Emu|RGB.*|Font|.*Fill|Side|Border|Alignment|Reference|Spacer|.*Style"
    r"|date|datetime|Timestamp|Period|to_datetime|date_range|seed|default_rng|subplots|figure"
    r"|set_option|compile|strftime"
)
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
        self._sources = Sources()

    def follow(self, code: str, step: Step) -> None:
        self._step, self._flow, self._names = step, step.flow, step.flow.variables
        self._nodes, self._in_loop = 0, False
        self._returns: list[list[Value]] = []
        if not (tree := parsed(code)):
            code, magics = _MAGIC.sub(r"\1pass", code), _only_magics(code)
            follow_script(magics if (tree := parsed(code)) else code, step)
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
                self._assign(
                    target, arithmetic(self._flow, self._value(target), how, self._value(given))
                )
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
                self._names[name] = narrowed(joined([Value(acts), *map(self._value, numbers)]))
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
        """What one round of a loop sets, the next may use. Inner loops share those rounds."""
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
        before, self._step.steered = self._step.steered, self._step.steered or condition.from_data
        yield
        self._step.steered = before

    def _steered_value(self, value: Value) -> Value:
        is_text = isinstance(value.constant, str) or value.pieces
        return (
            joined([value, DATA]) if self._step.steered and not (is_text or value.path) else value
        )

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
                self._add_to(_root(whole), joined([value, bare(self._value(key))]))
            case ast.Attribute(whole, name), _:
                holds = name in ("value", "text") or isinstance(whole, ast.Name)
                self._add_to(_root(whole), value if holds else bare(value))

    def _add_to(self, name: str, value: Value) -> None:
        seen = set()
        while name in self._names and name not in seen:
            seen.add(name)
            old = self._names[name]
            self._names[name] = joined([old, value, Value(self._step.steered)])._replace(
                path=old.path
            )
            name = self._part_of.get(name, "")

    def _items(self, source: ast.expr) -> Value:
        value = self._value(source)
        counts = isinstance(source, ast.Call) and _name(source.func) == "range"
        return bare(value) if counts else joined([value])

    def _value(self, node: ast.expr) -> Value:
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise _TooLong
        match node:
            case ast.Constant(str(text)):
                value = self._step.text_at(text, node.lineno, node.end_lineno or 0)
                # Such as "0 duplicates", in the branch that found none.
                kept = (each for each in value.literals if each.size > 1 or not self._step.steered)
                return value._replace(literals=frozenset(kept))
            case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
                return self._step.number_at(number, node.lineno)
            case ast.Name(name) if name in self._names:
                return self._names[name]
            case ast.Name(name):
                return NOTHING if name in self._modules or name in _PROVIDED else DATA
            case ast.JoinedStr(parts):
                return text_of(self._flow, map(self._value, parts))
            case ast.FormattedValue(inner):
                return self._value(inner)
            case ast.UnaryOp(how, inner):
                value = self._value(inner)
                if isinstance(how, ast.USub) and isinstance(value.constant, int | float):
                    return value._replace(constant=-value.constant)
                return joined([value])
            case ast.BinOp(left, how, right):
                one, other = self._value(left), self._value(right)
                note_assumed(self._flow, [(_name(left), one), (_name(right), other)])
                return arithmetic(self._flow, one, how, other)
            case ast.Compare(left, hows, others):
                value = joined(map(self._value, [left, *others]))
                if (
                    value.from_data
                    and isinstance(left, ast.Subscript | ast.Attribute)
                    and not self._value(left).literals
                ):
                    self._flow.settings |= value.literals  # It picks rows by a column.
                elif value.from_data and not isinstance(hows[0], ast.Eq | ast.NotEq):
                    self._flow.steers(value.literals)
                return bare(value)
            case ast.List(parts) | ast.Tuple(parts) | ast.Set(parts):
                return collection(list(map(self._value, parts)))
            case ast.Dict(keys, parts):
                labels = joined(self._value(key) for key in keys if key)
                self._flow.settings |= {each for each in labels.literals if each.beside is None}
                value = collection(list(map(self._value, parts)))
                return joined([value, labels])._replace(constant=value.constant)
            case ast.Subscript(whole, key):
                value, chosen = self._value(whole), self._value(key)
                if value.from_data:
                    self._flow.settings |= chosen.literals
                return narrowed(joined([value, bare(chosen)]))
            case ast.Attribute(whole, name):
                value = self._value(whole)
                return DATA if name == "environ" else narrowed(joined([value]))
            case ast.IfExp(test, one, other):
                return joined([bare(self._value(test)), self._value(one), self._value(other)])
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
        outer, self._names = self._names, dict(self._names)
        found: list[Value] = []
        for loop in node.generators:
            self._assign(loop.target, items := self._items(loop.iter))
            found += map(bare, [items, *map(self._value, loop.ifs)])
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        with self._under(joined(found)):
            found += map(self._value, parts)
        self._names = outer
        return joined(found)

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
            self._step.printed.append(
                text_of(self._flow, [v for each in plain for v in (gap, each)][1:])
            )
            return NOTHING
        if name == "display":
            self._step.shown += plain
            return NOTHING
        if _PRINTS_ITSELF.fullmatch(name) and root != "plt":
            self._step.printed.append(joined([DATA, owner, *given]))
        if _SPANS.fullmatch(name):
            self._flow.steers(joined(given).literals)
        if _LOOKS.fullmatch(name):
            return bare(joined([owner, *given]))
        if (outside := self._sources.call(self._step, name, owner, given)) is not None:
            return outside

        value = calculated(self._flow, name, owner, given, is_method and root in self._names)
        if is_method:
            arguments = joined(given)
            if KEEPS.fullmatch(name) and name not in ("get", "map", "join", "merge", "replace"):
                self._add_to(root, arguments)
            elif arguments.from_data and self._names.get(root, DATA).constant is None:
                self._add_to(root, DATA)
        library = self._modules.get(root, root)
        known = root in self._names or root in _PROVIDED or _CALCULATES.fullmatch(library)
        return value if known or not root else narrowed(joined([value, DATA]))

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


def _only_magics(code: str) -> str:
    return "\n".join(line if _MAGIC.match(line) else "" for line in code.split("\n"))


def _name(function: ast.expr) -> str:
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def _root(node: ast.expr) -> str:
    """The name that a chain such as `book["a"].cell(1, 1)` starts from."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""
