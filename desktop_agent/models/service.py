"""The models that the service can use, and what must stay alive for them.

What needs asyncio is imported where it is used, as a saved script runs with no model.
"""

import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.models.allowed import check_allowed
from desktop_agent.models.catalogue import Offer, locate
from desktop_agent.models.keys import Keys, checked_key
from desktop_agent.models.llama_server import LlamaServer
from desktop_agent.models.providers import check_model, is_built_in
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, Places

if TYPE_CHECKING:
    from desktop_agent.models.client import Model
    from desktop_agent.models.local_servers import LocalServer


class Models:
    """Opens, tests and downloads models, and owns the processes of the built-in ones."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self.keys = Keys()
        self._lock = threading.Lock()
        # Only the newest stays loaded. An older one ends with the last run that uses it.
        self._newest: LlamaServer | None = None
        self._servers: weakref.WeakSet[LlamaServer] = weakref.WeakSet()

    def check(self, choice: ModelChoice) -> None:
        """Raise whatever can be known to be wrong with this model before anything is started."""
        check_model(choice)
        check_allowed(choice)
        if is_built_in(choice):
            locate(choice.name, self._places)

    def preload(self, choice: ModelChoice) -> None:
        """Begin whatever is slow about this model, and return at once."""
        from desktop_agent.models import litellm_loader

        if is_built_in(choice):
            # `open` says what is wrong.
            with suppress(Problem, OSError):
                self._server_for(choice)
        litellm_loader.preload()

    def open(self, choice: ModelChoice, progress: Progress, cancel: Cancel) -> "Model":
        from desktop_agent.models.client import BuiltInModel, Model

        check_allowed(choice)
        if not is_built_in(choice):
            self._newest = None
            return Model(choice, self.keys.for_request(choice))
        server = self._server_for(choice)
        if server.is_loading:
            progress("Loading the model…", None)
        return BuiltInModel(choice, server, server.address(cancel))

    def test(self, choice: ModelChoice, key: str, progress: Progress, cancel: Cancel) -> str:
        """Send one greeting, with a key that is not saved yet if one is given. Says how it went."""
        from desktop_agent.models import litellm_loader
        from desktop_agent.models.client import Model
        from desktop_agent.models.local_servers import GREETING

        check_model(choice)
        check_allowed(choice)
        key = checked_key(key)
        litellm_loader.preload()
        model = Model(choice, key) if key else self.open(choice, progress, cancel)
        progress("Asking the model…", None)
        traits = model.traits(cancel)
        request = model.complete({"model": traits.name, "messages": GREETING, "max_tokens": 32})
        reply = model.ask_once(request, lambda _: None, cancel)
        verdict = f"It works: the model answered in {reply.seconds:.1f} s."
        if reply.usage.cost is None:
            return f"{verdict} Its price is unknown, so the cost limit does not apply."
        return verdict

    def suggestions(self, provider: str) -> list[str]:
        """Names of the provider's models, from litellm's list: nobody is asked."""
        from desktop_agent.models import litellm_loader

        return litellm_loader.listed_names(provider)

    def local_servers(self) -> list["LocalServer"]:
        """The model servers that are running on this computer."""
        from desktop_agent.models.local_servers import discover

        return discover()

    def download(self, offer: Offer, progress: Progress, cancel: Cancel) -> Path:
        from desktop_agent.models import download

        return download.download(offer, self._places, progress, cancel)

    def remove(self, offer: Offer) -> None:
        from desktop_agent.models import download

        with self._lock:
            # Windows cannot delete a file that is in use.
            for server in list(self._servers):
                if server.file == offer.path(self._places):
                    server.stop()
        download.remove(offer, self._places)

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
            self._newest = self._newest or LlamaServer(*wanted, self._places.data / "reading")
            self._servers.add(self._newest)
            return self._newest
