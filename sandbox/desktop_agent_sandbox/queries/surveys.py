"""What a sample of a connection's table holds. As of a file, no secret is among that."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from desktop_agent_sandbox.protocol.tables import FileInfo
from desktop_agent_sandbox.queries.frames import frame_of
from desktop_agent_sandbox.tables.jobs import survey_files


def survey_result(stream: bytes, name: str) -> FileInfo:
    with TemporaryDirectory() as folder:
        file = Path(folder, f"{name[:60]}.parquet")
        frame_of(pa.ipc.open_stream(stream).read_all()).to_parquet(file, index=False)
        return survey_files([str(file)], math.inf)[0]
