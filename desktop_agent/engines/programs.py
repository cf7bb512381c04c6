"""One program of another image, run to its end in a fresh container, confined as the sandbox is."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.engines import identity
from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.contract import FOLDER, EngineAbsent, EngineError, Launch, Mount
from desktop_agent.engines.docker.containers import STDOUT, ContainerEngine
from desktop_agent.engines.recipe import cache_failed
from desktop_agent.engines.remedies import how_to_install
from desktop_agent.engines.session.disk import DiskWatch
from desktop_agent.engines.session.mounts import Spill, sweep
from desktop_agent.engines.session.sandbox import PATIENCE_SECONDS, TICK_SECONDS
from desktop_agent.settings import EngineChoice, Places, SandboxLimits
from desktop_agent_sandbox.protocol.layout import SPILL
from desktop_agent_sandbox.protocol.output import Batch, Stream
from desktop_agent_sandbox.protocol.steps import Status

CONTAINER_ENGINES: tuple[EngineChoice, ...] = ("docker", "podman")


class Program(Struct, frozen=True):
    """A command, and the image to run it in."""

    image: str
    command: tuple[str, ...]
    # Where it finds the folder. This is its current directory too.
    volume: str


class Ended(Struct, frozen=True):
    """How a program ended, and what it printed."""

    # "ok" if it ended by itself, with whatever exit status.
    status: Status
    exit_status: int
    stdout: str
    stderr: str


def find_container_engine(preferred: EngineChoice) -> ContainerEngine:
    """Docker or Podman, for a tool's image. A task that is on bubblewrap borrows one."""
    errors = []
    for choice in [preferred] if preferred in CONTAINER_ENGINES else CONTAINER_ENGINES:
        try:
            engine = find_engine(choice, Places.find())
            assert isinstance(engine, ContainerEngine)
            return engine
        except EngineAbsent:
            continue
        except EngineError as error:
            errors.append(error)
    need = "A container tool needs Docker or Podman."
    if errors:
        raise EngineError(f"{need} {errors[0].cause}", errors[0].fix)
    raise EngineAbsent(f"{need} Neither was found.", how_to_install("Podman"))


class ProgramRun:
    """One run of a program. A thread sees to its container, so that Stop need not wait."""

    def __init__(
        self,
        engine: ContainerEngine,
        program: Program,
        sandbox_mounts: Sequence[Mount],
        limits: SandboxLimits,
    ) -> None:
        """Plan the run. Of `sandbox_mounts`, it gets those that make up the folder."""
        self._engine = engine
        self._program = program
        self._limits = limits
        self._mounts = [
            Mount(m.source.resolve(), program.volume + m.target.removeprefix(FOLDER), m.writable)
            for m in sandbox_mounts
            if f"{m.target}/".startswith(f"{FOLDER}/")
        ]
        self._user = identity.guest_user(self._mounts)
        self._stdout, self._stderr, self._live = Stream(), Stream(), Batch()
        self._output_lock = threading.Lock()
        self._abort = Cancel()
        self._exit: Future[tuple[Status, int]] = Future()

    def to_its_end(self, timeout: float, cancel: Cancel, on_output: Callable[[str], None]) -> Ended:
        """Run the program and wait. Raises `EngineError` if it cannot start."""
        try:
            spill = Spill(self._engine, self._user)
        except OSError as error:
            raise cache_failed(self._engine.cache, error) from error
        disk = DiskWatch(self._limits.disk_mb << 20)
        disk.begin_step([spill.scratch, *(m.source for m in self._mounts if m.writable)])
        threading.Thread(target=self._see_through, args=(spill,), daemon=True).start()
        deadline = time.monotonic() + timeout
        reason: Status | None = None
        try:
            while not reason and not wait([self._exit], TICK_SECONDS).done:
                with self._output_lock:
                    fresh = self._live.take()
                if fresh:
                    on_output(fresh)
                if cancel.is_set():
                    reason = "stopped"
                elif time.monotonic() > deadline:
                    reason = "timeout"
                elif disk.is_exceeded():
                    reason = "disk_full"
        finally:
            self._abort.set()
            wait([self._exit], PATIENCE_SECONDS)
        status, exit_status = (reason, 0) if reason else self._exit.result()
        with self._output_lock:
            return Ended(status, exit_status, self._stdout.text(), self._stderr.text())

    def _see_through(self, spill: Spill) -> None:
        try:
            try:
                ending = self._run(spill)
            finally:
                self._engine.discard(spill.name)
                spill.remove()
        except Exception as error:
            self._exit.set_exception(error)
        else:
            self._exit.set_result(ending)

    def _run(self, spill: Spill) -> tuple[Status, int]:
        sweep(self._engine)
        launch = Launch(
            name=spill.name,
            command=self._program.command,
            mounts=(*self._mounts, Mount(spill.scratch, SPILL, writable=True)),
            limits=self._limits,
            user=self._user,
            reads_everything=False,
        )
        container = self._engine.start_program(launch, self._program.image, self._program.volume)
        with self._abort.waking(container.kill):
            for stream, piece in container.pieces():
                with self._output_lock:
                    self._live.add((self._stdout if stream == STDOUT else self._stderr).add(piece))
            exit_status, out_of_memory = self._engine.ending_of(spill.name)
        return ("out_of_memory" if exit_status and out_of_memory else "ok"), exit_status
