"""Finds an engine that works."""

from typing import get_args

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.contract import Engine, EngineAbsent, EngineError
from desktop_agent.engines.remedies import none_installed
from desktop_agent.settings import EngineChoice, Places

ENGINES: tuple[EngineChoice, ...] = get_args(EngineChoice)[1:]


def prepared_engine(
    choice: EngineChoice, places: Places, progress: Progress, cancel: Cancel
) -> Engine:
    """An engine that is ready to start sandboxes."""
    engine = find_engine(choice, places)
    engine.prepare(progress, cancel)
    return engine


def find_engine(choice: EngineChoice, places: Places) -> Engine:
    """With `auto`, the first that works. If none does, the error of the first that is installed."""
    if choice != "auto":
        return _connect(choice, places)
    errors = []
    for candidate in ENGINES:
        try:
            return _connect(candidate, places)
        except EngineAbsent:
            continue
        except EngineError as error:
            errors.append(error)
    raise errors[0] if errors else none_installed()


def _connect(choice: EngineChoice, places: Places) -> Engine:
    # Imported here, as the docker SDK would slow the app's start.
    if choice == "bubblewrap":
        from desktop_agent.engines.bubblewrap.engine import find_bubblewrap

        return find_bubblewrap(places.cache)
    from desktop_agent.engines.docker.daemons import connect_docker, connect_podman

    return (connect_docker if choice == "docker" else connect_podman)(places.cache)
