"""How the system wakes the app for a schedule: the command, its rhythm and its variables."""

import os
import sys
import time
from pathlib import Path

from msgspec import Struct

from desktop_agent.presets.schedules.timing import OnArrival, When
from desktop_agent.settings import Places

OPTION = "--run-due"
# Every time zone is a whole number of these from every other.
TIMED_MINUTES = 15
# What it takes to find the app's data and its engine. Never a key, nor a proxy, which may hold one.
CARRIED = (
    *("DESKTOP_AGENT_BASE_IMAGE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
    *("PATH", "DOCKER_HOST", "DOCKER_CONFIG", "CONTAINER_HOST", "CONTAINERS_CONF"),
    *("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PYTHON_KEYRING_BACKEND", "TZ"),
)
# These can change with each sign-in, so they serve only where the scheduler gives none.
OF_THE_SESSION = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "DISPLAY")


class SchedulerEntry(Struct, frozen=True):
    """An order to run `command` every `every` minutes, from minute `first` of each hour."""

    name: str
    command: tuple[str, ...]
    every: int
    first: int


def entry_name(file: Path) -> str:
    return f"desktop-agent-{file.stem}"


def entry_for(when: When, file: Path) -> SchedulerEntry:
    command = (*_program(), OPTION, str(file))
    if isinstance(when, OnArrival):
        return SchedulerEntry(entry_name(file), command, 1, 0)
    return SchedulerEntry(entry_name(file), command, TIMED_MINUTES, when.at.minute % TIMED_MINUTES)


def environment_now(places: Places) -> dict[str, str]:
    variables = {name: os.environ[name] for name in CARRIED + OF_THE_SESSION if name in os.environ}
    if places.config == places.data and os.environ.get("DESKTOP_AGENT_HOME"):
        variables["DESKTOP_AGENT_HOME"] = str(places.data)
    return variables


def restore_environment(variables: dict[str, str]) -> None:
    os.environ.pop("DESKTOP_AGENT_HOME", None)
    for name, value in variables.items():
        if name not in OF_THE_SESSION or name not in os.environ:
            os.environ[name] = value
    if sys.platform != "win32":
        time.tzset()


def _program() -> tuple[str, ...]:
    frozen = getattr(sys, "frozen", False)
    # On Windows, this one opens no console.
    quiet = Path(sys.executable).with_name("Desktop Agent.exe" if frozen else "pythonw.exe")
    program = str(quiet) if quiet.exists() else sys.executable
    return (program,) if frozen else (program, "-P", "-m", "desktop_agent")
