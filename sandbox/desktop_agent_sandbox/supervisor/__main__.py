import os
import sys

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor.confinement import confine
from desktop_agent_sandbox.supervisor.spawning import spawn_kernel

if __name__ == "__main__":
    # It signals every process that it can see, which is safe only in a namespace of its own.
    if os.getpid() != 1:
        sys.exit("The supervisor runs only as the first process of a sandbox.")
    bounds = Bounds(*map(int, sys.argv[1:]))
    confine(bounds)
    kernel = spawn_kernel()
    # Only now, so that the two processes do their imports side by side.
    from desktop_agent_sandbox.supervisor.relay import Relay

    Relay(bounds, kernel).serve()
    os._exit(0)
