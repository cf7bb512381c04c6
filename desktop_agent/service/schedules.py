"""Scheduling presets, and doing what is due. The clock is always an argument."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.events import Live, Logged, RunEnded, RunStarted, ScriptUse
from desktop_agent.folder import check_folder, list_folder
from desktop_agent.history.log import Busy, Log
from desktop_agent.presets.parameters import folder_for, values_for
from desktop_agent.presets.schedules import deciding, desktop, schedulers, waking
from desktop_agent.presets.schedules.store import Notice, Schedule, Snapshot, State, Store
from desktop_agent.presets.schedules.timing import OnArrival, When
from desktop_agent.presets.store import same_name
from desktop_agent.problems import Problem
from desktop_agent.settings import ApplyChoice, ModelChoice
from desktop_agent_sandbox.protocol.text import counted, some_of

if TYPE_CHECKING:
    from desktop_agent.service import Service

CUT_OFF = "The run was cut off, as happens when the computer shuts down. Run it again."
NOT_APPLIED = "Nothing was applied."
ALREADY_CHANGED = "It works directly in the folder, so check what it has changed there."


class Schedules:
    def __init__(self, service: "Service", log: Log) -> None:
        self._service = service
        self._places = service.places
        self._log = log
        self._store = Store(service.places.data / "schedules")

    def all(self) -> list[Schedule]:
        return self._store.schedules()[0]

    def unreadable(self) -> list[Problem]:
        return self._store.schedules()[1]

    def get(self, name: str) -> Schedule | None:
        return next((each for each in self.all() if same_name(each.preset, name)), None)

    def set(
        self,
        name: str,
        when: When,
        now: datetime,
        folder: Path | None = None,
        values: Mapping[str, str] | None = None,
        apply: ApplyChoice = "new",
    ) -> Schedule:
        """In place of any that the preset has. Whatever is wrong is said now, and not at night."""
        preset = self._service.presets.get(name)
        folder = folder_for(preset, folder)
        check_folder(folder, self._places, preset.permissions.direct)
        values_for(preset, values or {}, folder)
        schedule = Schedule(
            id=secrets.token_hex(6),
            preset=preset.name,
            when=when,
            folder=str(folder),
            values=dict(values or {}),
            apply=apply,
            scheduler=schedulers.choose_scheduler(),
            environment=waking.environment_now(self._places),
        )
        self._check_consent(schedule)
        known = self._watched(schedule, when) if isinstance(when, OnArrival) else {}
        former = self.get(name)
        self._store.save(schedule)
        try:
            self._store.save_state(schedule, State(settled=now, known=known))
            schedulers.add(schedule.scheduler, waking.entry_for(when, self._store.file(schedule)))
            if former:
                self._drop(former)
        except BaseException:
            with suppress(Problem):
                self._drop(schedule)
            self._store.delete(schedule)
            raise
        return schedule

    def remove(self, name: str) -> bool:
        """False if the preset had no schedule."""
        found = [each for each in self.all() if same_name(each.preset, name)]
        for schedule in found:
            self._drop(schedule)
        return bool(found)

    def follow(self, old: str, new: str | None) -> None:
        """A preset has a new name, or with None is about to be deleted."""
        if new is None:
            self.remove(old)
        elif schedule := self.get(old):
            self._store.save(replace(schedule, preset=new))

    def notices(self, now: datetime) -> list[Notice]:
        """Newest first. It looks for missed runs itself, as the scheduler may be what is broken."""
        for schedule in self.all():
            state = self._store.state(schedule)
            if state and (state.running or deciding.missed(schedule.when, state, now)):
                with self._store.holding(schedule) as held:
                    if held:
                        self._catch_up(schedule, now)
        return self._store.notices()

    def mark_seen(self, notice: Notice) -> None:
        self._store.drop_notice(notice)

    def run_due(self, schedule: Schedule, now: datetime, cancel: Cancel) -> None:
        """What the system's scheduler calls. Nobody is watching, so a fault becomes a notice."""
        with self._store.holding(schedule) as held:
            if not held:
                return
            state = self._catch_up(schedule, now)
            if isinstance(schedule.when, OnArrival):
                self._watch(schedule, schedule.when, state, now, cancel)
            elif deciding.is_due(schedule.when, state, now):
                self._run(schedule, state, replace(state, settled=now), now, cancel)

    def _catch_up(self, schedule: Schedule, now: datetime) -> State:
        stored = self._store.state(schedule)
        state = stored or State(settled=now)
        if state.settled - now > timedelta(days=1):
            # The clock was wrong, and has been put right.
            state = replace(state, settled=now)
        if state.running:
            self._log.recover()
            self._tell(Notice(state.running, schedule.preset, "failed", now, CUT_OFF))
            state = replace(state, running="")
        if missed := deciding.missed(schedule.when, state, now):
            why = Problem(deciding.missed_reason(missed), "Run the preset now if you need it.")
            self._record_no_run(schedule, "missed", why, now)
            state = replace(state, settled=missed[-1])
        if state != stored:
            self._store.save_state(schedule, state)
        return state

    def _watch(
        self, schedule: Schedule, when: OnArrival, before: State, now: datetime, cancel: Cancel
    ) -> None:
        try:
            state = deciding.after_looking(before, self._watched(schedule, when), now)
        except Problem as problem:
            # Once, and not again every minute.
            if problem.cause != before.trouble:
                self._record_no_run(schedule, "failed", problem, now)
            state = replace(before, trouble=problem.cause)
        else:
            if arrived := deciding.arrived(state, now):
                folder = Path(schedule.folder)
                if deciding.any_from_outside(arrived, folder, self._log.read_folder(folder)):
                    self._run(schedule, state, deciding.taken_in(state), now, cancel)
                    return
                state = deciding.taken_in(state)
        if state != before:
            self._store.save_state(schedule, state)

    def _run(
        self, schedule: Schedule, before: State, after: State, now: datetime, cancel: Cancel
    ) -> None:
        def listen(update: Logged | Live) -> None:
            if isinstance(update, Logged) and isinstance(update.event, RunStarted):
                self._store.save_state(schedule, replace(after, running=update.run))

        try:
            self._check_consent(schedule)
            summary = self._service.presets.run(
                schedule.preset,
                Path(schedule.folder),
                schedule.values,
                schedule.apply,
                listen,
                cancel,
            )
        except Busy:
            # It stays due, and the next look tries again.
            after = before
        except Problem as problem:
            self._record_no_run(schedule, "failed", problem, now)
        else:
            if summary.outcome != "completed":
                reason = " ".join([summary.reason, *summary.remedies])
                self._tell(Notice(summary.run, schedule.preset, "failed", now, reason))
            elif summary.warnings:
                direct = self._log.starts(self._log.task_of(summary.run))[summary.run].direct
                reason = " ".join([ALREADY_CHANGED if direct else NOT_APPLIED, *summary.warnings])
                self._tell(Notice(summary.run, schedule.preset, "warning", now, reason))
            elif waiting := summary.waiting:
                reason = (
                    f"It left {counted(len(waiting), 'change')} for you: {some_of(waiting, 3)}."
                )
                self._tell(Notice(summary.run, schedule.preset, "waiting", now, reason))
        self._store.save_state(schedule, after)

    def _check_consent(self, schedule: Schedule) -> None:
        if (
            self._service.presets.get(schedule.preset).permissions.direct
            and schedule.apply != "all"
        ):
            raise Problem(
                f"“{schedule.preset}” works directly in the folder, where no change can wait.",
                "Let the schedule apply all changes, or let the preset work on a copy.",
            )

    def _watched(self, schedule: Schedule, when: OnArrival) -> Snapshot:
        listing = list_folder(Path(schedule.folder), self._places, direct=True)
        return deciding.snapshot(listing, when.pattern)

    def _record_no_run(
        self, schedule: Schedule, outcome: Literal["failed", "missed"], why: Problem, now: datetime
    ) -> None:
        task, run = secrets.token_hex(8), secrets.token_hex(4)
        use = ScriptUse(schedule.preset, schedule.values)
        start = RunStarted(schedule.preset, schedule.folder, ModelChoice(), script=use)
        # If the history itself is what is wrong, the notice must still go out.
        with suppress(Problem), self._log.claim(task):
            self._log.append(task, run, start)
            self._log.append(task, run, RunEnded(outcome, why.cause, (why.fix,) if why.fix else ()))
            self._service.presets.note_run(schedule.preset, run)
        self._tell(Notice(run, schedule.preset, outcome, now, str(why)))

    def _tell(self, notice: Notice) -> None:
        self._store.add_notice(notice)
        desktop.notify(notice.title, notice.reason)

    def _drop(self, schedule: Schedule) -> None:
        schedulers.remove(schedule.scheduler, waking.entry_name(self._store.file(schedule)))
        self._store.delete(schedule)
