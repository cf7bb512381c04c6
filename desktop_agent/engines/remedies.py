"""Why an engine cannot be used, with the fix for the person's own system."""

import platform
import re
import sys
from contextlib import suppress

from desktop_agent.engines.contract import EngineAbsent, EngineError
from desktop_agent.engines.packages.index import BLOCKED

INSTALLERS = {
    "debian": "sudo apt install",
    "fedora": "sudo dnf install",
    "arch": "sudo pacman -S",
    "suse": "sudo zypper install",
}
LINES_KEPT = 20
COLOUR = re.compile(r"\x1b\[[\d;]*m")
NO_ROOM = (r"no space left|disk quota", "the disk is full", "Free 3 GB, then try again.")
# For each kind of failure: what the log holds, the reason in plain words, and the fix.
REGISTRY_FAULTS = (
    NO_ROOM,
    (
        r"x509|certificate",
        "it does not trust the server's certificate",
        "Ask your IT department to add your company's certificate to {name}, then try again.",
    ),
    (
        r"toomanyrequests|rate limit",
        "the server has had too many requests from this network",
        "Sign in to {name}, or wait an hour, then try again.",
    ),
    (
        r"invalid reference|manifest unknown|not found|unauthorized|denied",
        "the server refuses it or has no such image",
        "Check the name in DESKTOP_AGENT_BASE_IMAGE if you set one, or sign in to {name}.",
    ),
    (
        r"",
        "the server cannot be reached",
        "Check that this computer is online, then try again. In an office, ask your IT department "
        "for {name}'s proxy settings, or for an image to name in DESKTOP_AGENT_BASE_IMAGE.",
    ),
)
INSTALLATION_FAULTS = (
    NO_ROOM,
    *((sign, cause[0].lower() + cause[1:-1], fix) for sign, (cause, fix) in BLOCKED.items()),
    (
        r"hashes from the requirements|hash mismatch",
        "a download arrived damaged or changed",
        "Try again. If it happens again, tell your IT department.",
    ),
    (
        r"connection|timed out|dns error|name resolution|network (was|is) |failed to fetch",
        "the download server cannot be reached",
        "Check that this computer is online, then try again. In an office, ask your IT department "
        "what to set HTTPS_PROXY or PIP_INDEX_URL to.",
    ),
    (r"", "", "Check that this computer is online and has 3 GB free, then try again."),
)


def absent(name: str) -> EngineAbsent:
    return EngineAbsent(f"{name} is not installed.", how_to_install(name))


def none_installed() -> EngineAbsent:
    return EngineAbsent(
        "Code runs only in a sandbox, and no program that provides one is installed.",
        how_to_install("Bubblewrap" if platform.system() == "Linux" else "Docker"),
    )


def other_engines() -> str:
    """For when the sandbox that is part of Windows or macOS cannot be used."""
    return (
        "On a company's computer, ask IT whether its security software or policy stops the "
        "sandbox. Or install Docker Desktop or Podman Desktop, either of which can run the "
        "sandbox instead."
    )


def for_another_system(name: str, system: str) -> EngineAbsent:
    return EngineAbsent(f"{name} exists only for {system}.", "Choose another engine in Settings.")


def how_to_install(name: str) -> str:
    if platform.system() != "Linux":
        return _desktop_steps(name)
    family = ""
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        family = f"{release['ID']} {release.get('ID_LIKE', '')}"
    for system, installer in INSTALLERS.items():
        if system in family:
            package = "docker.io" if (name, system) == ("Docker", "debian") else name.lower()
            return f"Run “{installer} {package}” in a terminal, then try again."
    return f"Install {name.lower()} with your system's package manager, then try again."


def _desktop_steps(name: str) -> str:
    site = "docker.com" if name == "Docker" else "podman-desktop.io"
    steps = [
        f"Install {name} Desktop from {site}.",
        "Open it, follow its set-up, and wait until it says that it is running.",
        "Come back here and try again.",
    ]
    if platform.system() == "Windows":
        steps.insert(0, "Run “wsl --install” in PowerShell as an administrator, and restart.")
    lines = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    if name == "Docker":
        lines.append("\nPodman Desktop, from podman-desktop.io, works too. It needs no licence.")
    return "\n".join(lines)


def stopped(name: str) -> EngineError:
    if name == "Podman":
        linux = "Run “systemctl --user restart podman.socket” in a terminal"
        elsewhere = "Run “podman machine start” in a terminal"
    else:
        linux = "Open Docker Desktop, or run “sudo systemctl start docker” in a terminal"
        elsewhere = "Open Docker Desktop and wait until it says that it is running"
    return EngineError(
        f"{name} is installed but is not running.",
        f"{linux if sys.platform == 'linux' else elsewhere}, then try again.",
    )


def refused(name: str) -> EngineError:
    if name == "Bubblewrap":
        fix = (
            "Ask an administrator to allow it unprivileged user namespaces (on Ubuntu, with the "
            "AppArmor profile bwrap-userns-restrict), or install Podman."
        )
    elif name == "Podman":
        fix = "Unset CONTAINER_HOST, so that Podman runs as you, then try again."
    else:
        fix = {
            "Linux": "Run “sudo usermod -aG docker $USER” in a terminal, then log in again.",
            "Windows": "Ask an administrator to add you to the docker-users group, then sign out "
            "and in again.",
        }.get(platform.system(), "Quit Docker Desktop, and open it again from your own account.")
    return EngineError(f"{name} does not give your account permission to use it.", fix)


def base_image_failed(name: str, image: str, log: list[str]) -> EngineError:
    action = f"download the image that the sandbox is built on ({image})"
    return _explained(name, action, log, REGISTRY_FAULTS)


def installation_failed(name: str, log: list[str]) -> EngineError:
    return _explained(name, "install the sandbox's libraries", log, INSTALLATION_FAULTS)


def _explained(
    name: str, action: str, log: list[str], faults: tuple[tuple[str, str, str], ...]
) -> EngineError:
    """The error for a log: the first fault that its end shows, with that end as the details."""
    details = "\n".join(COLOUR.sub("", line)[:500] for line in log[-LINES_KEPT:])
    reason, fix = next((why, fix) for sign, why, fix in faults if re.search(sign, details, re.I))
    cause = f"{name} could not {action}" + (f", because {reason}." if reason else ".")
    return EngineError(cause, fix.format(name=name), details)
