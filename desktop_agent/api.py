"""The public Python API. Import it from `desktop_agent`; docs/python-api.md describes it."""

import os
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.checks.assertions import Assertion
from desktop_agent.connections.secrets import refuse_password
from desktop_agent.events import Asked, Live, Logged, as_json
from desktop_agent.history.recorder import Listener
from desktop_agent.models.providers import chosen_settings
from desktop_agent.problems import Problem
from desktop_agent.runs.agent_tools import Agent, without_a_model
from desktop_agent.runs.available_tools import AvailableTools, ToolChoice
from desktop_agent.runs.task import RunSummary
from desktop_agent.service import Service
from desktop_agent.settings import ApplyChoice, Consent, Privacy, Settings
from desktop_agent.tools.functions import Folder, tool
from desktop_agent.tools.person import Person

__all__ = ["Agent", "Folder", "Problem", "Result", "Run", "run", "tool"]

Result = RunSummary


class Run:
    """A run that is under way. Iterating gives its events, as `--json` prints them."""

    def __init__(self, work: Callable[[Listener, Cancel], Result]) -> None:
        self._cancel = Cancel()
        self._events: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._result: Future[Result] = Future()
        threading.Thread(target=self._work, args=(work,), name="run").start()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        while (event := self._stopping_at_interrupt(self._events.get)) is not None:
            yield event
        # For whoever iterates next.
        self._events.put(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
        self._result.exception()

    def result(self) -> Result:
        """Waits for the end. A run that fails has a result too, with its `reason`."""
        result: Result = self._stopping_at_interrupt(self._result.result)
        return result

    def stop(self) -> None:
        self._cancel.set()

    def _stopping_at_interrupt(self, wait: Callable[[], Any]) -> Any:
        try:
            return wait()
        except KeyboardInterrupt:
            self.stop()
            raise

    def _work(self, work: Callable[[Listener, Cancel], Result]) -> None:
        try:
            self._result.set_result(work(self._listen, self._cancel))
        except BaseException as error:
            self._result.set_exception(error)
        finally:
            self._events.put(None)

    def _listen(self, update: Logged | Live) -> None:
        if isinstance(update, Logged):
            self._events.put(as_json(update))


def run(
    request: str,
    folder: str | os.PathLike[str] | None = None,
    *,
    model: str = "",
    api_base: str = "",
    tools: Sequence[ToolChoice] | None = None,
    checks: Sequence[Assertion] = (),
    apply: ApplyChoice | None = None,
    privacy: Privacy | None = None,
    max_steps: int | None = None,
    max_messages: int | None = None,
    max_cost: float | None = None,
    allow_install: bool = False,
    allow_network: bool = False,
    ask: Callable[[str, tuple[str, ...]], str | None] | None = None,
    connections: Sequence[str] = (),
    allow_secret: bool = False,
) -> Run:
    """Start a task. What is not given comes from the settings. A wrong call raises `Problem`."""
    if not request.strip():
        raise Problem("The task is empty.", "Say what you want done.")
    if any(isinstance(given, str) for given in (tools, checks, connections)):
        raise Problem(
            "`tools`, `checks` and `connections` each take a list.", "Put the text in one."
        )
    if folder is None and not connections:
        raise Problem("The task has no folder and no connection.", "Give it one or both.")
    if not allow_secret:
        refuse_password(request, "allow_secret=True")
    service = Service()
    try:
        service.recover()
        limits = {"max_steps": max_steps, "max_messages": max_messages, "max_cost": max_cost}
        choices = {"model": model, "api_base": api_base, "apply": apply, "privacy": privacy}
        given = {name: choice or None for name, choice in choices.items()} | limits
        settings = _validated(chosen_settings(service.settings, given))
        names = tuple(service.connections.get(name).name for name in connections)
        where = service.connections.folder(names[0]) if folder is None else Path(folder)
        task = service.new_task(where)
        # To hand a tool to a run is to consent to it.
        available = AvailableTools(service.places, settings, task.folder, without_a_model)
        allows = Consent(allow_install, allow_network, tuple(available.names_in(tools or ())))
        allows |= Consent(connections=names)
        if privacy:
            task.choose_privacy(privacy)
        ruling = task.next_privacy(settings.privacy, task.selection)
        settings = replace(settings, privacy=ruling.privacy)
    except BaseException:
        service.close()
        raise
    person = Person(allows, ask and partial(_answer, ask))

    def work(listen: Listener, cancel: Cancel) -> Result:
        with closing(service):
            selection = task.selection
            return task.run(request, settings, selection, listen, cancel, checks, person, tools)

    return Run(work)


def _validated(settings: Settings) -> Settings:
    try:
        return msgspec.convert(msgspec.to_builtins(settings), Settings)
    except msgspec.ValidationError as error:
        raise Problem(f"An argument is wrong: {error}.", "Correct it.") from None


def _answer(
    ask: Callable[[str, tuple[str, ...]], str | None], asked: Asked, cancel: Cancel
) -> str | None:
    """A program gives consent by its arguments, so only the model's questions reach it."""
    return ask(asked.text, asked.choices) if asked.kind == "question" else None
