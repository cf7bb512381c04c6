"""The last place in which Python looks for a module. Every Python here loads it, so it is small."""

import os
import site
import sys
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder

from desktop_agent_sandbox.protocol.layout import ADDED_PACKAGES, FOLDER, OCR


class AskingFinder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if path is not None or name in sys.stdlib_module_names or name.startswith("_"):
            return None
        from desktop_agent_sandbox.installs.required_imports import is_needed

        if not (name == OCR or is_needed(sys._getframe(1))) or _is_the_persons(name):
            return None
        if spec := _among_added(name):
            return spec
        from desktop_agent_sandbox.installs.requests import ask

        granted = ask([name])
        if spec := _among_added(name):
            return spec
        raise ModuleNotFoundError(f"No module named {name!r}. {granted.text}", name=name)


def offer_installs() -> None:
    # Last on the path, so that nothing added can stand in for the sandbox's own libraries.
    site.addsitedir(ADDED_PACKAGES)
    sys.meta_path.append(AskingFinder())


def _is_the_persons(name: str) -> bool:
    return os.path.exists(f"{FOLDER}/{name}.py") or os.path.exists(f"{FOLDER}/{name}/__init__.py")


def _among_added(name: str) -> ModuleSpec | None:
    invalidate_caches()
    site.addsitedir(ADDED_PACKAGES)
    return PathFinder.find_spec(name)
