"""The variables that a follow-up begins with, which are kept so that it can be done again."""

from collections.abc import Sequence
from contextlib import suppress

from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.events import Logged, Nudged, StepStarted, VariablesKept
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.jobs import RestoreVariables, SaveVariables
from desktop_agent_sandbox.protocol.text import some_of

SECONDS = 60.0


def last_kept(log: Sequence[Logged]) -> VariablesKept | None:
    """The variables as they stand at the end of this log, if they were kept."""
    for event in (logged.event for logged in reversed(log)):
        if isinstance(event, VariablesKept | StepStarted):
            return event if isinstance(event, VariablesKept) else None
    return None


def keep(run: RunContext) -> None:
    """The host stores what the sandbox gives, and never unpickles it."""
    # Without them, a branch loads its data again.
    with suppress(Problem, OSError):
        parts = run.sandbox.ask(SaveVariables(), SECONDS, run.cancel)
        run.recorder.record(VariablesKept(tuple(run.recorder.store(p, ".pickle") for p in parts)))


def restore(run: RunContext, kept: VariablesKept) -> None:
    """The model is told of those that could not be brought back."""
    recorder = run.recorder
    recorder.progress("Bringing back the variables…")
    try:
        parts = [recorder.blob(name).read_bytes() for name in kept.blobs]
        lost = run.sandbox.ask(RestoreVariables(parts), SECONDS, run.cancel)
    except (Problem, OSError):
        recorder.record(Nudged(prompt("variables_gone")))
        return
    if names := Gate(run.settings).names_in_code(lost, recorder.conversation):
        recorder.record(Nudged(prompt("variables_lost", names=some_of(names))))
