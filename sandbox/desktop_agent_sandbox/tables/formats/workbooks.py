"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import TableError, damaged, encrypted
from desktop_agent_sandbox.tables.formats.shown import looks_reader, shown_sheet
from desktop_agent_sandbox.tables.limits import MAX_UNPACKED_BYTES, require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Merge, Part, Sheet, Table, require_size, sheet_of
from desktop_agent_sandbox.workbook import scanning
from desktop_agent_sandbox.workbook.calculation.values import Place
from desktop_agent_sandbox.workbook.looks.record import Looks
from desktop_agent_sandbox.workbook.parts import sheet_members
from desktop_agent_sandbox.workbook.values_only import notes_on

_SAMPLE_FROM_BYTES = 2**20
_MEMORY_PER_BYTE = 4
_MEMORY_PER_CELL = 64
_IN_PIECES = "Go through its rows with openpyxl.load_workbook(path, read_only=True)."
_LOOKS_UNREAD = Note("ambiguous", "The formatting could not be read, so hidden rows are not known")


def workbook_parts(
    path: Path,
    options: Options,
    stack: ExitStack,
    *,
    zipped: bool,
    empty: Sequence[Place] | None = None,
) -> list[Part]:
    """`empty` is for a copy that has been calculated: the formulas that still have no result."""
    source: IO[bytes] = stack.enter_context(path.open("rb"))
    archive, members, cut = None, {}, set[str]()
    with _explained():
        if zipped:
            archive = stack.enter_context(ZipFile(path))
            unpacked = _unpacked_size(archive)
            members = sheet_members(archive)
            if members and options.sample and not options.count and unpacked > _SAMPLE_FROM_BYTES:
                source, cut = scanning.first_rows_only(archive, options.sample)
                archive = stack.enter_context(ZipFile(source))
            else:
                require_memory(unpacked * _MEMORY_PER_BYTE, _IN_PIECES)
        source.seek(0)
        try:
            workbook = stack.enter_context(CalamineWorkbook.from_filelike(source))
        except Exception:
            if zipped:
                raise
            return _old_workbook_parts(path)

    calculated = cache(partial(_calculated_parts, path, options, stack))
    looks_of = looks_reader(path, archive, members, workbook.sheet_names)

    def load(name: str) -> Sheet | Table:
        with _explained():
            lacks, errors = False, 0
            if archive and name in members:
                lacks, errors = scanning.cells_without_values(archive, members[name])
            if lacks and empty is None:
                return calculated()[name].load()
            zipped_xml = archive if name in members else None
            sheet = _load(workbook, name, zipped_xml, members.get(name, ""), looks_of)
        sheet.notes += notes_on(empty or (), name) + _error_notes(errors or sheet.looks.errors)
        sheet.unread = None if name in cut else 0
        return sheet

    return [
        Part(sheet.name, partial(load, sheet.name), sheet.visible != SheetVisibleEnum.Visible)
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (TableError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise encrypted("workbook") from None
    # A panic in calamine arrives as a BaseException.
    except BaseException as error:
        if "encrypted" in str(error):
            raise encrypted("workbook") from None
        raise damaged("workbook", error) from None


def _unpacked_size(archive: ZipFile) -> int:
    size = sum(item.file_size for item in archive.infolist() if "media/" not in item.filename)
    if size > MAX_UNPACKED_BYTES:
        raise TableError(
            f"This workbook unpacks to {size / 2**30:.1f} GB, past the limit of "
            f"{MAX_UNPACKED_BYTES // 2**30} GB. Save the sheet that you need as CSV."
        )
    return size


def _load(
    workbook: CalamineWorkbook,
    name: str,
    archive: ZipFile | None,
    member: str,
    looks_of: Callable[[str], Looks],
) -> Sheet:
    if archive:
        height, width = scanning.extent(archive, member)
        require_size(height, width)
        require_memory(height * width * _MEMORY_PER_CELL, _IN_PIECES)
    source = workbook.get_sheet_by_name(name)
    try:
        looks, notes = looks_of(name), []
    # The values are sound, whatever a program did wrong in writing their styles.
    except Exception:
        looks, notes = Looks(), [_LOOKS_UNREAD]
    sheet = shown_sheet(source.to_python(skip_empty_area=False), looks)
    sheet.merges = [Merge(*start, *end) for start, end in source.merged_cell_ranges or ()]
    sheet.notes += notes
    return sheet


def _error_notes(errors: int) -> list[Note]:
    text = f"{counted(errors, 'cell')} with an error such as #N/A read as blank"
    return [Note("conversion", text)] * bool(errors)


def _calculated_parts(path: Path, options: Options, stack: ExitStack) -> dict[str, Part]:
    """The sheets of a copy that has the results which the file lacks."""
    from desktop_agent_sandbox.workbook.calculation.results import fill_in

    calculated = fill_in(path.read_bytes())
    copy = Path(stack.enter_context(TemporaryDirectory()), path.name)
    copy.write_bytes(calculated.content)
    parts = workbook_parts(copy, options, stack, zipped=True, empty=calculated.empty)
    return {str(part.name): part for part in parts}


def _old_workbook_parts(path: Path) -> list[Part]:
    """The sheets by xlrd, which knows the oldest .xls formats and other programs' quirks."""
    import xlrd

    book = xlrd.open_workbook(path, logfile=io.StringIO())

    def value(cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value)
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    def load(sheet: Any) -> Sheet:
        return sheet_of([[value(cell) for cell in row] for row in sheet.get_rows()])

    return [Part(s.name, partial(load, s), bool(s.visibility)) for s in book.sheets()]
