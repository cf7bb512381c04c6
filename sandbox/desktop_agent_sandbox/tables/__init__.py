"""Reading tables as people really save them, and writing tidy ones."""

from pathlib import Path

import pandas as pd

from desktop_agent_sandbox.protocol.tables import (
    Column,
    CsvText,
    FileInfo,
    Preview,
    Read,
    TableInfo,
)
from desktop_agent_sandbox.tables.listeners import listeners as _listeners


def _load(path: str | Path, sheet: str | int | None) -> pd.DataFrame:
    if Path(path).suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return pd.read_excel(path, sheet or 0, engine="calamine")
    return pd.read_csv(path)


def read_table(path: str | Path, sheet: str | int | None = None) -> pd.DataFrame:
    frame = _load(path, sheet)
    for listener in _listeners:
        listener(
            Read(str(Path(path).absolute()), None if sheet is None else str(sheet), len(frame))
        )
    return frame


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    if Path(path).suffix.lower() == ".csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_excel(path, index=False)


def _inspect(path: str) -> FileInfo:
    try:
        frame = _load(path, None)
    except Exception as error:
        return FileInfo(path, str(error))
    columns = tuple(Column(str(name), "text") for name in frame.columns)
    return FileInfo(path, tables=(TableInfo(None, len(frame), columns),))


def inspect_files(paths: list[str]) -> list[FileInfo]:
    return [_inspect(path) for path in paths]


def profile_files(paths: list[str], seconds: float) -> list[FileInfo]:
    return inspect_files(paths[:20])


def preview_file(path: str, max_rows: int) -> Preview:
    info = _inspect(path)
    return Preview(info, error=info.error)


def table_as_csv(path: str, sheet: str | None) -> CsvText:
    try:
        return CsvText(_load(path, sheet).to_csv(index=False))
    except Exception as error:
        return CsvText(error=str(error))
