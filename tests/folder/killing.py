"""Runs an action in a process that is killed on the way. It imports little, to start quickly."""

import itertools
import multiprocessing
import os
import sys

WRITES = ["replace", "unlink", "rmdir", "mkdir", "write", "fsync", "symlink", "chmod", "utime"]
KILL = 9


def is_killed(point, action, *arguments):
    """Run `action` in a child that dies before its write number `point`, if it gets that far."""
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "fork")
    child = context.Process(target=_run_until, args=(point, action, *arguments))
    child.start()
    child.join()
    assert abs(child.exitcode) in (0, KILL)
    return child.exitcode != 0


def _run_until(point, action, *arguments):
    calls = itertools.count()

    def fatal(function):
        def call(*arguments, **options):
            if next(calls) == point:
                os.kill(os.getpid(), KILL)
            return function(*arguments, **options)

        return call

    for name in WRITES:
        setattr(os, name, fatal(getattr(os, name)))
    action(*arguments)
    os._exit(0)
