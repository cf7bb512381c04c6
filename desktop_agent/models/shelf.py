"""The models that the service can use, and what must stay alive for them."""

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.models import library
from desktop_agent.models.client import Model
from desktop_agent.models.keys import Keys
from desktop_agent.settings import ModelChoice, Places


class Models:
    def __init__(self, places: Places) -> None:
        self._places = places
        self.keys = Keys()

    def preload(self, choice: ModelChoice) -> None:
        """Begin whatever is slow about this model, and return at once."""
        library.preload()

    def open(self, choice: ModelChoice, progress: Progress, cancel: Cancel) -> Model:
        return Model(choice, self.keys.for_request(choice))

    def close(self) -> None:
        pass
