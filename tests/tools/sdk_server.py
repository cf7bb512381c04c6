"""An MCP server on the official SDK, with a tool for each thing that a server can do."""

import os
import subprocess
import sys
import time
from pathlib import Path

from mcp import types
from mcp.server.mcpserver import Audio, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


def build():
    server = MCPServer("test", log_level="CRITICAL")

    @server.tool()
    def add(a: int, b: int = 1) -> int:
        """Add two numbers."""
        return a + b

    @server.tool()
    def refuse() -> str:
        raise ToolError("There is no such customer")

    @server.tool(structured_output=False)
    def mixed():
        link = types.ResourceLink(name="Report", uri="https://example.org/report")
        return ["Some words", Image(data=PNG, format="png"), Audio(data=b"a", format="wav"), link]

    @server.tool()
    def surroundings() -> str:
        print("A secret on stderr", file=sys.stderr, flush=True)
        return f"{os.environ.get('GIVEN')} {os.environ.get('WITHHELD')} {Path.cwd().name}"

    @server.tool()
    def family() -> str:
        child = subprocess.Popen(["sleep", "60"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        return f"{os.getpid()} {child.pid}"

    @server.tool()
    async def hang() -> str:
        """It blocks the server's whole loop, so not even the end of its input is noticed."""
        Path("hanging").touch()
        time.sleep(60)
        return ""

    @server.tool()
    def die() -> str:
        os._exit(1)

    return server


if __name__ == "__main__":
    build().run()
