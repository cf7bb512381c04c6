import pytest

from tests.presets.schedules.desk import Desk


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    return Desk(tmp_path / "desk", monkeypatch)
