"""Makes code that names `/folder` or `/tmp` work in a sandbox where those lie elsewhere.

The paths are replaced in the code's texts, since native libraries open files with no hook.
"""

import ast
import os
import re
from contextlib import suppress

from desktop_agent_sandbox.protocol.layout import FOLDER, MOVED

_PLACE = "(/folder|/var/tmp|/tmp)"
_LEADING = re.compile(rf"{_PLACE}(?=[/\\]|\Z)")
# In a command or a query, with any comparison that it is the value of.
_EMBEDDED = re.compile(
    rf"""((?i:\b(?:where|and|or|when)\s+\S+\s*(?:[!=<>]+|(?:not\s+)?(?:i?like|in\s*\())\s*'))?"""
    rf"""(?<=["'`\s=<>]){_PLACE}(?=[/"'`\s;)]|\Z)([^"']*?(?=["'])|)"""
)
_PLAIN = re.compile(r"[\w/:.+-]+")


def in_text(code: str) -> str:
    """For SQL, bash and JavaScript."""

    def moved(match: re.Match[str]) -> str:
        comparison, place, rest = match.groups("")
        if comparison and not _is_there(place + rest):
            return match[0]
        return comparison + _quotable(place) + in_text(rest)

    return _EMBEDDED.sub(moved, code) if MOVED else code


def in_python(tree: ast.Module) -> ast.Module:
    if not MOVED:
        return tree
    endings: set[ast.AST] = set()
    compared: set[ast.AST] = set()
    # Parents come before their children.
    for node in ast.walk(tree):
        match node:
            case ast.BinOp(_, ast.Add(), right):
                endings.update((right, *getattr(right, "values", ())[:1]))
            case ast.AugAssign(_, ast.Add(), value):
                endings.add(value)
            case ast.JoinedStr([_, *later]):
                endings.update(later)
            case ast.Compare(left, _, others):
                compared.update(_with_items([left, *others]))
            case ast.Call(ast.Attribute(ast.Attribute(_, "str")) | ast.Attribute(_, "isin" | "eq")):
                compared.update(_with_items(node.args))
            case ast.Constant(str(text)):
                found = None if node in endings else _LEADING.match(text)
                if found and (node not in compared or _is_there(text)):
                    text = MOVED[found[1]] + text[found.end() :].replace("/", os.sep)
                node.value = in_text(text)
    return tree


def _with_items(nodes: list[ast.expr]) -> list[ast.expr]:
    return [item for node in nodes for item in getattr(node, "elts", [node])]


def _is_there(path: str) -> bool:
    """A text that is compared with others may well be data, such as the path of a web page."""
    found = _LEADING.match(path)
    return bool(found and os.path.isfile(MOVED[found[1]] + path[found.end() :]))


def _quotable(place: str) -> str:
    """The real path, or a relative one if it has a space or a quote, which could split a word."""
    real = MOVED[place].replace(os.sep, "/")
    if not _PLAIN.fullmatch(real):
        # On Windows there is none from one drive to another.
        with suppress(ValueError):
            return os.path.relpath(real, FOLDER).replace(os.sep, "/")
    return real
