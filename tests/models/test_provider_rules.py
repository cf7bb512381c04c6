"""Rules that providers publish, each enforced by a mock. No real service was asked."""

import hashlib
import json

import pytest
from msgspec import convert, to_builtins

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.events import (
    Briefed,
    Chart,
    Compacted,
    Logged,
    ModelReplied,
    StepFinished,
    StepResult,
)
from desktop_agent.history.messages import messages, with_images
from desktop_agent.models import hosted
from desktop_agent.models.client import NO_THINKING
from desktop_agent.models.failures import ContextExceeded, Passing, ToolsRefused
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from tests.models.mock_server import Answer, events
from tests.models.stand_ins import as_llama_cpp, as_lm_studio, as_ollama
from tests.models.test_providers import (
    KEY,
    TOOLS,
    WIRES,
    anthropic_stream,
    chat_chunks,
    gemini_stream,
    named_events,
    ollama_stream,
    openai_stream,
    responses_stream,
    watsonx_stream,
)

CHAT = "/v1/chat/completions"


def refused(words, status=400, /, **more):
    return Answer(json.dumps({"error": {"message": words, **more}}, indent=2).encode(), status)


def items_of(stream):
    lines = stream.body.decode().splitlines()
    return [json.loads(line[6:]) for line in lines if line.startswith("data: {")]


def chat_after(*deltas, **of_call):
    """The usual reply, after these pieces and with more fields in its call."""
    chunks = chat_chunks(True)
    chunks[1]["choices"][0]["delta"]["tool_calls"][0] |= of_call
    before = [chunks[0] | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return events(*before, *chunks, "[DONE]")


def replies_in(asked):
    return [message for message in asked.json["messages"] if message["role"] == "assistant"]


class Task:
    """A log that grows as a run's does, a step for each reply."""

    def __init__(self, models, chart):
        self.models, self.chart = models, chart
        self.events = [Briefed("", "Be brief", "", "Hi")]

    def step(self, choice, times=1, charts=0):
        self.models.keys.set(choice, KEY)
        model = self.models.open(choice, no_progress, Cancel())
        for _ in range(times):
            log = [Logged(0, "", 0.0, event) for event in self.events]
            request = {"messages": messages(log, True, 8), "tools": TOOLS}
            request = model.complete(request | {"model": model.traits(Cancel()).name})
            request["messages"] = with_images(request["messages"], lambda _: self.chart)
            reply = model.ask(request, lambda _: None, Cancel())
            result = StepResult("ok", displays=(Chart("chart"),) * charts)
            stored = convert(to_builtins(reply), ModelReplied)
            self.events += [stored, StepFinished(1, result, "It gave 42", reply.calls[0].id)]
        return reply


@pytest.fixture
def task(models, tmp_path):
    (tmp_path / "chart").write_bytes(b"\x89PNG\r\n\x1a\n")
    return Task(models, tmp_path / "chart")


@pytest.fixture
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(Cancel, "sleep", lambda self, seconds: waits.append(seconds))
    return waits


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(hosted, "_said", {})


@pytest.mark.parametrize("provider", ["deepseek", "openai", "openrouter/deepseek"])
def test_deepseek_gets_its_reasoning_back_and_no_other_model_does(provider, task, server):
    def deepseek(asked):
        if not all(reply.get("reasoning_content") for reply in replies_in(asked)):
            return refused("The `reasoning_content` in the thinking mode must be passed back.")
        field = "reasoning" if "/" in provider else "reasoning_content"
        return chat_after({field: "First, "}, {field: "add up."})

    other = ModelChoice("openai/other", f"{server.url}/other")
    server.routes["/other/chat/completions"] = chat_after({"reasoning_content": "Mine"})
    server.routes[CHAT] = deepseek
    task.step(other)
    task.step(ModelChoice(f"{provider}/deepseek-v4-pro", f"{server.url}/v1"), times=2)
    sent = [reply["reasoning_content"] for reply in replies_in(server.asked[-1])]
    assert sent == [" ", "First, add up."]
    task.step(other)
    assert b"add up" not in server.asked[-1].body


def test_gemini_gets_its_details_back_through_openrouter_even_after_compaction(task, server):
    text = {"type": "reasoning.text", "index": 0, "format": "google-gemini-v1"}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "c2ln", "id": "call_2"}
    pieces = [text | {"text": "First, "}, text | {"text": "add up."}, sealed]

    def gemini(asked):
        whole = [text | {"text": "First, add up."}, sealed]
        if any(reply.get("reasoning_details") != whole for reply in replies_in(asked)):
            return refused("Function call is missing a thought_signature")
        return chat_after(*({"reasoning_details": [piece]} for piece in pieces))

    server.routes[CHAT] = gemini
    choice = ModelChoice("openrouter/google/gemini-4-neon", f"{server.url}/v1")
    task.step(choice, times=2)
    task.events.append(Compacted("In short", keep=1))
    assert task.step(choice).text == "On it"


def test_gemini_gets_its_signature_back_at_its_openai_style_address(task, server):
    signed = {"google": {"thought_signature": "c2ln"}}

    def gemini(asked):
        if "store" in asked.json:
            return refused('Unknown name "store": Cannot find field.')
        if any(r["tool_calls"][0].get("extra_content") != signed for r in replies_in(asked)):
            return refused("Function call is missing a thought_signature")
        return chat_after(extra_content=signed)

    server.routes[CHAT] = gemini
    assert task.step(ModelChoice("openai/gemini-4-neon", f"{server.url}/v1"), 2).text == "On it"


class Claude:
    """Signs each thought over all that came before it, and takes at most 20 large pictures."""

    def __init__(self):
        self.account, self.refusals, self.thoughts = "first", 0, 0

    def sign(self, body, before):
        def plain(value):
            if isinstance(value, dict):
                return {k: plain(v) for k, v in value.items() if k != "cache_control"}
            return list(map(plain, value)) if isinstance(value, list) else value

        prefix = plain([self.account, body["system"], body["tools"], body["messages"][:before]])
        return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()

    def __call__(self, asked):
        body, self.thoughts = asked.json, 0
        if asked.body.count(b'"image/png"') > 20:
            return refused("image dimensions exceed max allowed size for many-image requests")
        for at, message in enumerate(body["messages"]):
            if (block := message["content"][0])["type"] == "thinking":
                self.thoughts += 1
                thought = {"thinking": "First, add up.", "signature": self.sign(body, at)}
                if block != {"type": "thinking", **thought}:
                    self.refusals += 1
                    return refused("Invalid `signature` in `thinking` block.")
        start, *rest = items_of(anthropic_stream(True))
        deltas = [{"type": "thinking_delta", "thinking": t} for t in ("First, ", "add up.")]
        deltas.append({"type": "signature_delta", "signature": self.sign(body, None)})
        empty = {"type": "thinking", "thinking": ""}
        thinking = [
            {"type": "content_block_start", "index": 0, "content_block": empty},
            *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": 0},
        ]
        later = [item | {"index": item["index"] + 1} if "index" in item else item for item in rest]
        text = json.dumps([start, *thinking, *later])
        return named_events(json.loads(text.replace("toolu_2", f"toolu_{len(asked.body)}")))


def test_claude_gets_its_thinking_back_until_what_came_before_it_changes(task, server):
    claude = server.routes["/v1/messages"] = Claude()
    choice = ModelChoice("anthropic/claude-sonnet-5-5", server.url)
    task.step(choice, times=3, charts=7)
    assert claude.thoughts == 2
    # The 21st chart pushes the first ones out. Only the thought before those is still good.
    task.step(choice)
    assert claude.thoughts == 1
    task.step(choice)
    assert claude.thoughts == 2
    for change in (Compacted("In short", keep=2), Briefed("", "It is a new day", "", "Go on")):
        task.events.append(change)
        task.step(choice, times=2)
        assert claude.thoughts == 1
    assert claude.refusals == 0

    claude.account = "second"
    assert task.step(choice).text == "On it"


def responses_api(asked):
    """Keeps what it is not told to forget, and can find no reasoning that it did not keep."""
    body = asked.json
    if body.get("store") is not False or "temperature" in body:
        return refused("The conversation would be kept, or has a temperature.")
    kinds = [item.get("type") for item in body["input"]]
    sealed = [item.get("encrypted_content") for item in body["input"]].count("c2ln")
    if not sealed == kinds.count("reasoning") == kinds.count("function_call"):
        return refused("A function call came without its reasoning item.")
    items = items_of(responses_stream(True))
    thought = {"type": "reasoning", "id": f"rs_{sealed}", "summary": []}
    if "reasoning.encrypted_content" in body.get("include", ()):
        thought["encrypted_content"] = "c2ln"
    items[-1]["response"]["output"].insert(0, thought)
    return named_events(items)


def test_openai_keeps_nothing_and_gets_its_reasoning_back(task, server):
    server.routes |= {"/v1/responses": responses_api, CHAT: openai_stream(True)}
    task.step(ModelChoice("openai/responses/gpt-6-sol", f"{server.url}/v1"), times=3)
    task.step(ModelChoice("openai/gpt-5.4", f"{server.url}/v1"))
    assert server.asked[-1].json["store"] is False


@pytest.mark.parametrize("name", ["gpt-6-sol", "gpt-sol-latest", "gpt-of-tomorrow"])
def test_at_openai_a_new_model_or_an_alias_takes_the_api_that_has_tools(
    name, models, server, monkeypatch
):
    for variable in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model = models.open(ModelChoice(name), no_progress, Cancel())
    hello = [{"role": "user", "content": "Hi"}]
    request = model.complete({"model": f"openai/{name}", "messages": hello, "tools": TOOLS})
    # It was made for OpenAI, and goes to the mock.
    server.routes["/v1/responses"] = responses_api
    mock = models.open(ModelChoice(f"openai/{name}", f"{server.url}/v1"), no_progress, Cancel())
    assert mock.ask_once(request, lambda _: None, Cancel()).calls


def test_an_azure_deployment_is_treated_as_the_model_behind_it(task, server, models):
    def chat(asked):
        if asked.json.keys() & {"max_tokens", "temperature", "tools"}:
            return refused("Unsupported parameter for this model.")
        message = {"role": "assistant", "content": "OK"}
        whole = {"model": "gpt-6-sol-2027-01-15", "choices": [{"index": 0, "message": message}]}
        return openai_stream(True) if asked.json.get("stream") else whole

    server.routes["/openai/deployments/finance/chat/completions"] = chat
    server.routes["/openai/responses"] = server.routes["/openai/v1/responses"] = responses_api
    choice = ModelChoice("azure/finance", server.url, temperature=0.3)
    assert models.test(choice, KEY, no_progress, Cancel()).endswith(" s.")
    assert task.step(choice, times=2).usage.cost > 0
    assert server.asked[-1].json["model"] == "finance"
    assert len(server.asked) == 4
    traits = models.open(choice, no_progress, Cancel()).traits(Cancel())
    assert traits.sees_images
    assert traits.context_tokens > 100_000


def gemini_limit(quota_id):
    words = (
        "You exceeded your current quota, please check your plan and billing details.\n"
        "* Quota exceeded for metric: generate_content_free_tier_requests, limit: 5\n"
        "Please retry in 36.4s."
    )
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "36s"}]
    return refused(words, 429, code=429, status="RESOURCE_EXHAUSTED", details=details)


@pytest.fixture
def gemini(server, models):
    choice = ModelChoice(WIRES["gemini"].name, f"{server.url}/v1beta")
    models.keys.set(choice, KEY)
    return choice


def test_gemini_is_waited_for_as_its_body_says_unless_the_day_is_over(gemini, send, server, waits):
    path, told = WIRES["gemini"].path, []
    limit = gemini_limit("GenerateRequestsPerMinutePerProjectPerModel")
    server.routes[path] = lambda _: gemini_stream(True) if sum(waits) >= 36.4 else limit
    assert send(gemini, told.append).text == "On it"
    assert waits == [37]
    assert "free_tier_requests, limit: 5" in told[1].text

    server.routes[path] = gemini_limit("GenerateRequestsPerDayPerProjectPerModel")
    with pytest.raises(Problem, match="Today's allowance"):
        send(gemini)
    assert waits == [37]


def test_a_rate_limit_with_no_hint_is_outlasted(gemini, send, server, waits):
    limit = refused("Resource exhausted", 429)
    server.routes[WIRES["gemini"].path] = lambda _: (
        gemini_stream(True) if sum(waits) > 60 else limit
    )
    assert send(gemini).text == "On it"


def test_geminis_overflow_is_known_for_one(gemini, send, server):
    words = (
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
    )
    server.routes[WIRES["gemini"].path] = refused(words)
    with pytest.raises(ContextExceeded):
        send(gemini)


def test_one_unreadable_call_is_asked_for_again_and_the_cause_is_shown(send, server, waits):
    broken = Answer({"error": "error parsing tool call: raw='{', err=unexpected end"}, 500)
    as_ollama(server).routes["/api/chat"] = lambda _: ollama_stream(True) if waits else broken
    choice = ModelChoice("ollama_chat/gpt-oss", server.url)
    assert send(choice, tools=TOOLS).calls
    server.routes["/api/chat"] = broken
    with pytest.raises(Passing, match="error parsing tool call"):
        send(choice, tools=TOOLS)


@pytest.mark.parametrize(
    ("status", "words", "is_refusal"),
    [
        (400, "gemma3:4b does not support tools", True),
        (404, "No endpoints found that support tool use", True),
        (500, "tools param requires --jinja flag", True),
        (400, '"auto" tool choice requires --enable-auto-tool-choice to be set', True),
        (400, "tool_use ids were found without tool_result blocks", False),
    ],
)
def test_only_a_real_refusal_of_tools_is_taken_for_one(status, words, is_refusal, send, server):
    server.routes[CHAT] = refused(words, status)
    with pytest.raises(Problem, match=words[-12:]) as raised:
        send(ModelChoice("openai/some", f"{server.url}/v1"), tools=TOOLS)
    assert isinstance(raised.value, ToolsRefused) == is_refusal


@pytest.mark.parametrize(
    ("dress", "name", "path", "switch"),
    [
        (as_ollama, "ollama_chat/qwen3", "/api/chat", {"think": False}),
        (as_lm_studio, "openai/qwen3", CHAT, {"reasoning_effort": "none"}),
        (as_llama_cpp, "openai/qwen3", CHAT, {"chat_template_kwargs": {"enable_thinking": False}}),
    ],
)
def test_each_local_server_is_told_in_its_own_way_not_to_think(
    dress, name, path, switch, send, server
):
    def thinks_unless_told(asked):
        if not switch.items() <= asked.json.items():
            return refused("All 400 tokens went on thought")
        return openai_stream(True) if path == CHAT else ollama_stream(True)

    dress(server).routes[path] = thinks_unless_told
    choice = ModelChoice(name, server.url + "/v1" * (path == CHAT))
    assert send(choice, max_tokens=400, **NO_THINKING).text == "On it"


def test_lm_studio_is_asked_for_the_context_once_it_has_loaded_the_model(models, server):
    def listing(_):
        loaded = {"state": "loaded", "loaded_context_length": 4096}
        state = loaded if server.asked_at(CHAT) else {"state": "not-loaded"}
        return {"data": [{"id": "qwen3", "type": "llm", "max_context_length": 32768, **state}]}

    as_lm_studio(server).routes |= {"/api/v0/models": listing, CHAT: {"choices": []}}
    model = models.open(ModelChoice("openai/qwen3", f"{server.url}/v1"), no_progress, Cancel())
    assert model.traits(Cancel()).context_tokens == 4096


def test_openrouter_says_what_a_model_takes_and_the_whole_of_what_it_cost(task, server, models):
    entry = {"context_length": 400_000, "architecture": {"input_modalities": ["text", "image"]}}
    server.routes["/v1/models"] = {"data": [{"id": "maker/new", **entry}]}
    choice = ModelChoice("openrouter/maker/new:nitro", f"{server.url}/v1")
    for is_byok, cost in ((True, 0.021), (False, 0.001)):
        details = {"upstream_inference_cost": 0.02}
        server.routes[CHAT] = openai_stream(True, cost=0.001, is_byok=is_byok, cost_details=details)
        assert task.step(choice, charts=1).usage.cost == pytest.approx(cost)
    assert b"image/png" in server.asked[-1].body
    traits = models.open(choice, no_progress, Cancel()).traits(Cancel())
    assert (traits.context_tokens, traits.sees_images) == (400_000, True)
    assert len(server.asked_at("/v1/models")) == 1


def test_watsonx_is_given_room_for_a_long_reply(task, server, monkeypatch):
    def watsonx(asked):
        return watsonx_stream(asked.json.get("max_tokens", 1024) >= 2000)

    monkeypatch.setenv("WATSONX_IAM_URL", f"{server.url}/token")
    server.routes["/token"] = {"access_token": "token-from-iam", "expires_in": 3600}
    server.routes[WIRES["watsonx"].path] = watsonx
    assert task.step(ModelChoice(WIRES["watsonx"].name, server.url, project="ours")).calls


def test_current_general_models_are_offered_first(models):
    openai, claude, gemini = map(models.suggestions, ("openai", "anthropic", "gemini"))
    assert all(name.startswith("gpt-6") for name in openai[:3])
    assert {name.split("-")[1] for name in claude[:4]} == {"sonnet", "opus", "haiku", "fable"}
    offered = " ".join([*openai, *claude, *gemini])
    assert not any(word in offered for word in ("audio", "search", "robotics", "mythos"))
