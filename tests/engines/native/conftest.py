import sys

import pytest

from tests.engines.boxes import Box
from tests.engines.native.launchers import unconfined


@pytest.fixture(scope="module")
def engine(engine_named):
    """The system's own engine. On Linux, the supervisor of macOS with bubblewrap's libraries."""
    own = engine_named("bubblewrap")
    return unconfined() if sys.platform == "linux" else own


@pytest.fixture(scope="module")
def box(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("home") / "O'Brien's Büro 資料 (new)"
    folder.mkdir()
    (folder / "año 1.csv").write_bytes(b"region,total\nNorth,7\nSouth,5\n")
    with Box(engine, folder, memory_mb=900, processes=48, disk_mb=40) as box:
        yield box
