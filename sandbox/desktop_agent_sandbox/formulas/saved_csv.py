"""Marks data's text in a CSV file once it is saved, for DuckDB, whose writer cannot be changed."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TextIO

from desktop_agent_sandbox.formulas.guards import opens_in_excel, would_run

_CHUNK = 2**22
# Most files have no such text, and so are only searched.
_PERHAPS = r'(?m)(?:^|[{0}"])[ \t]*(?:=|[-+@](?![\d.]+(?:[{0}\r\n]|$)))'


def mark_saved(path: object, separator: str = "") -> None:
    if not (opens_in_excel(path) and (file := Path(str(path))).is_file()):
        return
    mark = re.escape(separator.replace("\\t", "\t") or ("\t" if file.suffix == ".tsv" else ","))
    if not any(re.search(_PERHAPS.format(mark), rows) for rows in _chunks(file)):
        return

    def marked(field: re.Match[str]) -> str:
        quote = '"' * field[0].startswith('"')
        text = field[0][1:-1].replace('""', '"') if quote else field[0]
        return f"{quote}'{field[0][len(quote) :]}" if would_run(text) else field[0]

    fields = re.compile(rf'"[^"]*(?:""[^"]*)*"|[^{mark}\r\n]+')
    draft = file.with_name(f".{file.name}.marked")
    try:
        with _opened(draft, "w") as out:
            out.writelines(fields.sub(marked, rows) for rows in _chunks(file))
        os.replace(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def _chunks(file: Path) -> Iterator[str]:
    """Of whole rows. A quoted cell may hold line breaks."""
    with _opened(file, "r") as lines:
        while rows := lines.read(_CHUNK) + lines.readline():
            while rows.count('"') % 2 and (more := lines.readline()):
                rows += more
            yield rows


def _opened(file: Path, mode: Literal["r", "w"]) -> TextIO:
    return file.open(mode, encoding="utf-8", errors="surrogateescape", newline="")
