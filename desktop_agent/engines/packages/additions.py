"""The packages that one sandbox has been allowed, beyond its own.

All tasks share a cache with a folder for each version of a package. A sandbox mounts none of it:
it has a read-only folder of its own, in which the host links the files of its packages.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.packages.requirements import Requirement, checked_pins
from desktop_agent.engines.recipe import OCR_LOCK_FILE, SHELF, cache_failed
from desktop_agent.problems import Problem
from desktop_agent_sandbox.protocol.messages import Platform

FETCHING_OCR = "Downloading OCR, which reads scans (about 120 MB, only this once)…"
_LOCKED = re.compile(r"(?m)^([\w.-]+)==(\S+)(.*(?:\n +--hash.*)*)")


class Additions:
    """The packages added since one sandbox started. `folder` is where its Python looks."""

    def __init__(self, cache: Path, platform: Platform, folder: Path) -> None:
        self._cache = cache / SHELF
        self._platform = platform
        self._folder = folder
        self.own = checked_pins(platform.libraries)
        self.pins: dict[str, str] = {}

    def install(
        self, wanted: Sequence[Requirement], progress: Progress, cancel: Cancel
    ) -> dict[str, str]:
        """Add packages with all that they need, and give the versions of what is new."""
        from desktop_agent.engines.packages.wheels import resolve

        progress(f"Looking for {', '.join(each.name for each in wanted)}…", None)
        with self._explaining():
            pins = resolve(wanted, self.own | self.pins, self._platform, self._cache, cancel)
        self.add(pins, progress, cancel)
        return pins

    def add(self, pins: Mapping[str, str], progress: Progress, cancel: Cancel) -> None:
        homes = self._homes(checked_pins(pins))
        absent = [name for (name, _), home in homes.items() if not home.is_dir()]
        text = f"Installing {', '.join(absent)}…"
        self._provide(homes, {}, partial(progress, text), cancel)
        self.pins |= dict(homes.keys())

    def add_ocr(self, progress: Progress, cancel: Cancel) -> str:
        """Adds what reads scans. It is the app's own, so it needs no consent and no record."""
        locked = _LOCKED.findall(OCR_LOCK_FILE.read_text("utf-8"))
        hashes = {name: re.findall(r"sha256:\w+", rest) for name, _, rest in locked}
        # Apart from the same versions that were fetched with no check of their hashes.
        homes = self._homes({name: version for name, version, _ in locked}, "-locked")
        try:
            self._provide(homes, hashes, partial(progress, FETCHING_OCR), cancel)
        except Problem as problem:
            cause = f"OCR is downloaded once, when it is first needed. {problem.cause}"
            raise Problem(cause, problem.fix) from problem
        self.own |= dict(homes.keys())
        return "OCR is ready."

    def _homes(self, pins: Mapping[str, str], mark: str = "") -> dict[tuple[str, str], Path]:
        """Where the cache keeps those that the sandbox lacks."""
        present = self.own | self.pins
        return {
            (name, version): self._home(name, version + mark)
            for name, version in pins.items()
            if name not in present
        }

    def _provide(
        self,
        homes: Mapping[tuple[str, str], Path],
        hashes: Mapping[str, Sequence[str]],
        advance: Callable[[float], None],
        cancel: Cancel,
    ) -> None:
        with self._explaining():
            if absent := {pin: home for pin, home in homes.items() if not home.is_dir()}:
                from desktop_agent.engines.packages.wheels import fetch

                advance(0)
                fetch(absent, hashes, self._platform, self._cache, advance, cancel)
            for home in homes.values():
                # Elsewhere a link keeps the access list or the path of the file in the cache.
                _put_tree(home, self._folder, self._platform.system == "linux", cancel)

    def _home(self, name: str, version: str) -> Path:
        platform = self._platform
        python = platform.python.rpartition(".")[0]
        kind = f"{python}-{platform.machine}-{platform.glibc_minor or platform.system}"
        return self._cache / kind / f"{name}-{version}"

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise cache_failed(self._cache, error) from error


def _put_tree(source: Path, target: Path, link: bool, cancel: Cancel) -> None:
    for parent, _, files in os.walk(source):
        cancel.check()
        folder = target / Path(parent).relative_to(source)
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
        for name in files:
            # Packages can share a folder, and the first keeps any file that both have.
            if link and not os.path.lexists(folder / name):
                with suppress(OSError):
                    os.link(Path(parent, name), folder / name)
            if not os.path.lexists(folder / name):
                shutil.copy(Path(parent, name), folder / name)
