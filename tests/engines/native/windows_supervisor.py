"""The supervisor of Windows, with a launcher that asks for no container."""

import sys

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor.serving import supervise
from desktop_agent_sandbox.supervisor.windows.launching import start_suspended
from desktop_agent_sandbox.supervisor.windows.processes import Windows

bounds = Bounds(*map(int, sys.argv[1:]))
supervise(Windows(bounds, lambda command, handles: start_suspended(command, handles, {})), bounds)
