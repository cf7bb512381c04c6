"""What happens when a step wants a package that the sandbox lacks."""

import re
from collections.abc import Sequence

from desktop_agent.engines.packages.additions import Additions
from desktop_agent.engines.packages.requirements import (
    Requirement,
    is_well_known,
    parse_requirement,
)
from desktop_agent.events import Noted, RunEnded, StepFinished, StepStarted
from desktop_agent.policy import NO_PACKAGES, load_policy
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.person import Asker
from desktop_agent_sandbox.protocol.layout import OCR
from desktop_agent_sandbox.protocol.text import counted

MAX_PACKAGES = 30
UNKNOWN = (
    "This is not a well-known package. Models can invent names, and anyone can publish a package "
    "under such a name. It would run in the sandbox, where it can read this task's files."
)


def may_install(asker: Asker, name: str) -> bool:
    """Whether the person agrees. Raises a `Problem` where the policy leaves them no choice."""
    if not load_policy().packages:
        raise Problem(f"The package “{name}” cannot be installed. {NO_PACKAGES}")
    question = f"Install the package “{name}”? It is downloaded for this task's sandbox."
    return asker.allows("install", name, question, "" if is_well_known(name) else UNKNOWN)


def restore_packages(run: RunContext) -> None:
    """What a task was once allowed, it keeps, in a new sandbox too."""
    recorder = run.recorder
    pins: dict[str, str] = {}
    for step in recorder.in_task(StepFinished):
        pins |= step.result.installed
    for ending in recorder.in_task(RunEnded):
        pins |= ending.environment.added if ending.environment else {}
    try:
        run.sandbox.add_packages(pins, recorder.progress, run.cancel)
    except Problem as problem:
        recorder.record(Noted(f"This task's packages could not be installed again. {problem}"))


class Installer:
    """The answerer of one step's requests for packages.

    Code can spell a value as a package's name. So the index hears only a name that is well known
    or that stands in the task's code, and the notice, which is sent in structure mode too, has
    only the latter.
    """

    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._notices: dict[str, None] = {}
        self._asked_for = 0
        self.installed: dict[str, str] = {}

    @property
    def notice(self) -> str:
        return " ".join(self._notices)

    def grant(self, texts: Sequence[str], additions: Additions) -> str:
        """Gives what the code is told, or raises that as a `Problem`."""
        present = additions.own | additions.pins
        try:
            if list(texts) == [OCR]:
                return self._add_ocr(additions)
            self._asked_for += len(texts)
            if self._asked_for > MAX_PACKAGES:
                raise Problem(f"One step may ask for {MAX_PACKAGES} packages at most.")
            wanted = [parse_requirement(text) for text in texts]
            if absent := [each for each in wanted if each.name not in present or each.extras]:
                self._install(absent, additions)
        except Problem as problem:
            self._notices[str(problem)] = None
            raise
        present = additions.own | additions.pins
        versions = (f"{each.name} {present.get(each.name)}" for each in wanted)
        return f"The sandbox has {', '.join(versions)}, and will keep that version."

    def _add_ocr(self, additions: Additions) -> str:
        recorder = self._run.recorder
        try:
            return additions.add_ocr(recorder.progress, self._run.cancel)
        except Problem as problem:
            recorder.note_once(f"A scan could not be read. {problem}")
            raise

    def _install(self, wanted: list[Requirement], additions: Additions) -> None:
        run = self._run
        if not load_policy().packages:
            run.recorder.note_once(NO_PACKAGES)
            raise Problem(
                "This computer's administrator allows no package to be installed.",
                self._alternative(),
            )
        if not all(is_well_known(each.name) or self._is_written(each) for each in wanted):
            raise Problem(
                "A package was not installed, because the code does not name it outright.",
                "Write its name in an import, or after pip install.",
            )
        for each in wanted:
            if not may_install(run.asker, each.name):
                raise self._refusal(each)
        names = ", ".join(each.name for each in wanted)
        try:
            pins = additions.install(wanted, run.recorder.progress, run.cancel)
        except Problem as problem:
            run.recorder.record(Noted(f"{names} could not be installed. {problem}"))
            raise Problem(f"Could not install {self._named(wanted)}. {problem}") from problem
        self.installed |= pins
        if pins:
            run.recorder.record(Noted(_account(wanted, pins)))
        self._notices[f"Installed {self._named(wanted)}, for the rest of this task."] = None

    def _refusal(self, wanted: Requirement) -> Problem:
        run, how = self._run, ""
        if not run.asker.attended:
            how = " (they can, with --allow-install)"
            run.recorder.note_once(
                f"The code wanted the package “{wanted.name}”, which is not installed. "
                "To allow that, run the task with --allow-install.",
            )
        return Problem(
            f"The analyst has not allowed installing {self._named([wanted])}{how}.",
            self._alternative(),
        )

    def _alternative(self) -> str:
        offline = "" if self._run.asker.online else "There is no network. "
        return f"{offline}Use what is installed: {', '.join(self._run.sandbox.offered)}."

    def _named(self, wanted: list[Requirement]) -> str:
        if all(map(self._is_written, wanted)):
            return ", ".join(each.name for each in wanted)
        return "a package that the code needs"

    def _is_written(self, wanted: Requirement) -> bool:
        word = re.compile(rf"(?<![\w-]){re.escape(wanted.written)}(?![\w-])")
        return any(word.search(step.code) for step in self._run.recorder.in_task(StepStarted))


def _account(wanted: list[Requirement], pins: dict[str, str]) -> str:
    names = [each.name for each in wanted if each.name in pins] or list(pins)
    listed = ", ".join(
        f"{name} {pins[name]}{'' if is_well_known(name) else ' (not a well-known package)'}"
        for name in names
    )
    others = len(pins.keys() - names)
    needed = f", with {counted(others, 'other package')}" if others else ""
    return f"Installed {listed}{needed}."
