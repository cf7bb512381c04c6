"""The choice of an engine: the one that was asked for, or with `auto` the first that works."""

import sys
from collections.abc import Iterator

from msgspec import Struct

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import Engine, EngineAbsent, EngineError
from desktop_agent.engines.fallback import FallbackMemory
from desktop_agent.engines.remedies import for_another_system, how_to_install, none_installed
from desktop_agent.settings import ENGINE_NAMES, ENGINES, EngineChoice, Places

SYSTEMS = {"bubblewrap": "Linux", "appcontainer": "Windows", "seatbelt": "macOS"}


class Prepared(Struct, frozen=True):
    """An engine that is ready to start sandboxes."""

    engine: Engine
    # For the person: why it is not the first that is installed. Empty if it is.
    notice: str = ""


def prepared_engine(
    choice: EngineChoice, places: Places, progress: Progress, cancel: Cancel
) -> Prepared:
    """Prepare the chosen engine. With `auto`, one that cannot be prepared gives way to the next."""
    if choice != "auto":
        engine = find_engine(choice, places)
        engine.prepare(progress, cancel)
        return Prepared(engine)
    memory = FallbackMemory(places)
    # Why each engine was passed over, and those whose preparation failed just now.
    passed_over: dict[str, EngineError] = {}
    failed: list[Engine] = []
    for engine in _candidates(memory, passed_over):
        if failed:
            progress(f"{failed[-1].name} could not be prepared. Trying {engine.name}", None)
        try:
            engine.prepare(progress, cancel)
        except EngineError as error:
            cancel.check()
            passed_over[engine.name] = error
            failed.append(engine)
        else:
            memory.remember(engine, [(each, passed_over[each.name].cause) for each in failed])
            passed_over.pop(engine.name, None)
            return Prepared(engine, _notice(engine, passed_over))
    raise _none_works(passed_over, [engine.name for engine in failed])


def find_engine(choice: EngineChoice, places: Places) -> Engine:
    """The engine of that name, whether or not it is prepared."""
    # Imported here, as the docker SDK would slow the app's start.
    if choice not in ENGINES:
        raise for_another_system(ENGINE_NAMES[choice], SYSTEMS[choice])
    if choice == "bubblewrap":
        from desktop_agent.engines.bubblewrap.engine import find_bubblewrap

        return find_bubblewrap(places.cache)
    if choice == "seatbelt":
        from desktop_agent.engines.native.seatbelt import find_seatbelt

        return find_seatbelt(places.cache)
    if sys.platform == "win32" and choice == "appcontainer":
        from desktop_agent.engines.native.appcontainer import find_appcontainer

        return find_appcontainer(places.cache)
    from desktop_agent.engines.docker.daemons import connect_docker, connect_podman

    return (connect_podman if choice == "podman" else connect_docker)(places.cache)


def _candidates(memory: FallbackMemory, passed_over: dict[str, EngineError]) -> Iterator[Engine]:
    """The engines that answer, in order. Those whose preparation failed before come last."""
    last_resorts = []
    for choice in ENGINES:
        try:
            engine = find_engine(choice, memory.places)
            # Podman can stand behind Docker's socket, and so be found twice.
            if engine.name in passed_over:
                continue
            if (failure := memory.failure_of(engine)) and not engine.is_prepared():
                passed_over[engine.name] = EngineError(failure.cause)
                last_resorts.append(engine)
                continue
        except EngineError as error:
            passed_over.setdefault(ENGINE_NAMES[choice], error)
        else:
            yield engine
    yield from last_resorts


def _notice(engine: Engine, passed_over: dict[str, EngineError]) -> str:
    for error in passed_over.values():
        if not isinstance(error, EngineAbsent):
            return f"{error.cause} The sandbox runs on {engine.name} instead."
    return ""


def _none_works(errors: dict[str, EngineError], failed: list[str]) -> EngineError:
    """One cause and one fix, with every engine's own account in the details."""
    installed = {name: e for name, e in errors.items() if not isinstance(e, EngineAbsent)}
    if not installed:
        return none_installed()
    # The system's own engine needs the least, so what stopped it is the first thing to mend.
    own = ENGINE_NAMES[ENGINES[-1]]
    first = installed[own if own in failed else [*failed, *installed][0]]
    fix = first.fix
    if failed and sys.platform == "linux" and "Bubblewrap" not in installed:
        fix = f"Bubblewrap can run the sandbox instead. {how_to_install('Bubblewrap')}"
    accounts = (f"{name}: {e.cause}\n{e.details}".strip() for name, e in installed.items())
    details = "\n\n".join(accounts) if len(installed) > 1 else first.details
    return EngineError(first.cause, fix, details)
