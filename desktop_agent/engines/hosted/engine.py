"""The part of an engine that installs the sandbox's libraries in a folder."""

from abc import ABC, abstractmethod
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import Features, Guest, Launch, Weakness
from desktop_agent.engines.hosted.libraries import Installation
from desktop_agent.engines.interpreter import find_interpreter
from desktop_agent.engines.recipe import fingerprint, remove_tree, sole_builder
from desktop_agent.engines.session.mounts import is_idle


class HostedEngine(ABC):
    name: str
    owner: tuple[int, int] | None = None
    features = Features()

    def __init__(self, cache: Path) -> None:
        self.cache = cache
        self.python = find_interpreter()
        self.recipe = fingerprint(self.python.abi)
        self.packages = cache / f"packages-{self.recipe}"

    @abstractmethod
    def launch(self, launch: Launch) -> Guest: ...

    @abstractmethod
    def weaknesses(self) -> list[Weakness]: ...

    def is_prepared(self) -> bool:
        return self.packages.is_dir()

    def prepare(self, progress: Progress, cancel: Cancel) -> None:
        if self.is_prepared():
            return
        with sole_builder(self.cache, progress, cancel):
            if not self.is_prepared():
                installation = Installation(self.name, self.python.program, progress, cancel)
                installation.into(self.packages, self.share)
                self.remove_superseded()

    def share(self, folder: Path) -> None:  # noqa: B027
        """Let every sandbox read this folder, and all that is put in it."""

    def remove_superseded(self) -> None:
        """Remove earlier libraries, unless a sandbox is running that may use them."""
        for packages in set(self.cache.glob("packages-*")) - {self.packages}:
            if is_idle(self):
                # In one move, since a folder of that name is taken to be whole.
                remove_tree(packages.rename(self.cache / f"old-{packages.name}"))

    def discard(self, name: str) -> None:  # noqa: B027
        """Do nothing: its processes end with the app, and it leaves nothing else."""
