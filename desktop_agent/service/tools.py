"""The person's tools: listing, switching, allowing and testing them."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.engines.contract import FOLDER, Engine, Mount
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.problems import Problem
from desktop_agent.runs import web_tools
from desktop_agent.runs.available_tools import find_sources, tools_folder
from desktop_agent.settings import Places, Settings, Web, load_settings, save_settings
from desktop_agent.tools.tool import Reach, ToolSource
from desktop_agent_sandbox.protocol.steps import Language
from desktop_agent_sandbox.protocol.text import counted

REACH_WORDS: dict[Reach, str] = {
    "sandbox": "Stays in the sandbox",
    "host": "Runs on this computer, outside the sandbox",
    "network": "Reaches the network",
}
TRIALS: dict[Language, str] = {"python": "1", "bash": "true", "javascript": "1", "sql": "select 1"}
TRIAL_SECONDS = 60


class Listed(Struct, frozen=True):
    """A source of tools, as a list shows it."""

    name: str
    kind: str
    description: str
    reach: Reach
    reach_words: str
    on: bool
    always_allowed: bool


class ToolList(Struct, frozen=True):
    tools: list[Listed]
    # What is wrong with each that cannot be read, and how to mend it.
    broken: list[str]


class Tools:
    """The part of the service that lists, switches, allows and tests tools."""

    def __init__(self, places: Places, ready_engine: Callable[[Cancel], Engine]) -> None:
        self._places = places
        self._ready_engine = ready_engine

    def folder(self) -> Path:
        """Where the person's own tools go. It is made if need be."""
        folder = tools_folder(self._places)
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"{folder} cannot be made: {error.strerror}."
            raise Problem(cause, "Check that you may write there.") from error
        return folder

    def list(self, settings: Settings | None = None) -> ToolList:
        """Every source of tools. `settings` is for choices that are not saved yet."""
        settings = settings or self._saved()
        sources = find_sources(self._places, settings)
        return ToolList(
            [_listed(source, settings) for source in sources if isinstance(source, ToolSource)],
            [str(source) for source in sources if isinstance(source, Problem)],
        )

    def switch(self, name: str, on: bool) -> None:
        settings = self._saved()
        off = _with(settings.tools_off, self._source(name, settings).name, not on)
        save_settings(self._places.settings_file, replace(settings, tools_off=off))

    def allow(self, name: str, always: bool) -> None:
        settings = self._saved()
        source = self._source(name, settings)
        if source.reach == "sandbox":
            raise Problem(f"“{source.name}” stays in the sandbox, so it never needs your consent.")
        allowed = _with(settings.tools_allowed, source.name, always)
        save_settings(self._places.settings_file, replace(settings, tools_allowed=allowed))

    def test(self, name: str, cancel: Cancel, settings: Settings | None = None) -> str:
        """Starts or imports it, even if it is off. Says that it works, or raises a `Problem`."""
        settings = settings or self._saved()
        source = self._source(name, settings)
        if source.test:
            return source.test(cancel)
        for language in TRIALS:
            if language == source.name:
                return self._try_a_step(language, settings, cancel)
        with source.open(cancel) as tools:
            names = ", ".join(tool.name for tool in tools)
            return f"It loads, with {counted(len(tools), 'tool')}: {names or 'none'}."

    def has_search_key(self, web: Web) -> bool:
        """Whether a key is there. It blocks while the keychain is locked."""
        return bool(web_tools.search_key(web))

    def keep_search_key(self, web: Web, key: str) -> bool:
        """Keep the key, or forget it if it is empty. False if it is only kept in memory."""
        return web_tools.keep_search_key(web, key)

    def try_search(self, web: Web, cancel: Cancel, key: str = "") -> str:
        """Search once, with a key that is not kept yet if one is given. Says how it went."""
        return web_tools.try_search(web, cancel, key)

    def _saved(self) -> Settings:
        return load_settings(self._places.settings_file)

    def _source(self, name: str, settings: Settings) -> ToolSource:
        found = find_sources(self._places, settings)
        sources = {
            source.name.lower(): source for source in found if isinstance(source, ToolSource)
        }
        if name.lower() not in sources:
            names = ", ".join(source.name for source in sources.values())
            broken = "".join(f"\n{source}" for source in found if isinstance(source, Problem))
            raise Problem(f"There is no tool “{name}”.", f"Choose from: {names}.{broken}")
        return sources[name.lower()]

    def _try_a_step(self, language: Language, settings: Settings, cancel: Cancel) -> str:
        engine = self._ready_engine(cancel)
        engine.cache.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=engine.cache) as empty:
            mounts = [Mount(Path(empty), FOLDER, writable=False)]
            with closing(Sandbox(engine, mounts, settings.sandbox)) as sandbox:
                output = sandbox.run(
                    language, TRIALS[language], TRIAL_SECONDS, cancel, lambda _: None
                )
        cancel.check()
        if output.status != "ok":
            reason = output.notice or (output.error.message if output.error else output.stderr)
            raise Problem(f"A trial step failed: {reason}", "Run “desktop-agent doctor”.")
        return f"A trial step ran in {engine.name}."


def _listed(source: ToolSource, settings: Settings) -> Listed:
    on, allowed = source.name not in settings.tools_off, source.name in settings.tools_allowed
    return Listed(
        source.name,
        source.kind,
        source.description,
        source.reach,
        REACH_WORDS[source.reach],
        on,
        allowed,
    )


def _with(names: tuple[str, ...], name: str, included: bool) -> tuple[str, ...]:
    return (*(other for other in names if other != name), *([name] if included else []))
