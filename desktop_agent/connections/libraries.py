"""The drivers' libraries, which are fetched when they are first needed, as their locks pin them."""

import hashlib
import sys
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.connections.kinds import KINDS
from desktop_agent.problems import Problem

LOCKS = Path(__file__).with_name("locks")
WARNING = (
    "It is about 70 to 130 MB, from the package index. It runs on this computer, outside the "
    "sandbox, and only the exact files that this app was released with are accepted."
)

# Given the driver's name and the question, says whether the person agrees.
Consent = Callable[[str, str], bool]


class NeedsDriver(Problem):
    def __init__(self, title: str) -> None:
        super().__init__(
            f"The driver for {title} has not been downloaded.",
            "Press Test in Settings, under Connections, or pass --allow-install.",
        )
        self.question = f"Download the driver for {title}? This is needed only once."


def provide(kind: str, cache: Path, consent: Consent, progress: Progress, cancel: Cancel) -> str:
    """The folder that holds a driver's libraries. Empty if the app's own Python has them."""
    title, lock = KINDS[kind].title, LOCKS / f"{kind}.lock"
    if all(any(distributions(name=name)) for name in ("pyarrow", *KINDS[kind].libraries)):
        return ""
    version = hashlib.sha256(lock.read_bytes()).hexdigest()[:12]
    home = cache / "drivers" / f"{kind}-{sys.implementation.cache_tag}-{version}"
    if not home.is_dir():
        lack = NeedsDriver(title)
        if not consent(f"{kind} driver", lack.question):
            raise lack
        from desktop_agent.engines.packages.wheels import install_here

        progress(f"Downloading the driver for {title}…", None)
        try:
            install_here(lock, home, cancel)
        except (Problem, OSError) as error:
            raise Problem(f"The driver for {title} could not be downloaded. {error}") from error
    return str(home)
