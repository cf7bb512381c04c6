"""A model that says what a test tells it to: an OpenAI-compatible server on loopback."""

import json
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from desktop_agent.settings import ModelChoice


@dataclass
class Reply:
    text: str = ""
    # Pairs of a tool's name and its arguments.
    calls: list = field(default_factory=list)
    reasoning: str = ""
    finish_reason: str = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    usage: tuple = (100, 20)
    stalls: bool = False


def answer(text):
    return Reply(text)


def code(source, caption="Do a step", language="python", remark=""):
    """A native tool call."""
    return Reply(remark, calls=[(language, {"caption": caption, "code": source})])


def fenced(source, language="python", remark=""):
    return Reply(f"{remark}\n```{language}\n{source}\n```")


def stall(text="Let me think"):
    """Starts a reply, and never ends it."""
    return Reply(text, stalls=True)


def refusal(status, message, headers=None):
    return Reply(message, status=status, headers=headers or {})


class ScriptedModel:
    def __init__(self):
        self.replies = []
        self.requests = []
        self.headers = []
        self.asked_at = []
        self.replied_at = []
        # Then the app begins its replies, and it carries on.
        self.is_llama_cpp = False
        self.stalled = threading.Event()
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        self.choice = ModelChoice("openai/scripted", self.url)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def say(self, *replies):
        self.replies.extend(replies)

    def last_told(self, request=-1):
        """The newest message of a request: the task, a step's result, or a nudge."""
        return self.requests[request]["messages"][-1]["content"]

    def everything_sent(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        if not (self.server.model.is_llama_cpp and self.path == "/props"):
            self.send_error(501)
            return
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"default_generation_settings": {"n_ctx": 8192}}')

    def do_POST(self):
        model = self.server.model
        body = self.rfile.read(int(self.headers["Content-Length"]))
        model.asked_at.append(time.perf_counter())
        model.requests.append(json.loads(body))
        model.headers.append(self.headers)
        reply = model.replies.pop(0) if model.replies else refusal(400, "The script has run out")
        self.send_response(reply.status)
        kind = "text/event-stream" if reply.status == 200 else "application/json"
        for name, value in {"Content-Type": kind, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if reply.status != 200:
            self.wfile.write(json.dumps({"error": {"message": reply.text}}).encode())
        elif reply.stalls:
            self.wfile.write(_chunk({"content": reply.text}))
            self._wait_for_hang_up(model)
        else:
            stream = b"".join(_stream(reply, len(model.requests)))
            model.replied_at.append(time.perf_counter())
            self.wfile.write(stream)

    def _wait_for_hang_up(self, model):
        model.stalled.set()
        while not model.closing.is_set():
            if select.select([self.connection], [], [], 0.05)[0]:
                model.hung_up.set()
                return

    def log_message(self, *_):
        pass


def _stream(reply, number):
    if reply.reasoning:
        yield _chunk({"reasoning_content": reply.reasoning})
    for piece in _halves(reply.text):
        yield _chunk({"content": piece})
    for index, (name, arguments) in enumerate(reply.calls):
        first = {"index": index, "id": f"call_{number}_{index}", "type": "function"}
        yield _chunk({"tool_calls": [{**first, "function": {"name": name, "arguments": ""}}]})
        for piece in _halves(arguments if isinstance(arguments, str) else json.dumps(arguments)):
            yield _chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield _chunk({}, reply.finish_reason or ("tool_calls" if reply.calls else "stop"))
    asked, said = reply.usage
    usage = {"prompt_tokens": asked, "completion_tokens": said, "total_tokens": asked + said}
    yield _event(choices=[], usage=usage)
    yield b"data: [DONE]\n\n"


def _halves(text):
    return filter(None, (text[: len(text) // 2], text[len(text) // 2 :]))


def _chunk(delta, finish_reason=None):
    return _event(choices=[{"index": 0, "delta": delta, "finish_reason": finish_reason}])


def _event(**fields):
    chunk = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return f"data: {json.dumps(chunk | fields)}\n\n".encode()
