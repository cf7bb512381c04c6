"""Stands in for pip, which models call by habit, and which could neither fetch nor write here."""

import re
import sys
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

from desktop_agent_sandbox.installs.requests import ask

FROM_FILE = ("-r", "--requirement")
# Where and how to install is the host's to decide, so these are skipped with their values.
WITH_VALUE = (
    *("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--trusted-host", "--proxy"),
    *("-t", "--target", "--prefix", "--root", "-c", "--constraint", "--cache-dir", "--timeout"),
    *("--default-timeout", "--retries", "--only-binary", "--no-binary", "--progress-bar"),
    *("--upgrade-strategy", "--root-user-action"),
)


def main(arguments: list[str]) -> int:
    try:
        match list(_words(arguments)):
            case ["install", *wanted] if wanted:
                return _install([each for each in wanted if each != "pip"])
            case ["list" | "freeze"]:
                return _show([])
            case ["show", *names] if names:
                return _show(names)
            case []:
                print("pip, as the sandbox has it: install NAME, list, freeze and show NAME.")
                return 0
            case _:
                return _fail("Here pip can only install NAME, list, freeze and show NAME.")
    except (OSError, UnicodeError) as error:
        return _fail(str(error))


def _words(arguments: list[str]) -> Iterator[str]:
    remaining = iter(arguments)
    for word in remaining:
        if word in FROM_FILE:
            lines = Path(next(remaining, "")).read_text("utf-8-sig").splitlines()
            stripped = (line.partition("#")[0].strip() for line in lines)
            yield from (line for line in stripped if line and not line.startswith("-"))
        elif word in WITH_VALUE:
            next(remaining, None)
        elif not word.startswith("-"):
            yield word


def _install(requirements: list[str]) -> int:
    if requirements:
        granted = ask(requirements)
        if not granted.ok:
            return _fail(granted.text)
        print(granted.text)
    return 0


def _show(names: list[str]) -> int:
    installed = {_plain(each.name): each.version for each in distributions()}
    wanted = [_plain(name) for name in names] or sorted(installed)
    for name in wanted:
        if name not in installed:
            return _fail(f"{name} is not installed.")
        print(f"{name}=={installed[name]}")
    return 0


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _fail(text: str) -> int:
    print(f"ERROR: {text}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
