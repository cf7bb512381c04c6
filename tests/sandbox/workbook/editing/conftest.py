"""A workbook to edit, with the hooks that the sandbox has."""

import io
from importlib import import_module
from zipfile import ZipFile

import openpyxl
import pytest

from desktop_agent_sandbox.workbook import hooks, saving
from desktop_agent_sandbox.workbook.features import count_features, lost_features
from desktop_agent_sandbox.workbook.package import Package, parse
from tests.workbooks import build


@pytest.fixture(autouse=True)
def saves(monkeypatch):
    """The sandbox's hooks, for the length of one test."""
    monkeypatch.setattr(hooks, "setattr", monkeypatch.setattr, raising=False)
    monkeypatch.setattr("desktop_agent_sandbox.tables.listeners.listeners", heard := [])
    monkeypatch.setattr("desktop_agent_sandbox.tables.reading.listeners", heard)
    monkeypatch.setattr(saving, "listeners", [(saves := []).append])
    # Calculating has tests of its own, and takes longer than the edits.
    monkeypatch.setattr(saving, "has_formulas", lambda content: False, raising=False)
    for name, hook in hooks.HOOKS.items():
        hook(import_module(name))
    return saves


@pytest.fixture
def path(tmp_path):
    build(file := io.BytesIO())
    (path := tmp_path / "pack.xlsx").write_bytes(file.getvalue())
    return path


@pytest.fixture
def book(path):
    return openpyxl.load_workbook(path)


@pytest.fixture
def saved(path):
    """Saves a workbook, checks what it lost, and loads it again."""
    before = count_features(path)

    def save(book=None, lost=()):
        if book:
            book.save(path)
        assert lost_features(before, count_features(path)) == list(lost)
        package = Package(path)
        for part in ZipFile(path).namelist():
            assert not part.endswith((".xml", ".rels", ".vml")) or len(parse(package[part])) >= 0
            inside = [link.target for link in package.links(part) if link.kind != "hyperlink"]
            assert all(target in package for target in inside)
        return openpyxl.load_workbook(path)

    return save
