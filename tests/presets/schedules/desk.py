"""Stand-ins for the system's programs, so that no test reaches a real scheduler or desktop."""

import os
import shlex
import shutil
import subprocess
from functools import partial

from tests.marks import WINDOWS

CRONTAB = """
if [ -e "$DESK/refusal" ]; then cat "$DESK/refusal" >&2; exit 1; fi
if [ "$1" = - ]; then cat >"$DESK/table"
elif [ -e "$DESK/table" ]; then cat "$DESK/table"
else echo 'no crontab for you' >&2; exit 1; fi
"""
RECORDER = """
printf '%s\\0' "$@" >>"$DESK/$(basename "$0").calls"; printf '\\1' >>"$DESK/$(basename "$0").calls"
if [ "$1" = /Create ]; then cp "$6" "$DESK/task.xml"; fi
"""
RECORDED = ("systemctl", "launchctl", "schtasks", "notify-send", "osascript")


class Desk:
    def __init__(self, root, monkeypatch):
        self.root = root
        self.table = root / "table"
        root.mkdir()
        for name, script in {"crontab": CRONTAB, **dict.fromkeys(RECORDED, RECORDER)}.items():
            (root / name).write_text(f"#!/bin/sh\nDESK={shlex.quote(str(root))}{script}")
            (root / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{root}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("XDG_CONFIG_HOME", str(root / "config"))
        monkeypatch.setenv("DESKTOP_AGENT_SCHEDULER", "cron")
        if WINDOWS:
            (root / "crontab.cmd").touch()
            monkeypatch.setattr(subprocess, "run", partial(self._without_a_shell, subprocess.run))

    def _without_a_shell(self, run, command, *more, **options):
        """What the scripts above do, for this process alone."""
        program, *arguments = command
        done = partial(subprocess.CompletedProcess, command, stdout=b"", stderr=b"")
        if program == "powershell":
            program = "notify-send"
            arguments = [options["env"][name] for name in ("NOTICE_TITLE", "NOTICE_BODY")]
        if program in RECORDED:
            with (self.root / f"{program}.calls").open("a", encoding="utf-8") as calls:
                calls.write("".join(f"{each}\0" for each in arguments) + "\1")
            if arguments[0] == "/Create":
                shutil.copy(arguments[5], self.root / "task.xml")
            return done(0)
        if program != "crontab":
            return run(command, *more, **options)
        if (self.root / "refusal").exists():
            return done(1, stderr=(self.root / "refusal").read_bytes())
        if arguments == ["-"]:
            self.table.write_bytes(options["input"])
        return done(0, stdout=self.table.read_bytes() if self.table.exists() else b"")

    def calls(self, program):
        file = self.root / f"{program}.calls"
        calls = file.read_text("utf-8").split("\1")[:-1] if file.exists() else []
        return [call.split("\0")[:-1] for call in calls]

    def notices(self):
        return [" ".join(call[-2:]) for call in self.calls("notify-send") + self.calls("osascript")]

    def cron_commands(self):
        lines = self.table.read_text(errors="replace").splitlines()
        return [line.split(" ", 5)[5] for line in lines if "desktop-agent-" in line]
