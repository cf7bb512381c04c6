"""Edits workbooks as a model's code would, in a process of its own, for the workbook benchmarks.

    PYTHON benchmarks/workbook_editor.py ours|plain EDIT OUT FILE...

With "plain" it needs only openpyxl, which cannot be installed beside the app's paper-xlsx. It
prints why each file that was not saved was refused, as JSON.
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import openpyxl


def change_a_cell(sheet: Any) -> None:
    cells = (cell for row in sheet.iter_rows() for cell in row)
    numbers = (cell for cell in cells if cell.data_type == "n" and cell.value is not None)
    next(numbers, sheet.cell(sheet.max_row + 2, 1)).value = 4242


EDITS = {
    "no edit": lambda sheet: None,
    "one cell": change_a_cell,
    "a new row": lambda sheet: sheet.insert_rows(min(3, sheet.max_row)),
    "a new column": lambda sheet: sheet.insert_cols(min(2, sheet.max_column)),
}


def main() -> None:
    way, edit, out, *files = sys.argv[1:]
    warnings.simplefilter("ignore")
    if way == "ours":
        from desktop_agent_sandbox.workbook import hooks

        hooks.install()
    elif hasattr(openpyxl, "preserve"):
        sys.exit(f"{sys.executable} has paper-xlsx, and not plain openpyxl.")
    refused = {}
    for file in map(Path, files):
        try:
            book = openpyxl.load_workbook(file, keep_vba=file.suffix == ".xlsm")
            EDITS[edit](max(book.worksheets, key=lambda sheet: len(sheet._cells)))
            book.save(Path(out, file.name))
        except Exception as error:
            refused[file.name] = f"{type(error).__name__}: {error}"
    print(json.dumps(refused))


if __name__ == "__main__":
    main()
