"""What works on this computer, what does not, and the fix for each."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Literal

from msgspec import Struct

from desktop_agent.cancel import Cancel
from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.contract import FOLDER, Engine, EngineAbsent, EngineError, Mount
from desktop_agent.engines.fallback import Failure, FallbackMemory
from desktop_agent.engines.remedies import none_installed
from desktop_agent.engines.session.disk import RESERVE_BYTES
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.settings import ENGINE_NAMES, ENGINES, Places, SandboxLimits
from desktop_agent_sandbox.protocol.steps import Environment

State = Literal["ok", "warning", "problem"]

# The engines without mounts are probed as they are prepared, which goes further.
WALLS = """
import os
assert os.statvfs("/usr").f_flag & os.ST_RDONLY, "its system can be changed"
assert len(open("/proc/net/route").readlines()) <= 1, "it has a network"
"""
TRIAL = 'pd.DataFrame({"a": [1]}).to_csv("trial.csv")'
NEEDED_BYTES = 3 << 30


class Check(Struct, frozen=True):
    """One finding: what was looked at, how it is, and the fix."""

    name: str
    state: State
    detail: str
    fix: str = ""


def diagnose(places: Places, limits: SandboxLimits) -> list[Check]:
    """Check every engine and the disk. It takes some seconds, as it runs a real step in each.

    An engine that does not work is a problem only if no other does.
    """
    engines: dict[str, Engine] = {}
    errors: dict[str, EngineError] = {}
    for choice in ENGINES:
        try:
            engine = find_engine(choice, places)
            engines.setdefault(engine.name, engine)
        except EngineError as error:
            errors[ENGINE_NAMES[choice]] = error
    memory = FallbackMemory(places)
    checks = [
        check
        for engine in engines.values()
        for check in _examine(engine, limits, memory.failure_of(engine))
    ]
    for name, reason in errors.items():
        if not isinstance(reason, EngineAbsent):
            checks.append(_problem(name, reason))
    if not checks:
        checks.append(_problem("Sandbox", none_installed()))
    if any(check.name in engines and check.state != "problem" for check in checks):
        checks = [_softened(check) for check in checks]
    return [*checks, _disk(places.cache, limits)]


def _problem(name: str, error: EngineError) -> Check:
    return Check(name, "problem", error.cause, error.fix)


def _softened(check: Check) -> Check:
    return (
        Check(check.name, "warning", check.detail, check.fix) if check.state == "problem" else check
    )


def _examine(engine: Engine, limits: SandboxLimits, failure: Failure | None) -> list[Check]:
    run_setup = f"Run “desktop-agent setup --engine {engine.name.lower()}”"
    try:
        if engine.is_prepared():
            found = _try_a_step(engine, limits)
        elif failure:
            detail = f"{failure.cause} {failure.instead} was prepared instead."
            found = [Check(engine.name, "problem", detail, f"{run_setup} to try it again.")]
        else:
            detail = "It works. Its sandbox is not prepared yet."
            found = [Check(engine.name, "warning", detail, f"{run_setup}, or just start a task.")]
    except EngineError as error:
        found = [_problem(engine.name, error)]
    weaknesses = [
        Check(f"{engine.name}: {weakness.limit.lower()}", "warning", weakness.detail, weakness.fix)
        for weakness in engine.weaknesses()
    ]
    return [*found, *weaknesses]


def _try_a_step(engine: Engine, limits: SandboxLimits) -> list[Check]:
    engine.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=engine.cache) as folder:
        if engine.owner and sys.platform != "win32":
            os.chown(folder, *engine.owner)
        with closing(Sandbox(engine, [Mount(Path(folder), FOLDER, True)], limits)) as sandbox:
            environment = sandbox.start(Cancel())
            code = WALLS + TRIAL if engine.features.mounts else TRIAL
            output = sandbox.run("python", code, 60, Cancel(), lambda text: None)
        if output.status == "ok" and Path(folder, "trial.csv").is_file():
            detail = f"A trial step ran on Python {environment.python}, with no network."
            return [Check(engine.name, "ok", detail), *_lacks(engine, environment)]
    reason = output.notice or (output.error.message if output.error else "its file did not arrive")
    fix = "Raise the sandbox's limits, or choose another engine, in Settings."
    return [Check(engine.name, "problem", f"A trial step failed: {reason}", fix)]


def _lacks(engine: Engine, environment: Environment) -> Iterator[Check]:
    """What the engine cannot offer, and so is not offered."""
    name, elsewhere = engine.name, "Docker and Podman offer that."
    if not environment.bash:
        detail = "The sandbox has no bash, so the model is not offered it."
        yield Check(f"{name}: bash", "warning", detail, elsewhere)
    if not environment.node:
        detail = "The sandbox has no Node.js, so the model is not offered JavaScript."
        fix = _how_to_get_node(engine) if engine.features.mounts else elsewhere
        yield Check(f"{name}: JavaScript", "warning", detail, fix)
    if not engine.features.real_folders:
        detail = "Code works only on a copy of a folder, so --direct is not offered."
        yield Check(f"{name}: working directly", "warning", detail, elsewhere)


def _how_to_get_node(engine: Engine) -> str:
    return (
        "Install Node.js 18 or later from nodejs.org, or with “sudo apt install nodejs”."
        if engine.name == "Bubblewrap"
        else f"Debian's packages could not be reached when it was built. Once they can, delete the "
        f"desktop-agent-sandbox image in {engine.name}, and run “desktop-agent setup”."
    )


def _disk(cache: Path, limits: SandboxLimits) -> Check:
    free = shutil.disk_usage(next(path for path in (cache, *cache.parents) if path.exists())).free
    detail = (
        f"{free / (1 << 30):,.1f} GB free. No engine can cap a folder's size, so the app measures "
        f"it, and ends a step soon after it passes {limits.disk_mb:,} MB or leaves less than "
        f"{RESERVE_BYTES >> 20} MB free."
    )
    if free < NEEDED_BYTES:
        return Check("Disk", "warning", detail, "Free some space: a sandbox needs about 3 GB.")
    return Check("Disk", "ok", detail)
