"""A task's sandbox: one warm kernel, which comes back by itself after any fault."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar, cast

import msgspec
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, Cancelled, Progress, no_progress
from desktop_agent.engines.contract import Engine, EngineError, Mount, Network
from desktop_agent.engines.packages.additions import Additions
from desktop_agent.engines.session import notices
from desktop_agent.engines.session.disk import DiskWatch
from desktop_agent.engines.session.link import Link, LinkLost
from desktop_agent.problems import Problem
from desktop_agent.settings import SandboxLimits
from desktop_agent_sandbox.protocol.jobs import Job
from desktop_agent_sandbox.protocol.messages import (
    GRACE_SECONDS,
    MAX_LIVE_CHARACTERS,
    MAX_OUTPUT_BYTES,
    Finished,
    Granted,
    Interrupt,
    KernelLost,
    Live,
    Ready,
    Request,
    RunStep,
    Wanted,
)
from desktop_agent_sandbox.protocol.queries import Objects, Query
from desktop_agent_sandbox.protocol.steps import Environment, Language, Status, StepOutput

T = TypeVar("T")
# Serves code that waits for packages. Gives what the code is told, or raises that as a `Problem`.
Grant = Callable[[Sequence[str], Additions], str]
# The same for code that waits for data. It is given a folder that the sandbox can read.
Serve = Callable[[Query | Objects, Path], str]

TICK_SECONDS = 0.05
# Rootless Podman may first copy the whole image, which can take minutes.
START_SECONDS = 300
# After this the supervisor itself is taken to be stuck, and the whole sandbox is ended.
PATIENCE_SECONDS = GRACE_SECONDS + 0.8


def _grant_nothing(requirements: Sequence[str], additions: Additions) -> str:
    raise Problem("Nothing can be installed here.")


def _serve_nothing(request: Query | Objects, added: Path) -> str:
    raise Problem("No connection can be used here.")


class Sandbox:
    """Any thread may call any method. Steps and jobs take turns."""

    def __init__(self, engine: Engine, mounts: Sequence[Mount], limits: SandboxLimits) -> None:
        self._engine = engine
        self.cache = engine.cache
        self._mounts = tuple(mounts)
        self._limits = limits
        self._disk = DiskWatch(limits.disk_mb << 20)
        self._turn = threading.Lock()
        self._closed = Cancel()
        self._link: Link | None = None
        self._environment: Environment | None = None
        self._additions: Additions | None = None
        # What was added before the last restart.
        self._pins: dict[str, str] = {}
        self._network: Network = "none"
        self._network_variables: dict[str, str] = {}
        self._has_variables = False
        # Variables were lost, and no step's notice has said so yet.
        self._loss_untold = False
        # Whether steps meet tables under the names that a model is told in structure mode.
        self.sure_names = False

    @contextmanager
    def naming(self, sure_names: bool) -> Iterator[None]:
        """For code that was written for other names than its caller's."""
        before, self.sure_names = self.sure_names, sure_names
        try:
            yield
        finally:
            self.sure_names = before

    @property
    def engine(self) -> Engine:
        return self._engine

    @property
    def mounts(self) -> tuple[Mount, ...]:
        return self._mounts

    @property
    def limits(self) -> SandboxLimits:
        return self._limits

    @property
    def offered(self) -> list[str]:
        """The names of the libraries that code can count on."""
        return [*(self._environment.packages if self._environment else ()), *self.added]

    @property
    def added(self) -> dict[str, str]:
        """The version of each package that has been added to its own."""
        return self._pins | (self._additions.pins if self._additions else {})

    def add_packages(self, pins: Mapping[str, str], progress: Progress, cancel: Cancel) -> None:
        """Adds exactly these, and asks nobody. Raises `Problem`, or `Cancelled`."""
        if pins:
            with self._taking_turn(cancel):
                self._connect(cancel)
                assert self._additions
                self._additions.add(pins, progress, cancel)

    def set_online(self, online: bool, cancel: Cancel) -> bool:
        """Returns whether the variables are kept. If not, the caller has to say so."""
        if online == (self._network != "none"):
            return True
        from desktop_agent.engines.session.network import network_variables

        with self._taking_turn(cancel):
            network: Network = "own" if online else "none"
            self._network_variables = network_variables() if online else {}
            if self._link and not self._link.switch_network(network):
                self._disconnect()
            self._network = network
            lost, self._loss_untold = self._loss_untold, False
        return not lost

    def start(self, cancel: Cancel) -> Environment:
        """Returns once the kernel answers. It then imports pandas and matplotlib by itself."""
        if environment := self._environment:
            return environment
        with self._taking_turn(cancel):
            return self._connect(cancel)[1]

    def run(
        self,
        language: Language,
        code: str,
        timeout: float,
        cancel: Cancel,
        on_output: Callable[[str], None],
        grant: Grant = _grant_nothing,
        serve: Serve = _serve_nothing,
    ) -> StepOutput:
        """Whatever the code does is a result. Raises `EngineError` if no sandbox can start."""
        try:
            with self._taking_turn(cancel):
                link, _ = self._connect(cancel)
                earlier = notices.LOST_EARLIER if self._loss_untold else ""
                self._has_variables, self._loss_untold = True, False
                step = RunStep(language, code, self._network_variables, self.sure_names)
                output = self._exchange(link, step, timeout, cancel, on_output, grant, serve).output
                notice = notices.step_notice(output, self._limits, timeout, self._loss_untold)
                self._loss_untold = False
        except Cancelled:
            return StepOutput("stopped", notice="The step was stopped before it began.")
        return replace(
            output,
            stdout=_capped(output.stdout),
            stderr=_capped(output.stderr),
            value=_capped(output.value),
            notice=f"{earlier} {notice}".strip(),
        )

    def ask(self, job: Job[T], timeout: float, cancel: Cancel, grant: Grant = _grant_nothing) -> T:
        """Runs one of the app's own jobs in the guest. Raises `Problem`, or `Cancelled`."""
        with self._taking_turn(cancel):
            link, _ = self._connect(cancel)
            finished = self._exchange(
                link, cast(Request, job), timeout, cancel, lambda text: None, grant
            )
        cancel.check()
        output = finished.output
        if output.status == "ok":
            try:
                return job.decode_result(finished.reply)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise Problem(
                    "The sandbox gave an answer that the app cannot read.", "Try again."
                ) from error
        cause = notices.what_happened(output.status, self._limits, timeout)
        if not cause and output.error:
            cause = f"{output.error.type}: {output.error.message}"[:500]
        raise Problem(
            f"Reading in the sandbox did not finish. {cause}",
            "Check that the file opens in its own program. If it is very large, raise the "
            "sandbox's limits in Settings.",
        )

    def close(self) -> None:
        """Ends a step that is running, too. The sandbox cannot be used again."""
        self._closed.set()
        with self._turn:
            self._disconnect(idle=True)

    @contextmanager
    def _taking_turn(self, cancel: Cancel) -> Iterator[None]:
        while not self._turn.acquire(timeout=TICK_SECONDS):
            cancel.check()
        try:
            self._check(cancel)
            yield
        finally:
            self._turn.release()

    def _check(self, cancel: Cancel) -> None:
        if self._closed.is_set() or cancel.is_set():
            raise Cancelled

    def _connect(self, cancel: Cancel) -> tuple[Link, Environment]:
        self._catch_up()
        if not self._link:
            either = Cancel()
            with cancel.waking(either.set), self._closed.waking(either.set):
                self._engine.prepare(no_progress, either)
            self._link = Link(self._engine, self._mounts, self._limits, self._network)
        link, deadline = self._link, time.monotonic() + START_SECONDS
        try:
            while not self._environment:
                self._check(cancel)
                if isinstance(message := link.receive(TICK_SECONDS), Ready):
                    self._additions = Additions(
                        self._engine.cache, message.platform, link.spill.packages
                    )
                    self._environment = message.environment
                    # One that can no longer be had is asked for again when code imports it.
                    with suppress(Problem):
                        self._additions.add(self._pins, no_progress, cancel)
                elif time.monotonic() > deadline:
                    raise LinkLost
        except LinkLost:
            self._disconnect()
            raise EngineError(
                f"The sandbox did not start in {self._engine.name}. {link.last_words()[-600:]}",
                "Run “desktop-agent doctor”. If you lowered the sandbox's limits, raise them.",
            ) from None
        return link, self._environment

    def _catch_up(self) -> None:
        """Learn of a death that came while nobody was waiting."""
        try:
            while self._link and self._environment and (message := self._link.receive(0)):
                if not isinstance(message, KernelLost):
                    raise LinkLost
                self._lose_variables()
        except LinkLost:
            self._disconnect()

    def _exchange(
        self,
        link: Link,
        request: Request,
        timeout: float,
        cancel: Cancel,
        on_output: Callable[[str], None],
        grant: Grant = _grant_nothing,
        serve: Serve = _serve_nothing,
    ) -> Finished:
        writable = [mount.source for mount in self._mounts if mount.writable]
        self._disk.begin_step([*writable, link.spill.scratch])
        deadline, give_up = time.monotonic() + timeout, math.inf
        reason: Status | None = None
        link.send(request)
        try:
            while not isinstance(message := link.receive(TICK_SECONDS), Finished):
                if isinstance(message, Live):
                    on_output(message.text[-MAX_LIVE_CHARACTERS:])
                elif isinstance(message, KernelLost):
                    self._lose_variables()
                elif isinstance(message, Wanted) and not reason:
                    paused = time.monotonic()
                    self._answer(link, message, grant, serve)
                    # A query's time is the step's own.
                    deadline += 0 if message.request else time.monotonic() - paused
                if self._closed.is_set() or time.monotonic() > give_up:
                    raise LinkLost
                if not reason and (reason := self._reason_to_end(deadline, cancel)):
                    link.send(Interrupt())
                    give_up = time.monotonic() + PATIENCE_SECONDS
        except LinkLost:
            self._disconnect()
            return Finished(
                StepOutput(reason or ("stopped" if self._closed.is_set() else "crashed"))
            )
        except BaseException:
            # The request's answer would otherwise be taken for the next one's.
            self._disconnect()
            raise
        output = message.output
        if reason:
            output = replace(output, status=reason)
        elif self._disk.is_exceeded():
            output = replace(output, status="disk_full")
        elif output.status in ("stopped", "timeout"):
            # Only the host stops a step. This is code that raised KeyboardInterrupt itself.
            output = replace(output, status="error")
        return replace(message, output=output)

    def _answer(self, link: Link, wanted: Wanted, grant: Grant, serve: Serve) -> None:
        assert self._additions
        try:
            if wanted.request:
                text = serve(wanted.request, link.spill.added)
            else:
                text = grant(wanted.requirements, self._additions)
            link.send(Granted(wanted.ticket, True, text))
        except Problem as problem:
            link.send(Granted(wanted.ticket, False, str(problem)))
        except Cancelled:
            # With no answer, the code stays where it is until the interrupt reaches it.
            return

    def _reason_to_end(self, deadline: float, cancel: Cancel) -> Status | None:
        if cancel.is_set():
            return "stopped"
        if time.monotonic() > deadline:
            return "timeout"
        return "disk_full" if self._disk.is_exceeded() else None

    def _lose_variables(self) -> None:
        self._loss_untold |= self._has_variables
        self._has_variables = False

    def _disconnect(self, idle: bool = False) -> None:
        link, self._link, self._environment = self._link, None, None
        self._pins, self._additions = self.added, None
        self._lose_variables()
        if link:
            link.close(idle)


def _capped(text: str) -> str:
    """The supervisor has cut it already, but nothing from the guest is taken on trust."""
    half = MAX_OUTPUT_BYTES // 2 + 100
    return text if len(text) <= 2 * half else f"{text[:half]}\n[… cut …]\n{text[-half:]}"
