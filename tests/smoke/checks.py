"""What an installed app must do, on any system. Each check uses only its command line."""

import json
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from desktop_agent import __version__
from tests.scripted import Reply, ScriptedModel, answer, code

KEY = "made-up-key"
TOOL = '''
import smtplib, sqlite3, subprocess, sys
import jsonschema, mcp.client.stdio, nbformat, pydantic
from desktop_agent import tool

class Order(pydantic.BaseModel):
    cakes: int

@tool
def inherited(order: Order) -> str:
    """The variables that a program started by the app is given."""
    command = ["cmd", "/c", "set"] if sys.platform == "win32" else ["env"]
    return f"{order.cakes} cakes\\n" + subprocess.check_output(command, text=True)
'''
# By hand, because the computer that the app is on has no SDK.
MCP_SERVER = """
import json, sys
for asked in map(json.loads, sys.stdin):
    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "oven", "version": "1"}}
    known = {
        "initialize": {"result": {**asked.get("params", {}), **about}},
        "tools/list": {"result": {"tools": [{"name": "bake", "inputSchema": {"type": "object"}}]}},
    }
    reply = known.get(asked["method"], {"error": {"code": -32601, "message": "Method not found"}})
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""


@dataclass
class App:
    command: list
    # As this process sees them. The app runs in `home`, so relative paths mean the same to both.
    home: Path
    config: Path
    # A Python on that computer, for the MCP server.
    python: str = "python3"

    def __call__(self, *arguments, given=""):
        done = subprocess.run(
            [*self.command, *arguments],
            input=given,
            cwd=self.home,
            capture_output=True,
            encoding="utf-8",
            timeout=900,
        )
        assert done.returncode == 0, f"{arguments}:\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
        return done.stdout

    def last_line(self, *arguments):
        return json.loads(self(*arguments, "--json").splitlines()[-1])


def run_all(checks, subject):
    """One failure hides no other."""
    failed = []
    for check in checks:
        began = time.monotonic()
        try:
            check(subject)
            verdict = "ok"
        except Exception as error:
            failed.append(check.__name__)
            verdict = f"FAILED: {error!r}".replace("\\n", "\n")
        print(f"{check.__name__} ({time.monotonic() - began:.0f} s): {verdict}", flush=True)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


def names_its_version(app):
    assert app("--version").split() == ["desktop-agent", __version__]


def has_the_starter_presets(app):
    assert "Find duplicates" in app("preset", "list")


def loads_a_persons_tool(app):
    (app.config / "tools").mkdir(parents=True, exist_ok=True)
    (app.config / "tools/inherited.py").write_text(TOOL)
    assert "inherited" in app("tools", "test", "inherited")


def talks_to_an_mcp_server(app):
    (app.config / "oven.py").write_text(MCP_SERVER)
    servers = {"oven": {"command": app.python, "args": ["oven.py"], "network": False}}
    (app.config / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    assert "bake" in app("tools", "test", "oven")


def starts_the_model_server(app):
    """Only llama.cpp, in the child process, can say that the file is damaged."""
    (app.home / "cut.gguf").write_bytes(b"GGUF\3\0\0\0")
    command = [*app.command, "model", "test", "cut.gguf"]
    said = subprocess.run(command, cwd=app.home, capture_output=True, encoding="utf-8").stderr
    assert "cannot be loaded: the file is damaged" in said, said


def sends_a_key_from_the_keychain(app):
    with closing(ScriptedModel()) as model:
        model.say(answer("Hello."))
        server = [model.choice.name, "--api-base", model.url]
        app("model", "key", *server, given=KEY)
        try:
            app("model", "test", *server)
        finally:
            app("model", "key", *server, "--forget")
    assert model.headers[-1]["Authorization"] == f"Bearer {KEY}"


def runs_the_demo_and_exports_it(app):
    last = app.last_line("demo")
    assert last["outcome"] == "completed", last
    assert last["charts"], last
    assert app("changes", last["run"]).strip()
    for kind, sign in (("html", "data:image/png"), ("py", "read_table"), ("ipynb", "nbformat")):
        assert sign in app("export", last["run"], "--format", kind), kind


def runs_a_task_through_litellm(app):
    """After `loads_a_persons_tool`."""
    folder = app.home / "sales"
    folder.mkdir()
    folder.chmod(0o777)
    (folder / "jan.csv").write_text("region,revenue\nNorth,7\nSouth,5\n")
    step = "t = read_table('jan.csv'); t.plot.bar(); write_table(t, 'out.xlsx'); t.revenue.sum()"
    call = Reply(calls=[("inherited", {"order": {"cakes": 3}})])
    with closing(ScriptedModel()) as model:
        model.say(code(step), code("import humanize"), call, answer("Revenue was 12."))
        server = ["--model", model.choice.name, "--api-base", model.url]
        allowed = ["--allow-tool=inherited", "--allow-install"]
        last = app.last_line("run", "Chart it", "--folder=sales", *allowed, *server)
    assert (last["outcome"], len(last["charts"]), last["unverified"]) == ("completed", 1, []), last
    assert (folder / "out.xlsx").exists()
    assert "Error" not in model.last_told(-2), model.last_told(-2)
    inherited = model.last_told()
    assert "3 cakes" in inherited, inherited
    assert "_internal" not in inherited, "a child was pointed at the bundle"
    assert "_PYI" not in inherited, "a child was given PyInstaller's variables"


WITHOUT_A_SANDBOX = (
    names_its_version,
    has_the_starter_presets,
    loads_a_persons_tool,
    talks_to_an_mcp_server,
)
IN_A_SANDBOX = (runs_the_demo_and_exports_it, runs_a_task_through_litellm)
