"""The person's connections, as both clients see them. Any thread may call any of it."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Progress, no_progress
from desktop_agent.connections.addresses import check_name, is_near, kind_of, target_of
from desktop_agent.connections.connector.orders import Catalog
from desktop_agent.connections.given import Given, saved_as
from desktop_agent.connections.libraries import Consent
from desktop_agent.connections.passwords import keep_password, password_of
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection, Places, load_settings, save_settings
from desktop_agent.storage import writing
from desktop_agent_sandbox.protocol.text import counted

COULD_WRITE = (
    "This account could change data. The app only reads, but the one guarantee is an account that "
    "cannot write, so ask for one."
)
RIGHTS_UNKNOWN = "The server does not say whether this account could write. Use one that cannot."
NOT_VERIFIED = "TLS is not verified, so others on the network could read or change what passes."


class Tested(Struct, frozen=True):
    text: str
    warnings: tuple[str, ...] = ()


def no_download(driver: str, question: str) -> bool:
    return False


class Connections:
    def __init__(self, places: Places) -> None:
        self._places = places

    def all(self) -> tuple[Connection, ...]:
        return load_settings(self._places.settings_file).connections

    def get(self, name: str) -> Connection:
        return saved_as(name, self.all())

    def check(self, connection: Connection, in_place_of: str = "") -> None:
        """Raise a `Problem` if it cannot be saved."""
        check_name(connection.name)
        target_of(connection.url)
        if not re.fullmatch(r"([A-Za-z_]\w*)?", connection.password_env):
            raise Problem("That is not the name of a variable.", "Give its name, not its value.")
        taken = (each.name.casefold() for each in self.all() if each.name != in_place_of)
        if connection.name.casefold() in taken:
            raise Problem(
                f"There is a connection “{connection.name}” already.",
                "Choose another name, or remove that one first.",
            )

    def save(self, connection: Connection, password: str | None, in_place_of: str = "") -> bool:
        """False if the password could only be kept in memory. None keeps the one that it has."""
        self.check(connection, in_place_of)
        former = self.get(in_place_of) if in_place_of else None
        if password is None:
            password = self._kept_for(connection, former)
        others = [each for each in self.all() if each != former]
        self._write(sorted([*others, connection], key=lambda each: each.name.casefold()))
        if former:
            keep_password(former, "")
        return keep_password(connection, password)

    def remove(self, name: str) -> None:
        gone = self.get(name)
        self._write([each for each in self.all() if each != gone])
        keep_password(gone, "")

    def test(
        self,
        connection: Connection,
        consent: Consent,
        progress: Progress,
        cancel: Cancel,
        password: str | None = None,
    ) -> Tested:
        """It need not be saved. Raises a `Problem` if it does not work."""
        kind, target = kind_of(connection.url), target_of(connection.url)
        with self._opened(connection, consent, progress, cancel, password) as given:
            catalog, can_write = given.catalog(connection), given.can_write(connection)
        count = counted(len(catalog.tables), "table" if kind.dialect else "file")
        text = f"It works: {kind.title}, with {'over ' * catalog.is_cut}{count}."
        warnings = [COULD_WRITE] if can_write else []
        # Storage is only ever listed and read, whatever the key allows.
        warnings += [RIGHTS_UNKNOWN] * (can_write is None and bool(kind.dialect))
        warnings += [NOT_VERIFIED] * (target.tls != "verify" and not is_near(target))
        return Tested(text + " The account can only read." * (can_write is False), tuple(warnings))

    def catalog(self, name: str, cancel: Cancel) -> Catalog:
        with self._opened(connection := self.get(name), no_download, no_progress, cancel) as given:
            return given.catalog(connection)

    def folder(self, name: str) -> Path:
        """Where a task works that has this connection and no folder."""
        folder = self._places.results / self.get(name).name
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _kept_for(self, connection: Connection, former: Connection | None) -> str:
        is_same = former and former.url == connection.url and not former.password_env
        return password_of(former) if former and is_same else ""

    def _write(self, connections: list[Connection]) -> None:
        file = self._places.settings_file
        save_settings(file, replace(load_settings(file), connections=tuple(connections)))

    @contextmanager
    def _opened(
        self,
        connection: Connection,
        consent: Consent,
        progress: Progress,
        cancel: Cancel,
        password: str | None = None,
    ) -> Iterator[Given]:
        limits, cache = load_settings(self._places.settings_file).limits, self._places.cache
        secret = password_of if password is None else lambda _: password
        with closing(
            Given([connection], limits, cache, consent, progress, cancel, secret)
        ) as given:
            yield given
