"""The connections that one run is given, each with its connector."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.connections import libraries
from desktop_agent.connections.addresses import kind_of, target_of
from desktop_agent.connections.child import Connector
from desktop_agent.connections.connector.orders import (
    Catalog,
    Describe,
    Fetch,
    Limits,
    Login,
    Probe,
    Result,
    Rights,
)
from desktop_agent.connections.failures import NoResult, NotGiven
from desktop_agent.connections.passwords import password_of
from desktop_agent.policy import NO_CONNECTIONS, load_policy
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection, RunLimits
from desktop_agent_sandbox.protocol.queries import S3, Objects, Query

# However little a query may take, a large warehouse needs time to list its tables.
LISTING_SECONDS = 120.0


def saved_as(name: str, saved: Sequence[Connection]) -> Connection:
    if found := next((each for each in saved if each.name.casefold() == name.casefold()), None):
        return found
    others = f" There are: {', '.join(each.name for each in saved)}." if saved else ""
    raise Problem(
        f"There is no connection “{name}”.{others}",
        "Add it in Settings, or with “desktop-agent connection add”.",
    )


class Given:
    """The connections that one run may read from. Each gets a connector at its first use."""

    def __init__(
        self,
        connections: Sequence[Connection],
        limits: RunLimits,
        cache_folder: Path,
        consent: libraries.Consent,
        progress: Progress,
        cancel: Cancel,
        password: Callable[[Connection], str] = password_of,
    ) -> None:
        self.connections = tuple(connections)
        self.limits = Limits(limits.query_seconds, limits.query_rows, limits.query_mb * 10**6)
        self._listing = Limits(LISTING_SECONDS, self.limits.rows, 10**9)
        self._cache = cache_folder
        self._libraries = partial(
            libraries.provide, cache=cache_folder, consent=consent, progress=progress, cancel=cancel
        )
        self._progress = progress
        self._cancel = cancel
        self._password = password
        self._connectors: dict[str, Connector] = {}
        # Those that have been fetched.
        self.catalogs: dict[Connection, Catalog] = {}

    def meant_by(self, request: Query | Objects) -> Connection:
        """Raises `NotGiven`. The request is the code's, so its words are not in the summary."""
        is_query = isinstance(request, Query)
        usable = [each for each in self.connections if bool(kind_of(each.url).dialect) == is_query]
        fitting = usable
        if name := request.connection.casefold():
            fitting = [each for each in usable if each.name.casefold() == name]
        elif isinstance(request, Objects):
            fitting = [each for each in usable if _holds(each, "".join(request.paths[:1]))][:1]
        if len(fitting) == 1:
            return fitting[0]
        what, use = ("database", "read_sql") if is_query else ("S3", "read_table")
        if not usable:
            raise NotGiven(
                f"This task has no {what} connection, which {use} would need.",
                "The analyst can give it one, with the Connect button or --connection.",
            )
        names = ", ".join(f"“{each.name}”" for each in usable)
        raise NotGiven(f"That fits none of this task's {what} connections, which are: {names}.")

    def fetch(self, request: Query | Objects, folder: Path, limits: Limits | None = None) -> Result:
        connection = self.meant_by(request)
        order = Fetch(request, str(folder), limits or self.limits)
        return self.connector(connection).ask(order, Result, self._cancel)

    def catalog(self, connection: Connection) -> Catalog:
        if connection not in self.catalogs:
            ask = self.connector(connection).ask
            self._progress(f"Looking at the tables of {connection.name}…", None)
            self.catalogs[connection] = ask(Describe(self._listing), Catalog, self._cancel)
        return self.catalogs[connection]

    def can_write(self, connection: Connection) -> bool | None:
        return self.connector(connection).ask(Probe(self._listing), Rights, self._cancel).can_write

    def connector(self, connection: Connection) -> Connector:
        if not load_policy().connections:
            raise NoResult(NO_CONNECTIONS)
        if connection.name not in self._connectors:
            target = target_of(connection.url)
            login = Login(target, self._password(connection), self._libraries(target.kind))
            self._connectors[connection.name] = Connector(connection.name, login, self._cache)
        return self._connectors[connection.name]

    def close(self) -> None:
        while self._connectors:
            self._connectors.popitem()[1].close()


def _holds(storage: Connection, path: str) -> bool:
    target = target_of(storage.url)
    return path.startswith(S3 + "/".join([target.host, *target.path, ""]))
