"""Docker and Podman, which answer the same API."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from docker import APIClient
from docker.errors import APIError, NotFound
from docker.types import LogConfig
from docker.types import Mount as BindMount

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines import identity
from desktop_agent.engines.contract import (
    EngineError,
    Features,
    Guest,
    Launch,
    Mount,
    Network,
    Weakness,
)
from desktop_agent.engines.docker.errors import UNREACHABLE
from desktop_agent.engines.docker.image import build_image, image_tag
from desktop_agent.engines.recipe import sole_builder
from desktop_agent.engines.remedies import stopped

STDOUT = 1
HEADER_BYTES = 8
PROXY_VARIABLES = [
    case(f"{scheme}_proxy")
    for scheme in ("http", "https", "ftp")
    for case in (str.lower, str.upper)
]
NETWORKS = {"none": "none", "own": "bridge"}
CGROUP_FIX = "Use a system with cgroup v2, and delegate its controllers to your user."


class ContainerEngine:
    """The engine for Docker or Podman, which runs each sandbox as a container."""

    features = Features()

    def __init__(self, name: str, api: APIClient, cache: Path) -> None:
        self.name = name
        self.owner = identity.working_copy_owner()
        self.cache = cache
        self._api = api
        self._info = api.info()
        security = self._info.get("SecurityOptions") or ()
        self._rootless = "name=rootless" in security or bool(self._info.get("Rootless"))
        self.recipe = image_tag()
        if self._info.get("OSType") != "linux":
            raise EngineError(
                f"{name} is set to run Windows containers.",
                f"Choose “Switch to Linux containers” in {name}'s menu, then try again.",
            )

    def is_prepared(self) -> bool:
        with self._explaining("look for the sandbox"):
            return bool(self._api.images(self.recipe, quiet=True))

    def prepare(self, progress: Progress, cancel: Cancel) -> None:
        if self.is_prepared():
            return
        with sole_builder(self.cache, progress, cancel), self._explaining("build the sandbox"):
            if not self.is_prepared():
                build_image(self.name, self._api, progress, cancel)

    def launch(self, launch: Launch) -> Guest:
        with self._explaining("start the sandbox"), TemporaryDirectory(dir=self.cache) as aliases:
            return self._started(launch.name, self._configuration(launch, aliases))

    def entry_point_of(self, image: str) -> list[str]:
        """An image's entry point. It is never pulled: the person chooses what to fetch."""
        api: Any = self._api
        with self._explaining(f"look for {image}", "Check the image's name."):
            try:
                return list(api.inspect_image(image)["Config"].get("Entrypoint") or ())
            except NotFound:
                raise EngineError(
                    f"{self.name} does not have the image {image}.",
                    f"Run “{self.name.lower()} pull {image}” in a terminal, or build it.",
                ) from None

    def start_program(self, launch: Launch, image: str, directory: str) -> "_Container":
        """Start a program in another image, with no input. It stays until `discard`."""
        fix = "Check that the image has the program that the tool's command names."
        with self._explaining(f"run {image}", fix), TemporaryDirectory(dir=self.cache) as aliases:
            configuration: dict[str, Any] = self._configuration(launch, aliases) | {
                "Image": image,
                "Cmd": list(launch.command),
                "WorkingDir": directory,
                # Podman would pass on the host's proxy, whose address can hold a password.
                "Env": ["HOME=/tmp", *(f"{name}=" for name in PROXY_VARIABLES)],
                "Healthcheck": {"Test": ["NONE"]},
                **dict.fromkeys(("OpenStdin", "StdinOnce", "AttachStdin"), False),
            }
            del configuration["Entrypoint"]
            configuration["HostConfig"]["AutoRemove"] = False
            return self._started(launch.name, configuration)

    def ending_of(self, name: str) -> tuple[int, bool]:
        """Waits for a program's exit status, and says whether it ran out of memory."""
        with self._explaining("wait for the tool"):
            status = self._api.wait(name, timeout=None)["StatusCode"]
            return status, bool(self._api.inspect_container(name)["State"].get("OOMKilled"))

    def _started(self, name: str, configuration: dict[str, Any]) -> "_Container":
        api: Any = self._api
        api.create_container_from_config(configuration, name)
        try:
            # Before the start, or the first bytes can be lost.
            streams = {"stdin": int(configuration["OpenStdin"]), "stdout": 1, "stderr": 1}
            attachment = self._api.attach_socket(name, streams | {"stream": 1})
            self._api.start(name)
        except BaseException:
            self.discard(name)
            raise
        return _Container(self._api, name, attachment)

    def discard(self, name: str) -> None:
        with suppress(*UNREACHABLE):
            self._api.remove_container(name, v=True, force=True)

    def weaknesses(self) -> list[Weakness]:
        found = []
        if not self._holds("MemoryLimit"):
            detail = (
                f"{self.name} cannot cap memory here. It is measured 20 times a second instead."
            )
            found.append(Weakness("Memory limit", detail, CGROUP_FIX))
        if not self._holds("PidsLimit"):
            detail = f"{self.name} cannot cap the number of processes here."
            found.append(Weakness("Process limit", detail, CGROUP_FIX))
        return found

    def _holds(self, limit: str) -> bool:
        without_cgroups = self._rootless and str(self._info.get("CgroupVersion")) != "2"
        return bool(self._info.get(limit)) and not without_cgroups

    def _configuration(self, launch: Launch, aliases: str) -> dict[str, Any]:
        user, command, groups = launch.user, list(launch.command), identity.app_groups()
        capabilities: list[str] = []
        if launch.reads_everything:
            capabilities, shedding = identity.become(user, reads_everything=True)
            user, command = (0, 0), shedding + command
        memory = launch.limits.memory_mb << 20 if self._holds("MemoryLimit") else None
        mounts = [
            _podman_mount(mount, Path(aliases, str(number)))
            if self.name == "Podman"
            else _bind(mount)
            for number, mount in enumerate(launch.mounts)
        ]
        host: Any = self._api.create_host_config(
            auto_remove=True,
            cap_add=capabilities,
            cap_drop=["ALL"],
            # Some engines add an init by default, and the supervisor must be the first process.
            init=False,
            log_config=LogConfig(type="none"),
            mem_limit=memory,
            memswap_limit=memory,
            mounts=[mount for mount in mounts if not isinstance(mount, str)],
            binds=[mount for mount in mounts if isinstance(mount, str)],
            network_mode=NETWORKS[launch.network],
            pids_limit=launch.limits.processes if self._holds("PidsLimit") else None,
            read_only=True,
            # Relabelling for SELinux would change the person's real files.
            security_opt=["no-new-privileges", "label=disable"],
            shm_size=launch.temporary_bytes,
            tmpfs={"/tmp": f"exec,mode=1777,size={launch.temporary_bytes}"},
        )
        if not self._rootless:
            host["GroupAdd"] = [str(group) for group in groups]
        elif self.name == "Podman":
            host["UsernsMode"] = "keep-id"
        else:
            # In rootless Docker this is the person, and any other number is a stranger.
            user = (0, 0)
        return {
            "Image": self.recipe,
            "Entrypoint": command,
            "Cmd": [],
            "User": "{}:{}".format(*user),
            "Hostname": "sandbox",
            "WorkingDir": "/",
            "Labels": {"desktop-agent.sandbox": launch.name},
            # However the app ends, its connection closes, and then so does the guest's input.
            "OpenStdin": True,
            "StdinOnce": True,
            "AttachStdin": True,
            "HostConfig": host,
        }

    @contextmanager
    def _explaining(self, action: str, fix: str = "") -> Iterator[None]:
        try:
            yield
        except APIError as error:
            raise EngineError(
                f"{self.name} could not {action}: {str(error.explanation).rstrip('.')}.",
                fix
                or f"Check that {self.name} may share this folder and has disk space, "
                "or choose another engine in Settings.",
            ) from error
        except UNREACHABLE as error:
            raise stopped(self.name) from error


def _bind(mount: Mount) -> BindMount:
    return BindMount(mount.target, str(mount.source), "bind", read_only=not mount.writable)


def _podman_mount(mount: Mount, alias: Path) -> BindMount | str:
    """A mount in a form that Podman takes. It splits one at commas and the other at colons."""
    paths = os.path.splitdrive(mount.source)[1] + mount.target
    if not set(paths) & set(',"=\r\n'):
        return _bind(mount)
    if ":" not in paths:
        return f"{mount.source}:{mount.target}:{'rw' if mount.writable else 'ro'}"
    if mount.source != alias:
        alias.symlink_to(mount.source)
        return _podman_mount(Mount(alias, mount.target, mount.writable), alias)
    raise EngineError(
        f"Podman cannot share {mount.source.resolve()}, for the punctuation in its name.",
        "Rename it without the colon, or choose another engine in Settings.",
    )


class _Container:
    """A running container, as a `Guest`."""

    def __init__(self, api: APIClient, name: str, attachment: Any) -> None:
        self._api = api
        self._name = name
        # It keeps the HTTP response alive. On Unix it is a read-only wrapper of the socket.
        self._attachment = attachment
        self._socket = getattr(attachment, "_sock", attachment)
        self._socket.settimeout(None)
        self._stderr = b""

    def read(self) -> bytes:
        for stream, piece in self.pieces():
            if stream != STDOUT:
                self._stderr = (self._stderr + piece)[-2000:]
            elif piece:
                return piece
        return b""

    def pieces(self) -> Iterator[tuple[int, bytes]]:
        """What it prints, each piece with the number of its stream."""
        with suppress(EOFError, OSError):
            while True:
                header = self._exactly(HEADER_BYTES)
                yield header[0], self._exactly(int.from_bytes(header[4:], "big"))
        self._attachment.close()
        self._socket.close()

    def write(self, data: bytes) -> None:
        with _as_socket_errors():
            self._socket.sendall(data)

    def last_words(self) -> str:
        return self._stderr.decode(errors="replace")

    def switch_network(self, network: Network) -> bool:
        """Change its network. Podman refuses for most."""
        with suppress(*UNREACHABLE, KeyError):
            if (joined := self._networks()) in ({"none"}, {"bridge"}):
                self._api.disconnect_container_from_network(self._name, joined.pop())
                self._api.connect_container_to_network(self._name, NETWORKS[network])
                return self._networks() == {NETWORKS[network]}
        return False

    def _networks(self) -> set[str]:
        return set(self._api.inspect_container(self._name)["NetworkSettings"]["Networks"] or ())

    def kill(self) -> None:
        with suppress(*UNREACHABLE):
            self._api.kill(self._name)
        with suppress(OSError), _as_socket_errors():
            self._socket.shutdown(socket.SHUT_RDWR)

    def _exactly(self, count: int) -> bytes:
        whole = rest = memoryview(bytearray(count))
        while rest:
            # A named pipe's `recv` can return early when another thread writes. This cannot.
            with _as_socket_errors():
                received = self._socket.recv_into(rest)
            if not received:
                raise EOFError
            rest = rest[received:]
        return bytes(whole)


@contextmanager
def _as_socket_errors() -> Iterator[None]:
    """Turn errors into `OSError`, which those of a Windows named pipe are not."""
    try:
        yield
    except Exception as error:
        raise ConnectionError from error
