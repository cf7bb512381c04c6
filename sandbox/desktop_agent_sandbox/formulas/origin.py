"""The origin of a text that starts with "=": the code, a workbook's formula, or the data.

A string does not remember where it came from, so it is compared with what the code spells out
and with what was read. Text of unknown origin stays text, unless the code plainly built it.
"""

import ast
import linecache
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from desktop_agent_sandbox.formulas.texts import texts_starting

# The second is how XlsxWriter is given an array formula.
STARTS = ("=", "{=")

_PLACEHOLDER = re.compile(r"(?<=.)[{%#]")
_MAGIC = re.compile(r"(?m)^([ \t]*)(?:\w+ *= *)?[%!].*")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_FUNCTION = re.compile(r"(\w+)\s*\(")
_REFERENCE = re.compile(r"\b[A-Z]{1,3}\$?\d+\b|\b[A-Z]{1,3}:\$?[A-Z]{1,3}\b")

_texts_read: set[str] = set()
_formulas_read: set[str] = set()
_functions_read: set[str] = set()
# Kept, since the code may save them to a CSV file and then read them back as text.
_formulas_built: set[str] = set()


class _Code(NamedTuple):
    literals: frozenset[str]
    # How the formulas that it builds begin, such as "=SUM(B2:B".
    openings: tuple[str, ...]
    words: frozenset[str]


def text_was_read(text: str) -> None:
    if (text := text.strip()).startswith(STARTS):
        _texts_read.add(text)


def formula_was_read(formula: str) -> None:
    _formulas_read.add(formula)
    _functions_read.update(_FUNCTION.findall(formula.upper()))


def table_was_read(frame: Any) -> None:
    texts = (frame.iloc[:, n] for n, dtype in enumerate(frame.dtypes) if dtype.kind in "OU")
    for values in (frame.columns, frame.index, *texts):
        _texts_read.update(map(str.strip, texts_starting(values, STARTS)))


def is_meant_as_formula(text: str) -> bool:
    code = _code(len(linecache.cache), len(sys.modules))
    if text in code.literals or text in _formulas_built:
        return True
    if text.strip() in _texts_read:
        return False
    if text in _formulas_read:
        return True
    bare = _QUOTED.sub("", text)
    functions = set(_FUNCTION.findall(bare.upper()))
    if "|" in bare or functions - code.words - _functions_read:
        return False
    adapted = (code.openings or _formulas_read) and _REFERENCE.search(bare)
    if text.startswith(code.openings) or adapted:
        _formulas_built.add(text)
    return text in _formulas_built


@lru_cache(maxsize=1)
def _code(*version: int) -> _Code:
    """`version` changes with each step and each import, which is when there is more code."""
    literals, openings, words = set[str](), set[str](), set[str]()
    for source in _sources():
        words.update(re.findall(r"\w+", source.upper()))
        for text in _strings(source):
            if text.startswith(STARTS) and not text.startswith("=="):
                literals.add(text)
                openings.add(_PLACEHOLDER.split(text)[0])
    return _Code(frozenset(literals), tuple(openings), frozenset(words))


def _sources() -> Iterator[str]:
    """The steps or notebook cells so far, the script, and the folder's own modules."""
    for entry in list(linecache.cache.values()):
        if len(entry) == 4 and entry[1] is None:
            yield "".join(entry[2])
    folder = os.path.join(os.getcwd(), "")
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        is_standard = name.partition(".")[0] in sys.stdlib_module_names
        installed = is_standard or "site-packages" in file or "dist-packages" in file
        if name == "__main__" or (file.startswith(folder) and not installed):
            yield "".join(linecache.getlines(file))


def _strings(source: str) -> Iterator[str]:
    """A lone "=" counts only where something is joined to its end."""
    for node in ast.walk(_tree(source)):
        match node:
            case ast.Constant(str(text)) if text != "=":
                yield text
            case ast.JoinedStr([ast.Constant("="), _, *_]) | ast.BinOp(
                ast.Constant("="), ast.Add()
            ):
                yield "="


def _tree(source: str) -> ast.Module:
    for attempt in (source, _MAGIC.sub(r"\1pass", source)):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return ast.parse(attempt)
    return ast.Module([], [])
