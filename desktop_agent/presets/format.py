"""What a preset holds. The YAML file has these fields under these names, and no others."""

import hashlib
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.folder import Selection
from desktop_agent.settings import (
    ApplyChoice,
    Consent,
    ModelChoice,
    Privacy,
    RunLimits,
    SandboxLimits,
    Settings,
    private_among,
)
from desktop_agent_sandbox.protocol.text import counted

FORMAT_VERSION = 1

# A description is a task until its first run has made a script of it.
Kind = Literal["task", "script", "description"]
ParameterType = Literal["text", "number", "date", "choice", "file"]
# Each column's kind by its name, such as "number" or "number or text".
Layout = dict[str, str]


class _Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Parameter(_Strict, frozen=True):
    """A value that the person gives at each run."""

    name: str
    type: ParameterType = "text"
    label: str = ""
    # As it would be typed. Without one, a value must be given.
    default: str = ""
    choices: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return self.label or self.name.replace("_", " ").capitalize()


class Permissions(_Strict, frozen=True):
    """What a preset's runs may do with no question."""

    # None: as in the settings.
    apply: ApplyChoice | None = None
    # It can only tighten what the settings say.
    privacy: Privacy = "full"
    direct: bool = False
    install: bool = False
    network: bool = False
    # Those that run outside the sandbox, by the names that Settings lists.
    tools: tuple[str, ...] = ()
    # Those that may be installed, where `install` is not set.
    packages: tuple[str, ...] = ()
    # Those that it reads from, by name.
    connections: tuple[str, ...] = ()

    @property
    def consent(self) -> Consent:
        return Consent(self.install, self.network, self.tools, self.packages, self.connections)


class Input(_Strict, frozen=True):
    """Files that the script read in the same role, and their shape at that time."""

    # In a pattern, # stands for a number or a month, and * for anything.
    patterns: tuple[str, ...]
    # named: the script names this file. all: it read each that matches. some: it chose.
    reads: Literal["named", "all", "some"] = "some"
    # A file must fit one of these, as `read_table` sees it unaided...
    columns: tuple[Layout, ...] = ()
    # ...and one of these, where the script's own reading gave something else.
    read_as: tuple[Layout, ...] = ()


class QueryInput(_Strict, frozen=True):
    """Tables of a connection that the script queried, and the columns that it got."""

    connection: str
    tables: tuple[str, ...] = ()
    columns: Layout = {}


class Tried(_Strict, frozen=True):
    """What a script was found to follow, on a changed copy of its inputs."""

    amounts: bool = False
    # Such as "month", if it followed the data into the next one.
    period: str = ""
    # What could not be tried, as sentences.
    limits: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        changes = ["other amounts"] * self.amounts
        changes += [f"the next {self.period}'s data"] * bool(self.period)
        passed = f"It also ran on a copy with {' and '.join(changes)}, and followed the change."
        return " ".join([*[passed] * bool(changes), *self.limits])


class Record(_Strict, frozen=True):
    """What the app saw when the script was made."""

    # Fingerprints: of the code that gave the run's outputs again, and of the description.
    verified: str = ""
    made_from: str = ""
    # None if it was verified only by giving those outputs again.
    tried: Tried | None = None
    # Whether its author saw the data's values, and so may have quoted some.
    saw_values: bool = False
    # Whether it knows some columns by number, as a model in structure mode is told them.
    numbered: bool = False
    inputs: tuple[Input, ...] = ()
    outputs: tuple[str, ...] = ()
    packages: dict[str, str] = {}
    # Those that the sandbox does not come with. They are installed at these versions.
    added: dict[str, str] = {}
    queries: tuple[QueryInput, ...] = ()


class Preset(_Strict, frozen=True):
    """A saved request or script, with all that its runs need."""

    name: str
    kind: Kind = "task"
    # The request, with {name} where a parameter's value goes.
    text: str = ""
    parameters: tuple[Parameter, ...] = ()
    # Empty: asked for at each run.
    folder: str = ""
    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    # None: as in the settings.
    model: ModelChoice | None = None
    limits: RunLimits | None = None
    sandbox: SandboxLimits | None = None
    permissions: Permissions = Permissions()
    checks: tuple[str, ...] = ()
    record: Record = Record()
    code: str = ""

    @property
    def description(self) -> str:
        """The fingerprint of all that a generated script must follow."""
        return fingerprint(repr((self.text.split(), [(p.name, p.type) for p in self.parameters])))

    @property
    def selection(self) -> Selection:
        return Selection(self.only, self.without)

    @property
    def connections(self) -> tuple[str, ...]:
        """Those that it may read from, and those that its script needs."""
        needed = (query.connection for query in self.record.queries)
        return tuple(dict.fromkeys([*self.permissions.connections, *needed]))

    @property
    def runs_script(self) -> bool:
        if self.kind == "description":
            return bool(self.code) and self.record.made_from == self.description
        return self.kind == "script"

    @property
    def is_verified(self) -> bool:
        return self.runs_script and self.record.verified == fingerprint(self.code)

    @property
    def verification(self) -> str:
        """What “verified” stands for in this preset's case. Empty if it is not verified."""
        if not self.is_verified:
            return ""
        tried = self.record.tried
        more = tried.text if tried else "It was not tried on other amounts or on a later period."
        return f"In a fresh sandbox, the script gave the run's outputs again. {more}"

    def settings(self, saved: Settings) -> Settings:
        private = "structure" in (saved.privacy, self.permissions.privacy)
        private = private or bool(private_among(saved, self.connections))
        return replace(
            saved,
            model=self.model or saved.model,
            limits=self.limits or saved.limits,
            sandbox=self.sandbox or saved.sandbox,
            apply=self.permissions.apply or saved.apply,
            privacy="structure" if private else "full",
        )


def fingerprint(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:16]


def without_consent(preset: Preset) -> Preset:
    """As it is imported: it chooses no folder, model or cost, and its script counts as untried."""
    asked = preset.permissions
    return replace(
        preset,
        folder="",
        model=None,
        limits=None,
        sandbox=None,
        permissions=Permissions("none" if asked.apply == "none" else None, asked.privacy),
        record=replace(preset.record, verified="", tried=None),
    )


def consents(preset: Preset) -> list[str]:
    """What `without_consent` takes away, each as words that can follow "It asks to"."""
    model, limits, sandbox = preset.model, preset.limits, preset.sandbox
    asked = [
        preset.folder and f"work on {preset.folder}",
        model and f"send data to {' at '.join(filter(None, (model.name, model.api_base)))}",
        limits
        and f"take up to {counted(limits.max_steps, 'step')} and ${limits.max_cost:.2f} a run",
        sandbox and f"use {sandbox.memory_mb:,} MB of memory and {sandbox.disk_mb:,} MB of disk",
        preset.permissions.apply == "all" and "overwrite, move and delete files with no review",
        preset.permissions.apply == "new" and "add new files to the folder with no review",
        preset.permissions.direct and "work in the real folder, with no review and no undo",
        *beyond_sandbox(preset.permissions.consent),
    ]
    return [words for words in asked if isinstance(words, str) and words]


def beyond_sandbox(consent: Consent) -> list[str]:
    """As words that can follow "It may"."""
    return [
        *["install any package"] * consent.install,
        *[f"install {', '.join(consent.packages)}"] * bool(consent.packages),
        *["use the network"] * consent.network,
        *(f"use the tool “{name}” outside the sandbox" for name in consent.tools),
        *(f"read from the connection “{name}”" for name in consent.connections),
    ]
