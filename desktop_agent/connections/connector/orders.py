"""What the app and its connector say to each other."""

from typing import Literal

from msgspec import Struct

from desktop_agent_sandbox.protocol.queries import Objects, Query
from desktop_agent_sandbox.protocol.tables import ReadColumn

Tls = Literal["verify", "encrypt", "off"]
# connect: there was no session. refused: it never reached the server. limit: it gave too much.
Stage = Literal["connect", "refused", "query", "limit"]


class Target(Struct, frozen=True, omit_defaults=True):
    """A server, and how to reach it. It holds no password."""

    kind: str
    host: str
    port: int = 0
    user: str = ""
    # The parts of the address's path, such as a database and a schema.
    path: tuple[str, ...] = ()
    options: dict[str, str] = {}
    tls: Tls = "verify"
    # The file of the authorities that are trusted.
    ca: str = ""

    def part(self, position: int) -> str:
        return "".join(self.path[position : position + 1])


class Login(Struct, frozen=True, tag=True):
    """The first message."""

    target: Target
    password: str
    # Where the driver is, if not among the app's own libraries.
    libraries: str = ""


class Limits(Struct, frozen=True):
    seconds: float
    rows: int
    size: int


class Fetch(Struct, frozen=True, tag=True):
    """Write what is asked for into `folder`."""

    request: Query | Objects
    folder: str
    limits: Limits


class Describe(Struct, frozen=True, tag=True):
    limits: Limits


class Probe(Struct, frozen=True, tag=True):
    """Find out whether the account could write."""

    limits: Limits


class Result(Struct, frozen=True, tag=True):
    # The name of each file in the folder, by its address.
    files: dict[str, str]
    rows: int = 0
    # In bytes. For S3 storage, what came over the network.
    size: int = 0
    columns: tuple[ReadColumn, ...] = ()
    tables: tuple[str, ...] = ()
    is_sample: bool = False


class RemoteColumn(Struct, frozen=True, array_like=True, gc=False):
    name: str
    # As a query has to write it.
    written: str
    type: str
    comment: str = ""
    is_key: bool = False
    # The written names of the table and the column that it refers to.
    refers_to: tuple[str, ...] = ()


class RemoteTable(Struct, frozen=True):
    name: str
    # With its schema, where a query needs that. For S3 storage, its address.
    written: str
    columns: tuple[RemoteColumn, ...] = ()
    # The server's own estimate.
    rows: int | None = None
    comment: str = ""


class Catalog(Struct, frozen=True, tag=True):
    tables: tuple[RemoteTable, ...]
    # It has more than are listed.
    is_cut: bool = False


class Rights(Struct, frozen=True, tag=True):
    # None where the server does not say.
    can_write: bool | None


class Failure(Struct, frozen=True, tag=True):
    stage: Stage
    message: str


class Failed(Exception):
    """An order's failure, in the connector's own words."""

    def __init__(self, stage: Stage, message: str) -> None:
        super().__init__(message)
        self.failure = Failure(stage, message)


Order = Fetch | Describe | Probe
Reply = Result | Catalog | Rights | Failure
