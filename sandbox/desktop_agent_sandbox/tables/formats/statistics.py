"""The files of SPSS, Stata and SAS, whose codes have labels."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import damaged, listed
from desktop_agent_sandbox.tables.formats.databases import typed_table
from desktop_agent_sandbox.tables.limits import require_memory
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sheet import Table

_MEMORY_PER_CELL = 40
_MEMORY_PER_BYTE = 6
# What surveys write for "don't know" or "refused".
_STAND_IN = re.compile(r"-\d+|9+[6-9]|88+|77+")


def read_statistics(path: Path, program: str, options: Options) -> Table:
    try:
        frame, about, missing = _read(path, program, options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise damaged(f"{program} file", error) from None
    notes, labelled = [], []
    if meanings := [f"{n}: {t}" for n, t in about.column_names_to_labels.items() if t and t != n]:
        notes.append(Note("format", f"What the columns mean: {listed(meanings, 40, 80)}"))
    if missing:
        notes.append(Note("conversion", f"{listed(missing)}: codes declared missing left blank"))
    columns = {}
    for name, values in frame.items():
        values = _plain(values, about.readstat_variable_types[name])
        labels = about.variable_value_labels.get(name, {})
        present = set(values.dropna().unique()) if labels else set()
        wants_codes = options.type_of(name) == "number"
        if present and present <= labels.keys() and not wants_codes:
            values = values.map(labels)
            labelled.append(name)
        elif used := {code: labels[code] for code in labels if code in present}:
            notes.append(_codes_note(name, used))
        columns[name] = pa.array(values, from_pandas=True)
    if labelled:
        text = 'labels given in place of codes (dtype={"name": "number"} gives the codes)'
        notes.append(Note("conversion", f"{listed(labelled)}: {text}"))
    whole = not options.sample or len(frame) < options.sample
    unread = 0 if whole else about.number_rows and about.number_rows - len(frame)
    table = typed_table(pa.table(columns), options, unread)
    table.notes[:0] = notes
    return table


def _read(path: Path, program: str, options: Options) -> tuple[pd.DataFrame, Any, list[str]]:
    """The rows, all that the file says of them, and the columns that declare codes missing."""
    read: Any = {"SPSS": pyreadstat.read_sav, "Stata": pyreadstat.read_dta}.get(program)
    given: dict[str, Any] = {"encoding": options.encoding}
    if program == "SAS":
        with path.open("rb") as file:
            read = pyreadstat.read_xport if file.read(6) == b"HEADER" else pyreadstat.read_sas7bdat
    declared = {"user_missing": True} if program == "SPSS" else {}
    _, about = read(path, metadataonly=True, **given, **declared)
    if not options.sample:
        cells = (about.number_rows or 0) * about.number_columns
        needed = cells * _MEMORY_PER_CELL or path.stat().st_size * _MEMORY_PER_BYTE
        require_memory(needed, "Read it in parts, with pyreadstat.read_file_in_chunks().")
    frame, _ = read(path, row_limit=options.sample or 0, **given)
    # SAS keeps its labels in a catalogue beside the data.
    catalogues = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    if program == "SAS" and (catalogue := next(filter(Path.is_file, catalogues), None)):
        known = pyreadstat.read_sas7bcat(catalogue, **given)[1].value_labels
        formats = {n: re.sub(r"[\d.]+$", "", f) for n, f in about.variable_to_label.items()}
        about.variable_value_labels = {n: known[f] for n, f in formats.items() if f in known}
    return frame, about, list(about.missing_ranges)


def _plain(values: pd.Series, stored_as: str) -> pd.Series:
    """Blanks as blanks, and numbers as they were typed."""
    if stored_as == "string":
        return values.mask(values == "")
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("integer", "floating"):
        values = values.astype(float)
    if values.dtype.kind != "f":
        return values
    if stored_as == "float":
        # In Stata's short form of number, 12.4 is 12.399999618530273.
        values = values.astype("float32").astype(str).astype(float)
    present = values.dropna()
    is_whole = ((present % 1 == 0) & (present.abs() < 2**53)).all()
    return values.astype("Int64") if is_whole else values


def _codes_note(name: str, labels: dict[Any, str]) -> Note:
    codes = {str(code).removesuffix(".0"): label for code, label in labels.items()}
    if stand_ins := [code for code in codes if _STAND_IN.fullmatch(code)]:
        shown = listed([f"{code} is {codes[code]}" for code in stand_ins])
        text = f"{listed([name])} has codes among its numbers, which a sum would count: {shown}"
        return Note("ambiguous", text, warns=True, columns=(name,), settled_by=tuple(stand_ins))
    shown = listed([f"{code} is {label}" for code, label in codes.items()], 12)
    return Note("conversion", f"{listed([name])} keeps its codes: {shown}")
