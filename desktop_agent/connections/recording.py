"""The results that a run fetched, for answering the same queries again without the server."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from desktop_agent.connections.connector.orders import Failed
from desktop_agent.events import Fetched, StepResult
from desktop_agent_sandbox.protocol.queries import Params


class Recording:
    def __init__(
        self, steps: Iterable[tuple[str, StepResult]], blob: Callable[[str], Path]
    ) -> None:
        """`steps` are each step's code and result."""
        self._blob = blob
        # A script is made of the steps that worked, so theirs come first.
        ordered = sorted(steps, key=lambda step: step[1].status != "ok")
        self._all = [(code.strip(), each) for code, result in ordered for each in result.queries]
        self._unused = list(self._all)

    def answer(
        self, code: str, connection: str, query: str, params: Params, dialect: str
    ) -> tuple[Fetched, dict[str, Path]] | None:
        """What a query gave, with its files. None if it was not asked, or they were not kept."""
        gist = _gist(query, params, dialect)

        def is_same(fetched: Fetched) -> bool:
            return fetched.connection == connection and (
                (fetched.query, fetched.params) == (query, params)
                or _gist(fetched.query, fetched.params, dialect) == gist
            )

        # A live table can have answered one query in two ways.
        own = next(
            (each for each in self._unused if each[0] == code.strip() and is_same(each[1])), None
        )
        if own:
            self._unused.remove(own)
        alike = (fetched for _, fetched in self._all if is_same(fetched))
        if not (found := own[1] if own else max(alike, key=lambda f: f.time, default=None)):
            return None
        files = {address: self._blob(blob) for address, blob in found.blobs.items()}
        return (found, files) if files and all(map(Path.is_file, files.values())) else None


def _gist(query: str, params: Params, dialect: str) -> str:
    from desktop_agent.connections.connector.statements import checked

    with suppress(Failed):
        if dialect:
            return checked(query, params, dialect).gist(dialect)
    return f"{query} {params}"
