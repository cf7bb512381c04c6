"""llama.cpp itself, with a real model of 135 million parameters."""

import os
import subprocess
import sys

import httpx
import psutil
import pytest

from desktop_agent.cancel import Cancel, Cancelled, no_progress
from desktop_agent.models.llama_server import SERVE_FLAG, LlamaServer
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

APP = """
import sys, time
from pathlib import Path
from desktop_agent.cancel import Cancel
from desktop_agent.models.llama_server import LlamaServer
server = LlamaServer(Path(sys.argv[1]), 512, Path())
print(server.address(Cancel()), flush=True)
time.sleep(300)
"""


def serving():
    children = psutil.Process().children()
    return [c for c in children if c.status() != psutil.STATUS_ZOMBIE and SERVE_FLAG in c.cmdline()]


def test_a_file_answers_for_free_and_is_started_again_after_a_crash(gguf, models, send):
    choice = ModelChoice(str(gguf), protocol="text", context_tokens=1024, reply_tokens=3)
    models.preload(choice)
    model = models.open(choice, no_progress, Cancel())
    traits = model.traits(Cancel())
    assert round(traits.billions_of_parameters, 3) == 0.135
    assert (traits.context_tokens, traits.continues_replies, traits.takes_tools) == (
        1024,
        True,
        False,
    )

    begun = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "I say"}]
    reply = send(choice, messages=begun, extra_body={"grammar": 'root ::= " yes"'})
    assert (reply.text, reply.usage.cost) == (" yes", 0)
    with pytest.raises(Problem, match="too long"):
        send(choice, messages=[{"role": "user", "content": "word " * 2000}])

    (process,) = serving()
    process.kill()
    with pytest.raises(Problem, match="has stopped"):
        model.ask({"model": traits.name, "messages": begun}, print, Cancel())
    assert models.open(choice, no_progress, Cancel()).traits(Cancel()) == traits
    models.close()
    assert serving() == []


def test_only_the_app_can_use_it_and_it_ends_when_nothing_does(gguf, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    server, stop = LlamaServer(gguf, 512, tmp_path), Cancel()
    stop.set()
    with pytest.raises(Cancelled):
        server.address(stop)

    address = server.address(Cancel())
    (process,) = serving()
    assert [each.laddr.ip for each in process.net_connections()] == ["127.0.0.1"]
    assert server.key not in f"{process.cmdline()} {process.environ()}"
    assert httpx.post(f"{address}/chat/completions", json={}, trust_env=False).status_code == 401
    del server
    assert serving() == []


def test_it_ends_with_an_app_that_is_killed(gguf):
    with subprocess.Popen([sys.executable, "-c", APP, gguf], stdout=subprocess.PIPE) as app:
        assert app.stdout.readline().startswith(b"http://127.0.0.1:")
        (process,) = psutil.Process(app.pid).children()
        app.kill()
    psutil.wait_procs([process], timeout=5)
    assert not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_a_file_that_cannot_be_loaded_is_explained(gguf, models, tmp_path):
    whole = gguf.read_bytes()
    files = {
        "absent": (None, "cannot be read"),
        "page": (b"<html>", "not a GGUF model"),
        "half": (whole[: len(whole) // 8], "damaged or incomplete"),
        "novel": (whole.replace(b"llama", b"novel", 1), "does not know"),
    }
    for name, (content, cause) in files.items():
        file = tmp_path / f"{name} ü.gguf"
        if content:
            file.write_bytes(content)
        models.preload(ModelChoice(os.fspath(file)))
        with pytest.raises(Problem, match=cause):
            models.open(ModelChoice(os.fspath(file)), no_progress, Cancel())
        file.unlink(missing_ok=True)


def test_what_a_model_has_read_is_not_read_again_after_a_restart(gguf, models, places):
    choice = ModelChoice(str(gguf), context_tokens=1024)
    said = [{"role": "system", "content": "word " * 500}, {"role": "user", "content": "Hi"}]

    def batches_read():
        told = []
        model = models.open(choice, no_progress, Cancel())
        model.read_ahead({"messages": said}, lambda _, part: told.append(part), Cancel())
        models.close()
        return sum(0 < (part or 0) < 1 for part in told)

    assert batches_read() > 1
    assert batches_read() == 0
    (kept,) = (places.data / "reading").iterdir()
    kept.write_bytes(kept.read_bytes()[:5000])
    assert batches_read() > 1
