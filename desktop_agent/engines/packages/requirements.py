"""Packages by name. The names come from code or from files, so none is taken on trust."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from msgspec import Struct

from desktop_agent.problems import Problem

NAME = r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,62}[A-Za-z0-9])?"
VERSION = r"[0-9][0-9a-z.!+]{0,39}"
BOUND = r"(?:[=<>~!]=|[<>])[0-9][0-9a-z.*]{0,23}"
REQUIREMENT = re.compile(rf"({NAME})(\[{NAME}(?:,{NAME}){{0,4}}\])?({BOUND}(?:,{BOUND}){{0,3}})?")
WELL_KNOWN = Path(__file__).with_name("well_known.txt")


class Requirement(Struct, frozen=True):
    """A package that is asked for."""

    # The name as the code gave it, which may be a module's.
    written: str
    name: str
    extras: str = ""
    bounds: str = ""

    def __str__(self) -> str:
        return self.name + self.extras + self.bounds


def parse_requirement(text: str) -> Requirement:
    if not (match := REQUIREMENT.fullmatch(re.sub(r" *([,=<>~!]) *", r"\1", text[:300]))):
        raise Problem(
            "Only a package of the index can be installed, by its name and perhaps a version.",
            "An address, a file or a folder cannot.",
        )
    written, extras, bounds = match.groups("")
    name = plain_name(written)
    return Requirement(written, _packages().get(name, name), extras, bounds)


def plain_name(name: str) -> str:
    """A package's name without dots, by which an installer could take it for a file."""
    return re.sub(r"[-_.]+", "-", name).lower()


def is_well_known(name: str) -> bool:
    return _packages().get(name) == name


def checked_pins(pins: Mapping[str, str]) -> dict[str, str]:
    for name, version in pins.items():
        if not (re.fullmatch(NAME, name) and re.fullmatch(VERSION, version)):
            raise Problem(
                f"{name[:70]!r} at {version[:40]!r} is not a package with a version.",
                "Give its name in the package index, and an exact version such as 1.2.0.",
            )
    return {plain_name(name): version for name, version in pins.items()}


@cache
def _packages() -> dict[str, str]:
    """Each well-known package, by its own name and by those of its modules."""
    lines = WELL_KNOWN.read_text("utf-8").splitlines()
    entries = [entry for line in lines if not line.startswith("#") for entry in line.split()]
    names = [re.split("[:,]", entry) for entry in entries]
    return {plain_name(other): group[0] for group in names for other in group}
