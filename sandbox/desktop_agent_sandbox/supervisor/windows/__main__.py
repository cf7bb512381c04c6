import sys
from functools import partial

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor.serving import supervise
from desktop_agent_sandbox.supervisor.windows import launching, processes

assert sys.platform == "win32"

if __name__ == "__main__":
    count = len(Bounds._fields)
    bounds = Bounds(*map(int, sys.argv[1 : count + 1]))
    container, *capabilities = sys.argv[count + 1 :]
    try:
        launcher = partial(launching.start_in_container, container, capabilities)
        supervise(processes.Windows(bounds, launcher), bounds)
    except OSError as error:
        sys.exit(str(error))
