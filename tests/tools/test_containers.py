"""An image as a tool."""

import json
import os
import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.engines.docker import daemons
from desktop_agent.engines.docker.image import base_image
from desktop_agent.engines.remedies import absent
from desktop_agent.events import OutputGrew
from desktop_agent.problems import Problem
from desktop_agent.tools.command import filled
from desktop_agent.tools.containers import container_source

HEAD = "name: t\ndescription: d\nparameters:\n  properties:\n    x: {type: string}\ncontainer:\n"
HOSTILE = "a b; touch $(echo made) `id` '\" {{level}}\n*"
LOOK = """
import json, os, sys
open("made.txt", "w").close()
print(json.dumps({
    "arguments": sys.argv[1:], "directory": os.getcwd(), "user": os.getuid(),
    "routes": len(open("/proc/net/route").readlines()) - 1,
    "read_only": bool(os.statvfs("/usr").f_flag & os.ST_RDONLY),
    "capabilities": open("/proc/self/status").read().split("CapEff:")[1].split()[0].strip("0"),
}))
print("found something", file=sys.stderr)
sys.exit(28)
"""
KILLED_MIDWAY = """
import os, sys
from pathlib import Path
from desktop_agent.cancel import Cancel
from desktop_agent.engines.contract import FOLDER, Mount
from desktop_agent.engines.programs import Program, ProgramRun, find_container_engine
from desktop_agent.settings import SandboxLimits
program = Program(sys.argv[1], ("sh", "-c", "echo up; sleep 200", sys.argv[3]), FOLDER)
mounts = [Mount(Path(sys.argv[2]), FOLDER, True)]
run = ProgramRun(find_container_engine("docker"), program, mounts, SandboxLimits())
run.to_its_end(200, Cancel(), lambda text: os._exit(9))
"""


@pytest.fixture
def define(write_tool):
    def define(*command, image=None, properties=None, **container):
        document = {
            "name": "probe",
            "description": "Look around",
            "parameters": {"type": "object", "properties": properties or {}},
            "container": {"image": image or base_image(), "command": command, **container},
        }
        kit = container_source(write_tool("probe.yaml", json.dumps(document)), "auto")
        with kit.open(Cancel()) as (tool,):
            return tool

    return define


def exists(mark):
    command = ["docker", "ps", "--all", "--no-trunc", "--format={{.Command}}"]
    return mark in subprocess.check_output(command, text=True)


def test_a_placeholder_fills_whole_arguments():
    command = ("lint", "--max={{ n }}", ("-e", "{{skip}}"), "--rc={{rc}}", "{{.Id}}", "{{on|safe}}")
    words = filled(command, {"n": 3, "skip": ["a b", ""], "on": True})
    assert words == ("lint", "--max=3", "-e", "a b", "-e", "", "{{.Id}}", "true")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (HEAD + '  image: i\n  command:\n  - a\n  - "{{y}}"\n', 10, "no parameter `y`"),
        (HEAD + '  image: i\n  command: ["{{x|upper}}"]\n', 8, "no filter"),
        (HEAD + '  image: i\n  command: [sh, -c, "cat {{x}}"]\n', 8, "A shell"),
        (HEAD + '  image: i\n  command: [env, /bin/bash, -eo, pipefail, -lc, "{{x}}"]', 8, "shell"),
        (HEAD + "  image: i\n  command: cat a\n", 8, "Expected `array`"),
        (HEAD + "  image: i\n  volume: work\n", 8, "cannot be put there"),
        (HEAD + "  image: i\n  network: true\n", 8, "unknown field `network`"),
        (HEAD + "  image: two words\n", 7, "name of an image"),
        (HEAD.replace("string", "word") + "  image: i\n", 5, "JSON Schema"),
        (HEAD.replace("name: t", "name: my tool") + "  image: i\n", 1, "by this name"),
        ("version: 2\n" + HEAD, 1, "version 2"),
    ],
)
def test_a_faulty_file_is_named_with_its_line(write_tool, text, line, cause):
    with pytest.raises(Problem, match=f"t.yaml, line {line}: .*{cause}"):
        container_source(write_tool("t.yaml", text), "auto")


def test_it_is_confined_and_gives_its_output_and_its_status(define, call, folder):
    mark = uuid.uuid4().hex
    (folder / "look.py").write_text(LOOK)
    script = 'python3 look.py "$@"'
    properties = {"text": {"type": "string"}, "level": {"type": "integer", "default": 2}}
    command = "sh", "-c", script, mark, "{{text|safe}}", "-l={{level}}"

    result = call(define(*command, properties=properties, volume="/thread"), {"text": HOSTILE})

    assert json.loads(result.stdout) == {
        "arguments": [HOSTILE, "-l=2"],
        "directory": "/thread",
        "user": folder.stat().st_uid,
        "routes": 0,
        "read_only": True,
        "capabilities": "",
    }
    assert (result.status, result.stderr) == ("ok", "found something\n")
    assert "exit status 28" in result.value
    assert sorted(os.listdir(folder)) == ["look.py", "made.txt"]
    assert not exists(mark)


def test_a_fault_is_a_result_that_says_what_to_do(define, call, monkeypatch, places):
    failed = call(define("cat", "nothing.txt"))
    assert (failed.status, "nothing.txt" in failed.stderr) == ("error", True)
    assert "the program that the tool's command names" in call(define("no-such-program")).notice
    assert "docker pull localhost/absent" in call(define("true", image="localhost/absent")).notice

    def not_installed(cache):
        raise absent("Docker")

    monkeypatch.setattr(daemons, "connect_docker", not_installed)
    monkeypatch.setattr(daemons, "connect_podman", not_installed)
    without_images = SimpleNamespace(cache=places.cache)
    assert "needs Docker or Podman" in call(define("true"), engine=without_images).notice


def test_it_runs_in_docker_although_the_sandbox_fell_back(define, call, engine_named, monkeypatch):
    tool, bubblewrap = define("echo", "still here"), engine_named("bubblewrap")
    monkeypatch.setenv("DESKTOP_AGENT_BASE_IMAGE", "127.0.0.1:1/absent")
    assert call(tool, engine=bubblewrap).stdout == "still here\n"


def test_stop_and_the_time_limit_end_it_and_its_output_is_capped(define, call):
    cancel = Cancel()

    def stop_at_the_last_line(update):
        if isinstance(update, OutputGrew) and "200000" in update.text:
            cancel.set()

    flood = define("sh", "-c", "seq 200000; sleep 200")
    stopped = call(flood, cancel=cancel, listen=stop_at_the_last_line)

    assert stopped.status == "stopped"
    assert stopped.stdout.endswith("200000\n")
    assert len(stopped.stdout) < 101_000
    assert "time limit of 0.5 s" in call(define("sleep", "200"), timeout=0.5).notice


def test_a_container_that_a_killed_app_left_is_removed(define, call, folder):
    mark = uuid.uuid4().hex
    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, base_image(), folder, mark])
    assert killed.returncode == 9

    assert call(define("true")).status == "ok"

    assert not exists(mark)
