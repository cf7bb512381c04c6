import sys

from desktop_agent_sandbox.kernel.channel import Channel
from desktop_agent_sandbox.kernel.server import serve

if __name__ == "__main__":
    serve(Channel(sys.argv.pop()))
