"""The files in a ZIP archive whose names fit a pattern, read as a set."""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import structs

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.tables.errors import TableError, listed
from desktop_agent_sandbox.tables.formats.archives import unzipped
from desktop_agent_sandbox.tables.formats.parts import ARCHIVED, scratch_folder
from desktop_agent_sandbox.tables.layout.header import distinct
from desktop_agent_sandbox.tables.options import Options
from desktop_agent_sandbox.tables.sets.batches import Member
from desktop_agent_sandbox.tables.sets.stacking import SOURCE_COLUMN, joined, read_set


def archived_set(archive: Path, pattern: str, options: Options) -> Member:
    with scratch_folder() as folder:
        unpacked = unzipped(archive, Path(folder), ARCHIVED)
        names = {file: name for name, file in unpacked.items() if _fits(name, pattern)}
        if not names:
            known = listed(list(unpacked), 8, 80) or "no data files"
            raise TableError(f'No file in {archive.name} matches "{pattern}". It has {known}.')
        files = list(names)
        stack = read_set(files, None, options)
    counts = {f: n for each in stack.members for f, n in zip(each.files, each.counts, strict=True)}
    frame = joined(stack, files)[stack.names]
    sources = pd.array(list(names.values()), dtype="str").repeat([counts[file] for file in files])
    frame[distinct([*stack.names, SOURCE_COLUMN])[-1]] = sources
    notes = [Note("layout", f"{counted(len(files), 'file')} read: {listed([*names.values()], 12)}")]
    notes += [
        structs.replace(note, text=f"{names[each.files[0]]}: {note.text}")
        for each in stack.members
        for note in each.table.notes
    ]
    table = replace(
        stack.members[0].table,
        frame=frame,
        notes=notes,
        name=pattern,
        sheet=pattern,
        real_names=stack.real_names,
        # The rows of the stack, as no one file has them all.
        lines=np.arange(1, len(frame) + 1, dtype=np.int32),
        pages=None,
    )
    return Member([archive], [len(frame)], table, lambda _: table)


def _fits(name: str, pattern: str) -> bool:
    """The folder that it is in need not be named."""
    return any(fnmatchcase(name.lower(), start + pattern.lower()) for start in ("", "*/"))
