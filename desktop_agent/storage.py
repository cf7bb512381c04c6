"""Writing a file whole, and reading the app's own JSON records, each of which has a version."""

import json
import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from desktop_agent.problems import Problem

RECORD_VERSION = 1
WINDOWS = os.name == "nt"
_PAUSE = 0.05


class Stored(Struct, frozen=True, kw_only=True):
    version: int = RECORD_VERSION


S = TypeVar("S", bound=Stored)


class Damaged(Problem):
    """A record that cannot be read. Unlike what a newer version wrote, it may be replaced."""


def load_record(file: Path, kind: type[S]) -> S | None:
    """None if there is no such file. Raises `Damaged`, or `Problem` for a newer version."""
    try:
        fields = json.loads(file.read_bytes())
        if msgspec.convert(fields, Stored).version > RECORD_VERSION:
            raise Problem(f"{file} comes from a newer Desktop Agent.", "Update the app.")
        return msgspec.convert(fields, kind)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise Damaged(f"{file} cannot be read: {error}.") from error


def save_record(file: Path, record: Stored) -> None:
    with writing(file):
        # Records quote the person's data and variables.
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The standard encoder takes the lone surrogates of odd file names; msgspec's does not.
    write_text(file, json.dumps(msgspec.to_builtins(record)) + "\n")


def write_text(file: Path, text: str) -> None:
    with writing(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, text.encode(errors="replace"))


def write_whole(file: Path, content: bytes) -> None:
    """An earlier file of that name is replaced whole, or not at all. Raises `OSError`."""
    draft = file.parent / f".{secrets.token_hex(4)}.tmp"
    try:
        draft.write_bytes(content)
        patiently(lambda: draft.replace(file))
    finally:
        draft.unlink(missing_ok=True)


def patiently(act: Callable[[], object], seconds: float = 0.5) -> None:
    """Windows refuses while a virus scanner, OneDrive or any other reader has a look at a file."""
    for _ in range(round(seconds / _PAUSE) if WINDOWS else 0):
        with suppress(PermissionError):
            act()
            return
        time.sleep(_PAUSE)
    act()


def put_in_place(draft: Path, folder: Path) -> None:
    """Renames a folder that has just been filled, which a virus scanner may be busy with."""
    patiently(lambda: draft.rename(folder), seconds=30)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Problem(
            f"{path} cannot be written: {error.strerror}.",
            "Check that the disk has room and that you may write there.",
        ) from error
