"""The context of a run: all that its driver, its agents and its tools work with."""

from pathlib import Path

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.connections.given import Given
from desktop_agent.connections.recording import Recording
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.folder import Listing, TaskFolder
from desktop_agent.history.recorder import Recorder
from desktop_agent.settings import Places, Settings
from desktop_agent.tools.person import Asker
from desktop_agent_sandbox.protocol.steps import Environment
from desktop_agent_sandbox.protocol.tables import Preview


class RunContext(Struct, frozen=True):
    """One run's settings, log, person, folder and sandbox.

    A sub-agent gets a copy with its own `recorder` and `settings`.
    """

    settings: Settings
    recorder: Recorder
    asker: Asker
    cancel: Cancel
    places: Places
    # The person's own folder. Code works in `files`, which is a copy of it unless `direct`.
    folder: Path
    direct: bool
    connections: Given
    engine: str
    files: TaskFolder
    # What `files` held when the run began.
    listing: Listing
    sandbox: Sandbox
    environment: Environment
    # Of the files that this run has written, by path and hash.
    previews: dict[tuple[str, str | None], Preview] = {}
    # Answers the queries that it has a result for, in place of their servers.
    recording: Recording | None = None

    @property
    def timeout(self) -> float:
        """For one step, in seconds."""
        return self.settings.limits.step_timeout
