"""Each provider's own wire format, against a mock that speaks it.

No real service was asked. These mocks were compared with the requests and parsing of the official
SDKs: openai 3.76.1 (also for Azure), anthropic 2.25.0, google-genai 3.12.0 and openrouter 1.3.277.
The watsonx one follows the source of ibm-watsonx-ai 1.9.2. Where litellm differs from them:

- Anthropic: it sends version 2023-06-01 and `x-api-key`, the SDK 2026-10-21 and a bearer key.
- Gemini: it uses v1beta or v1alpha where the SDK has v1, and writes some names in snake case.
- OpenRouter: it adds `usage`.
- watsonx: it adds `model` beside `model_id`, and sends version 2024-03-13 for the SDK's 2026-11-12.

Errors, `Retry-After`, pictures, prices and the formats of Ollama were compared with nothing.
"""

import base64
import json
from dataclasses import dataclass, field

import pytest
from msgspec.structs import replace

from desktop_agent.models import client
from desktop_agent.models.failures import Passing
from desktop_agent.models.providers import address
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from tests.models.mock_server import Answer, events

KEY = "dummy-key-4821"
ARGUMENTS = {"code": "print(6*7)"}
SCHEMA = {"type": "object", "properties": {"code": {"type": "string"}}, "required": ["code"]}
TOOLS = [
    {"type": "function", "function": {"name": "python", "description": "Run", "parameters": SCHEMA}}
]
EARLIER_CALL = {"name": "python", "arguments": '{"code": "1"}'}
MESSAGES = [
    {"role": "system", "content": "Be brief"},
    {"role": "user", "content": "Hi"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "call_1", "type": "function", "function": EARLIER_CALL}],
    },
    {"role": "tool", "tool_call_id": "call_1", "content": "It gave 1"},
]
PICTURE = base64.b64encode(b"\x89PNG\r\n\x1a\n").decode()
SIGNATURE = base64.b64encode(b"a thought").decode()
MARK = {"type": "ephemeral"}


def named_events(items, name=None):
    """Server-sent events that each have a name: this one, or else their type."""
    lines = (f"event: {name or item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)
    return Answer("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


def chat_chunks(whole, **usage):
    def chunk(delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return head | {"choices": [choice]}

    head = {"id": "r", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    function = {"name": "python", "arguments": json.dumps(ARGUMENTS)}
    call = {"index": 0, "id": "call_2", "type": "function", "function": function}
    start = [chunk({"role": "assistant", "content": "On it"}), chunk({"tool_calls": [call]})]
    counts = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100, **usage}
    end = [chunk({}, "tool_calls"), head | {"choices": [], "usage": counts}]
    return [*start, *end * whole]


def openai_stream(whole, **usage):
    return events(*chat_chunks(whole, **usage), *["[DONE]"] * whole)


def azure_stream(whole):
    """It opens with its content filter's verdict, in a chunk that is otherwise empty."""
    verdict = [{"prompt_index": 0, "content_filter_results": {}}]
    empty = {"id": "", "object": "", "created": 0, "model": "", "choices": []}
    opening = empty | {"prompt_filter_results": verdict}
    return events(opening, *chat_chunks(whole), *["[DONE]"] * whole)


def openrouter_stream(whole, **usage):
    """It sends comments while it waits for the model."""
    stream = openai_stream(whole, **usage)
    return Answer(b": OPENROUTER PROCESSING\n\n" + stream.body, headers=stream.headers)


def watsonx_stream(whole):
    """It has no [DONE]."""
    return named_events([chunk | {"model_id": "m"} for chunk in chat_chunks(whole)], "message")


def responses_stream(whole):
    """OpenAI's newer API, the only one that some of its models answer on."""
    call = {"type": "function_call", "id": "fc_2", "call_id": "call_2", "name": "python"}
    done = call | {"arguments": json.dumps(ARGUMENTS), "status": "completed"}
    response = {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": []}
    counts = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}
    text = {"item_id": "msg_1", "output_index": 0, "content_index": 0, "delta": "On it"}
    second = {"item_id": "fc_2", "output_index": 1}
    start = [
        {"type": "response.created", "response": response},
        {"type": "response.output_text.delta", **text},
        {"type": "response.output_item.added", **second, "item": call | {"arguments": ""}},
        {"type": "response.function_call_arguments.delta", **second, "delta": done["arguments"]},
    ]
    ended = response | {"status": "completed", "output": [done], "usage": counts}
    end = [
        {"type": "response.output_item.done", **second, "item": done},
        {"type": "response.completed", "response": ended},
    ]
    return named_events([*start, *end * whole])


def anthropic_stream(whole, cached=0):
    usage = {"input_tokens": 1000 - cached, "cache_read_input_tokens": cached, "output_tokens": 1}
    message = {"id": "m", "type": "message", "role": "assistant", "content": [], "usage": usage}
    call = {"type": "tool_use", "id": "toolu_2", "name": "python", "input": {}}
    arguments = {"type": "input_json_delta", "partial_json": json.dumps(ARGUMENTS)}
    start = [
        {"type": "message_start", "message": message | {"model": "m"}},
        {"type": "ping"},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {
            "type": "content_block_delta",
            "index": 0,
            "delta": {"type": "text_delta", "text": "On it"},
        },
        {"type": "content_block_stop", "index": 0},
        {"type": "content_block_start", "index": 1, "content_block": call},
        {"type": "content_block_delta", "index": 1, "delta": arguments},
    ]
    end = [
        {"type": "content_block_stop", "index": 1},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use"},
            "usage": {"output_tokens": 100},
        },
        {"type": "message_stop"},
    ]
    return named_events([*start, *end * whole])


def gemini_stream(whole):
    def chunk(part, **more):
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, **more}]}

    call = {"functionCall": {"name": "python", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
    counts = {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100}
    end = chunk(call, finishReason="STOP") | {"usageMetadata": counts}
    return events(chunk({"text": "On it"}), *[end] * whole)


def ollama_stream(whole):
    def line(message, done=False, **more):
        fields = {"model": "m", "message": {"role": "assistant", "content": ""} | message}
        return json.dumps({**fields, "done": done, **more}) + "\n"

    call = {"function": {"name": "python", "arguments": ARGUMENTS}}
    start = line({"content": "On it"}) + line({"tool_calls": [call]})
    end = line({}, True, done_reason="stop", prompt_eval_count=1000, eval_count=100)
    return Answer((start + end * whole).encode(), headers={"Content-Type": "application/x-ndjson"})


@dataclass
class Wire:
    name: str
    # What follows the mock's address in the choice, and the path that must then be asked.
    base: str
    path: str
    stream: object
    key_header: tuple
    # Parts of the body, for a temperature of 0.3 and replies of 500 tokens.
    body: dict
    bad_key: Answer
    choice: dict = field(default_factory=dict)
    query: str = ""


BEARER = ("Authorization", f"Bearer {KEY}")
USUAL = {"temperature": 0.3, "max_tokens": 500, "stream": True, "tools": TOOLS}
REFUSED = Answer({"error": {"message": f"Incorrect API key provided: {KEY}"}}, 401)
GOOGLE_REFUSED = {
    "error": {"code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT"}
}
IBM_REFUSED = {"errorCode": "BXNIM0415E", "errorMessage": "Provided API key could not be found."}
WIRES = {
    "openai": Wire(
        "openai/gpt-4o", "/v1", "/v1/chat/completions", openai_stream, BEARER,
        {**USUAL, "model": "gpt-4o", "stream_options": {"include_usage": True}}, REFUSED,
    ),
    "openai-responses": Wire(
        "openai/responses/gpt-5", "/v1", "/v1/responses", responses_stream, BEARER,
        {"model": "gpt-5", "max_output_tokens": 500, "temperature": None, "stream": True}, REFUSED,
    ),
    "anthropic": Wire(
        "anthropic/claude-sonnet-4-5", "", "/v1/messages", anthropic_stream, ("x-api-key", KEY),
        {"model": "claude-sonnet-4-5", "temperature": 0.3, "max_tokens": 500, "stream": True},
        Answer({"error": {"type": "authentication_error", "message": "invalid x-api-key"}}, 401),
    ),
    "gemini": Wire(
        "gemini/gemini-2.5-flash", "/v1beta",
        "/v1beta/models/gemini-2.5-flash:streamGenerateContent", gemini_stream,
        ("x-goog-api-key", KEY),
        {"generationConfig": {"temperature": 0.3, "max_output_tokens": 500}},
        Answer(json.dumps(GOOGLE_REFUSED, indent=2).encode(), 400), query="alt=sse",
    ),
    "azure": Wire(
        "azure/our-deployment", "", "/openai/deployments/our-deployment/chat/completions",
        azure_stream, ("api-key", KEY), USUAL, REFUSED,
        {"api_version": "2024-10-21"}, "api-version=2024-10-21",
    ),
    "openrouter": Wire(
        "openrouter/qwen/qwen3-coder", "/api/v1", "/api/v1/chat/completions", openrouter_stream,
        BEARER, {**USUAL, "model": "qwen/qwen3-coder"}, REFUSED,
    ),
    "watsonx": Wire(
        "watsonx/ibm/granite-4-h-small", "", "/ml/v1/text/chat_stream", watsonx_stream,
        ("Authorization", "Bearer token-from-iam"),
        {**USUAL, "model_id": "ibm/granite-4-h-small", "project_id": "our-project"},
        Answer(IBM_REFUSED, 400), {"project": "our-project"}, "version=",
    ),
    "ollama": Wire(
        "ollama_chat/qwen3:4b", "", "/api/chat", ollama_stream, BEARER,
        {"options": {"temperature": 0.3, "num_predict": 500, "num_ctx": 8192}},
        Answer({"error": "unauthorized"}, 401),
    ),
}  # fmt: skip
each_provider = pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)


@pytest.fixture
def choose(server, models, monkeypatch):
    monkeypatch.setattr(client, "BACK_OFF", (0.0,))
    monkeypatch.setenv("WATSONX_IAM_URL", f"{server.url}/identity/token")
    monkeypatch.setenv("OLLAMA_API_BASE", server.url)
    server.routes["/identity/token"] = {"access_token": "token-from-iam", "expires_in": 3600}

    def choose(wire, answer, key=KEY):
        server.routes[wire.path] = answer
        chosen = {"temperature": 0.3, "reply_tokens": 500, **wire.choice}
        choice = ModelChoice(wire.name, server.url + wire.base, "text", **chosen)
        models.keys.set(choice, key)
        return choice

    return choose


def replies_asked(server):
    """Without the requests that sign in, or that ask about the model."""
    return [each for each in server.asked if b'"stream"' in each.body or "stream" in each.path]


@each_provider
def test_a_step_goes_there_and_back(wire, choose, send, server):
    reply = send(choose(wire, wire.stream(True)), messages=MESSAGES, tools=TOOLS)

    (asked,) = replies_asked(server)
    assert asked.path == wire.path
    assert asked.query.startswith(wire.query)
    assert asked.headers[wire.key_header[0]] == wire.key_header[1]
    assert {name: asked.json.get(name) for name in wire.body} == wire.body
    assert all(words in asked.body.decode() for words in ("Be brief", "It gave 1", "required"))
    assert KEY not in asked.query + asked.body.decode()
    assert reply.text == "On it"
    assert [(c.name, json.loads(c.arguments)) for c in reply.calls] == [("python", ARGUMENTS)]
    assert (reply.usage.prompt_tokens, reply.usage.reply_tokens) == (1000, 100)


@each_provider
def test_data_goes_where_the_variable_and_the_label_say(
    wire, choose, send, server, new_server, models, monkeypatch
):
    other, stem = new_server(), wire.name.partition("/")[0].removesuffix("_chat").upper()
    choice = replace(choose(wire, wire.stream(True)), api_base="")
    models.keys.set(choice, KEY)
    monkeypatch.setenv(f"{stem}_BASE_URL", server.url + wire.base)
    monkeypatch.setenv(f"{stem}_API_BASE", other.url + wire.base)
    # Should a request set out for the provider itself, it ends here.
    monkeypatch.setenv("https_proxy", other.url)

    assert address(choice) == server.url + wire.base
    assert send(choice).text == "On it"
    assert other.asked_at(wire.path) == []


@each_provider
def test_a_picture_reaches_the_model(wire, choose, send, server):
    picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PICTURE}"}}
    content = [{"type": "text", "text": "Look"}, picture]
    send(choose(wire, wire.stream(True)), messages=[{"role": "user", "content": content}])
    assert PICTURE in server.asked[-1].body.decode()


@each_provider
def test_a_stream_that_stops_short_is_asked_for_again_and_never_returned(
    wire, choose, send, server
):
    with pytest.raises(Passing, match="cut off"):
        send(choose(wire, wire.stream(False)), tools=TOOLS)
    assert len(replies_asked(server)) == 2


@each_provider
def test_a_bad_key_fails_after_one_request_with_the_fix(wire, choose, send, server):
    server.routes["/identity/token"] = wire.bad_key
    with pytest.raises(Problem, match="Enter a valid key") as raised:
        # litellm remembers the token that a good key got from IBM.
        send(choose(wire, wire.bad_key, KEY[:-1]))
    assert KEY[:-1] not in str(raised.value)
    assert "{" not in str(raised.value)
    assert len(replies_asked(server) or server.asked) == 1


@each_provider
def test_retry_after_is_heard(wire, choose, send, server):
    limited = Answer({"error": {"message": "Too many"}}, 429, {"Retry-After": "600"})
    with pytest.raises(Passing, match="limiting") as raised:
        send(choose(wire, limited))
    assert (raised.value.retry_after, len(replies_asked(server))) == (600, 1)


def test_gemini_gets_its_thought_signature_back(choose, send, server):
    """Its newer models refuse a call's result without it."""
    choice = choose(WIRES["gemini"], gemini_stream(True))
    (call,) = send(choice, tools=TOOLS).calls
    again = json.loads(json.dumps(MESSAGES).replace("call_1", call.id))
    send(choice, messages=again, tools=TOOLS)
    (part,) = server.asked[-1].json["contents"][1]["parts"]
    assert part["thoughtSignature"] == SIGNATURE


def test_a_claude_that_refuses_a_temperature_gets_none(choose, send, server):
    wire = Wire(**vars(WIRES["anthropic"]) | {"name": "anthropic/claude-opus-4-7"})
    send(choose(wire, anthropic_stream(True)))
    assert "temperature" not in server.asked[0].json


def test_claude_is_asked_to_cache_and_a_cached_prompt_costs_less(choose, send, server):
    wire = WIRES["anthropic"]
    fresh = send(choose(wire, anthropic_stream(True)), messages=MESSAGES, tools=TOOLS)
    cached = send(choose(wire, anthropic_stream(True, 900)), messages=MESSAGES, tools=TOOLS)

    sent = server.asked[0].json
    assert sent["system"][-1]["cache_control"] == MARK
    assert sent["messages"][-1]["content"][-1]["cache_control"] == MARK
    assert server.asked[0].body.count(b"cache_control") == 2
    assert "cache_control" not in json.dumps(MESSAGES)
    assert fresh.usage.cost == pytest.approx(1000 * 3e-6 + 100 * 15e-6)
    assert cached.usage.cost == pytest.approx(100 * 3e-6 + 900 * 0.3e-6 + 100 * 15e-6)


def test_openrouter_caches_claude_and_states_its_own_price(choose, send, server):
    wire = Wire(**vars(WIRES["openrouter"]) | {"name": "openrouter/anthropic/claude-of-tomorrow"})
    reply = send(choose(wire, openrouter_stream(True, cost=0.0123)), messages=MESSAGES, tools=TOOLS)
    assert server.asked[-1].json["messages"][-1]["content"][-1]["cache_control"] == MARK
    assert reply.usage.cost == 0.0123
    assert send(choose(wire, openrouter_stream(True))).usage.cost is None
