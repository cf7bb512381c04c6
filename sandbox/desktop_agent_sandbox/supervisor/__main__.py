import sys

from desktop_agent_sandbox.protocol.layout import Bounds
from desktop_agent_sandbox.supervisor.linux import Linux
from desktop_agent_sandbox.supervisor.serving import supervise

if __name__ == "__main__":
    bounds = Bounds(*map(int, sys.argv[1:]))
    supervise(Linux(bounds), bounds)
