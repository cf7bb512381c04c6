import os
import sys

import msgspec

from desktop_agent_sandbox.protocol.messages import Bounds
from desktop_agent_sandbox.supervisor.confinement import confine
from desktop_agent_sandbox.supervisor.relay import Relay

if __name__ == "__main__":
    # It signals every process that it can see, which is safe only in a namespace of its own.
    if os.getpid() != 1:
        sys.exit("The supervisor runs only as the first process of a sandbox.")
    bounds = msgspec.json.decode(sys.argv[1], type=Bounds)
    confine(bounds)
    Relay(bounds).serve()
    os._exit(0)
