"""Hearing of the files that Python opens, and of the imports that need watching."""

import itertools
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import FrameType, ModuleType
from typing import Any

from wrapt import register_post_import_hook

from desktop_agent_sandbox.protocol.tables import Read, ReadColumn
from desktop_agent_sandbox.watch import origins, readers
from desktop_agent_sandbox.watch.callers import callers, in_read_table, module_of
from desktop_agent_sandbox.watch.observed import current
from desktop_agent_sandbox.workbook import values_only

_NOT_READERS = {"shutil", "importlib._bootstrap_external", "zipimport", "tokenize", "linecache"}
_WINDOWS_OPEN = "desktop_agent_sandbox.installs.windows"
_ARCHIVERS = {("zipfile", "write"), ("tarfile", "add")}


@cache
def install() -> None:
    sys.addaudithook(_audit)
    values_only.listeners.append(readers.values_opened)
    register_post_import_hook(_watch_pandas, "pandas")
    register_post_import_hook(_listen_to_read_table, "desktop_agent_sandbox.tables.listeners")
    register_post_import_hook(_listen_to_read_sql, "desktop_agent_sandbox.queries.reading")
    register_post_import_hook(_watch_duckdb, "duckdb")


def _watch_pandas(pandas: ModuleType) -> None:
    # Late, as these need pandas, and a step that does not should not wait for it.
    from desktop_agent_sandbox import codes
    from desktop_agent_sandbox.watch import conversions, groups, indexes, joins, stacks

    for part in (origins, conversions, groups, joins, indexes, readers, stacks):
        part.install(pandas)
    codes.install()


def _watch_duckdb(_: ModuleType) -> None:
    # First, as its own hook installs some of the modules that these import.
    import_module("pandas")
    from desktop_agent_sandbox.sql import from_python, inspectors
    from desktop_agent_sandbox.watch import queries

    from_python.install()
    inspectors.inspectors.append(queries.inspecting)


def _listen_to_read_table(module: ModuleType) -> None:
    def table_read(read: Read) -> None:
        for observed in current:
            observed.table_read(read)

    module.listeners.append(table_read)
    module.table_listeners.append(_table_given)


def _listen_to_read_sql(module: ModuleType) -> None:
    from desktop_agent_sandbox.watch.sums import first_rows

    numbers = itertools.count()

    def result_given(table: Any, connection: str, is_sample: bool) -> None:
        # Each result is a source of its own, and none is in the folder.
        place = os.path.join(os.sep, "query", str(next(numbers)), connection or "the connection")
        columns = tuple(ReadColumn(name, "text") for name in table.columns)
        origins.came_from(table, Read(place, columns=columns))
        origins.add_marks(table, first_rows(table, len(table) if is_sample else None))

    module.listeners.append(result_given)


def _table_given(table: Any, reads: Sequence[Read]) -> None:
    from desktop_agent_sandbox.watch import stacks

    if len(reads) == 1:
        origins.came_from(table, reads[0])
    else:
        stacks.set_was_read(table, reads)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not current:
        return
    file, _, flags = arguments
    if isinstance(file, int):
        return
    # An error here would become the error of the code's own `open`.
    with suppress(Exception):
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_CREAT):
            current[-1].written.add(os.path.abspath(os.fsdecode(file)))
            return
        reads = _is_reader(sys._getframe(1))
        for observed in current:
            (observed.opened if reads else observed.explain)(os.fsdecode(file))


def _is_reader(frame: FrameType) -> bool:
    if module_of(frame) == _WINDOWS_OPEN and frame.f_back:
        frame = frame.f_back
    module = module_of(frame)
    if module in _NOT_READERS or (module, frame.f_code.co_name) in _ARCHIVERS:
        return False
    # These report themselves, and only if they succeed.
    return not in_read_table(frame) and not any(
        module_of(each).startswith("pandas.io.") and each.f_code.co_name in readers.COUNTED
        for each in callers(frame)
    )
