"""The engine for macOS: `sandbox-exec`, with a profile that denies by default."""

import os
from pathlib import Path

from desktop_agent.engines.contract import EngineError, Features, Launch, Weakness
from desktop_agent.engines.native.engine import NativeEngine
from desktop_agent.engines.remedies import other_engines

PROGRAM = "/usr/bin/sandbox-exec"
# Paths go in as parameters, so that no name can be read as a rule.
READABLE = """
(allow file-read* file-map-executable (subpath (param "{0}")))
(allow file-read-metadata (path-ancestors (param "{0}")))
"""
# Code must not put a link in the place of the folder itself, which the app opens by its name.
WRITABLE = """
(allow file-write* (subpath (param "{0}")))
(deny file-write-unlink (literal (param "{0}")))
"""


def find_seatbelt(cache: Path) -> "Seatbelt":
    if not os.path.exists(PROGRAM):
        raise EngineError("This version of macOS has no sandbox-exec.", other_engines())
    return Seatbelt(cache / "seatbelt")


class Seatbelt(NativeEngine):
    name = "Seatbelt"
    features = Features(mounts=False)

    def supervisor(self, launch: Launch) -> list[str]:
        module = "desktop_agent_sandbox.supervisor.macos"
        return [*self.python_module(module, launch), *self.confining(launch)]

    def confining(self, launch: Launch) -> list[str]:
        """The command that runs another in this sandbox."""
        files = ["profile.sb", *["network.sb"] * (launch.network != "none")]
        profile = "".join(Path(__file__).with_name(file).read_text("utf-8") for file in files)
        folders = [(self.python.prefix, False), (self.packages, False)]
        folders += [(mount.source, mount.writable) for mount in launch.mounts]
        parameters = []
        for number, (folder, writable) in enumerate(folders):
            name = f"FOLDER_{number}"
            profile += (READABLE + WRITABLE * writable).format(name)
            # Seatbelt knows a file only by its real path.
            parameters += ["-D", f"{name}={folder.resolve()}"]
        return [PROGRAM, "-p", profile, *parameters, "--"]

    def system_variables(self) -> dict[str, str]:
        return {"PATH": "/usr/bin:/bin", "LANG": "en_US.UTF-8"}

    def weaknesses(self) -> list[Weakness]:
        detail = (
            "macOS counts the sandbox's processes together with your other programs, and does not "
            "count threads. A process that hides where it came from stays confined, but can go on "
            "after Stop."
        )
        return [*super().weaknesses(), Weakness("Process limit", detail)]
