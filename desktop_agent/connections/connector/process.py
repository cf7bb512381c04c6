"""The connector's own process.

It reads a `Login` and then orders from standard input, a line each, and answers on standard output.
When standard input closes, which the system sees to however the app ends, it stops its query on the
server and exits.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from typing import BinaryIO, NoReturn

import msgspec

from desktop_agent.connections.connector.orders import Login, Order, Reply

STOP_SECONDS, STOP_PAUSE_SECONDS = 3.0, 0.1


def serve() -> NoReturn:
    # By number, because a windowed build has no sys.stdin or sys.stdout.
    with open(0, "rb") as orders, open(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        login = msgspec.json.decode(orders.readline(), type=Login)
        sys.path[:0] = filter(None, [login.libraries])
        # Only now can pyarrow be found.
        from desktop_agent.connections.connector.sessions import Session

        session, worker = None, threading.Thread()
        for line in orders:
            session = Session(login, msgspec.json.decode(line, type=Order))
            worker = threading.Thread(target=_answer, args=(session.carry_out, answers))
            worker.start()
        deadline = time.monotonic() + STOP_SECONDS
        while session and worker.is_alive() and time.monotonic() < deadline:
            threading.Thread(target=session.stop).start()
            worker.join(STOP_PAUSE_SECONDS)
        os._exit(0)


def _answer(work: Callable[[], Reply], answers: BinaryIO) -> None:
    try:
        answers.write(msgspec.json.encode(work()) + b"\n")
        answers.flush()
    except BaseException:
        # The app would otherwise wait for an answer until its time is up.
        os._exit(1)
