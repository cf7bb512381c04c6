"""A server on loopback that answers each path as a test tells it to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # After the body, keep the connection open and say nothing more.
    stalls: bool = False


@dataclass
class Asked:
    method: str
    path: str
    query: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def events(*items):
    """Server-sent events."""
    lines = (f"data: {item if isinstance(item, str) else json.dumps(item)}\n\n" for item in items)
    return Answer("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


class MockServer:
    def __init__(self):
        # By path: an `Answer`, plain JSON, or a function from `Asked` to either.
        self.routes = {}
        self.asked = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def asked_at(self, path):
        return [asked for asked in self.asked if asked.path == path]

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock = self.server.mock
        path, _, query = self.path.partition("?")
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        mock.asked.append(asked := Asked(self.command, path, query, self.headers, sent))
        answer = mock.routes.get(path, Answer({"error": "No such path"}, 404))
        answer = answer(asked) if callable(answer) else answer
        answer = answer if isinstance(answer, Answer) else Answer(answer)
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"Content-Type": "application/json", **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
        if answer.stalls:
            mock.closing.wait()

    do_POST = do_HEAD = do_GET

    def log_message(self, *_):
        pass
