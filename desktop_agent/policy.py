"""What an administrator has fixed for everyone who uses this computer.

It is read afresh for each question, so a new policy holds without a restart.
"""

import json
import os
import sys
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from desktop_agent.settings import Privacy

TRIAL_VARIABLE = "DESKTOP_AGENT_POLICY"
STRUCTURE_ONLY = "The model sees no values: your administrator allows structure only."
NETWORK_OFF = "The network stays off: your administrator does not allow it."
NO_PACKAGES = "Your administrator allows no package to be added to the sandbox."
NO_CONNECTIONS = "Your administrator allows no connection to a database or to storage."

# A provider's name, or a server's address with no path.
_Provider = Annotated[str, Meta(pattern=r"(?i)^([\w-]+|https?://[^/@\s]+/?)$")]


# A misspelt rule must not pass for no rule.
class _File(Struct, frozen=True, forbid_unknown_fields=True):
    # None: any.
    providers: tuple[_Provider, ...] | None = None
    privacy: Privacy = "full"
    network: bool = True
    # None: as `network`, since a package's name and a query also leave this computer.
    packages: bool | None = None
    connections: bool | None = None


class Policy(Struct, frozen=True):
    """The most that a person may choose. They can always choose less."""

    providers: tuple[str, ...] | None = None
    privacy: Privacy = "full"
    network: bool = True
    packages: bool = True
    connections: bool = True
    # Why the file cannot be read, if so. Nothing is allowed then.
    fault: str = ""

    @property
    def rules(self) -> list[str]:
        """Each limit, as a sentence for the person."""
        if self.fault:
            return [self.fault]
        holds = {
            self.providers_rule: self.providers is not None,
            STRUCTURE_ONLY: self.privacy == "structure",
            NETWORK_OFF: not self.network,
            NO_PACKAGES: not self.packages,
            NO_CONNECTIONS: not self.connections,
        }
        return [rule for rule in holds if holds[rule]]

    @property
    def providers_rule(self) -> str:
        if self.providers:
            return f"Your administrator allows only these providers: {', '.join(self.providers)}."
        return self.fault or "Your administrator allows no model. Saved scripts still run."


def policy_file() -> Path:
    """A place that only an administrator can write to, and that no variable moves."""
    if sys.platform == "win32":
        import winreg

        windows = r"SOFTWARE\Microsoft\Windows\CurrentVersion"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, windows) as key:
            programs = winreg.QueryValueEx(key, "ProgramFilesDir")[0]
        return Path(programs, "Desktop Agent", "policy.json")
    if sys.platform == "darwin":
        return Path("/Library/Application Support/Desktop Agent/policy.json")
    return Path("/etc/desktop-agent/policy.json")


def load_policy() -> Policy:
    """The computer's policy. Only where it has none does one that is being tried out count."""
    for file in filter(None, (str(policy_file()), os.environ.get(TRIAL_VARIABLE))):
        try:
            # As bytes, since Windows' own tools may write UTF-16.
            stored = msgspec.convert(json.loads(Path(file).read_bytes()), _File)
        except FileNotFoundError:
            continue
        except (OSError, ValueError, RecursionError) as error:
            fault = (
                f"Your administrator's policy in {file} cannot be read: {error}. "
                "Until it is mended, no model and no network may be used."
            )
            return Policy(
                (), "structure", network=False, packages=False, connections=False, fault=fault
            )
        return Policy(
            stored.providers,
            stored.privacy,
            stored.network,
            stored.network if stored.packages is None else stored.packages,
            stored.network if stored.connections is None else stored.connections,
        )
    return Policy()
