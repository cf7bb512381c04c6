"""Asking the person: for consent, or for what only they know."""

from collections.abc import Callable

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.events import ALLOW, REFUSE, Asked, ConsentKind, Replied
from desktop_agent.history.recorder import Recorder
from desktop_agent.history.transcript import consents
from desktop_agent.policy import load_policy
from desktop_agent.settings import Consent

# Waits for the reply, and raises `Cancelled` at Stop. None: the person gave none.
Ask = Callable[[Asked, Cancel], str | None]


class Person(Struct, frozen=True):
    """Whoever a run works for."""

    allows: Consent = Consent()
    # None: there is nobody to ask, so nothing more is allowed.
    ask: Ask | None = None


NOBODY = Person()


class Asker:
    """The way in which a run and its sub-agents ask the person. It logs each question and reply."""

    def __init__(self, person: Person, recorder: Recorder, cancel: Cancel) -> None:
        self._person = person
        self._recorder = recorder
        self._cancel = cancel
        # A question of the model's to which no reply came. The run cannot go on without it.
        self.unanswered: Asked | None = None

    @property
    def attended(self) -> bool:
        return self._person.ask is not None

    @property
    def online(self) -> bool:
        return bool(self.decided("network"))

    @property
    def connections(self) -> tuple[str, ...]:
        return self._person.allows.connections

    def question(self, text: str, choices: tuple[str, ...]) -> str | None:
        asked = Asked("question", text, choices)
        reply = self._put(asked)
        if reply is None:
            self.unanswered = asked
        return reply

    def decided(self, kind: ConsentKind, subject: str = "") -> bool | None:
        """What the person has said in advance or in this run. None if they have not said."""
        if kind == "network" and not load_policy().network:
            return False
        allows = self._person.allows
        in_advance = {
            "install": allows.install or subject in allows.packages,
            "network": allows.network,
            "tool": subject in allows.tools,
        }
        if in_advance[kind]:
            return True
        this_run = [logged for logged in self._recorder.logged if logged.run == self._recorder.run]
        return consents(this_run).get((kind, subject))

    def allows(self, kind: ConsentKind, subject: str, text: str, warning: str = "") -> bool:
        """Asks at most once in a run. `subject` is the package or the tool, if there is one."""
        if (decided := self.decided(kind, subject)) is not None:
            return decided
        return self._put(Asked(kind, text, (ALLOW, REFUSE), subject, warning)) == ALLOW

    def _put(self, asked: Asked) -> str | None:
        if self._person.ask is None:
            return None
        self._recorder.record(asked)
        reply = self._person.ask(asked, self._cancel)
        if reply is not None:
            self._recorder.record(Replied(reply))
        return reply
