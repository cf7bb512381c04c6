"""Where a task's code runs: its working copy, and the warm sandbox that mounts it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.connections.given import Given
from desktop_agent.engines.choose import Prepared, prepared_engine
from desktop_agent.engines.contract import FOLDER, Mount
from desktop_agent.engines.fallback import FallbackMemory
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.folder import (
    Listing,
    Selection,
    TaskFolder,
    check_folder,
)
from desktop_agent.history.recorder import Recorder
from desktop_agent.policy import load_policy
from desktop_agent.problems import Problem
from desktop_agent.runs.working_folder import require_whole, working_folder
from desktop_agent.settings import EngineChoice, Places, Settings
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.person import Asker
from desktop_agent.tools.queries import connections_for
from desktop_agent_sandbox.protocol.steps import Environment


class Ready(Struct, frozen=True):
    """A working copy and a sandbox that are ready for steps."""

    engine: str
    files: TaskFolder
    listing: Listing
    sandbox: Sandbox
    environment: Environment


class TaskSandbox:
    """One task's engine, working copy and sandbox, each made when needed and kept between runs."""

    def __init__(self, task: str, folder: Path, direct: bool, places: Places) -> None:
        self.task = task
        self.folder = folder
        self.direct = direct
        self.places = places
        # What the sandbox gets besides the folder.
        self.mounts: tuple[Mount, ...] = ()
        self._lock = threading.Lock()
        self._holder: Cancel | None = None
        self._engine: tuple[EngineChoice, Prepared] | None = None
        self._files: TaskFolder | None = None
        self._sandbox: Sandbox | None = None
        self._sandbox_needs: object = None
        self._connections: Given | None = None
        # How many of the task's steps had run when this sandbox ran its last. None if it ran none.
        self.steps_seen: int | None = None

    @contextmanager
    def held(self, cancel: Cancel) -> Iterator[None]:
        """One thread at a time may call the methods below, and Stop ends the wait."""
        while not self._lock.acquire(timeout=0.05):
            cancel.check()
        self._holder = cancel
        try:
            yield
        finally:
            self._hang_up()
            self._holder = None
            self._lock.release()

    def context(
        self,
        settings: Settings,
        selection: Selection,
        recorder: Recorder,
        asker: Asker,
        cancel: Cancel,
    ) -> RunContext:
        self._hang_up()
        self._connections = connections_for(settings, self.places, recorder, asker, cancel)
        ready = self.prepare(settings, selection, recorder.progress, cancel, asker.online)
        if self._engine and FallbackMemory(self.places).is_news(notice := self._engine[1].notice):
            recorder.note_once(notice)
        where = self.places, self.folder, self.direct, self._connections
        return RunContext(settings, recorder, asker, cancel, *where, **asdict(ready))

    def prepare(
        self,
        settings: Settings,
        selection: Selection,
        progress: Progress,
        cancel: Cancel,
        online: bool = False,
    ) -> Ready:
        if self.folder.parent == self.places.results:
            # The person never chose it, and may have tidied it away.
            self.folder.mkdir(parents=True, exist_ok=True)
        check_folder(self.folder, self.places, self.direct or bool(selection.only))
        if self._engine is None or self._engine[0] != settings.engine:
            self.release()
            prepared = prepared_engine(settings.engine, self.places, progress, cancel)
            self._engine = settings.engine, prepared
        engine = self._engine[1].engine
        if self._files is None:
            self._files = working_folder(self.folder, self.direct, engine, self.places)
        refresh = partial(self._files.refresh, selection, progress, cancel, task=self.task)
        try:
            listing = refresh()
        except Problem as problem:
            # On Windows a file that code has left open can be neither replaced nor removed.
            if not (self._sandbox and isinstance(problem.__cause__, PermissionError)):
                raise
            self.end_sandbox()
            listing = refresh()
        require_whole(listing, engine)

        # A mounted file stays the old one when its owner saves a new one in its place.
        in_place = [entry for entry in listing.files if entry.path in listing.read_only]
        if self._sandbox is None or self._sandbox_needs != (settings.sandbox, in_place):
            self.end_sandbox()
            mounts = [Mount(self._files.path, FOLDER, writable=True), *self.mounts]
            mounts += [Mount(self.folder / e.path, f"{FOLDER}/{e.path}", False) for e in in_place]
            self._sandbox = Sandbox(engine, mounts, settings.sandbox)
            self._sandbox_needs = settings.sandbox, in_place
            progress("Starting the sandbox…", None)
        if not self._sandbox.set_online(online and load_policy().network, cancel):
            self.steps_seen = None
        return Ready(engine.name, self._files, listing, self._sandbox, self._sandbox.start(cancel))

    def end_sandbox(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        self._sandbox = self.steps_seen = None

    def release(self) -> None:
        """Changes that wait are safe in their store, so all of this can be made again."""
        self._hang_up()
        self.end_sandbox()
        if self._files:
            self._files.close()
        self._files = self._engine = None

    def _hang_up(self) -> None:
        """No connector, and so no password, outlives its run."""
        if self._connections:
            self._connections.close()

    def close(self) -> None:
        """Stop whatever is under way, and release."""
        if holder := self._holder:
            holder.set()
        with self.held(Cancel()):
            self.release()
