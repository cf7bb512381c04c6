"""The parts of a file, from the reader of its kind."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from desktop_agent_sandbox.protocol.layout import SPILL
from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import NoTableError, TableError
from desktop_agent_sandbox.tables.formats.detect import SUFFIXES, Format, TableFile, identify
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Part, Sheet, Table

_BANK_FORMATS = ("OFX", "CAMT", "MT940")
_DOCUMENT_KINDS: tuple[Format, ...] = ("PDF", "Word", "slides", "HTML", "web archive")
_DOCUMENTS = (".txt", *(suffix for kind in _DOCUMENT_KINDS for suffix in SUFFIXES[kind]))
_DATA = tuple(
    suffix
    for kind, own in SUFFIXES.items()
    if kind not in (*_DOCUMENT_KINDS, "ZIP", "picture")
    for suffix in own
)
# An archive's documents are read only if it has nothing that is surely data.
ARCHIVED = (_DATA, _DOCUMENTS)


def scratch_folder() -> TemporaryDirectory[str]:
    """On disk, as the usual place for it is in the sandbox's memory."""
    return TemporaryDirectory(dir=SPILL if os.path.isdir(SPILL) else None)


@contextmanager
def open_parts(source: TableFile, options: Options) -> Iterator[list[Part]]:
    with ExitStack() as stack:
        yield _parts(source, options, stack)


def _parts(source: TableFile, options: Options, stack: ExitStack) -> list[Part]:
    # Each reader is imported when it is first needed, with the libraries behind it.
    path = source.path
    match source.format:
        case "CSV":
            from desktop_agent_sandbox.tables.formats.delimited import read_delimited

            return [Part(None, partial(read_delimited, path, source.encoding, options))]
        case "xlsx" | "ods" | "xls":
            from desktop_agent_sandbox.tables.formats.workbooks import workbook_parts

            return workbook_parts(path, options, stack, zipped=source.format != "xls")
        case "JSON":
            from desktop_agent_sandbox.tables.formats.json_tables import json_parts

            return json_parts(path, source.encoding, options)
        case "Parquet":
            from desktop_agent_sandbox.tables.formats.databases import read_parquet

            return [Part(None, partial(read_parquet, path, options))]
        case "SQLite":
            from desktop_agent_sandbox.tables.formats.databases import sqlite_parts

            return sqlite_parts(path, options, stack)
        case "HTML":
            from desktop_agent_sandbox.tables.formats.web_pages import html_parts

            return html_parts(path, source.encoding)
        case "Word" | "slides":
            from desktop_agent_sandbox.tables.formats.office import office_parts

            return office_parts(path)
        case "PDF" | "picture":
            from desktop_agent_sandbox.tables.formats.pdf.reading import pdf_parts

            return pdf_parts(path, options, is_pdf=source.format == "PDF")
        case "OFX" | "CAMT" | "MT940":
            return [_bank_part(None, [source], options)]
        case "SPSS" | "Stata" | "SAS":
            from desktop_agent_sandbox.tables.formats.statistics import read_statistics

            return [Part(None, partial(read_statistics, path, source.format, options))]
        case "ZIP" | "web archive":
            return _archive_parts(source, options, stack)


def _bank_part(name: str | None, sources: list[TableFile], options: Options) -> Part:
    from desktop_agent_sandbox.tables.formats.bank.reading import read_bank_files

    files = [(source.path, source.encoding) for source in sources]
    return Part(name, partial(read_bank_files, sources[0].format, files, options))


def _archive_parts(source: TableFile, options: Options, stack: ExitStack) -> list[Part]:
    """The parts of each file in it, which are named as in "2025.xlsx: Sales"."""
    from desktop_agent_sandbox.tables.formats.archives import saved_pages, unzipped

    path, folder = source.path, Path(stack.enter_context(scratch_folder()))
    files = (
        unzipped(path, folder, ARCHIVED) if source.format == "ZIP" else saved_pages(path, folder)
    )
    members: dict[str, TableFile] = {}
    parts: dict[str, list[Part]] = {}
    notes = []
    for name, file in files.items():
        try:
            members[name] = identify(file, options)
            if members[name].format != "ZIP":
                parts[name] = _parts(members[name], options, stack)
        except NoTableError:
            continue
        except TableError as error:
            if len(files) == 1:
                raise type(error)(f'"{name}" in it: {error}') from None
            notes.append(Note("ambiguous", f'"{name}" in it was not read: {error}', warns=True))
    if not parts:
        advice = notes[0].text if notes else "Unpack it to see what it holds."
        raise NoTableError(f"This {source.format} has no table in it. {advice}")
    # Banks pack a file for each day, and the balances of one prove that the next follows it.
    sources = [members[name] for name in parts]
    if len({each.format for each in sources}) == 1 and sources[0].format in _BANK_FORMATS:
        return [_with_notes(_bank_part(None, sources, options), notes)]
    return [
        _with_notes(part._replace(name=": ".join(filter(None, [name, part.name]))), own_notes)
        for name, own in parts.items()
        for own_notes in [notes + members[name].notes]
        for part in own
    ]


def _with_notes(part: Part, notes: list[Note]) -> Part:
    def load() -> Sheet | Table:
        loaded = part.load()
        loaded.notes = notes + loaded.notes
        return loaded

    return part._replace(load=load)
