"""Which files native code and programs read, where no system says so: those that they are given.

Python's own reads are heard in `hooks`. These are the paths that go to a known native reader, that
a query reads from, and that a command names.
"""

import glob
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial, reduce, wraps
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.parse import unquote

from wrapt import register_post_import_hook

from desktop_agent_sandbox.watch.accesses import CODE_SUFFIXES
from desktop_agent_sandbox.watch.callers import callers, module_of

_DUCKDB = ("read_csv", "from_csv_auto", "read_parquet", "from_parquet", "read_json")
_POLARS = ("csv", "parquet", "ipc", "ndjson")
# By module, the functions whose first argument is a path that native code opens.
_READERS = {
    "duckdb": ("connect", *_DUCKDB, *(f"DuckDBPyConnection.{name}" for name in _DUCKDB)),
    "pyarrow": ("memory_map", "input_stream"),
    "pyarrow.csv": ("read_csv", "open_csv"),
    "pyarrow.json": ("read_json",),
    "pyarrow.feather": ("read_table",),
    "pyarrow.parquet": ("read_table", "ParquetFile.__init__"),
    "pyarrow.dataset": ("dataset",),
    "python_calamine": ("load_workbook", "CalamineWorkbook.from_path"),
    "pypdfium2": ("PdfDocument.__init__",),
    "lxml.etree": ("parse",),
    "cv2": ("imread",),
    "polars": tuple(f"{verb}_{kind}" for verb in ("read", "scan") for kind in _POLARS),
}
_QUERY_SOURCE = re.compile(r"""(?i)(?:\b(?:from|join|attach|describe|summarize)|[(\[,])\s*(['"])""")
_WORD = re.compile(r"""(>\s*)?(?:'([^']*)'|"([^"]*)"|((?:\\ |[^\s'"()<>,=])+))""")
_NOT_READERS = {"ls", "rm", "mv", "cp", "echo", "mkdir", "touch", "stat", "du", "test", "[", "find"}


class NamedFiles:
    """Stands in for `Accesses`."""

    def __init__(self, root: Path) -> None:
        self._root = os.path.join(root, "")
        # Each file's time, where a change to it shows that it was named only to be written.
        self._named: dict[str, int | None] = {}
        sys.addaudithook(self._audit)
        for module, names in _READERS.items():
            register_post_import_hook(partial(self._follow, names), module)
        register_post_import_hook(
            lambda module: module.inspectors.append(self._inspecting),
            "desktop_agent_sandbox.sql.inspectors",
        )

    def reset(self) -> None:
        self._named.clear()

    def files_read(self) -> list[str]:
        return [
            path.removeprefix(self._root).replace(os.sep, "/")
            for path, time in self._named.items()
            if time in (None, _time(path)) and not path.endswith(CODE_SUFFIXES)
        ]

    def _note(self, given: object, maybe_written: bool = False) -> None:
        if isinstance(given, list | tuple | dict):
            for each in given.values() if isinstance(given, dict) else given:
                self._note(each, maybe_written)
        elif isinstance(given, str | os.PathLike):
            with suppress(OSError, ValueError, TypeError):
                for path in self._files(os.fsdecode(given)):
                    self._named.setdefault(path, _time(path) if maybe_written else None)

    def _files(self, name: str) -> list[str]:
        path = os.path.abspath(name)
        if not path.startswith(self._root):
            return []
        if os.path.isfile(path):
            return [path]
        found = glob.glob(path.removeprefix(self._root), root_dir=self._root, recursive=True)
        return sorted(filter(os.path.isfile, (self._root + each for each in found)))

    def _follow(self, names: tuple[str, ...], module: ModuleType) -> None:
        for name in names:
            *owners, last = name.split(".")
            with suppress(AttributeError, TypeError):
                owner = reduce(getattr, owners, module)
                setattr(owner, last, self._noting(getattr(owner, last)))

    def _noting(self, read: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(read)
        def noting(*args: Any, **options: Any) -> Any:
            __tracebackhide__ = True
            if not _for_read_table():
                self._note((*args[:2], *list(options.values())[: not args]))
            return read(*args, **options)

        return noting

    @contextmanager
    def _inspecting(self, query: Any) -> Iterator[None]:
        for found in _QUERY_SOURCE.finditer(query.text):
            quote = found[1]
            if text := re.match(f"(?:[^{quote}]|{quote * 2})*", query.text[found.end() :]):
                self._note(text[0].replace(quote * 2, quote))
        yield

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "duckdb.parameters":
            self._note(arguments)
        elif event == "sqlite3.connect" and not _for_read_table():
            name = str(arguments[0])
            self._note(unquote(name[5:].partition("?")[0]) if name.startswith("file:") else name)
        elif event in ("subprocess.Popen", "os.system"):
            command = arguments[event == "subprocess.Popen"]
            words = command if isinstance(command, list | tuple) else [command]
            if words and str(words[0]) not in _NOT_READERS:
                for word in map(os.fsdecode, words):
                    self._note([word, *_words(word)], maybe_written=True)


def _words(script: str) -> Iterator[str]:
    for command in re.split(r"[;|&\n]", script):
        if not _NOT_READERS.intersection(command.split()[:1]):
            for redirected, single, double, bare in _WORD.findall(command):
                if not redirected:
                    yield single or double or bare.replace("\\ ", " ")
                    yield from _words(single or double) if single or double else ()


def _for_read_table() -> bool:
    """It reports its own reads, and leaves out the neighbours that it only consults."""
    tables = "desktop_agent_sandbox.tables"
    return any(module_of(frame).startswith(tables) for frame in callers(sys._getframe()))


def _time(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return -1
