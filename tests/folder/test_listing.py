import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from desktop_agent.folder import (
    DirectFolder,
    check_folder,
    directory,
    list_folder,
    listing,
    special_files,
)
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from tests.folder.bench import contents, exactly, write
from tests.marks import needs_links, needs_unix, only_on_linux


def hollow(path):
    path.touch()
    os.truncate(path, 100_000)


@pytest.mark.parametrize(
    "make_placeholder",
    [
        pytest.param(lambda months: hollow(months / "may.csv"), marks=only_on_linux),
        lambda months: write(months, {".may.csv.icloud": "plist"}),
        lambda months: write(months, {"may.csv.nextcloud": " "}),
    ],
)
def test_a_placeholder_is_never_read_moved_deleted_or_overwritten(start, make_placeholder):
    bench = start({"months/june.csv": "6"}, refresh=False)
    make_placeholder(bench.folder / "months")
    placeholder = exactly(bench.folder)
    del placeholder["months/june.csv"]
    (left_out,) = bench.refresh().left_out
    assert (left_out.path, left_out.reason) == ("months/may.csv", listing.NOT_DOWNLOADED)
    assert contents(bench.work) == {"months": None, "months/june.csv": "6"}

    write(bench.work, {"months/may.csv": ""})
    bench.stage("overwrite")
    assert bench.store.apply("overwrite", force=True).done == ()
    bench.store.discard("overwrite")
    bench.refresh()
    (bench.work / "months").rename(bench.work / "archive")
    bench.stage()
    assert bench.store.apply("run", force=True).done == ("archive/june.csv",)
    assert placeholder.items() <= exactly(bench.folder).items()
    assert bench.store.statuses() == {}


@only_on_linux
def test_a_file_that_went_to_the_cloud_after_the_run_is_not_deleted(start):
    bench = start({"may.csv": "5"})
    (bench.work / "may.csv").unlink()
    bench.stage()
    (bench.folder / "may.csv").unlink()
    hollow(bench.folder / "may.csv")
    assert "cloud" in bench.store.apply("run", force=True).kept[0].reason
    assert (bench.folder / "may.csv").exists()


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"st_file_attributes": 0x400020}, True),
        ({"st_file_attributes": 0x1000}, True),
        ({"st_file_attributes": 0x80220}, False),
        ({"st_flags": 0x40000020}, True),
        ({"st_flags": 0x20}, False),
    ],
)
def test_windows_and_macos_mark_their_placeholders(attributes, expected):
    assert special_files.has_cloud_attributes(SimpleNamespace(**attributes)) is expected


@pytest.mark.parametrize("name", ["CON", "nul.csv", "a:b", "..\\up", "dot.", "space ", "what?"])
@needs_unix("such names to begin with")
def test_names_that_mean_something_else_on_windows_are_refused(start, monkeypatch, name):
    bench = start({})
    write(bench.work, {name: "1", "console.csv": "2"})
    bench.stage()
    monkeypatch.setattr(directory, "WINDOWS", True)
    assert "does not allow that name" in bench.store.apply("run").kept[0].reason
    assert contents(bench.folder) == {"console.csv": "2"}


@needs_links
def test_what_is_left_out_is_named_and_survives_the_deletion_of_its_folder(start, tmp_path):
    tools = {"p/.git/HEAD": "1", "p/node_modules/m": "2", "p/env/pyvenv.cfg": "3", "p/own": "4"}
    bench = start({**tools, "p/data.csv": "5", "p/empty.csv": ""}, refresh=False)
    hollow(bench.folder / "p/disk.img")
    (bench.folder / "p/out").symlink_to(tmp_path)
    (bench.folder / "p/in").symlink_to("data.csv")
    os.mkfifo(bench.folder / "p/pipe")
    found = bench.refresh(without=("p/own",))
    names = [".git", "env", "node_modules", "out", "own", "pipe"]
    assert [each.path for each in found.left_out] == [f"p/{name}" for name in names]
    assert [entry.path for entry in found.files] == ["p/data.csv", "p/disk.img", "p/empty.csv"]
    assert (bench.work / "p/in").read_text() == "5"

    write(bench.work, {**dict.fromkeys(tools, "x"), "p/.git/new": "x", "p/pipe": "x"})
    bench.stage("overwrite")
    assert bench.store.apply("overwrite", force=True).done == ()
    shutil.rmtree(bench.work / "p")
    bench.stage()
    bench.store.apply("run", force=True)
    assert sorted(os.listdir(bench.folder / "p")) == names
    assert {name: (bench.folder / name).read_text() for name in tools} == tools


def test_the_apps_own_data_is_left_out(tmp_path):
    write(tmp_path, {"a": "1", "app/settings.json": "{}"})
    found = list_folder(tmp_path, Places(tmp_path / "app", tmp_path / "app", tmp_path / "cache"))
    assert ([e.path for e in found.files], [e.path for e in found.left_out]) == (["a"], ["app"])


def test_a_task_sees_only_the_files_that_it_was_given_and_its_own(start):
    bench = start({"d/given": "1", "d/other": "2", "out/old": "3"})
    write(bench.work, {"d/other": "edited while it was given"})
    bench.stage("first")
    bench.refresh(only=("d/given",))
    assert contents(bench.work) == {"d": None, "d/given": "1"}

    write(bench.work, {"out/new.csv": "4", "out/old": "5"})
    bench.stage()
    assert bench.store.apply_plain_new("run").done == ("out/new.csv",)
    assert bench.store.apply("run", ["out/old"], force=True).done == ()
    bench.store.discard("run")
    found = bench.refresh(only=("d/given",))
    assert [entry.path for entry in found.files] == ["d/given", "out/new.csv"]


def test_too_many_files_are_refused_before_any_is_copied(start, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILES", 3)
    bench = start({f"{n}.csv": "1" for n in range(9)}, refresh=False)
    with pytest.raises(Problem, match=r"more than 3 files.*--direct"):
        bench.refresh()
    assert contents(bench.work) == {}
    assert DirectFolder(bench.folder, bench.places).refresh().files


def test_a_folder_far_past_the_size_budget_is_refused(start, monkeypatch):
    monkeypatch.setattr(listing, "MAX_MOUNTED", 2)
    bench = start(dict.fromkeys("abcd", "1234"), refresh=False, budget=5)
    with pytest.raises(Problem, match=r"too much to copy.*--direct"):
        bench.refresh()


def test_a_home_a_drive_or_no_folder_is_refused(tmp_path, monkeypatch):
    write(tmp_path, {"users/me/work/a.csv": "1", "app": None})
    places = Places(tmp_path / "app", tmp_path / "app", tmp_path / "cache")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "users/me"))
    check_folder(tmp_path / "users/me/work", places)
    for folder in (Path("/"), tmp_path / "users", tmp_path / "users/me"):
        check_folder(folder, places, direct=True)
        with pytest.raises(Problem, match=r"subfolder.*--direct"):
            check_folder(folder, places)
    for name, cause in {"no": "not exist", "users/me/work/a.csv": "not a", "app": "own"}.items():
        with pytest.raises(Problem, match=cause):
            check_folder(tmp_path / name, places, direct=True)
