"""The process is killed before each call that writes, in Apply, in Undo and in recovery."""

import itertools
import os
import shutil

import pytest

from tests.folder.bench import Bench, contents, exactly, in_new_process, write
from tests.folder.killing import is_killed
from tests.marks import WINDOWS, WINE

# Under Wine each process takes a second to start, so only some of the points are tried.
STEP, RARE_STEP = (7, 24) if WINE else (1, 12)
BEFORE = {
    "changed": "1",
    "deleted/deep/a": "2",
    "becomes a folder": "3",
    "becomes a file/a": "4",
    "becomes a file/moved": "5",
}


def staged(home):
    bench = Bench(home, BEFORE)
    bench.refresh()
    work = bench.work
    (work / "becomes a folder").unlink()
    write(work, {"changed": "6", "becomes a folder/a": "7", "new/empty": None})
    (work / "becomes a file/moved").rename(work / "becomes a folder/moved")
    shutil.rmtree(work / "deleted")
    shutil.rmtree(work / "becomes a file")
    write(work, {"becomes a file": "8"})
    if not WINDOWS:
        (work / "link").symlink_to("changed")
    bench.stage()
    after = contents(work)
    bench.close()
    return bench, after


def kill_everywhere(home, action, then):
    # A killed process loses nothing that it has written, so waiting for the disk proves nothing.
    os.fsync = lambda fd: None
    outcomes = []
    for point in itertools.count(step=RARE_STEP if then == "kill recovery too" else STEP):
        bench, after = staged(home / str(point))
        store, original, before = bench.store, exactly(bench.folder), contents(bench.folder)
        if action == "undo":
            store.apply("run")
        if not is_killed(point, getattr(store, action), "run"):
            break
        for name, content in contents(bench.folder).items():
            assert name.endswith(".tmp") or content in (before.get(name, 0), after.get(name, 0))

        if then == "edit":
            write(bench.folder, {"changed": "own"})
            store.recover()
            store.apply("run")
            store.undo("run")
            assert contents(bench.folder) == {**before, "changed": "own"}
            outcomes.append(point)
            continue
        if then == "kill recovery too":
            for later in itertools.count(step=STEP):
                if not is_killed(later, store.recover):
                    break
        store.recover()
        assert store.recover() == []
        applied = contents(bench.folder) == after
        states = {state for _, state in bench.listed().values()}
        assert states == {"applied" if applied else "waiting" if action == "apply" else "undone"}
        outcomes.append(applied)
        assert store.undo("run").kept == ()
        assert exactly(bench.folder) == original
    return outcomes


@pytest.mark.parametrize("then", ["recover", "kill recovery too", "edit"])
@pytest.mark.parametrize("action", ["apply", "undo"])
def test_a_crash_at_any_point_loses_nothing(tmp_path, action, then):
    outcomes = in_new_process(kill_everywhere, tmp_path, action, then)
    assert len(set(outcomes)) > 1
