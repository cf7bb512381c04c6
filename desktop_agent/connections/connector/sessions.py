"""Carrying out one order in a session of its own, which another thread can stop."""

import re
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import quote, quote_plus

from desktop_agent.connections.connector.driver import Database, Driver
from desktop_agent.connections.connector.orders import (
    Describe,
    Failed,
    Failure,
    Fetch,
    Login,
    Order,
    Reply,
    Rights,
    Stage,
)
from desktop_agent.connections.connector.statements import checked
from desktop_agent_sandbox.protocol.queries import Query

LONGEST_MESSAGE = 1_000
# A shorter password is also a part of ordinary words.
DISTINCT_PASSWORD = 6


class Session:
    def __init__(self, login: Login, order: Order) -> None:
        self._login = login
        self._order = order
        self._stopped = threading.Event()
        self._running: Driver | None = None

    def carry_out(self) -> Reply:
        login, order = self._login, self._order
        stage: Stage = "connect"
        try:
            module = import_module(f"{__package__}.drivers.{login.target.kind}")
            driver: Driver = module.DRIVER(login.target, login.password, order.limits)
            if isinstance(order, Fetch) and isinstance(query := order.request, Query):
                assert isinstance(driver, Database)
                # Before the server hears of it at all.
                checked(query.text, query.params, driver.DIALECT)
            driver.connect()
            stage, self._running = "query", driver
            if self._stopped.is_set():
                raise Failed("query", "The query was stopped.")
            if isinstance(order, Fetch):
                return driver.fetch(order.request, Path(order.folder))
            return driver.catalog() if isinstance(order, Describe) else Rights(driver.can_write())
        except Failed as failed:
            # The server may still be at work on the rest of a result that is too large.
            self.stop()
            return Failure(failed.failure.stage, redacted(str(failed), login.password))
        except Exception as error:
            return Failure(stage, redacted(str(error) or type(error).__name__, login.password))
        finally:
            if running := self._running:
                self._running = None
                with suppress(Exception):
                    running.close()

    def stop(self) -> None:
        """A query that is just being sent misses this, so call it until the order has ended."""
        self._stopped.set()
        if running := self._running:
            with suppress(Exception):
                running.cancel()


def redacted(message: str, password: str) -> str:
    """A driver's error may quote the password, as it is or as an address spells it."""
    spellings = {password, quote(password, safe=""), quote_plus(password), repr(password)[1:-1]}
    pattern = "{}" if len(password) >= DISTINCT_PASSWORD else r"(?<!\w){}(?!\w)"
    for spelling in sorted(filter(None, spellings), key=len, reverse=True):
        message = re.sub(pattern.format(re.escape(spelling)), "***", message)
    return message.strip()[:LONGEST_MESSAGE]
