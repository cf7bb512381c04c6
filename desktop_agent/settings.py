"""What the person has chosen, and where the app keeps things."""

import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace
from platformdirs import PlatformDirs

from desktop_agent.problems import Problem
from desktop_agent.storage import write_whole, writing

S = TypeVar("S", bound=Struct)

FORMAT_VERSION = 1

EngineChoice = Literal["auto", "docker", "podman", "bubblewrap", "appcontainer", "seatbelt"]
ApplyChoice = Literal["all", "new", "none"]
CallProtocol = Literal["auto", "native", "text"]
SmallChoice = Literal["auto", "on", "off"]
Privacy = Literal["full", "structure"]
WebService = Literal["off", "pages", "searxng", "you"]
Theme = Literal["system", "light", "dark"]
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]

# Names an offline bundle of the sandbox's libraries.
BUNDLE_VARIABLE = "DESKTOP_AGENT_LIBRARIES"
ENGINE_NAMES: dict[EngineChoice, str] = {
    "docker": "Docker",
    "podman": "Podman",
    "bubblewrap": "Bubblewrap",
    "appcontainer": "AppContainer",
    "seatbelt": "Seatbelt",
}
_OWN_ENGINES: dict[str, EngineChoice] = {"win32": "appcontainer", "darwin": "seatbelt"}
# Those of this system, in the order in which `auto` tries them.
ENGINES: tuple[EngineChoice, ...] = (
    "docker",
    "podman",
    _OWN_ENGINES.get(sys.platform, "bubblewrap"),
)


class RunLimits(Struct, frozen=True):
    max_steps: Positive = 20
    step_retries: Count = 3
    run_retries: Count = 10
    step_timeout: Annotated[float, Meta(gt=0)] = 300.0
    # In US dollars, for one run.
    max_cost: Annotated[float, Meta(ge=0)] = 1.0
    # The replies of all a run's agents. None: the other limits are enough.
    max_messages: Positive | None = None
    # Of one query to a connection.
    query_seconds: Annotated[float, Meta(gt=0)] = 240.0
    query_rows: Positive = 5_000_000
    query_mb: Positive = 1_000


class SandboxLimits(Struct, frozen=True):
    memory_mb: Positive = 4096
    processes: Positive = 256
    # What one sandbox may write, on top of the folder that it was given.
    disk_mb: Positive = 10_240


class ModelChoice(Struct, frozen=True):
    name: str = ""
    api_base: str = ""
    protocol: CallProtocol = "auto"
    # None: the size that the model is known to have.
    context_tokens: Positive | None = None
    small: SmallChoice = "auto"
    # None: the provider's own default.
    temperature: float | None = None
    reply_tokens: Positive | None = None
    # watsonx's project, and Azure's API version.
    project: str = ""
    api_version: str = ""


class Consent(Struct, frozen=True):
    """What the person allows one run, in advance."""

    install: bool = False
    network: bool = False
    # Those that run outside the sandbox, by the names that Settings lists.
    tools: tuple[str, ...] = ()
    # Those that may be installed, where `install` is not set.
    packages: tuple[str, ...] = ()
    # Those that the run may read from, by name.
    connections: tuple[str, ...] = ()

    def __or__(self, other: "Consent") -> "Consent":
        return Consent(
            self.install or other.install,
            self.network or other.network,
            self.tools + other.tools,
            self.packages + other.packages,
            tuple(dict.fromkeys(self.connections + other.connections)),
        )


class Web(Struct, frozen=True):
    """A search service brings page reading with it."""

    service: WebService = "off"
    # SearXNG's. You.com needs none.
    address: str = ""
    # Private addresses whose pages may be read.
    private: tuple[str, ...] = ()


class Connection(Struct, frozen=True):
    """A database, a warehouse or S3 storage."""

    name: str
    # It holds no password.
    url: str
    # The variable that holds the password. Without one, that is in the keychain.
    password_env: str = ""
    # It can only tighten the privacy of a task that is given it.
    privacy: Privacy = "full"


class Settings(Struct, frozen=True):
    version: int = FORMAT_VERSION
    model: ModelChoice = ModelChoice()
    engine: EngineChoice = "auto"
    apply: ApplyChoice = "new"
    privacy: Privacy = "full"
    limits: RunLimits = RunLimits()
    sandbox: SandboxLimits = SandboxLimits()
    tools_off: tuple[str, ...] = ()
    # Those that may run outside the sandbox with no question.
    tools_allowed: tuple[str, ...] = ()
    web: Web = Web()
    connections: tuple[Connection, ...] = ()
    undo_days: Positive = 30
    theme: Theme = "system"
    # The window's size and place as Qt saves them, and the widths of its panes.
    window: bytes = b""
    panes: tuple[Annotated[int, Meta(ge=0, le=100_000)], ...] = ()
    # What the model is told in each task on a folder, by the folder's path.
    folder_notes: dict[str, str] = {}
    recent_folders: tuple[str, ...] = ()
    recent_models: tuple[ModelChoice, ...] = ()

    @property
    def may_work_directly(self) -> bool:
        """False where the engine is sure to be one that works only on copies. It asks none."""
        if self.engine == "auto" and ENGINES[-1] == "appcontainer":
            return any(map(shutil.which, ("docker", "podman")))
        return self.engine != "appcontainer"


class Places(Struct, frozen=True):
    config: Path
    data: Path
    cache: Path

    @classmethod
    def find(cls) -> "Places":
        dirs = PlatformDirs("desktop-agent", appauthor=False)
        if chosen := os.environ.get("DESKTOP_AGENT_HOME"):
            home = Path(chosen).expanduser().resolve()
            return cls(config=home, data=home, cache=dirs.user_cache_path)
        return cls(dirs.user_config_path, dirs.user_data_path, dirs.user_cache_path)

    @property
    def settings_file(self) -> Path:
        return self.config / "settings.json"

    @property
    def documents(self) -> Path:
        """Where the person would look for a file. A home of the app's own holds these too."""
        if os.environ.get("DESKTOP_AGENT_HOME"):
            return self.data
        documents = PlatformDirs().user_documents_path
        return documents if documents.is_dir() else Path.home()

    @property
    def results(self) -> Path:
        """A task with no folder of its own works in one here, which is named for its connection."""
        return (self.documents / "Desktop Agent results").resolve()


class NewerSettings(Problem):
    """Unlike a damaged file, such a one is whole, so it is never written over."""


class _Versioned(Struct):
    version: int = FORMAT_VERSION


def with_given(record: S, given: Mapping[str, object]) -> S:
    """Set the fields that `given` names. None stands for an option that was left out."""
    fields = record.__struct_fields__
    return replace(record, **{k: v for k, v in given.items() if k in fields and v is not None})


def load_settings(file: Path) -> Settings:
    try:
        stored = json.loads(file.read_text("utf-8-sig"))
        # The version comes first, since a newer file's other fields may look broken.
        if msgspec.convert(stored, _Versioned).version > FORMAT_VERSION:
            cause = f"The settings in {file} come from a newer Desktop Agent."
            raise NewerSettings(cause, "Update the app.")
        return msgspec.convert(stored, Settings)
    except FileNotFoundError:
        return Settings()
    except (OSError, ValueError, RecursionError) as error:
        raise Problem(
            f"The settings in {file} cannot be read: {error}.",
            "Correct that file, or delete it to go back to the defaults.",
        ) from error


def save_settings(file: Path, settings: Settings) -> None:
    # A folder's name can hold half a character, which msgspec's encoder refuses.
    text = json.dumps(msgspec.to_builtins(settings), indent=2, ensure_ascii=False)
    with writing(file):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(file, text.encode(errors="backslashreplace"))


def private_among(settings: Settings, connections: Iterable[str]) -> str:
    """Why a task with these connections shows the model no values. Empty if none asks for that."""
    given = {name.casefold() for name in connections}
    for each in settings.connections:
        if each.privacy == "structure" and each.name.casefold() in given:
            return f"The model sees no values: the connection {each.name} is set to structure only."
    return ""


def notes_for(settings: Settings, folder: Path) -> str:
    return settings.folder_notes.get(_folder_key(folder), "")


def with_notes(settings: Settings, folder: Path, text: str) -> Settings:
    notes = settings.folder_notes | {_folder_key(folder): text.strip()}
    return replace(settings, folder_notes={path: each for path, each in notes.items() if each})


def _folder_key(folder: Path) -> str:
    return str(folder.expanduser().resolve())


def find_bundle() -> Path | None:
    """The offline bundle of the sandbox's libraries, if this computer has one."""
    if named := os.environ.get(BUNDLE_VARIABLE):
        return Path(named).expanduser()
    beside = Path(sys.executable).with_name("libraries.zip")
    return beside if getattr(sys, "frozen", False) and beside.exists() else None
