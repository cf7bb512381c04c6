import pytest

from tests.engines.boxes import Box


@pytest.fixture(scope="session")
def box(prepared, tmp_path_factory):
    with Box(prepared, tmp_path_factory.mktemp("folder")) as box:
        yield box
