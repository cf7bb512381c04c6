"""The engine for Windows: an AppContainer of its own for each sandbox."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from desktop_agent.engines.contract import Features, Launch
from desktop_agent.engines.native import win32
from desktop_agent.engines.native.engine import NativeEngine
from desktop_agent_sandbox.protocol.layout import SOURCE

assert sys.platform == "win32"

EVERY_CONTAINER = "S-1-15-2-1"
# internetClient and privateNetworkClientServer. Neither opens this computer's own servers.
NETWORK_CAPABILITIES = ("S-1-15-3-1", "S-1-15-3-3")
# Windows starts no container without LOCALAPPDATA.
PASSED_ON = ("COMSPEC", "LOCALAPPDATA", "PATHEXT", "PROCESSOR_ARCHITECTURE", "SYSTEMROOT", "WINDIR")


def find_appcontainer(cache: Path) -> "AppContainer":
    return AppContainer(cache / "appcontainer")


class AppContainer(NativeEngine):
    name = "AppContainer"
    # To be opened by the container, the person's own folder would need another access list.
    features = Features(mounts=False, real_folders=False)

    def supervisor(self, launch: Launch) -> list[str]:
        container = win32.create_profile(launch.name)
        # In Program Files it is open to containers already, and only an administrator can grant.
        with suppress(PermissionError):
            _share_once(self.python.prefix)
        for mount in launch.mounts:
            if mount.target == SOURCE:
                _share_once(mount.source)
            else:
                win32.grant(mount.source, container, mount.writable)
        capabilities = NETWORK_CAPABILITIES if launch.network != "none" else ()
        module = "desktop_agent_sandbox.supervisor.windows"
        return [*self.python_module(module, launch), container, *capabilities]

    def share(self, folder: Path) -> None:
        win32.grant(folder, EVERY_CONTAINER, writable=False)

    def discard(self, name: str) -> None:
        with suppress(OSError):
            win32.delete_profile(name)

    def system_variables(self) -> dict[str, str]:
        variables = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
        # A Python from conda keeps its libraries apart.
        folders = (self.python.prefix / "Library/bin", Path(os.environ["SYSTEMROOT"], "System32"))
        return variables | {"PATH": os.pathsep.join(map(str, folders))}


@cache
def _share_once(folder: Path) -> None:
    win32.grant(folder, EVERY_CONTAINER, writable=False)
