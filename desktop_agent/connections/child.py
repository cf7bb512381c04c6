"""The app's end of one connector process."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from desktop_agent import network
from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.connections.connector.orders import Failure, Login, Order, Reply
from desktop_agent.connections.failures import TOO_MUCH, NoResult, explained
from desktop_agent.problems import Problem
from desktop_agent.storage import write_text
from desktop_agent.threads import Overdue, on_a_thread

R = TypeVar("R", bound=Reply)

# `cli.main` knows it too, and must not import this module to do so.
FLAG = "--connector"
PARTING_SECONDS = 1.0
# Drivers take servers, keys and TLS settings from these. Only the address is to count.
NOT_INHERITED = ("PG", "AWS_", "MYSQL_", "SNOWFLAKE_", "DATABRICKS_", "GOOGLE_", "BIGQUERY_")


class Connector:
    """One connector process. It starts when first asked, and again after it has been stopped."""

    def __init__(self, name: str, login: Login, cache: Path) -> None:
        self._name = name
        self._login = login
        self._cache = cache
        self.process: subprocess.Popen[bytes] | None = None

    def ask(self, order: Order, kind: type[R], cancel: Cancel) -> R:
        """Raises `NoResult`, or `Cancelled` once the server has been told to stop."""
        if not self.process or self.process.poll() is not None:
            self.close()
            self.process = self._start()
        assert self.process.stdout
        self._send(self.process, order)
        try:
            line = on_a_thread(self.process.stdout.readline, order.limits.seconds, cancel)
        except Overdue:
            self.close()
            late = f"“{self._name}” took over {order.limits.seconds:g} s, so it was stopped."
            raise NoResult(late, TOO_MUCH) from None
        except Cancelled:
            self.close()
            raise
        if not line.endswith(b"\n"):
            self.close()
            raise NoResult(f"The driver of “{self._name}” ended with no result.", "Try again.")
        reply = msgspec.json.decode(line, type=Reply)
        if isinstance(reply, Failure):
            raise explained(reply, self._name)
        assert isinstance(reply, kind)
        return reply

    def close(self) -> None:
        """With its input closed, it stops its query on the server, and ends by itself."""
        process, self.process = self.process, None
        if process and process.stdin:
            with suppress(OSError):
                process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                process.wait(PARTING_SECONDS)

    def _start(self) -> "subprocess.Popen[bytes]":
        login, target = self._login, self._login.target
        if target.ca and not os.path.isfile(target.ca):
            raise Problem(f"There is no file {target.ca}.", f"Correct ca= in “{self._name}”.")
        if target.tls == "verify" and not target.ca:
            write_text(ca := self._cache / "drivers" / "authorities.pem", network.authorities())
            login = replace(login, target=replace(target, ca=str(ca)))
        variables = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)}
        variables |= network.proxy_variables()
        # A frozen app is its own executable. With -P, the current folder's files are not imported.
        module = [] if getattr(sys, "frozen", False) else ["-P", "-m", "desktop_agent"]
        process = subprocess.Popen(
            [sys.executable, *module, FLAG],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # A driver's own messages may quote the password.
            stderr=subprocess.DEVNULL,
            env=variables | ({"REQUESTS_CA_BUNDLE": login.target.ca} if login.target.ca else {}),
            # Ctrl-C in a terminal is for the app, which then stops the query in good order.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        # Not on the command line, where every user of this computer could read the password.
        self._send(process, login)
        return process

    def _send(self, process: "subprocess.Popen[bytes]", message: Login | Order) -> None:
        assert process.stdin
        # If it has ended, the next read says so.
        with suppress(OSError):
            process.stdin.write(msgspec.json.encode(message) + b"\n")
            process.stdin.flush()
