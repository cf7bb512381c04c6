"""Where working copies and scratch folders lie, and deleting them, which can take minutes."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from desktop_agent.folder.directory import Directory
from desktop_agent.settings import Places

_GRACE_SECONDS = 2.0


def copies_home(places: Places) -> Path:
    return places.data / "copies"


def claim(copy: Path) -> FileLock:
    """Lock a copy for as long as this process lives. Raises `TimeoutError` if another has it."""
    lock = FileLock(f"{copy}.lock", thread_local=False)
    lock.acquire(timeout=0)
    return lock


def dispose(copy: Path, lock: FileLock) -> None:
    # Not a daemon: a command that is about to exit still removes a small copy.
    # Once Python is exiting it starts no thread, and the copy is left to the next sweep.
    with suppress(RuntimeError):
        threading.Thread(target=_erase, args=(copy, lock), name="dispose", daemon=False).start()


def sweep_copies(places: Places) -> None:
    """Dispose of the copies whose process has died."""
    for copy in copies_home(places).glob("*"):
        # A copy is claimed before it is made, so one that can be claimed has been abandoned.
        with suppress(OSError):
            if copy.is_dir():
                dispose(copy, claim(copy))


def _erase(copy: Path, lock: FileLock) -> None:
    deadline = time.monotonic() + _GRACE_SECONDS

    def give_up_on_exit() -> None:
        if time.monotonic() > deadline and not threading.main_thread().is_alive():
            raise TimeoutError

    # Whatever is left is swept at the next launch.
    with suppress(OSError), Directory.open(copy.parent, ours=True) as home:
        home.erase(copy.name, give_up_on_exit)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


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
