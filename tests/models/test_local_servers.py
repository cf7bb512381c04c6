import socket

import pytest
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.models.local_servers import ADDRESSES_VARIABLE, LocalServer, discover
from desktop_agent.models.traits import Traits, size_in_name
from desktop_agent.settings import ModelChoice
from tests.models.mock_server import Answer
from tests.models.stand_ins import as_llama_cpp, as_lm_studio, as_ollama


@pytest.fixture
def traits(models, monkeypatch, server):
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    return lambda choice: models.open(choice, no_progress, Cancel()).traits(Cancel())


def test_servers_are_found_and_anything_else_is_passed_over(new_server, monkeypatch):
    ollama, studio, llama = (
        dress(new_server()) for dress in (as_ollama, as_lm_studio, as_llama_cpp)
    )
    website, silent = new_server(), new_server()
    website.routes["/v1/models"] = Answer(b"<html>\xff")
    silent.routes["/v1/models"] = Answer(stalls=True)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        addresses = [server.url for server in (ollama, website, studio, silent, llama)]
        addresses += [f"http://127.0.0.1:{closed.getsockname()[1]}", "nonsense"]
        monkeypatch.setenv(ADDRESSES_VARIABLE, ",".join(addresses))
        found = discover()

    def serving(label, server, name, path):
        return LocalServer(label, server.url, (ModelChoice(name, server.url + path),))

    assert found == [
        serving("Ollama", ollama, "ollama_chat/qwen3:latest", ""),
        serving("LM Studio", studio, "openai/google/gemma-3-4b", "/v1"),
        serving("llama.cpp", llama, "openai//models/mine.gguf", "/v1"),
    ]


def test_llama_cpp_describes_its_model_under_any_name(server, traits):
    choice = ModelChoice("anything", as_llama_cpp(server).url + "/v1", context_tokens=100_000)
    assert traits(choice) == Traits(
        "openai/anything", 6144, 1.7, continues_replies=True, takes_tools=False, is_free=True
    )


def test_lm_studio_gives_the_context_that_it_loaded(server, traits):
    name = "openai/google/gemma-3-4b"
    found = traits(ModelChoice(name, as_lm_studio(server).url + "/v1"))
    assert found == Traits(name, 4096, 4, sees_images=True, is_free=True)


@pytest.mark.parametrize(("chosen", "sent"), [(None, 16_384), (40_000, 40_000), (10**6, 262_144)])
def test_ollama_is_told_the_context_size(server, models, traits, chosen, sent):
    choice = ModelChoice("ollama_chat/qwen3", as_ollama(server).url, context_tokens=chosen)
    assert traits(choice) == Traits(choice.name, sent, 8.2, sees_images=True, is_free=True)
    assert models.open(choice, no_progress, Cancel()).complete({"messages": []})["num_ctx"] == sent


def test_with_the_text_protocol_a_server_is_asked_nothing(server, traits):
    choice = ModelChoice("openai/coder-1.5b", as_llama_cpp(server).url + "/v1", "text")
    assert traits(choice) == Traits(choice.name, 8192, 1.5)
    assert server.asked == []


def test_a_server_that_hangs_or_talks_nonsense_leaves_the_usual_traits(server, traits):
    server.routes["/props"] = Answer(stalls=True)
    server.routes["/v1/models"] = {"data": [{"id": 7}]}
    server.routes["/api/show"] = {"model_info": {"general.parameter_count": "many"}}
    choice = ModelChoice("openai/x", server.url + "/v1")
    assert traits(choice) == Traits("openai/x", 8192)
    assert traits(replace(choice, name="ollama_chat/x")).billions_of_parameters is None


def test_a_hosted_model_is_known_from_the_list_behind_a_local_proxy_too(server, traits):
    assert traits(ModelChoice("gpt-4o", server.url)).sees_images
    assert traits(ModelChoice("gpt-4o")) == Traits("openai/gpt-4o", 128_000, sees_images=True)


SIZES = {
    "ollama_chat/qwen3:1.7b": 1.7,
    "openai/smollm2-135M-q4_k_m": 0.135,
    "openai/Qwen/Qwen2.5-0.5B-Instruct": 0.5,
    "openai/Qwen3-30B-A3B-Instruct-2507": 30,
    "openai/mixtral-8x7b": 56,
    "openai/Qwen2.5-7B-Instruct-1M": 7,
    "openai/Meta-Llama-3.1-8B-4bit": 8,
    "openai/llama3_8b": 8,
    "openai/stablelm-2-1_6b": 1.6,
    "watsonx/ibm/granite-3-3-8b-instruct": 8,
    "openai/hunyuan-a13b": None,
    "openai/long-context-1m": None,
    "openai/gpt-4o-mini": None,
    "anthropic/claude-sonnet-4-5-20250929": None,
    "openai/7b-labs/large": None,
}


def test_a_size_is_read_from_a_name_only_where_it_is_one():
    assert {name: size_in_name(name) for name in SIZES} == SIZES
