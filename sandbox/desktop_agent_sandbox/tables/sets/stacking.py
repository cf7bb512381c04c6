"""One table from several files, whose habits, names and types are settled over them all."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from desktop_agent_sandbox.protocol.tables import Note
from desktop_agent_sandbox.tables.errors import TableError, listed
from desktop_agent_sandbox.tables.habits import agreed, lessons
from desktop_agent_sandbox.tables.layout.header import distinct
from desktop_agent_sandbox.tables.limits import require_memory
from desktop_agent_sandbox.tables.options import Options, Wanted
from desktop_agent_sandbox.tables.sets.batches import Member, batches
from desktop_agent_sandbox.tables.sheet import Table
from desktop_agent_sandbox.tables.values.cells import MISSING

SOURCE_COLUMN = "Source file"

_MEMORY_PER_BYTE = 4
_NUMBERED = re.compile(r"column_\d+")
_KINDS = {"i": "number", "u": "number", "f": "number", "M": "date", "b": "other"}


class Stack(NamedTuple):
    """Each member's frame has the set's names and types, but only the columns of its files."""

    members: list[Member]
    names: list[str]
    real_names: dict[str, str]


def read_set(files: Sequence[Path], sheet: str | int | None, options: Options) -> Stack:
    size = sum(file.stat().st_size for file in files) if options.sample is None else 0
    require_memory(size * _MEMORY_PER_BYTE, "Read fewer of these files at a time.")
    options = replace(options, habits={})
    members = list(batches(files, options)) if sheet is None else []
    batched = {file for member in members for file in member.files}
    members += [Member.of_file(file, sheet, options) for file in files if file not in batched]
    order = {file: number for number, file in enumerate(files)}
    members.sort(key=lambda member: order[member.files[0]])

    habits = agreed(sign for member in members for sign in member.table.signs)
    settled = [replace(options, habits=lessons(each.table.signs, habits)) for each in members]
    members = [
        _again(member, own) if own.habits else member
        for member, own in zip(members, settled, strict=True)
    ]
    keys = _keys(members)
    members = _with_one_type(members, keys, settled)
    return _named_alike(members, keys)


def _again(member: Member, options: Options) -> Member:
    table = member.read_again(options)
    counts = member.counts if len(member.files) > 1 else [len(table.frame)]
    return member._replace(table=table, counts=counts)


def _keys(members: list[Member]) -> list[dict[str, str]]:
    """For each member, what each of its columns goes by in the whole set."""
    keys = []
    for member in members:
        names = list(member.table.frame.columns)
        keys.append(dict(zip(names, distinct(list(map(member.table.key, names))), strict=True)))
    shapes: Counter[tuple[str, ...]] = Counter()
    for member, own in zip(members, keys, strict=True):
        shapes[tuple(own.values())] += len(member.files) if _has_names(member.table) else 0
    [(usual, _)] = shapes.most_common(1)
    model = next(m for m, own in zip(members, keys, strict=True) if tuple(own.values()) == usual)
    for member, own in zip(members, keys, strict=True):
        if _has_names(model.table) and not _has_names(member.table) and len(own) == len(usual):
            own.update(zip(own, usual, strict=True))
            text = f"Its columns were named as those of {listed([model.files[0].name])}"
            member.table.notes.append(Note("layout", text))
        if len(set(usual).intersection(own.values())) * 2 < min(len(usual), len(own)):
            raise TableError(
                f"{member.files[0].name} is not shaped like {model.files[0].name}: it has "
                f"{listed(list(own), 8)}, not {listed(list(model.table.frame.columns), 8)}. "
                "Leave it out of the list or the pattern, or read it by itself."
            )
    return keys


def _has_names(table: Table) -> bool:
    return not all(_NUMBERED.fullmatch(table.real_names.get(n, n)) for n in table.frame.columns)


def _kind(values: pd.Series) -> str | None:
    """None if the column holds nothing that tells."""
    if values.dtype == "str":
        is_word = len(values) and pd.notna(values.iloc[0]) and values.iloc[0] not in MISSING
        return "text" if is_word or not values.dropna().isin(MISSING).all() else None
    if not len(values) or (pd.isna(values.iloc[0]) and not values.count()):
        return None
    return _KINDS.get(values.dtype.kind, "other")


def _with_one_type(
    members: list[Member], keys: list[dict[str, str]], options: list[Options]
) -> list[Member]:
    """A column is text in every file if it has to be in one, as if they were one file."""
    kinds = [{name: _kind(values) for name, values in m.table.frame.items()} for m in members]
    # For each column, a file that has it with each kind, and its type there.
    found: dict[str, dict[str, tuple[Path, object]]] = defaultdict(dict)
    for member, own, names in zip(members, kinds, keys, strict=True):
        for (name, kind), dtype in zip(own.items(), member.table.frame.dtypes, strict=True):
            if kind:
                found[names[name]].setdefault(kind, (member.files[0], dtype))
    typed = []
    for member, own, names, settled in zip(members, kinds, keys, options, strict=True):
        mixed = [name for name in own if len(found[names[name]]) > 1]
        texts: dict[str | None, Wanted] = {name: "text" for name in mixed if own[name] != "text"}
        if texts:
            member = _again(member, replace(settled, types={**settled.types, **texts}))
        frame = member.table.frame
        for name, kind in own.items():
            others = [each for other, each in found[names[name]].items() if other != kind]
            if name in texts:
                text = f"kept as text, to match {listed([others[0][0].name])} (see dtype=)"
                member.table.notes.append(Note("conversion", f"{listed([name])}: {text}"))
                frame[name] = frame[name].astype("str")
            elif not kind and others:
                frame[name] = _blanks(len(frame), others[0][1])
        typed.append(member)
    return typed


def _blanks(count: int, dtype: object) -> pd.Series:
    """Whole numbers become floats where some are blank, as pandas has it."""
    return pd.Series([], dtype=dtype).reindex(range(count))


def _named_alike(members: list[Member], keys: list[dict[str, str]]) -> Stack:
    """Each column has the name that it has first. One that any file numbers stays numbered."""
    written: dict[str, str] = {}
    hidden = set()
    for member, own in zip(members, keys, strict=True):
        for name, key in own.items():
            real = member.table.real_names.get(name, name)
            if _NUMBERED.fullmatch(written.setdefault(key, real)):
                written[key] = real
            if name in member.table.real_names:
                hidden.add(key)
    shown = [f"column_{n}" if key in hidden else written[key] for n, key in enumerate(written, 1)]
    names = dict(zip(written, distinct(shown), strict=True))
    for member, own in zip(members, keys, strict=True):
        table = member.table
        new = [names[key] for key in own.values()]
        if new != list(own):
            pairs = [(old, name) for old, name in zip(own, new, strict=True) if old != name]
            for old, name in pairs if _has_names(table) else ():
                text = f"{listed([old])} read as {listed([name])}, its name in the other files"
                table.notes.append(Note("layout", text))
            table.frame.columns = pd.Index(new)
        if lacking := [name for name in names.values() if name not in new]:
            text = (
                f"It has no {listed(lacking)}, which other files have, so its rows are blank there"
            )
            table.notes.append(Note("layout", text))
    return Stack(members, list(names.values()), {names[key]: written[key] for key in hidden})


def joined(stack: Stack, files: Sequence[Path]) -> pd.DataFrame:
    """The members' rows, in the order of their files."""
    members = stack.members
    frames = [member.table.frame for member in members]
    frame = frames[0] if len(frames) == 1 else pd.concat(frames, ignore_index=True)
    order = {file: number for number, file in enumerate(files)}
    numbers = [order[file] for member in members for file in member.files]
    if numbers == sorted(numbers):
        return frame
    owners = np.repeat(numbers, [count for member in members for count in member.counts])
    return frame.take(np.argsort(owners, kind="stable")).reset_index(drop=True)
