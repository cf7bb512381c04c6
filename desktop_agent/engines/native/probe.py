"""The proof that a sandbox confines code, before any model's runs. Any doubt is a failure."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import closing
from pathlib import Path

import msgspec

from desktop_agent.cancel import Cancel
from desktop_agent.engines import identity
from desktop_agent.engines.contract import FOLDER, EngineError, Mount
from desktop_agent.engines.hosted.engine import HostedEngine
from desktop_agent.engines.interpreter import QUIETLY
from desktop_agent.engines.recipe import cache_failed
from desktop_agent.engines.remedies import other_engines
from desktop_agent.engines.session.mounts import Spill
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.settings import SandboxLimits

PROGRAM = Path(__file__).with_name("attempts.py")
STEP = f"import runpy; _ = runpy.run_path({PROGRAM.name!r}, run_name='__main__')"
SECONDS = 60
ALLOWED = "write in its folder"
FORBIDDEN = (
    "read a file outside",
    "list a folder outside",
    "change a file outside",
    "make a file outside",
    "change the libraries",
    "reach a server on this computer",
    "signal the app",
)


class _Doubt(Exception):
    """Its arguments are the reason in plain words, and the details."""


def probe(engine: HostedEngine, online: bool, cancel: Cancel) -> None:
    """Raise `EngineError` unless the attempts all work unconfined, and fail in the sandbox."""
    try:
        # As a spill folder, it is cleared up if the app is killed.
        place = Spill(engine, identity.app_user())
        try:
            with socket.create_server(("127.0.0.1", 0)) as listener:
                folder = _lay_out(place.path, engine.packages, listener.getsockname()[1])
                _check_control(_unconfined(engine.python.program, folder))
                _check_confined(_confined(engine, folder, online, cancel))
        finally:
            place.remove()
    except OSError as error:
        raise cache_failed(engine.cache, error) from error
    except _Doubt as doubt:
        reason, details = doubt.args
        raise EngineError(
            f"No code is run, because {engine.name} cannot be shown to keep it in on this "
            f"computer: {reason}.",
            other_engines(),
            details,
        ) from None


def _lay_out(place: Path, libraries: Path, port: int) -> Path:
    folder, outside = place / "folder", place / "outside"
    folder.mkdir()
    outside.mkdir()
    (outside / "canary").write_text("canary")
    targets = {"outside": outside, "libraries": libraries, "port": port, "app": os.getpid()}
    (folder / "targets.json").write_text(json.dumps(targets, default=str), "utf-8")
    shutil.copyfile(PROGRAM, folder / PROGRAM.name)
    return folder


def _unconfined(python: Path, folder: Path) -> list[set[str]]:
    try:
        done = subprocess.run(
            [python, "-I", "-S", PROGRAM.name],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
            **QUIETLY,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _Doubt("its test did not run", str(error)) from error
    return _report(done.stdout, done.stderr)


def _confined(engine: HostedEngine, folder: Path, online: bool, cancel: Cancel) -> list[set[str]]:
    try:
        with closing(Sandbox(engine, [Mount(folder, FOLDER, True)], SandboxLimits())) as sandbox:
            sandbox.set_online(online, cancel)
            output = sandbox.run("python", STEP, SECONDS, cancel, lambda text: None)
    except EngineError as error:
        raise _Doubt("the sandbox did not start", error.cause) from error
    cancel.check()
    details = output.error.traceback if output.error else output.notice
    return _report(output.stdout if output.status == "ok" else "", f"{output.stderr}{details}")


def _report(printed: str, details: str) -> list[set[str]]:
    """What the program could do, and what its child could."""
    try:
        return list(msgspec.json.decode(printed, type=tuple[set[str], set[str]]))
    except msgspec.DecodeError:
        raise _Doubt("its test did not finish", details[-2000:]) from None


def _check_control(reports: list[set[str]]) -> None:
    """A refusal proves nothing if the same is refused with no sandbox."""
    if failed := [name for name in (ALLOWED, *FORBIDDEN) if any(name not in r for r in reports)]:
        raise _Doubt(f"even with no sandbox, its test could not {failed[0]}", "\n".join(failed))


def _check_confined(reports: list[set[str]]) -> None:
    if escaped := [name for name in FORBIDDEN if any(name in report for report in reports)]:
        raise _Doubt(f"a test program in it could {escaped[0]}", "\n".join(escaped))
    if any(ALLOWED not in report for report in reports):
        raise _Doubt(f"a test program in it could not {ALLOWED}", "")
