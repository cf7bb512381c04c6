"""One running sandbox, as a source of messages that can be waited on with a time limit."""

import queue
import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from desktop_agent.engines import identity
from desktop_agent.engines.contract import Engine, EngineError, Guest, Launch, Mount, Network
from desktop_agent.engines.recipe import cache_failed
from desktop_agent.engines.session.mounts import Spill, guest_source, sweep
from desktop_agent.engines.session.relocation import Relocation
from desktop_agent.settings import SandboxLimits
from desktop_agent_sandbox.protocol.frames import BadFrame, Unframer, frame
from desktop_agent_sandbox.protocol.jobs import Job
from desktop_agent_sandbox.protocol.layout import (
    ADDED,
    ADDED_PACKAGES,
    CERTIFICATES,
    NODE,
    PACKAGES,
    PROXIES,
    PYTHON,
    PYTHON_VARIABLES,
    SOURCE,
    SPILL,
)
from desktop_agent_sandbox.protocol.messages import FromHost, ToHost

INSTALLS = f"{SOURCE}/desktop_agent_sandbox/installs"
# The guest's whole environment, until the supervisor adds to it.
VARIABLES = (
    f"PATH={INSTALLS}/commands:{PYTHON}/bin:{NODE}:/usr/local/bin:/usr/bin:/bin"
    f":{ADDED_PACKAGES}/bin",
    f"LD_LIBRARY_PATH={PYTHON}/lib",
    f"PYTHONPATH={SOURCE}:{PACKAGES}:{INSTALLS}/path",
    *(f"{name}={value}" for name, value in PYTHON_VARIABLES.items()),
    "LANG=C.UTF-8",
)
SUPERVISOR = ("python3", "-P", "-m", "desktop_agent_sandbox.supervisor")


class LinkLost(Exception):
    """The sandbox has ended, or has sent something that is no message."""


class Link:
    """The connection to a sandbox. A thread starts and reads it, so that Stop need not wait."""

    def __init__(
        self, engine: Engine, mounts: Sequence[Mount], limits: SandboxLimits, network: Network
    ) -> None:
        for mount in mounts:
            if not mount.source.exists():
                raise EngineError(
                    f"{mount.source} is no longer there.", "Put it back or choose another folder."
                )
        self._engine = engine
        self._mounts = [replace(mount, source=mount.source.resolve()) for mount in mounts]
        self._relocation: Relocation | None = None
        self._limits = limits
        self._network = network
        self._ways_out = ExitStack()
        self._user = identity.guest_user(mounts)
        try:
            self.spill = Spill(engine, self._user)
            self._lend_network(network)
            if not engine.features.mounts:
                copies = None if engine.features.real_folders else self.spill.added / "copies"
                self._relocation = Relocation(self._mounts, copies)
                self._mounts = self._relocation.mounts
        except OSError as error:
            raise cache_failed(engine.cache, error) from error
        self._guest: Future[Guest] = Future()
        self._closed = threading.Event()
        # Bounded, so that a guest that never stops talking cannot fill the app's memory.
        self._pieces: queue.Queue[bytes] = queue.Queue(maxsize=32)
        self._unframer = Unframer[ToHost](ToHost)
        self._messages: deque[ToHost] = deque()
        threading.Thread(target=self._launch_and_listen, name="sandbox", daemon=True).start()

    def send(self, message: FromHost) -> None:
        if self._relocation and isinstance(message, Job):
            message = self._relocation.of(message)
        # If the guest has gone, `receive` says so.
        with suppress(OSError):
            self._guest.result().write(frame(message))

    def receive(self, seconds: float) -> ToHost | None:
        """The next message, or None if no whole one has come yet."""
        if not self._messages:
            try:
                piece = self._pieces.get(timeout=seconds)
                self._messages.extend(self._unframer.feed(piece))
            except queue.Empty:
                return None
            except BadFrame as error:
                raise LinkLost from error
            if not piece:
                raise LinkLost
        return self._messages.popleft() if self._messages else None

    def switch_network(self, network: Network) -> bool:
        """Change the sandbox's network. False if that takes a new sandbox."""
        self._lend_network(network)
        return not self._guest.exception() and self._guest.result().switch_network(network)

    def last_words(self) -> str:
        """What an ended sandbox said last. Raises the engine's error if it never began."""
        return self._guest.result().last_words().strip()

    def close(self, idle: bool = False) -> None:
        """End the sandbox. Nobody waits for an idle one, unless it may hold files locked."""
        idle &= self._engine.features.mounts
        self._closed.set()
        self._ways_out.close()
        if not self._guest.exception():
            killing = threading.Thread(target=self._guest.result().kill, name="kill", daemon=True)
            # Once Python is exiting it starts no thread.
            with suppress(RuntimeError):
                killing.start()
                killing.join(0 if idle else None)
        self.spill.remove()

    def _lend_network(self, network: Network) -> None:
        """Give the sandbox this computer's certificates, and a way to a proxy on its loopback."""
        self._ways_out.close()
        if network != "none":
            from desktop_agent.engines.packages.index import trusted_certificates
            from desktop_agent.engines.session.network import ways_to_proxies

            folder = self.spill.added / PROXIES.rpartition("/")[2]
            self._ways_out.enter_context(ways_to_proxies(folder))
            file = self.spill.added / CERTIFICATES.rpartition("/")[2]
            file.write_bytes(trusted_certificates())
            file.chmod(0o644)

    def _launch_and_listen(self) -> None:
        try:
            guest = self._launch()
        except Exception as error:
            self._guest.set_exception(error)
            self._pieces.put(b"")
            return
        self._guest.set_result(guest)
        piece = None
        while piece != b"":
            piece = guest.read()
            while not self._closed.is_set():
                with suppress(queue.Full):
                    self._pieces.put(piece, timeout=0.1)
                    break

    def _launch(self) -> Guest:
        engine, limits = self._engine, self._limits
        try:
            sweep(engine)
            source = guest_source(engine.cache)
        except OSError as error:
            raise cache_failed(engine.cache, error) from error
        launch = Launch(
            name=self.spill.name,
            command=(),
            mounts=(
                *self._mounts,
                Mount(source, SOURCE, writable=False),
                Mount(self.spill.scratch, SPILL, writable=True),
                Mount(self.spill.added, ADDED, writable=False),
            ),
            limits=limits,
            user=self._user,
            reads_everything=identity.needs_to_read_everything(self._mounts),
            network=self._network,
        )
        command = ("env", "-i", *VARIABLES, *SUPERVISOR, *map(str, launch.bounds))
        return engine.launch(replace(launch, command=command))
