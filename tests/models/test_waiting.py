"""The waits that the built-in model causes: each shows its progress, or has an end."""

import os

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.coroutines import wait_for
from desktop_agent.models import llama_server
from desktop_agent.models.reading_ahead import read_ahead
from desktop_agent.problems import Problem
from tests.models.mock_server import events


def test_reading_a_prompt_reports_how_much_of_what_is_new_has_been_read(server):
    read = ({"prompt_progress": {"total": 300, "cache": 100, "processed": n}} for n in (150, 300))
    server.routes["/v1/chat/completions"] = events(*read, {"choices": []}, "[DONE]")
    request = {"messages": [{"role": "system", "content": "Hi"}], "extra_body": {"grammar": "x"}}
    told = []

    def reads(address):
        return wait_for(read_ahead(address, "key", request, lambda _, f: told.append(f)), Cancel())

    assert reads(f"{server.url}/v1")
    assert told == [None, 0.25, 1.0]
    assert server.asked[0].json["max_tokens"] == 1
    assert not reads(f"{server.url}/elsewhere")


def test_a_model_that_never_loads_is_given_up(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "stuck.gguf")
    monkeypatch.setattr(llama_server, "LOADING_SECONDS", 0.2)
    server = llama_server.LlamaServer(tmp_path / "stuck.gguf", 512, tmp_path)
    with pytest.raises(Problem, match="has not loaded in"):
        server.address(Cancel())
    assert not server.is_running
