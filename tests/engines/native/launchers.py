"""The engines of Windows and macOS without their walls, for systems that have none to offer.

They run only the tests' own code. `python -m tests.engines.native.launchers` is the app on one.
"""

import os
import runpy
import shutil
import sys
import sysconfig
from pathlib import Path

from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.docker import daemons
from desktop_agent.engines.native.seatbelt import Seatbelt
from desktop_agent.engines.remedies import absent
from desktop_agent.settings import Places

UNCONFINED = bool(os.environ.get("DESKTOP_AGENT_TEST_UNCONFINED"))


class Unprobed:
    def prove(self, network, cancel):
        pass


class InNamespace(Seatbelt):
    """The supervisor of macOS on Linux, where it can see no process but the test's own."""

    def __init__(self, walls=lambda launch: []):
        super().__init__(find_engine("bubblewrap", Places.find()).cache)
        self.confining = walls

    def supervisor(self, launch):
        namespace = ["--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
        return [shutil.which("bwrap"), *namespace, *super().supervisor(launch)]


class UnconfinedSeatbelt(Unprobed, InNamespace):
    pass


if sys.platform == "win32":
    from desktop_agent.engines.native import appcontainer

    class Shipped(appcontainer.AppContainer):
        """As it ships, but with the libraries that the tests' own Python has."""

        def __init__(self):
            super().__init__(Places.find().cache / "appcontainer")
            self.packages = Path(sysconfig.get_path("purelib"))

    class InJob(Shipped):
        """In a Job Object, and in no container."""

        def supervisor(self, launch):
            program = Path(__file__).with_name("windows_supervisor.py")
            return [str(self.python.program), "-S", "-P", str(program), *map(str, launch.bounds)]

    class UnconfinedAppContainer(Unprobed, InJob):
        pass


def unconfined():
    return UnconfinedAppContainer() if sys.platform == "win32" else UnconfinedSeatbelt()


def stand_in():
    """Make the app take the unconfined engine, as the first that it tries."""

    def no_podman(cache):
        raise absent("Podman")

    daemons.connect_docker = lambda cache: unconfined()
    daemons.connect_podman = no_podman


if __name__ == "__main__":
    stand_in()
    runpy.run_module("desktop_agent", run_name="__main__")
