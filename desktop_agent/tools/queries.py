"""Answering the queries that one step puts to the task's connections."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from desktop_agent.cancel import Cancel
from desktop_agent.connections import libraries
from desktop_agent.connections.addresses import kind_of
from desktop_agent.connections.failures import NoResult, NotGiven
from desktop_agent.connections.given import Given, saved_as
from desktop_agent.events import Fetched, StepFinished
from desktop_agent.history.recorder import Recorder
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection, Places, Settings
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.person import Asker
from desktop_agent_sandbox.protocol.queries import RESULTS, Delivery, Objects, Params, Query

# Of a run's results, which the history keeps so that a script can be verified on them.
KEPT_BYTES = 256 * 10**6
MOST_QUERIES = 1_000


def connections_for(
    settings: Settings, places: Places, recorder: Recorder, asker: Asker, cancel: Cancel
) -> Given:
    """Those that the person has given a run. Nothing is started until one is used."""

    def consent(driver: str, question: str) -> bool:
        return asker.allows("install", driver, question, libraries.WARNING)

    chosen = dict.fromkeys(saved_as(name, settings.connections) for name in asker.connections)
    return Given([*chosen], settings.limits, places.cache, consent, recorder.progress, cancel)


class Fetcher:
    """The answerer of one step's queries.

    Its `notice` is sent in structure mode too, so it has only the app's own words.
    """

    def __init__(self, run: RunContext, code: str) -> None:
        self._run = run
        self._code = code
        self._notices: dict[str, None] = {}
        self._fetched: list[tuple[Fetched, dict[str, Path]]] = []
        self._folders: list[Path] = []
        self._room = run.settings.sandbox.disk_mb << 20

    @property
    def notice(self) -> str:
        return " ".join(self._notices)

    def serve(self, request: Query | Objects, added: Path) -> str:
        """A `Delivery`, as JSON. `added` is the folder that the sandbox can read."""
        try:
            delivery = self._deliver(request, added / RESULTS / secrets.token_hex(8))
        except (Problem, OSError) as error:
            is_unknown = isinstance(error, NotGiven)
            summary = error.summary if isinstance(error, NoResult) else "A connection has failed."
            # With no connection, DuckDB may yet read a public file.
            if not (is_unknown and isinstance(request, Objects)):
                self._notices[summary] = None
            delivery = Delivery(error=str(error), is_unknown=is_unknown)
        return msgspec.json.encode(delivery).decode()

    def finish(self) -> tuple[Fetched, ...]:
        """The step's queries. Their results leave the sandbox, and the history keeps what fits."""
        try:
            return tuple(self._kept())
        finally:
            for folder in self._folders:
                shutil.rmtree(folder, ignore_errors=True)

    def _deliver(self, request: Query | Objects, folder: Path) -> Delivery:
        connection = self._run.connections.meant_by(request)
        if len(self._folders) >= MOST_QUERIES:
            raise NoResult(f"One step may run {MOST_QUERIES:,} queries at most.", "Combine them.")
        self._folders.append(folder)
        folder.mkdir(parents=True)
        fetched, files = self._recorded(connection, request, folder) or self._live(
            connection, request, folder
        )
        # The guest may be another user.
        for path in (folder.parent, folder, *files.values()):
            path.chmod(0o755 if path.is_dir() else 0o644)
        self._room -= sum(file.stat().st_size for file in files.values())
        self._fetched.append((fetched, files))
        names = {address: f"{folder.name}/{file.name}" for address, file in files.items()}
        return Delivery(names, fetched.rows, fetched.is_sample)

    def _live(
        self, connection: Connection, request: Query | Objects, folder: Path
    ) -> tuple[Fetched, dict[str, Path]]:
        given, began, started = self._run.connections, time.time(), time.monotonic()
        limits = replace(given.limits, size=max(min(given.limits.size, self._room), 0))
        result = given.fetch(request, folder, limits)
        fetched = Fetched(
            connection.name,
            *_written(request),
            began,
            time.monotonic() - started,
            result.rows,
            result.size,
            result.tables,
            result.columns,
            result.is_sample,
            is_files=isinstance(request, Objects),
        )
        return fetched, {address: folder / name for address, name in result.files.items()}

    def _recorded(
        self, connection: Connection, request: Query | Objects, folder: Path
    ) -> tuple[Fetched, dict[str, Path]] | None:
        recording, dialect = self._run.recording, kind_of(connection.url).dialect
        found = recording and recording.answer(
            self._code, connection.name, *_written(request), dialect
        )
        if not found:
            return None
        return found[0], {at: Path(shutil.copy(file, folder)) for at, file in found[1].items()}

    def _kept(self) -> Iterator[Fetched]:
        recorder = self._run.recorder
        earlier = (each for step in recorder.in_run(StepFinished) for each in step.result.queries)
        room = KEPT_BYTES - sum(each.size for each in earlier if each.blobs)
        for fetched, files in self._fetched:
            blobs = {}
            # A full disk costs only the copy.
            with suppress(OSError):
                if fetched.size <= room:
                    blobs = {address: self._keep(file) for address, file in files.items()}
                    room -= fetched.size
            yield replace(fetched, blobs=blobs)

    def _keep(self, file: Path) -> str:
        recorder = self._run.recorder
        name = f"{recorder.task}/{file.parent.name}-{file.name}"
        recorder.blob(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, recorder.blob(name))
        return name


def _written(request: Query | Objects) -> tuple[str, Params]:
    if isinstance(request, Query):
        return request.text.strip(), request.params
    parts = [", ".join(request.paths)]
    parts += [f"columns {', '.join(request.columns)}"] * bool(request.columns)
    parts += [f"where {f.column} {f.operator} :{n}" for n, f in enumerate(request.filters, 1)]
    parts += [f"at most {request.rows} rows"] * (request.rows is not None)
    return "; ".join(parts), {str(n): each.value for n, each in enumerate(request.filters, 1)}
