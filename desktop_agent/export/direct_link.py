"""An export's way to its connections, which it reaches itself.

The app never imports this file. Exports carry it in place of the sandbox's `remote/link.py`.
"""

import atexit
import getpass
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from desktop_agent_sandbox.protocol.queries import S3, Delivery, Objects, Query

# By name: the fields of a `Target`, and `password_env`. The export fills this in.
CONNECTIONS: dict[str, dict[str, Any]] = {}
SECONDS = 3600


def deliver(request: Query | Objects) -> tuple[Delivery, Path]:
    folder, name = Path(tempfile.mkdtemp(prefix="results-")), _meant_by(request)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if not name:
        return Delivery(error="CONNECTIONS has no such connection.", is_unknown=True), folder
    # Only an export that has connections carries these.
    import certifi

    from desktop_agent.connections.connector import orders, sessions

    target = msgspec.convert({"ca": certifi.where()} | CONNECTIONS[name], orders.Target)
    order = orders.Fetch(request, str(folder), orders.Limits(SECONDS, sys.maxsize, sys.maxsize))
    reply = sessions.Session(orders.Login(target, _password(name)), order).carry_out()
    if isinstance(reply, orders.Result):
        return Delivery(reply.files, reply.rows), folder
    assert isinstance(reply, orders.Failure)
    return Delivery(error=reply.message), folder


def _meant_by(request: Query | Objects) -> str:
    def fits(name: str, target: dict[str, Any]) -> bool:
        if request.connection:
            return name.casefold() == request.connection.casefold()
        if isinstance(request, Query):
            return bool(target["kind"] != "s3")
        return request.paths[0].startswith(S3 + "/".join([target["host"], *target.get("path", ())]))

    return next((name for name, target in CONNECTIONS.items() if fits(name, target)), "")


@cache
def _password(name: str) -> str:
    variable = CONNECTIONS[name]["password_env"]
    if variable in os.environ:
        return os.environ[variable]
    try:
        return getpass.getpass(f"Password for {name} (or set {variable}): ")
    except EOFError:
        return ""
