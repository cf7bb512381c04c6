"""The memory of engines that could not be prepared, so that no later start waits on them again."""

from contextlib import suppress

from msgspec import Struct, field
from msgspec.structs import replace

from desktop_agent.engines.contract import Engine
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent.storage import Stored, load_record, save_record


class Failure(Struct, frozen=True):
    """A preparation that failed where another engine's worked."""

    recipe: str
    cause: str
    # The name of the engine that worked.
    instead: str


class _Record(Stored, frozen=True):
    # By the engine's name.
    failures: dict[str, Failure] = field(default_factory=dict)
    # The last notice that a run has shown.
    told: str = ""


class FallbackMemory:
    """The file `engines.json`. Losing it costs only a wait, so no fault in it stops a start."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self._file = places.data / "engines.json"

    def failure_of(self, engine: Engine) -> Failure | None:
        """How the engine failed before. A new recipe, as after an upgrade, gets a new try."""
        failure = self._load().failures.get(engine.name)
        return failure if failure and failure.recipe == engine.recipe else None

    def remember(self, worked: Engine, failed: list[tuple[Engine, str]]) -> None:
        """Note that one engine worked, after others had failed, each for its cause."""
        record = self._load()
        failures = {name: each for name, each in record.failures.items() if name != worked.name}
        failures |= {each.name: Failure(each.recipe, cause, worked.name) for each, cause in failed}
        if failures != record.failures or failed:
            self._save(_Record(failures))

    def is_news(self, notice: str) -> bool:
        """Whether a run should show this notice. Only the first to ask is told yes."""
        if not notice or (record := self._load()).told == notice:
            return False
        self._save(replace(record, told=notice))
        return True

    def _load(self) -> _Record:
        with suppress(Problem):
            return load_record(self._file, _Record) or _Record()
        return _Record()

    def _save(self, record: _Record) -> None:
        with suppress(Problem):
            save_record(self._file, record)
