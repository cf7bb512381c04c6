"""What the engines of Windows and macOS share.

The supervisor runs as an ordinary program, and starts each kernel in the system's sandbox. Nothing
is mounted, so the guest is told where each of its places really is.
"""

import os
import subprocess
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import EngineError, Guest, Launch, Network, Weakness
from desktop_agent.engines.hosted.engine import HostedEngine
from desktop_agent.engines.interpreter import QUIETLY
from desktop_agent.engines.native.probe import probe
from desktop_agent.engines.remedies import other_engines
from desktop_agent_sandbox.protocol import layout

END_SECONDS = 5
# What has passed the probe since the app started.
_proven: set[tuple[type, Path, Network]] = set()


class NativeEngine(HostedEngine):
    _is_being_probed = False

    @abstractmethod
    def supervisor(self, launch: Launch) -> list[str]:
        """Set one sandbox up, and give the command that supervises it. Raises `OSError`."""

    @abstractmethod
    def system_variables(self) -> dict[str, str]:
        """What the system's programs need of the environment, with their PATH."""

    def prepare(self, progress: Progress, cancel: Cancel) -> None:
        super().prepare(progress, cancel)
        self.prove("none", cancel)

    def prove(self, network: Network, cancel: Cancel) -> None:
        """Raise `EngineError` unless a sandbox with this network has kept the probe in."""
        key = type(self), self.packages, network
        if key not in _proven and not self._is_being_probed:
            probed = copy(self)
            probed._is_being_probed = True
            probe(probed, network != "none", cancel)
            _proven.add(key)

    def launch(self, launch: Launch) -> Guest:
        self.prove(launch.network, Cancel())
        places = {mount.target: mount.source for mount in launch.mounts}
        if any(target.startswith(f"{layout.FOLDER}/") for target in places):
            raise EngineError(f"{self.name} cannot put a file in the folder without copying it.")
        try:
            self.python.compile_guest(places[layout.SOURCE])
            variables = self._variables(places)
            ended = partial(self.discard, launch.name)
            return _Supervised(self.supervisor(launch), variables, self.python.prefix, ended)
        except OSError as error:
            self.discard(launch.name)
            raise EngineError(
                f"{self.name} could not start the sandbox: {error.strerror or error}.",
                other_engines(),
            ) from error

    def weaknesses(self) -> list[Weakness]:
        detail = (
            f"{self.name} measures memory 20 times a second, so a step can pass the limit for a "
            "moment."
        )
        return [Weakness("Memory limit", detail, "Docker and Podman hold it strictly.")]

    def python_module(self, module: str, launch: Launch) -> list[str]:
        """The start of a supervisor's command. With -S it runs nothing that a package brings."""
        return [str(self.python.program), "-S", "-P", "-m", module, *map(str, launch.bounds)]

    def _variables(self, places: dict[str, Path]) -> dict[str, str]:
        scratch, source = places[layout.SPILL], places[layout.SOURCE]
        (scratch / "tmp").mkdir()
        places = places | {
            layout.TEMPORARY: scratch / "tmp",
            # Code cannot put a link in the place of this folder, as it could with one inside it.
            layout.DESK: scratch,
            layout.PACKAGES: self.packages.resolve(),
            layout.PYTHON: self.python.prefix.resolve(),
        }
        installs, system = source / "desktop_agent_sandbox" / "installs", self.system_variables()
        programs = (installs / "commands", self.python.program.parent, system["PATH"])
        modules = (source, places[layout.PACKAGES], installs / "path")
        return system | {
            "PATH": os.pathsep.join(map(str, (*programs, places[layout.ADDED] / "packages/bin"))),
            "PYTHONPATH": os.pathsep.join(map(str, modules)),
            layout.PLACES_VARIABLE: layout.as_variable(places),
            **layout.PYTHON_VARIABLES,
        }


class _Supervised:
    """A running supervisor, as a `Guest`. It ends the sandbox when its input closes."""

    def __init__(
        self, command: list[str], variables: dict[str, str], cwd: Path, ended: Callable[[], None]
    ) -> None:
        pipe = subprocess.PIPE
        self._process: subprocess.Popen[bytes] = subprocess.Popen(
            command,
            bufsize=0,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=cwd,
            env=variables,
            start_new_session=True,
            **QUIETLY,
        )
        assert self._process.stdin
        assert self._process.stdout
        assert self._process.stderr
        self._input, self._output = self._process.stdin, self._process.stdout
        self._errors = self._process.stderr
        self._ended = ended
        self._last_words = b""

    def read(self) -> bytes:
        if piece := self._output.read(1 << 20):
            return piece
        with self._output, self._errors:
            self._last_words = self._errors.read()
        self._process.wait()
        self._ended()
        return b""

    def write(self, data: bytes) -> None:
        if self._input.closed:
            raise BrokenPipeError
        rest = memoryview(data)
        while rest:
            rest = rest[self._input.write(rest) :]

    def last_words(self) -> str:
        return self._last_words.decode(errors="replace")

    def switch_network(self, network: Network) -> bool:
        return False

    def kill(self) -> None:
        with suppress(OSError):
            self._input.close()
        for end in (self._process.terminate, self._process.kill):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(END_SECONDS)
                return
            end()
