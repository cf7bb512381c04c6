"""What an export needs to reach the task's connections by itself. It never gets a password."""

import re
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from pprint import pformat

from msgspec import to_builtins

from desktop_agent.connections import connector
from desktop_agent.connections.addresses import kind_named_in, kind_of, target_of
from desktop_agent.connections.libraries import LOCKS
from desktop_agent.export.carrying import PACKAGE, renamed
from desktop_agent.export.dependencies import locked
from desktop_agent.export.record import Record
from desktop_agent.settings import Connection

SOURCE = Path(connector.__file__).parent


def used(record: Record) -> list[Connection]:
    return [each for each in record.connections if each.name in _names(record)]


def files(record: Record) -> dict[str, str]:
    """The connector, with only the drivers that are needed."""
    kinds = {kind_named_in(each.url) for each in used(record)}
    drivers = [SOURCE / "drivers" / f"{name}.py" for name in ("__init__", *kinds)]
    return {
        f"connector/{file.relative_to(SOURCE).as_posix()}": renamed(file.read_text("utf-8"))
        for file in ([*SOURCE.glob("*.py"), *drivers] if kinds else [])
    }


def pins(record: Record) -> set[str]:
    found = set()
    for each in used(record):
        wanted = {*kind_of(each.url).libraries, "cryptography"}
        found |= locked(LOCKS / f"{kind_named_in(each.url)}.lock", wanted)
    return found | {f"{name}=={version(name)}" for name in ("certifi", "sqlglot") if found}


def setup(record: Record) -> list[str]:
    """The lines that say where each connection is."""
    places = {
        each.name: to_builtins(target_of(each.url)) | {"password_env": _variable(each)}
        for each in used(record)
    }
    table = pformat(places, width=96, sort_dicts=False)
    lines = [f"from {PACKAGE}.remote.link import CONNECTIONS", f"\nCONNECTIONS.update({table})"]
    return lines if places else []


def limits(record: Record) -> Iterator[str]:
    for each in used(record):
        yield (
            f"It reads from the connection “{each.name}” afresh, so its figures follow that data. "
            f"The password comes from the variable {_variable(each)}, or else is asked for."
        )
    for name in sorted(_names(record) - {each.name for each in record.connections}):
        yield f"It needs the connection “{name}”, which had been removed when it was exported."


def _names(record: Record) -> set[str]:
    return {query.connection for step in record.work for query in step.result.queries}


def _variable(connection: Connection) -> str:
    return connection.password_env or re.sub(r"\W", "_", f"{connection.name}_PASSWORD").upper()
