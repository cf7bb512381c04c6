"""Mock servers dressed as Ollama, LM Studio, llama.cpp and the Hugging Face hub."""

import hashlib

from desktop_agent.models.catalogue import OFFERS
from tests.models.mock_server import Answer


def as_ollama(server):
    server.routes["/api/tags"] = {
        "models": [{"name": "qwen3:latest"}, {"name": "nomic-embed-text"}]
    }
    server.routes["/v1/models"] = {"data": [{"id": "qwen3:latest", "owned_by": "library"}]}
    server.routes["/api/show"] = {
        "model_info": {
            "general.architecture": "qwen3",
            "general.parameter_count": 8_200_000_000,
            "qwen3.context_length": 262_144,
        },
        "capabilities": ["completion", "tools", "vision"],
    }
    return server


def as_lm_studio(server):
    models = [
        {"id": "google/gemma-3-4b", "type": "vlm", "loaded_context_length": 4096},
        {"id": "bge-small", "type": "embeddings"},
    ]
    server.routes["/api/v0/models"] = {"data": models}
    server.routes["/v1/models"] = {"data": [{"id": model["id"]} for model in models]}
    # It answers every unknown path with an error under status 200.
    server.routes["/props"] = server.routes["/api/tags"] = {"error": "Unexpected endpoint"}
    return server


def as_llama_cpp(server):
    model = {"id": "/models/mine.gguf", "owned_by": "llamacpp", "meta": {"n_params": 1_700_000_000}}
    server.routes["/v1/models"] = {"data": [model]}
    server.routes["/api/tags"] = {"models": [{"name": model["id"]}]}
    server.routes["/props"] = {
        "default_generation_settings": {"n_ctx": 6144},
        "modalities": {"vision": False},
        "chat_template_caps": {"supports_tools": False},
    }
    return server


class Hub:
    """Redirects every file of the catalogue to its storage, which holds `content`."""

    def __init__(self, server, content=b"GGUF" + bytes(range(256)) * 2000):
        self.server = server
        self.content = content
        self.checksum = hashlib.sha256(content).hexdigest()
        # The most bytes that one connection gives, and whether it then hangs or breaks.
        self.most, self.stalls = None, False
        self.takes_ranges = True
        self.size = len(content)
        server.routes["/storage"] = self._send
        for offer in OFFERS:
            server.routes[f"/{offer.repository}/resolve/main/{offer.file}"] = self._redirect

    @property
    def ranges(self):
        return [asked.headers["Range"] for asked in self.server.asked_at("/storage")]

    def _redirect(self, _):
        linked = {"X-Linked-Etag": f'"{self.checksum}"', "X-Linked-Size": self.size}
        return Answer(status=302, headers={"Location": f"{self.server.url}/storage", **linked})

    def _send(self, asked):
        start = int(asked.headers["Range"].strip("bytes=-")) if self.takes_ranges else 0
        rest = self.content[start:]
        status = 206 if self.takes_ranges else 200
        return Answer(rest[: self.most], status, {"Content-Length": len(rest)}, self.stalls)
