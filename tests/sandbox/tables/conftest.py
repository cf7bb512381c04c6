import openpyxl
import pytest

from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.tables.listeners import listeners


@pytest.fixture
def reads():
    heard = []
    listeners.append(heard.append)
    yield heard
    listeners.remove(heard.append)


@pytest.fixture
def notes(reads):
    """The last read's notes, as one text."""
    return lambda: "\n".join(f"{note.kind}: {note.text}" for note in reads[-1].notes)


@pytest.fixture
def warnings(reads):
    """Those of the last read's notes that would be warnings."""
    return lambda: [note for note in reads[-1].notes if note.warns]


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save, reads):
    return lambda content, **overrides: read_table(save(content), **overrides)


@pytest.fixture
def workbook(tmp_path):
    def workbook(merges=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        for cells in merges:
            book.worksheets[0].merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook
