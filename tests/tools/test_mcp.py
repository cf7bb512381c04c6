"""Real MCP servers: what they give reaches the model, and nothing of them outlives a run."""

import json
import re
import socket
import sys
import threading
import time
from contextlib import contextmanager

import psutil
import pytest
import uvicorn

from desktop_agent.cancel import Cancel, Cancelled
from desktop_agent.events import Noted
from desktop_agent.problems import Problem
from desktop_agent.runs.available_tools import find_sources, opened
from desktop_agent.settings import Consent, Settings
from desktop_agent.tools.mcp import connection
from desktop_agent.tools.mcp.config import stems, tool_names
from desktop_agent.tools.mcp.server import usable_schema
from desktop_agent.tools.mcp.sources import mcp_sources
from tests.models.mock_server import Answer
from tests.tools import sdk_server

STDIO = {"command": sys.executable, "args": [sdk_server.__file__], "network": False}


@pytest.fixture
def configure(places):
    def configure(**servers):
        places.config.mkdir(parents=True, exist_ok=True)
        (file := places.config / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        return mcp_sources(file)

    return configure


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def stop_when(condition):
    cancel = Cancel()
    threading.Thread(target=lambda: (until(condition), cancel.set()), daemon=True).start()
    return cancel


@contextmanager
def served(app):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        until(lambda: server.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


def test_a_server_over_stdio_from_start_to_end(configure, step, places, monkeypatch, capfd):
    monkeypatch.setenv("TEST_KEY", "key-1234")
    monkeypatch.setenv("WITHHELD", "another key")
    (kit,) = configure(**{"my sums": STDIO | {"env": {"GIVEN": "${TEST_KEY}${UNSET:-!}"}}})

    with kit.open(Cancel()) as tools:
        add = next(tool for tool in tools if tool.name == "my_sums__add")
        assert (add.description, add.kit, add.reach) == ("Add two numbers.", "my sums", "host")
        assert step(tools, add.name, a=2, b=3).value == "5"
        assert "not of type 'integer'" in step(tools, add.name, a="two").notice
        assert "no such customer" in step(tools, "my_sums__refuse").error.message
        assert step(tools, "my_sums__surroundings").value == "key-1234! None home"
        mixed = step(tools, "my_sums__mixed")
        assert mixed.value == "Some words\nReport: https://example.org/report"
        assert len(mixed.displays) == 1
        assert "cannot be shown: audio/wav" in mixed.notice
        family = step(tools, "my_sums__family").value.split()

    until(lambda: all(map(is_gone, family)))
    assert capfd.readouterr() == ("", "")
    assert "A secret on stderr" in (places.data / "logs" / "mcp-my_sums.log").read_text()


def test_a_server_that_dies_or_hangs_is_ended_and_started_again(configure, step, places):
    (kit,) = configure(s=STDIO)

    with kit.open(Cancel()) as tools:
        everyone = step(tools, "s__family").value.split()
        assert "stopped answering" in step(tools, "s__die").error.message
        everyone += step(tools, "s__family").value.split()
        cancel = stop_when((places.config / "hanging").exists)
        assert step(tools, "s__hang", cancel=cancel).status == "stopped"
        assert step(tools, "s__hang", timeout=0.1).status == "timeout"
        until(lambda: all(map(is_gone, everyone)))


@pytest.mark.parametrize("kind", ["http", "sse"])
def test_a_server_over_http_gets_its_headers(kind, configure, step, monkeypatch):
    server, keys = sdk_server.build(), set()
    app, path = (
        (server.sse_app(), "sse") if kind == "sse" else (server.streamable_http_app(), "mcp")
    )

    async def noting_keys(scope, receive, send):
        if scope["type"] == "http":
            keys.add(dict(scope["headers"]).get(b"authorization"))
        await app(scope, receive, send)

    monkeypatch.setenv("TEST_KEY", "key-1234")
    with served(noting_keys) as address:
        headers = {"Authorization": "Bearer ${TEST_KEY}"}
        (kit,) = configure(s={"type": kind, "url": f"{address}/{path}", "headers": headers})
        with kit.open(Cancel()) as tools:
            assert step(tools, "s__add", a=41).value == "42"
    assert keys == {b"Bearer key-1234"}


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"command": "no-such-program"}, "Install no-such-program"),
        ({"command": "sh", "args": ["-c", "echo junk; echo secret >&2"]}, "mcp-s.log"),
        ({"command": "sh", "cwd": "nowhere"}, "not a folder"),
        ({"command": "sh", "env": {"A": "${NEVER_SET}"}}, "NEVER_SET, which is not set"),
        ({"url": "127.0.0.1/mcp"}, "not a full web address"),
        ({"url": "${WEB}/locked?key=secret"}, "refused the connection (status 401)"),
        ({"url": "${WEB}/locked?key=secret", "type": "sse"}, "status 401"),
        ({"url": "${WEB}/absent"}, "status 404"),
    ],
)
def test_a_server_that_cannot_start_says_why(entry, words, configure, web, monkeypatch, capfd):
    monkeypatch.setenv("WEB", web.url)
    web.routes["/locked"] = Answer(status=401)
    (kit,) = configure(s=entry)
    with pytest.raises(Problem, match=re.escape(words)) as raised, kit.open(Cancel()):
        pass
    assert "secret" not in str(raised.value)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("ending", [Cancelled, Problem])
def test_a_server_that_never_answers_is_not_left_behind(ending, configure, places, monkeypatch):
    script = "trap '' TERM; echo $$ > p; mv p pid; exec sleep 60"
    (kit,) = configure(s={"command": "sh", "args": ["-c", script]})
    pid = places.config / "pid"
    if ending is Problem:
        monkeypatch.setattr(connection, "START_SECONDS", 1)
    cancel = stop_when(pid.exists) if ending is Cancelled else Cancel()
    with pytest.raises(ending), kit.open(cancel):
        pass
    until(lambda: is_gone(pid.read_text()))


def test_a_server_counts_as_the_network_and_the_note_says_what_to_do(
    configure, places, recorder, context
):
    configure(s={"command": "touch", "args": ["started"]})
    for settings, online in ((Settings(), False), (Settings(privacy="structure"), True)):
        run = context(settings, Consent(network=online))
        with opened(find_sources(places, settings), run) as toolbox:
            assert "s" in toolbox.withheld
    notes = [note.text for note in recorder.in_task(Noted)]
    assert ['add "network": false' in note for note in notes] == [True, True]
    assert not (places.config / "started").exists()


def test_a_server_elsewhere_cannot_be_marked_as_off_the_network(configure, web, monkeypatch):
    monkeypatch.setattr(connection.network, "is_this_computer", lambda host: False)
    (kit,) = configure(s={"url": web.url, "network": False})
    with pytest.raises(Problem, match="is not on this computer"), kit.open(Cancel()):
        pass
    assert not web.asked


def test_a_faulty_entry_hides_no_other(configure, places):
    *faults, kit = configure(
        empty={},
        typed={"command": "x", "args": "-y"},
        mixed={"command": "x", "type": "http"},
        off={"command": "x", "disabled": True},
        good={"url": "https://example.org/key-1234/mcp", "autoApprove": []},
    )
    assert [type(fault) for fault in faults] == [Problem] * 3
    assert (kit.name, kit.description) == ("good", "At example.org")

    for text in ("{", "[]", '{"servers": {}}'):
        (file := places.config / "mcp.json").write_text(text)
        (problem,) = mcp_sources(file)
        assert "mcpServers" in problem.fix


def test_any_names_become_valid_and_unique():
    servers = ["a", "a_b", "a.b", "A B", "数据", "表", "9", "x" * 99, "x" * 98, "", "a__b"]
    tools = ["c", "b_c", "b__c", "b.c", "B/C", "查", "y" * 99, "y" * 98]
    names = [name for stem in stems(servers) for name in tool_names(stem, tools)]
    assert len({name.lower() for name in names}) == len(servers) * len(tools)
    assert all(re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.ASCII) for name in names)


def test_a_faulty_schema_is_cut_down_to_what_is_sound():
    assert usable_schema({}) == {"type": "object", "properties": {}}
    faulty = {"properties": {"a": {"type": "string", "pattern": r"\p{L}"}, "b": {"type": "int"}}}
    assert usable_schema(faulty)["properties"] == {
        "a": {"type": "string", "description": ""},
        "b": {"description": ""},
    }
