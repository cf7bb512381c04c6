"""The life of a supervisor, from its first kernel to the end of the host's pipe."""

import os
from contextlib import suppress
from typing import NoReturn

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor.system import System


def supervise(system: System, bounds: Bounds) -> NoReturn:
    try:
        kernel = system.start_kernel()
        # Only now, so that the two processes do their imports side by side.
        from desktop_agent_sandbox.supervisor.relay import Relay

        with suppress(EOFError):
            Relay(system, kernel, bounds).serve()
    finally:
        system.kill_all()
    os._exit(0)
