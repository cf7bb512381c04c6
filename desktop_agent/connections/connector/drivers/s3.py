"""S3-compatible storage, through obstore. Nothing here can write: it only lists and gets."""

import glob
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
from obstore.store import S3Store

from desktop_agent.connections.connector.driver import CONNECT_SECONDS, Driver
from desktop_agent.connections.connector.orders import (
    Catalog,
    Failed,
    RemoteColumn,
    RemoteTable,
    Result,
)
from desktop_agent.connections.connector.results import Tally
from desktop_agent.connections.connector.statements import value_of
from desktop_agent_sandbox.protocol.queries import S3, Filter, Objects

MOST_LISTED, MOST_SEARCHED, MOST_FETCHED, MOST_OPENED = 5_000, 200_000, 2_000, 20
PARQUET = (".parquet", ".parq", ".pq")


class Storage(Driver):
    def connect(self) -> None:
        target, options = self.target, self.target.options
        self._root = f"{S3}{target.host}/"
        self._prefix = "".join(f"{part}/" for part in target.path)
        # With neither, the library would look for this computer's own cloud credentials.
        config: Any = (
            {"access_key_id": target.user, "secret_access_key": self.password}
            if target.user
            else {"skip_signature": True}
        )
        client: Any = {
            "allow_http": target.tls == "off",
            "allow_invalid_certificates": target.tls == "encrypt",
            "connect_timeout": timedelta(seconds=CONNECT_SECONDS),
            "timeout": timedelta(seconds=self.seconds),
        }
        if target.ca:
            client["root_certificate"] = Path(target.ca).read_bytes()
        self._store = S3Store(
            target.host,
            config=config | options,
            client_options=client,
            retry_config={"max_retries": 2},
        )
        next(self._listed(self._prefix), None)

    def catalog(self) -> Catalog:
        found = list(islice(self._listed(self._prefix), MOST_LISTED + 1))
        # Files that differ only in their numbers most likely have the same columns.
        alike = {re.sub(r"\d+", "", each["path"]): each for each in found if _is_parquet(each)}
        described = {
            each["path"]: self._described(each) for each in [*alike.values()][:MOST_OPENED]
        }
        tables = (
            described.get(each["path"]) or RemoteTable(each["path"], self._root + each["path"])
            for each in found[:MOST_LISTED]
        )
        return Catalog(tuple(tables), len(found) > MOST_LISTED)

    def fetch(self, request: Objects, folder: Path) -> Result:
        found = {each["path"]: each for path in request.paths for each in self._matching(path)}
        if len(found) > MOST_FETCHED:
            raise Failed("limit", f"That is over {MOST_FETCHED:,} files.")
        if request.filters and not all(map(_is_parquet, found.values())):
            raise Failed("refused", "filters= is only for Parquet files. Filter the DataFrame.")
        files, kept, moved = {}, Tally(self.limits), Tally(self.limits)
        for number, (key, each) in enumerate(found.items()):
            # A key can hold anything, and only its ending tells the reader something.
            name = f"{number}-" + re.sub(r"[^\w. -]", "_", PurePosixPath(key).name)[-80:]
            files[self._root + key] = name
            if _is_parquet(each):
                _copy_part(_Object(self._store, each, moved), request, folder / name, kept)
            else:
                moved.add(0, each["size"])
                with open(folder / name, "wb") as copy:
                    copy.writelines(self._store.get(key, options=_same_version(each)).stream())
        return Result(files, kept.rows, moved.size)

    def _listed(self, prefix: str) -> Iterator[Any]:
        found = chain.from_iterable(self._store.list(prefix or None, chunk_size=1000))
        return (each for each in found if each["size"])

    def _matching(self, path: str) -> list[Any]:
        key = path.removeprefix(self._root) if path.startswith(S3) else self._prefix + path
        if key.startswith(S3) or not key.startswith(self._prefix) or ".." in key.split("/"):
            raise Failed("refused", f"The connection reaches only {self._root}{self._prefix}.")
        if key and not key.endswith("/"):
            with suppress(FileNotFoundError):
                return [self._store.head(key)]
        is_pattern = glob.has_magic(key)
        folder = re.split(r"[^/]*[*?[]", key)[0] if is_pattern else key
        listed = list(islice(self._listed(folder), MOST_SEARCHED + 1))
        if len(listed) > MOST_SEARCHED:
            raise Failed("limit", f"That would search over {MOST_SEARCHED:,} files.")
        # What Spark and Hive leave beside their data.
        found = [each for each in listed if PurePosixPath(each["path"]).name[0] not in "._"]
        found = [each for each in found if not is_pattern or _fits(each["path"], key)]
        if not found:
            raise Failed("query", f"There is no file {self._root}{key}: it does not exist.")
        return sorted(found, key=lambda each: each["path"])

    def _described(self, each: Any) -> RemoteTable | None:
        with suppress(pa.ArrowInvalid, Failed):
            file = pq.ParquetFile(_Object(self._store, each, Tally(self.limits)))
            columns = (RemoteColumn(f.name, f.name, str(f.type)) for f in file.schema_arrow)
            key = each["path"]
            return RemoteTable(key, self._root + key, tuple(columns), file.metadata.num_rows)
        return None


class _Object(io.RawIOBase):
    """One version of an object, as a file of which only the parts that are read are fetched."""

    def __init__(self, store: S3Store, found: Any, moved: Tally) -> None:
        self._store, self._found, self._moved = store, found, moved
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._found["size"])[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start, length = self._position, self._found["size"]
        self._position = end = length if size < 0 else min(start + size, length)
        if end <= start:
            return b""
        self._moved.add(0, end - start)
        options = _same_version(self._found) | {"range": (start, end)}
        return bytes(self._store.get(self._found["path"], options=options).bytes())


def _same_version(found: Any) -> Any:
    return {"if_match": found["e_tag"]} if found["e_tag"] else {}


def _is_parquet(found: Any) -> bool:
    return str(found["path"]).lower().endswith(PARQUET)


def _fits(key: str, pattern: str) -> bool:
    """As in a folder: * stays within one name, and ** goes to any depth."""
    marks = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.findall(r"\*\*/?|\[[\w-]+\]|.", pattern)
    written = (marks.get(p) or (p if p[0] + p[-1] == "[]" else re.escape(p)) for p in parts)
    return bool(re.fullmatch("".join(written), key, re.IGNORECASE))


def _copy_part(source: _Object, request: Objects, copy: Path, kept: Tally) -> None:
    """Only the columns that are wanted, of the row groups that can hold a row that is."""
    file = pq.ParquetFile(source)
    schema, groups = file.schema_arrow, list(range(file.num_row_groups))
    if missing := [each.column for each in request.filters if each.column not in schema.names]:
        raise Failed("query", f"The column {missing[0]} does not exist in the file.")
    # The reader says which columns there are, if one of those asked for is not.
    wanted = [*request.columns] if {*request.columns} <= {*schema.names} else []
    wanted = wanted or schema.names
    condition = None
    if request.filters:
        condition = pq.filters_to_expression([_condition(f, schema) for f in request.filters])
        fragment = pyarrow.dataset.ParquetFileFormat().make_fragment(source)
        groups = [group.id for group in fragment.subset(condition).row_groups]
    read = list(dict.fromkeys([*wanted, *(each.column for each in request.filters)]))
    left = request.rows
    with pq.ParquetWriter(copy, pa.schema([schema.field(name) for name in wanted])) as writer:
        for group in groups:
            for batch in file.iter_batches(row_groups=[group], columns=read, use_threads=False):
                batch = (batch if condition is None else batch.filter(condition)).select(wanted)
                batch = batch.slice(0, left)
                kept.add(len(batch), batch.nbytes)
                writer.write_batch(batch)
                if left is not None and (left := left - len(batch)) <= 0:
                    return


def _condition(given: Filter, schema: pa.Schema) -> tuple[str, str, Any]:
    kind = schema.field(given.column).type

    def typed(value: Any) -> Any:
        is_written = isinstance(value, str) and pa.types.is_temporal(kind)
        return pa.scalar(value).cast(kind).as_py() if is_written else value

    if isinstance(given.value, tuple):
        return given.column, given.operator, [typed(value_of(each)) for each in given.value]
    return given.column, given.operator, typed(value_of(given.value))


DRIVER = Storage
