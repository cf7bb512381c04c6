"""A temporary directory among the working copies, so that it is swept up after a crash."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from desktop_agent.folder.disposal import claim, copies_home, dispose
from desktop_agent.settings import Places


@contextmanager
def scratch(places: Places) -> Iterator[Path]:
    copies_home(places).mkdir(mode=0o700, parents=True, exist_ok=True)
    path = copies_home(places) / secrets.token_hex(6)
    lock = claim(path)
    try:
        path.mkdir()
        yield path
    finally:
        dispose(path, lock)
