import pytest

from desktop_agent.folder import directory
from tests.folder.bench import Bench


@pytest.fixture(params=["by descriptor", "by path"])
def start(request, tmp_path, monkeypatch):
    """Makes a folder and its working copy. Windows goes by path, so each test runs both ways."""
    monkeypatch.setattr(directory, "HAS_DESCRIPTORS", request.param == "by descriptor")
    benches = []

    def start(files, task="task", refresh=True, **options):
        bench = Bench(tmp_path, files, **options)
        bench.task = task
        benches.append(bench)
        if refresh:
            bench.refresh()
        return bench

    yield start
    for bench in benches:
        bench.close()
