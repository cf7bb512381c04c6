"""A notice on the desktop. Where there is none, the notice in the app is what remains."""

import os
import subprocess
import sys
from contextlib import suppress
from html import escape

APP = "Desktop Agent"
BODY_LENGTH = 300
ANSWER_SECONDS = 20
# Both scripts are fixed. The words reach them as data.
APPLESCRIPT = """on run argv
display notification (item 3 of argv) with title (item 1 of argv) subtitle (item 2 of argv)
end run"""
POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; "
    "$icon = New-Object System.Windows.Forms.NotifyIcon; "
    "$icon.Icon = [System.Drawing.SystemIcons]::Warning; $icon.Visible = $true; "
    "$icon.ShowBalloonTip(10000, $env:NOTICE_TITLE, $env:NOTICE_BODY, 'Warning'); "
    "Start-Sleep 10; $icon.Dispose()"
)


def notify(title: str, body: str) -> None:
    title, body = _text(title), _text(body[:BODY_LENGTH])
    variables = {}
    if sys.platform == "win32":
        command = ["powershell", "-NoProfile", "-NonInteractive", "-Command", POWERSHELL]
        variables = {"NOTICE_TITLE": title, "NOTICE_BODY": body}
    elif sys.platform == "darwin":
        command = ["osascript", "-e", APPLESCRIPT, APP, title, body]
    else:
        # The body is read for backslash escapes, and then for markup.
        body = escape(body, quote=False).replace("\\", "\\\\")
        command = ["notify-send", f"--app-name={APP}", "--", title, body]
        # Under cron's plain locale it would refuse any text that is not ASCII.
        variables = {"LC_ALL": "C.UTF-8"}
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(
            command,
            input=b"",
            capture_output=True,
            timeout=ANSWER_SECONDS,
            env=os.environ | variables,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )


def _text(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)
