import pytest

from desktop_agent_sandbox.tables import read_table
from tests.printing import Paper


@pytest.fixture
def paper():
    return Paper()


@pytest.fixture
def printed(paper, tmp_path, reads):
    return lambda **options: read_table(paper.save(tmp_path / "a.pdf"), **options)


@pytest.fixture
def warnings(reads):
    return lambda: "\n".join(note.text for note in reads[-1].notes if note.warns)
