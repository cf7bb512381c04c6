"""The check that a query only reads, and the binding of its values."""

import re
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from itertools import count
from typing import Any, NamedTuple

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token

from desktop_agent.connections.connector.orders import Failed
from desktop_agent_sandbox.protocol.queries import Bound, Params, ValueKind

LONGEST, MOST_VALUES = 500_000, 20_000
ONLY_READS = "A connection runs one SELECT at a time, and nothing else."
READERS: dict[ValueKind, Callable[[str], Any]] = {
    "text": str,
    "integer": int,
    "number": float,
    "decimal": Decimal,
    "boolean": lambda text: text == "True",
    "date": date.fromisoformat,
    "moment": datetime.fromisoformat,
    "null": lambda text: None,
}
_OPENERS = (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.VALUES)
_CHANGES = (exp.DML, exp.DDL, exp.Drop, exp.Command, exp.Into, exp.Lock, exp.NextValueFor)
_PLACEHOLDER = re.compile(r":([^\W\d]\w*)|%\((\w+)\)s|\$(\d+)|\?|%s\b")
# Functions that act on the server, reach past it, or run a statement that is given as text. A
# read-only transaction lets most of them through.
_ACTING = re.compile(
    r"(next|set)val|set_config|lo_\w+|lowrite|dblink\w*|\w+_to_xml\w*|ts_(stat|rewrite)|crosstab\d?"
    r"|pg_(terminate|cancel|reload|rotate|switch|promote|create|drop|copy|read|ls|file|stat_file"
    r"|(try_)?advisory|notify|logical|replication|backup|start|stop|wal_replay|log|import)\w*"
    r"|pg_stat\w*_reset\w*|(brin|gin)_\w+|get_lock|load_file|sys_(exec|eval)"
    r"|(raw_|native_)?query|procedure|open(query|rowset|datasource)|xp_\w+|system\$\w+"
    r"|external_query|(try_)?reflect|java_method|http_\w+|(try_)?secret|(ai|remote)_query"
)
# SQL Server needs no semicolon before these, and sqlglot would take one for a column's name.
_BARE_STATEMENTS = re.compile(
    r"shutdown|checkpoint|reconfigure|commit|rollback|revert|kill|dbcc|waitfor|backup|restore|deny"
    r"|exec(ute)?|begin|declare|grant|revoke|setuser|(write|update)text|(upd|x|tab|hold)lockx?"
    r"|drop|alter|create|truncate|insert|update|delete|use|set|save|print|raiserror"
)


class Statement(NamedTuple):
    """One query, without its comments. A value belongs between each two of its `parts`."""

    parts: list[str]
    values: list[Any]

    def text(self, marker: Callable[[int, Any], str]) -> str:
        """`marker` gives the placeholder for a value and its position from 1."""
        markers = [*map(marker, count(1), self.values), ""]
        return "".join(part + after for part, after in zip(self.parts, markers, strict=True))


class Checked(NamedTuple):
    statement: Statement
    # With the values written in.
    tree: exp.Expr

    @property
    def tables(self) -> tuple[str, ...]:
        own = {each.alias.lower() for each in self.tree.find_all(exp.CTE)}
        return tuple(sorted({t.name.lower() for t in self.tree.find_all(exp.Table)} - own - {""}))

    def is_sample(self, rows: int) -> bool:
        """Whether a limit has picked the rows by chance."""
        limit = self.tree.args.get("limit")
        most = limit and (limit.args.get("expression") or limit.args.get("count"))
        return bool(most and most.name == str(rows) and not self.tree.args.get("order"))

    def gist(self, dialect: str) -> str:
        """The same for two queries that differ only in layout, or in which values are bound."""

        def plain(node: exp.Expr) -> exp.Expr:
            is_date = isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEMPORAL_TYPES)
            return node.this if is_date and node.this.is_string else node

        return self.tree.transform(plain).sql(dialect, normalize=True)


def value_of(bound: Bound) -> Any:
    try:
        return READERS[bound.kind](bound.text)
    except (ValueError, ArithmeticError):
        raise Failed("refused", f"A value is no {bound.kind}.") from None


def checked(text: str, params: Params, dialect: str) -> Checked:
    """Raises `Failed` for anything but one query that only reads."""
    language = Dialect.get_or_raise(dialect)
    if len(text) > LONGEST or "\0" in text:
        raise Failed("refused", "The query is too long, or holds a null character.")
    try:
        statement = _statement(text, language.tokenize(text), params)
        whole = statement.text(lambda _, value: f" {_literal(value).sql(dialect)} ")
        tokens = language.tokenize(whole)
        trees = language.parser().parse(tokens, whole)
    except (SqlglotError, RecursionError) as error:
        raise Failed("refused", _not_understood(error)) from None
    tree = trees[0] if len(trees) == 1 else None
    if not isinstance(tree, exp.Query | exp.Values) or tree.find(*_CHANGES):
        raise Failed("refused", ONLY_READS)
    if name := next(_acting(tokens, dialect), ""):
        raise Failed("refused", f"{name} can do more than read, so a connection does not run it.")
    return Checked(statement, tree)


def _statement(text: str, tokens: list[Token], params: Params) -> Statement:
    """Made of the tokens alone, so the server sees nothing that the check took for a comment."""
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens = tokens[:-1]
    if not tokens or tokens[0].token_type not in _OPENERS:
        raise Failed("refused", ONLY_READS)
    if any(re.match(r"M?!", comment) for token in tokens for comment in token.comments):
        raise Failed("refused", "A comment that the server would run is not allowed.")
    parts, values, done, positions = [""], list[Any](), tokens[0].start, count(1)
    for token in (token for token in tokens if token.end >= done):
        gap = text[done : token.start]
        parts[-1] += re.sub(r"[^\n]+", " ", gap)
        mark = _PLACEHOLDER.match(text, token.start)
        name = mark and (mark[1] or mark[2] or mark[3] or str(next(positions)))
        if not (mark and name and name in params):
            parts[-1] += text[max(done, token.start) : token.end + 1]
            done = token.end + 1
            continue
        given, done = params[name], mark.end()
        needs_brackets = isinstance(given, tuple) and parts[-1].rstrip()[-2:].lower() == "in"
        if given == ():
            raise Failed("refused", f"The list for :{name} is empty.")
        items = given if isinstance(given, tuple) else (given,)
        values += map(value_of, items)
        parts[-1] += "(" * needs_brackets
        parts += [*[", "] * (len(items) - 1), ")" * needs_brackets]
    if len(values) > MOST_VALUES:
        raise Failed("refused", f"A query takes {MOST_VALUES:,} values at most.")
    return Statement(parts, values)


def _literal(value: Any) -> exp.Expr:
    if isinstance(value, Decimal):
        return exp.Literal.number(str(value))
    return exp.convert(str(value) if isinstance(value, date) else value)


def _acting(tokens: list[Token], dialect: str) -> Iterator[str]:
    for before, token, after in zip(tokens, tokens[1:], [*tokens[2:], tokens[-1]], strict=False):
        word = token.text.lower()
        is_call = after.token_type == TokenType.L_PAREN
        is_bare = token.token_type not in (TokenType.IDENTIFIER, TokenType.STRING)
        is_bare = is_bare and token.end - token.start + 1 == len(word)
        if is_call and before.token_type != TokenType.WITH and _ACTING.fullmatch(word):
            yield token.text
        # U&"..." can spell any name.
        if (before.text.lower(), word, after.token_type) == ("u", "&", TokenType.IDENTIFIER):
            yield "A name in U&"
        if is_bare and dialect == "tsql" and _BARE_STATEMENTS.fullmatch(word):
            yield token.text
        if is_bare and (before.text, word) == (".", "nextval"):
            yield token.text


def _not_understood(error: Exception) -> str:
    first = error.errors[0] if isinstance(error, ParseError) and error.errors else {}
    where = f" near “{first['highlight']}”, in line {first['line']}" if first else ""
    return f"The query cannot be read{where}, so it was not run. Check its syntax. {ONLY_READS}"
