"""Installing the sandbox's libraries: from an offline bundle, and again after an interruption."""

import hashlib
import zipfile

import pytest

from desktop_agent.cancel import Cancel, Cancelled, no_progress
from desktop_agent.engines.contract import EngineError
from desktop_agent.engines.hosted import libraries
from desktop_agent.engines.hosted.engine import HostedEngine
from desktop_agent.engines.native.seatbelt import Seatbelt
from desktop_agent.engines.packages import additions
from desktop_agent_sandbox.protocol.messages import Platform
from tests.sites import Index


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An index of a few small libraries, which the locks name in place of the real ones."""
    with Index(monkeypatch, "added") as index:
        index.publish(
            "matplotlib", {"matplotlib/__init__.py": "", "matplotlib/font_manager.py": ""}
        )
        index.publish("rapid-ocr", {"rapid_ocr.py": ""})
        for (module, lock), (file, content) in zip(
            ((libraries, "LOCK_FILE"), (additions, "OCR_LOCK_FILE")), wheels(index), strict=True
        ):
            name, digest = file.split("-")[0].replace("_", "-"), hashlib.sha256(content).hexdigest()
            (tmp_path / lock).write_text(f"{name}==1.0 \\\n    --hash=sha256:{digest}\n")
            monkeypatch.setattr(module, lock, tmp_path / lock)
        (tmp_path / "nothing.py").touch()
        monkeypatch.setattr(libraries, "COMPILE_FORMULON", tmp_path / "nothing.py")
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
        yield index


@pytest.fixture
def hosted(tmp_path):
    return Seatbelt(tmp_path / "cache")


def wheels(index):
    return [(url.rpartition("/")[2], data) for url, data in index.pages.items() if ".whl" in url]


def install(engine, progress=no_progress, cancel=None):
    """Without the probe, which these few libraries could not run."""
    HostedEngine.prepare(engine, progress, cancel or Cancel())


def bundle(file, files, monkeypatch):
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    monkeypatch.setenv("DESKTOP_AGENT_LIBRARIES", str(file))


def test_a_bundle_needs_no_index_and_serves_ocr_later(index, hosted, tmp_path, monkeypatch):
    bundle(tmp_path / "libraries.zip", wheels(index), monkeypatch)
    index.pages.clear()
    install(hosted)
    assert (hosted.packages / "matplotlib/font_manager.py").is_file()
    assert len(list(hosted.cache.rglob("*.whl"))) == 1

    (added := tmp_path / "added").mkdir()
    platform = Platform("3.11.0", "aarch64", 0, {}, "macos")
    additions.Additions(hosted.cache, platform, added).add_ocr(no_progress, Cancel())
    assert (added / "rapid_ocr.py").is_file()


@pytest.mark.parametrize("fault", ["changed", "incomplete", "damaged", "missing"])
def test_a_wrong_bundle_is_named_and_gives_way_to_an_index(
    index, hosted, tmp_path, monkeypatch, fault
):
    file, ((name, content), other) = tmp_path / "libraries.zip", wheels(index)
    bundle(file, [(name, other[1])] if fault == "changed" else [other], monkeypatch)
    if fault == "damaged":
        file.write_bytes(content[:50])
    elif fault == "missing":
        file.unlink()
    pages, index.pages = index.pages, {}
    with pytest.raises(EngineError, match=r"libraries\.zip"):
        install(hosted)
    assert not hosted.is_prepared()

    index.pages = pages
    install(hosted)
    assert hosted.is_prepared()


def test_an_installation_goes_on_from_where_it_was_stopped(index, hosted):
    cancel, told = Cancel(), []
    with pytest.raises(Cancelled):
        install(hosted, lambda text, fraction: "quick" in text and cancel.set(), cancel)
    assert not hosted.is_prepared()

    index.pages.clear()
    install(hosted, lambda text, fraction: told.append((text, fraction)))
    assert hosted.is_prepared()
    assert not any("Downloading" in text for text, _ in told)
    assert [fraction for _, fraction in told] == sorted(fraction for _, fraction in told)
    assert not (hosted.cache / "draft").exists()
