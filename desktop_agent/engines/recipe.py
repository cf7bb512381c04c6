"""What a sandbox is made from, and the lock that lets one process at a time make it."""

import hashlib
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

import desktop_agent_sandbox.protocol.layout as layout
from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import EngineError

GUEST_PACKAGE = Path(layout.__file__).parents[1]
CONTAINERFILE = GUEST_PACKAGE / "Containerfile"
LOCK_FILE = GUEST_PACKAGE / "requirements.lock"
OCR_LOCK_FILE = GUEST_PACKAGE / "ocr.lock"
COMPILE_FORMULON = GUEST_PACKAGE / "compile_formulon.py"
# In an engine's cache: added packages, and among them what is left of an offline bundle.
SHELF = "added"
BUNDLED_WHEELS = f"{SHELF}/bundled"


def fingerprint(*ingredients: str) -> str:
    """A short name that changes with the locked libraries or with any of `ingredients`."""
    pins = re.sub(r"(?m)^\s*#.*\n", "", LOCK_FILE.read_text("utf-8"))
    return hashlib.sha256("\0".join((pins, *ingredients)).encode()).hexdigest()[:16]


def library_count() -> int:
    return len(set(re.findall(r"(?m)^([\w.-]+)==", LOCK_FILE.read_text("utf-8"))))


@contextmanager
def sole_builder(cache: Path, progress: Progress, cancel: Cancel) -> Iterator[None]:
    lock = FileLock(cache / "build.lock")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.2)
            except Timeout:
                progress("Waiting for the sandbox, which is already being prepared", None)
                cancel.check()
        yield
    except OSError as error:
        raise cache_failed(cache, error) from error
    finally:
        lock.release()


def cache_failed(cache: Path, error: OSError) -> EngineError:
    return EngineError(
        f"The sandbox's files cannot be written to {cache}: {error.strerror or error}.",
        "Check that the disk has room and that you may write there.",
    )


def remove_tree(tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    if tree.exists():
        # Code can leave folders that even their owner may not enter.
        for parent, folders, _ in os.walk(tree):
            for folder in (Path(parent, name) for name in folders):
                with suppress(OSError):
                    if not folder.is_symlink():
                        folder.chmod(stat.S_IRWXU)
        shutil.rmtree(tree, ignore_errors=True)
