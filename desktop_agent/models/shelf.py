"""The models that the service can use, and what must stay alive for them."""

import threading
import weakref
from contextlib import suppress

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.models import library
from desktop_agent.models.catalogue import locate
from desktop_agent.models.client import BuiltInModel, Model
from desktop_agent.models.keys import Keys
from desktop_agent.models.llama_server import LlamaServer
from desktop_agent.models.providers import is_built_in
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, Places


class Models:
    def __init__(self, places: Places) -> None:
        self._places = places
        self.keys = Keys()
        self._lock = threading.Lock()
        # Only the newest stays loaded. An older one ends with the last run that uses it.
        self._newest: LlamaServer | None = None
        self._servers: weakref.WeakSet[LlamaServer] = weakref.WeakSet()

    def preload(self, choice: ModelChoice) -> None:
        """Begin whatever is slow about this model, and return at once."""
        if is_built_in(choice):
            # `open` says what is wrong.
            with suppress(Problem, OSError):
                self._server_for(choice)
        library.preload()

    def open(self, choice: ModelChoice, progress: Progress, cancel: Cancel) -> Model:
        if not is_built_in(choice):
            self._newest = None
            return Model(choice, self.keys.for_request(choice))
        server = self._server_for(choice)
        if server.is_loading:
            progress("Loading the model…", None)
        return BuiltInModel(choice, server, server.address(cancel))

    def close(self) -> None:
        with self._lock:
            for server in list(self._servers):
                server.stop()

    def _server_for(self, choice: ModelChoice) -> LlamaServer:
        file, usual_context = locate(choice.name, self._places)
        wanted = (file, choice.context_tokens or usual_context)
        with self._lock:
            running = (server for server in self._servers if server.is_running)
            self._newest = next((s for s in running if (s.file, s.context_tokens) == wanted), None)
            self._newest = self._newest or LlamaServer(*wanted)
            self._servers.add(self._newest)
            return self._newest
