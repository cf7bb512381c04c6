"""The looks of a sheet in an old .xls file."""

import io
from pathlib import Path

import xlrd

from desktop_agent_sandbox.workbook.looks.record import Looks, Style

_NO_VALUE = (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK)
_RAISED = 1


def xls_looks(path: Path, name: str) -> Looks:
    looks = Looks()
    with xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True) as book:
        sheet, fonts = book.sheet_by_name(name), book.font_list
        styles = [
            Style(
                getattr(book.format_map.get(style.format_key), "format_str", ""),
                fonts[style.font_index].weight > 400,
                bool(fonts[style.font_index].struck_out),
                style.alignment.indent_level,
            )
            for style in book.xf_list
        ]
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                looks.errors += kind == xlrd.XL_CELL_ERROR
                if kind not in _NO_VALUE:
                    looks.add(row, column, styles[sheet.cell_xf_index(row, column)])
        rows = sheet.rowinfo_map.items()
        looks.hidden = {row for row, info in rows if info.hidden and not info.outline_level}
        for place, changes in sheet.rich_text_runlist_map.items():
            text, ends = sheet.cell_value(*place), [*(start for start, _ in changes), None]
            looks.runs[place] = [(text[: ends[0]], False)] + [
                (text[start:end], fonts[font].escapement == _RAISED)
                for (start, font), end in zip(changes, ends[1:], strict=True)
            ]
    return looks
