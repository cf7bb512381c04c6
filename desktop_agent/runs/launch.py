"""A run that is ready to start, in a new task."""

from collections.abc import Callable

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.folder import Selection
from desktop_agent.history.recorder import Listener
from desktop_agent.runs.task import RunSummary, Task
from desktop_agent.settings import Settings
from desktop_agent.tools.person import NOBODY, Person


class Launch(Struct, frozen=True):
    task: Task
    settings: Settings
    selection: Selection
    perform: Callable[[Listener, Cancel, Person], RunSummary]
    # Whether it turns the network on by itself.
    network: bool = False
    needs_model: bool = False

    def run(self, listen: Listener, cancel: Cancel, person: Person = NOBODY) -> RunSummary:
        return self.perform(listen, cancel, person)
