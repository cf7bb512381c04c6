import shutil
import threading

import pytest

from desktop_agent.cancel import Cancel, Cancelled, no_progress
from desktop_agent.models import catalogue
from desktop_agent.models.catalogue import OFFERS, locate, recommended
from desktop_agent.problems import Problem
from tests.models.mock_server import Answer
from tests.models.stand_ins import Hub

OFFER = OFFERS[-1]
PATH = f"/{OFFER.repository}/resolve/main/{OFFER.file}"


@pytest.fixture
def hub(server, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return Hub(server)


@pytest.fixture
def download(models):
    return lambda: models.download(OFFER, no_progress, Cancel())


@pytest.fixture
def begin(hub, models):
    """Download 100,000 bytes, and cancel while the connection hangs."""

    def begin():
        hub.most, hub.stalls, cancel = 100_000, True, Cancel()

        def progress(text, fraction):
            if fraction == 100_000 / hub.size:
                threading.Timer(0.05, cancel.set).start()

        with pytest.raises(Cancelled):
            models.download(OFFER, progress, cancel)
        hub.most, hub.stalls = None, False

    return begin


def test_nothing_is_downloaded_unasked_and_the_fix_is_named(hub, own_places, download, models):
    with pytest.raises(Problem, match=f"desktop-agent model download {recommended().name}"):
        locate("built-in", own_places)
    assert hub.server.asked == []

    file = download()
    assert file.read_bytes() == hub.content
    assert locate("built-in", own_places)[0] == file

    models.remove(OFFER)
    assert not file.exists()


def test_a_cancelled_download_is_no_model_and_carries_on_later(hub, own_places, begin, download):
    begin()
    with pytest.raises(Problem, match="not downloaded"):
        locate(OFFER.model_name, own_places)
    assert download().read_bytes() == hub.content
    assert hub.ranges == ["bytes=0-", "bytes=100000-"]
    assert OFFER.parts(own_places) == []


def test_a_connection_that_keeps_breaking_still_gets_there(hub, download):
    hub.most = 200_000
    assert download().read_bytes() == hub.content
    assert hub.ranges == ["bytes=0-", "bytes=200000-", "bytes=400000-"]


def test_a_server_that_cannot_resume_starts_again(hub, begin, download):
    begin()
    hub.takes_ranges = False
    assert download().read_bytes() == hub.content


def test_two_versions_of_a_file_are_never_joined(hub, begin, download, own_places):
    begin()
    newer = Hub(hub.server, b"GGUF" + b"newer" * 50_000)
    assert download().read_bytes() == newer.content
    assert OFFER.parts(own_places) == []


def test_a_file_that_fails_its_checksum_is_not_kept(hub, download, own_places):
    hub.content = hub.content[:-1] + b"!"
    with pytest.raises(Problem, match="checksum"):
        download()
    assert not OFFER.path(own_places).exists()
    assert OFFER.parts(own_places) == []


def test_a_file_larger_than_the_disk_is_not_begun(hub, download, tmp_path):
    hub.size = shutil.disk_usage(tmp_path).total
    with pytest.raises(Problem, match="Make room"):
        download()
    assert hub.ranges == []


@pytest.mark.parametrize(
    ("path", "answer", "cause"),
    [
        (PATH, Answer(status=404), "status 404"),
        (PATH, Answer(b"<html>Sign in to this network"), "no checksum"),
        ("/storage", Answer(status=206), "broke off"),
    ],
)
def test_a_hub_that_does_not_deliver_is_explained(hub, download, path, answer, cause):
    hub.server.routes[path] = answer
    with pytest.raises(Problem, match=cause):
        download()


def test_one_file_is_not_downloaded_twice_at_once(hub, models, download):
    def progress(text, fraction):
        with pytest.raises(Problem, match="already"):
            download()

    assert models.download(OFFER, progress, Cancel()).read_bytes() == hub.content


@pytest.mark.parametrize(
    ("memory", "name"), [(2, "smollm2-1.7b"), (4.1, "smollm2-1.7b"), (7.9, "qwen3-4b")]
)
def test_the_default_suits_the_memory(memory, name, monkeypatch):
    monkeypatch.setattr(catalogue, "memory_gigabytes", lambda: memory)
    assert recommended().name == name
