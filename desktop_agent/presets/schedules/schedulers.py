"""The systems' schedulers. Each adds or removes one entry, and touches no other."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Protocol, get_args

from filelock import FileLock

from desktop_agent.presets.schedules.store import SchedulerName
from desktop_agent.presets.schedules.waking import SchedulerEntry
from desktop_agent.problems import Problem
from desktop_agent.settings import Places

ANSWER_SECONDS = 30
CHOICE_VARIABLE = "DESKTOP_AGENT_SCHEDULER"


class Scheduler(Protocol):
    def add(self, entry: SchedulerEntry) -> None: ...

    def remove(self, name: str) -> None:
        """An entry that is not there is no error."""


def choose_scheduler() -> SchedulerName:
    names: tuple[SchedulerName, ...] = get_args(SchedulerName)
    if chosen := os.environ.get(CHOICE_VARIABLE):
        if name := next((name for name in names if name == chosen), None):
            return name
        raise Problem(f"{CHOICE_VARIABLE} is {chosen!r}.", f"Set it to one of {', '.join(names)}.")
    if sys.platform == "win32":
        return "schtasks"
    if sys.platform == "darwin":
        return "launchd"
    if (
        shutil.which("systemctl")
        and _call("systemctl", "--user", "show-environment").returncode == 0
    ):
        return "systemd"
    if shutil.which("crontab"):
        return "cron"
    raise Problem(
        "This computer has no scheduler: neither a systemd user session nor cron.",
        "Install the package cron (on some systems, cronie), and schedule the preset again.",
    )


def add(scheduler: SchedulerName, entry: SchedulerEntry) -> None:
    with _using(scheduler) as chosen:
        chosen.add(entry)


def remove(scheduler: SchedulerName, name: str) -> None:
    with _using(scheduler) as chosen:
        chosen.remove(name)


@contextmanager
def _using(scheduler: SchedulerName) -> Iterator[Scheduler]:
    known: dict[SchedulerName, Scheduler] = {
        "cron": Cron(),
        "systemd": Systemd(),
        "launchd": Launchd(),
        "schtasks": TaskScheduler(),
    }
    try:
        # The cache is the one place that all of a user's homes share, as they do the scheduler.
        with FileLock(Places.find().cache / "scheduler.lock"):
            yield known[scheduler]
    except OSError as error:
        raise Problem(
            f"The scheduler's entry cannot be changed: {error}.",
            "Check that the disk has room and that you may write there.",
        ) from error


class Cron:
    def add(self, entry: SchedulerEntry) -> None:
        minutes = "*" if entry.every == 1 else ",".join(map(str, _minutes(entry)))
        command = " ".join(map(_cron_word, entry.command))
        self._put(entry.name, f"{minutes} * * * * {command} >/dev/null 2>&1 # {entry.name}\n")

    def remove(self, name: str) -> None:
        if shutil.which("crontab"):
            self._put(name, "")

    def _put(self, name: str, line: str) -> None:
        listed = _call("crontab", "-l")
        # Any other failure must not pass for an empty table, which would then be written back.
        if listed.returncode and not re.search(rb"no crontab|No such file", listed.stderr):
            raise _refusal(listed)
        lines = listed.stdout.removesuffix(b"\n").split(b"\n") if listed.stdout else []
        others = [old for old in lines if not old.rstrip().endswith(f" # {name}".encode())]
        if line or others != lines:
            _must("crontab", "-", given=b"\n".join([*others, line.encode()]))


class Systemd:
    def add(self, entry: SchedulerEntry) -> None:
        service, timer = self._files(entry.name)
        service.parent.mkdir(parents=True, exist_ok=True)
        # systemd refuses a program whose own path has a quote in it. The colon keeps $ as it is.
        command = " ".join(map(_systemd_word, entry.command))
        about = "[Unit]\nDescription=A schedule of Desktop Agent\n\n"
        # 127 means that the app has been uninstalled, which is no failure to report each minute.
        service.write_text(
            f"{about}[Service]\nType=oneshot\nSuccessExitStatus=127\n"
            f"ExecStart=:/usr/bin/env {command}\n"
        )
        timer.write_text(
            f"{about}[Timer]\nOnCalendar=*:{entry.first}/{entry.every}\nAccuracySec=1s\n"
            "Persistent=true\n\n[Install]\nWantedBy=timers.target\n"
        )
        _must("systemctl", "--user", "daemon-reload")
        _must("systemctl", "--user", "enable", "--now", timer.name)

    def remove(self, name: str) -> None:
        service, timer = self._files(name)
        # This fails where there is no session, and then no timer runs that would need stopping.
        _call("systemctl", "--user", "disable", "--now", timer.name)
        for file in (timer.parent / "timers.target.wants" / timer.name, timer, service):
            file.unlink(missing_ok=True)
        _call("systemctl", "--user", "daemon-reload")

    def _files(self, name: str) -> tuple[Path, Path]:
        units = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd/user")
        return units / f"{name}.service", units / f"{name}.timer"


class Launchd:
    def add(self, entry: SchedulerEntry) -> None:
        agent = {
            "Label": entry.name,
            "ProgramArguments": entry.command,
            "StartCalendarInterval": [{"Minute": minute} for minute in _minutes(entry)],
            "RunAtLoad": True,
        }
        file = self._file(entry.name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(plistlib.dumps(agent))
        _must("launchctl", "load", str(file))
        # That can report success after it has failed.
        if _call("launchctl", "list", entry.name).returncode:
            file.unlink()
            raise Problem(
                "The system's scheduler (launchctl) did not take the schedule.",
                "Allow Desktop Agent under System Settings › General › Login Items, and try again.",
            )

    def remove(self, name: str) -> None:
        # The file goes first, because the next call ends an agent that is removing itself.
        self._file(name).unlink(missing_ok=True)
        _call("launchctl", "remove", name)

    def _file(self, name: str) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"


class TaskScheduler:
    DEFINITION = """<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>A schedule of Desktop Agent</Description></RegistrationInfo>
  <Triggers><TimeTrigger>
    <Repetition><Interval>PT{every}M</Interval></Repetition>
    <StartBoundary>2020-01-01T00:{first:02}:00</StartBoundary>
  </TimeTrigger></Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <StartWhenAvailable>true</StartWhenAvailable>
  </Settings>
  <Actions><Exec><Command>"{program}"</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""

    def add(self, entry: SchedulerEntry) -> None:
        program, *arguments = entry.command
        # Windows would put a variable's value in place of such a name, and has no escape for it.
        for variable in re.findall(r"(?=%([^%]+)%)", " ".join(entry.command)):
            if variable in os.environ:
                raise Problem(
                    f"Task Scheduler cannot use a path with %{variable}% in it.",
                    "Keep the app and its data in folders with plainer names.",
                )
        definition = self.DEFINITION.format(
            every=entry.every,
            first=entry.first,
            program=escape(program),
            arguments=escape(subprocess.list2cmdline(arguments)),
        )
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "task.xml")
            file.write_text(definition, "utf-16")
            _must("schtasks", "/Create", "/F", "/TN", entry.name, "/XML", str(file))

    def remove(self, name: str) -> None:
        if _call("schtasks", "/Query", "/TN", name).returncode == 0:
            _must("schtasks", "/Delete", "/F", "/TN", name)


def _minutes(entry: SchedulerEntry) -> range:
    return range(entry.first, 60, entry.every)


def _cron_word(word: str) -> str:
    if word.isascii() and word.isprintable() and not re.search(r"[%\\]", word):
        return shlex.quote(word)
    # Cron reads % and line ends before the shell does, and crons differ on how to escape them.
    spelled = _spelled(word, "\\{:03o}")
    return f"\"$(printf '{spelled}')\""


def _systemd_word(word: str) -> str:
    return '"' + _spelled(word.replace("%", "%%"), "\\x{:02x}", also=b"%") + '"'


def _spelled(word: str, form: str, also: bytes = b"") -> str:
    """With a number in place of each byte that could mean anything to a scheduler or a shell."""
    plain = b"/._- " + also
    return "".join(
        chr(byte) if bytes([byte]).isalnum() or byte in plain else form.format(byte)
        for byte in os.fsencode(word)
    )


def _call(*command: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command,
            input=given,
            capture_output=True,
            timeout=ANSWER_SECONDS,
            env=os.environ | {"LC_ALL": "C"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, b"", type(error).__name__.encode())


def _must(*command: str, given: bytes = b"") -> None:
    if (done := _call(*command, given=given)).returncode:
        raise _refusal(done)


def _refusal(done: subprocess.CompletedProcess[bytes]) -> Problem:
    said = " ".join((done.stderr or done.stdout).decode(errors="replace").split()).rstrip(".")
    return Problem(
        f"The system's scheduler ({done.args[0]}) refused: {said}.",
        "Check that you may schedule jobs on this computer, or ask whoever looks after it.",
    )
