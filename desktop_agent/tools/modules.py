"""Finding `@tool` functions in the person's files and in installed packages.

A file or a package is described without running any of its code. Only opening it imports that.
"""

import ast
import hashlib
import importlib.util
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib.metadata import EntryPoint, distributions
from pathlib import Path
from types import ModuleType

from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.problems import Problem
from desktop_agent.threads import Overdue, on_a_thread
from desktop_agent.tools.functions import as_tool, is_tool
from desktop_agent.tools.tool import Reach, Tool, ToolSource
from desktop_agent.yaml_records import text_of

GROUP = "desktop_agent.tools"
IMPORT_SECONDS = 60


def file_source(file: Path) -> ToolSource:
    """Raises a `Problem` if the file is not Python."""
    try:
        tree = ast.parse(text_of(file), file)
    except (SyntaxError, ValueError) as error:
        line, detail = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise Problem(
            f"{file}, line {line}: This is not valid Python ({detail}).", "Correct that line."
        ) from None
    declared = list(_declared(tree))
    description = "\n".join(words for words, _ in declared) or ast.get_docstring(tree) or ""
    reach: Reach = "network" if {reach for _, reach in declared} == {"network"} else "host"
    opener = partial(_open, file.stem, str(file), partial(_import_file, file))
    return ToolSource(file.stem, "Python", description, reach, opener)


def installed_sources(data_folder: Path | None) -> list[ToolSource]:
    """Python looks in the current directory too, and that may be anybody's folder."""
    trusted = [path for path in sys.path if not _is_untrusted(Path(path), data_folder)]
    sources: dict[tuple[str, str], ToolSource] = {}
    for package in distributions(path=trusted):
        for entry in package.entry_points.select(group=GROUP):
            load = partial(_import_entry, entry, data_folder)
            opener = partial(_open, entry.name, entry.value, load)
            description = str(package.metadata.json.get("summary") or entry.value)
            kit = ToolSource(entry.name, "Python package", description, "host", opener)
            sources.setdefault((entry.name, entry.value), kit)
    return list(sources.values())


def _is_untrusted(path: Path, data_folder: Path | None) -> bool:
    path = path.resolve()
    in_data_folder = data_folder is not None and path.is_relative_to(data_folder.resolve())
    return in_data_folder or path == Path().resolve()


def _declared(tree: ast.Module) -> Iterator[tuple[str, Reach]]:
    for node in tree.body:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        for decorator in map(ast.unparse, node.decorator_list):
            name, _, options = decorator.partition("(")
            if name.rpartition(".")[2] == "tool":
                summary = (ast.get_docstring(node) or "").partition("\n")[0]
                words = f"{node.name}: {summary}" if summary else node.name
                if "network=True" in options:
                    yield f"{words} (It reaches the network.)", "network"
                else:
                    yield words, "host"


def _import_file(file: Path) -> ModuleType:
    """Afresh for each run and with no bytecode, so that an edit always counts."""
    module = ModuleType(f"desktop_agent_tool_{hashlib.sha256(bytes(file)).hexdigest()[:8]}")
    module.__file__ = str(file)
    # Dataclasses and pydantic look a class's module up here.
    sys.modules[module.__name__] = module
    exec(compile(text_of(file), file, "exec"), vars(module))
    return module


def _import_entry(entry: EntryPoint, data_folder: Path | None) -> object:
    spec = importlib.util.find_spec(entry.module.partition(".")[0])
    if spec and (spec.submodule_search_locations or spec.has_location):
        for place in map(Path, spec.submodule_search_locations or [str(spec.origin)]):
            if _is_untrusted(place.parent, data_folder):
                raise ImportError(f"{place} is in the data folder or the current directory")
    return entry.load()


def _open(
    kit: str, source: str, load: Callable[[], object], cancel: Cancel
) -> AbstractContextManager[list[Tool]]:
    try:
        tools = on_a_thread(partial(_tools, source, load), IMPORT_SECONDS, cancel)
    except Overdue:
        raise Problem(
            f"{source} was still being imported after {IMPORT_SECONDS} s.",
            "Move its slow work into its functions.",
        ) from None
    return nullcontext([replace(tool, kit=kit) for tool in tools])


def _tools(source: str, load: Callable[[], object]) -> list[Tool]:
    try:
        loaded = load()
    except BaseException as error:  # Even `sys.exit()` breaks only this kit.
        frames = traceback.extract_tb(error.__traceback__)
        where = [f", line {frame.lineno}" for frame in frames if frame.filename == source]
        cause = f"{source}{''.join(where[-1:])}: {type(error).__name__}: {error}"
        raise Problem(f"{cause.rstrip('.: ')}.", "Correct that, or switch the tool off.") from None
    if isinstance(loaded, ModuleType):
        functions = list(dict.fromkeys(filter(is_tool, vars(loaded).values())))
    else:
        functions = [loaded] if callable(loaded) else []
    if not functions:
        raise Problem(f"{source} has no tool.", "Put @tool above a function in it.")
    return [_tool(source, function) for function in functions]


def _tool(source: str, function: Callable[..., object]) -> Tool:
    try:
        return as_tool(function)
    except Problem as problem:
        code = getattr(function, "__code__", None)
        where = f", line {code.co_firstlineno}" if code and code.co_filename == source else ""
        raise Problem(f"{source}{where}: {problem.cause}", problem.fix) from None
