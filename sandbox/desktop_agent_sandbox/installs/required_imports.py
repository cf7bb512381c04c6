"""Telling an import that the step needs from one that only looks whether a module is there."""

import linecache
import os
from types import FrameType

from desktop_agent_sandbox.protocol.layout import ADDED, FOLDER, PACKAGES, PYTHON, SOURCE

IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}
MACHINERY = {"importlib", "importlib._bootstrap", "_frozen_importlib", "wrapt.importer"}
INSTALLED = (ADDED, PACKAGES, PYTHON, SOURCE, "/usr/", "<frozen ")


def is_needed(frame: FrameType | None) -> bool:
    """`frame` is where Python's machinery is looking for the module."""
    while frame and frame.f_globals.get("__name__") in MACHINERY:
        frame = frame.f_back
    if not frame or not (_is_own(frame) or _pandas_insists(frame)):
        return False
    stack = []
    while frame:
        stack.append(frame)
        frame = frame.f_back
    while stack and not _is_own(stack[-1]):
        stack.pop()
    return bool(stack) and not any(map(_expects_absence, stack))


def _is_own(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    is_main = frame.f_globals.get("__name__") == "__main__"
    return file.startswith(FOLDER + os.sep) or (is_main and not file.startswith(INSTALLED))


def _pandas_insists(frame: FrameType) -> bool:
    return (
        frame.f_code.co_name == "import_optional_dependency"
        and frame.f_locals.get("errors") == "raise"
    )


def _expects_absence(frame: FrameType) -> bool:
    # It catches the error only to word it better.
    if frame.f_code.co_name == "import_optional_dependency":
        return False
    named = not IMPORT_ERRORS.isdisjoint(frame.f_code.co_names)
    if not (named or _is_own(frame)):
        return False
    source = "".join(linecache.getlines(frame.f_code.co_filename))
    return _is_guarded(source, frame.f_lineno) if source else named


def _is_guarded(source: str, line: int) -> bool:
    """A catch-all counts only around imports: models wrap whole programs in one."""
    import ast

    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return False
    for node in ast.walk(tree):
        if isinstance(node, ast.Try):
            catchers = [handler.type for handler in node.handlers]
        elif isinstance(node, ast.With):
            catchers = [item.context_expr for item in node.items]
        else:
            continue
        if not node.body[0].lineno <= line <= (node.body[-1].end_lineno or 0):
            continue
        parts = (part for catcher in catchers if catcher for part in ast.walk(catcher))
        if any(isinstance(part, ast.Name) and part.id in IMPORT_ERRORS for part in parts):
            return True
        only_imports = all(
            isinstance(each, ast.Import | ast.ImportFrom)
            or (isinstance(each, ast.Assign) and isinstance(each.value, ast.Constant))
            for each in node.body
        )
        if only_imports and isinstance(node, ast.Try) and node.handlers:
            return True
    return False
