"""The folders that every sandbox gets: the guest's source, room to spill, and later additions."""

import compileall
import hashlib
import os
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from py_compile import PycInvalidationMode

from filelock import FileLock, Timeout

from desktop_agent.engines.contract import Engine
from desktop_agent.engines.identity import app_is_root
from desktop_agent.engines.recipe import GUEST_PACKAGE, remove_tree
from desktop_agent.storage import put_in_place
from desktop_agent_sandbox.protocol.layout import SOURCE

RUNNING = "running"
UNUSED_SOURCE_SECONDS = 30 * 24 * 3600


def guest_source(cache: Path) -> Path:
    """A compiled copy of the guest's package, made once for each version of it.

    Where the app is installed it may have no bytecode, be private, or be out of the engine's reach.
    """
    files = {
        file.relative_to(GUEST_PACKAGE.parent): file.read_bytes()
        for file in sorted(GUEST_PACKAGE.rglob("*"))
        if "__pycache__" not in file.parts and file.is_file()
    }
    version = hashlib.sha256(repr((sys.implementation.cache_tag, files)).encode()).hexdigest()
    copy = cache / "source" / version[:16]
    if not copy.is_dir():
        copy.parent.mkdir(parents=True, exist_ok=True)
        for other in copy.parent.iterdir():
            with suppress(FileNotFoundError):
                if other.stat().st_mtime < time.time() - UNUSED_SOURCE_SECONDS:
                    remove_tree(other)
        _write_compiled(files, copy)
    os.utime(copy)
    return copy


def _write_compiled(files: dict[Path, bytes], copy: Path) -> None:
    draft = Path(tempfile.mkdtemp(dir=copy.parent))
    try:
        for name, content in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_bytes(content)
        unchecked = PycInvalidationMode.UNCHECKED_HASH
        compileall.compile_dir(draft, ddir=SOURCE, quiet=2, invalidation_mode=unchecked)
        for path in (draft, *draft.rglob("*")):
            path.chmod(0o755)
        put_in_place(draft, copy)
    except OSError:
        remove_tree(draft)
        # Another process may have got there first.
        if not copy.is_dir():
            raise


class Spill:
    """A sandbox's folder on disk. Its lock also tells other processes that the app is alive."""

    def __init__(self, engine: Engine, user: tuple[int, int]) -> None:
        root = engine.cache / RUNNING
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.name = f"desktop-agent-{uuid.uuid4().hex[:12]}"
        self.path = root / self.name
        self._lock = _lock_of(self.path)
        self._lock.acquire()
        self.scratch, self.added = self.path / "scratch", self.path / "added"
        self.packages = self.added / "packages"
        for folder in (self.path, self.scratch):
            folder.mkdir(mode=0o700)
        for folder in (self.added, self.packages):
            folder.mkdir()
            folder.chmod(0o755)
        if sys.platform != "win32" and app_is_root():
            os.chown(self.scratch, *user)

    def remove(self) -> None:
        _remove(self.path, self._lock)


def _lock_of(spill: Path) -> FileLock:
    return FileLock(spill.with_suffix(".lock"), thread_local=False)


def sweep(engine: Engine) -> None:
    """Clear up after apps that were killed. A lock is held before its folder exists."""
    for spill in (engine.cache / RUNNING).iterdir():
        if spill.is_dir():
            with suppress(Timeout):
                lock = _lock_of(spill)
                lock.acquire(blocking=False)
                engine.discard(spill.name)
                _remove(spill, lock)


def is_idle(engine: Engine) -> bool:
    """Whether no app on this computer has a sandbox in this engine."""
    (engine.cache / RUNNING).mkdir(mode=0o700, exist_ok=True)
    sweep(engine)
    return not any(path.is_dir() for path in (engine.cache / RUNNING).iterdir())


def _remove(spill: Path, lock: FileLock) -> None:
    remove_tree(spill)
    lock.release()
    with suppress(OSError):
        os.unlink(lock.lock_file)
