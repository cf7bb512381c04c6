import socket
import sys

from desktop_agent_sandbox.kernel.server import serve

if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv.pop())))
