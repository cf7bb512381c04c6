"""On random trees and random edits, Apply gives the working copy and Undo the original."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.folder.bench import Bench, contents, exactly
from tests.marks import WINDOWS

ON_UNIX = [] if WINDOWS else ["link", "chmod"]
# Few names and few texts, so that edits often collide, and files are often alike.
paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join)
verbs = st.sampled_from(["write"] * 3 + ["move"] * 2 + ["mkdir", "delete", *ON_UNIX])
edits = st.lists(st.tuples(verbs, paths, paths, st.sampled_from(["", "1", "2", "33"])), max_size=8)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_way(root, name):
    for parent in reversed(Path(name).parents[:-1]):
        if (root / parent).is_symlink() or not (root / parent).is_dir():
            clear(root / parent)
            (root / parent).mkdir()
    clear(root / name)
    return root / name


def perform(root, edits):
    for verb, name, other, text in edits:
        present = sorted(contents(root))
        some = root / present[sum(map(ord, other)) % len(present)] if present else None
        if verb == "write":
            make_way(root, name).write_text(text)
        elif verb == "mkdir":
            make_way(root, name).mkdir()
        elif verb == "link":
            make_way(root, name).symlink_to("nowhere" + text)
        elif some and verb == "delete":
            clear(some)
        elif some and verb == "move":
            with suppress(OSError):
                some.rename(make_way(root, name))
        elif some and some.is_file():
            some.chmod(some.stat().st_mode ^ 0o100)


def shape(root):
    return {name: (text, mode & 0o100) for name, (text, mode, _) in exactly(root).items()}


@seeded(100)
@given(edits, st.lists(st.tuples(edits, st.sampled_from(range(5))), min_size=1, max_size=3))
def test_apply_gives_the_working_copy_and_undo_the_original(tree, runs):
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(Path(home), {})
        perform(bench.folder, tree)
        original = exactly(bench.folder)
        expected = shape(bench.folder)
        for number, (changes, afterwards) in enumerate(runs):
            run = f"run{number}"
            bench.refresh()
            assert shape(bench.work) == expected
            perform(bench.work, changes)
            expected = shape(bench.work)
            listed = list(bench.stage(run))
            if afterwards == 1:
                bench.store.apply_plain_new(run)
            elif afterwards == 2:
                bench.store.apply(run, listed[::2])
            elif afterwards == 3:
                bench.reopen()
            elif afterwards == 4:
                bench.store.discard(run)
                expected = shape(bench.folder)

        assert bench.store.apply(run).kept == ()
        assert shape(bench.folder) == expected
        assert bench.store.statuses() == {}
        for number in reversed(range(len(runs))):
            assert bench.store.undo(f"run{number}").kept == ()
        assert exactly(bench.folder) == original
        bench.refresh()
        assert shape(bench.work) == shape(bench.folder)
        bench.close()


@seeded(50)
@given(edits, edits, edits, st.booleans())
def test_what_the_person_wrote_meanwhile_is_never_lost(tree, by_task, by_person, force):
    with tempfile.TemporaryDirectory() as home:
        bench = Bench(Path(home), {})
        perform(bench.folder, tree)
        bench.refresh()
        perform(bench.work, by_task)
        bench.stage("first")
        perform(bench.folder, [(*edit[:3], f"own {n}") for n, edit in enumerate(by_person)])
        theirs = exactly(bench.folder)
        bench.refresh()
        assert bench.stage().keys() == bench.listed("first").keys()

        bench.store.apply("run", force=force)
        if not force:
            own = {name: was for name, was in theirs.items() if "own" in str(was[0])}
            assert own.items() <= exactly(bench.folder).items()
        bench.store.undo("run")
        assert exactly(bench.folder) == theirs
        bench.close()
