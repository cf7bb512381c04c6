"""Runs a script of a test's own in this process, as its two trials would, with no sandbox."""

import glob
import io
import os
import shutil
from contextlib import chdir, redirect_stdout
from pathlib import Path

import openpyxl
import pandas as pd

from desktop_agent.checks.evidence import WorkStep
from desktop_agent.events import FileChange, StepResult, StepStarted
from desktop_agent.presets.literals import Script
from desktop_agent.presets.script import cells
from desktop_agent.presets.typed_periods import typed_periods
from desktop_agent.scripts.following import next_values, what_it_passed
from desktop_agent.scripts.standstill import Seen, standstills
from desktop_agent.scripts.typed_counts import typed_counts
from desktop_agent.scripts.typed_figures import typed_figures
from desktop_agent.scripts.typed_verdicts import typed_verdicts
from desktop_agent_sandbox.protocol.tables import Read
from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.variation.contents import contents_of
from desktop_agent_sandbox.variation.inputs import vary_inputs


def rehearse(folder, code, request="Do the task", **values):
    """Each line that is blamed with its fault, and what would be recorded as tried."""
    with chdir(shutil.copytree(folder, folder.with_name("real"))):
        before, steps = _run(code, values, {})
    assert before.stopped_at is None, before.stopped_at
    with chdir(shutil.copytree(folder, folder.with_name("changed"))):
        variation = vary_inputs(sorted(before.read), list(_files()), list(before.written), True)
        after, _ = _run(code, next_values(values, variation), contents_of(list(_files())))
    script = Script(code)
    suspects = typed_periods(script, variation, request, before.read)
    found = [
        *typed_figures(script, steps, (), request, before, after),
        *typed_counts(script, steps, request, variation, before),
        *typed_verdicts(script, before, after),
        *standstills(script, suspects, variation, before, after, bool(values)),
    ]
    blamed = {script.quote(each.line): each.fault for each in found}
    return blamed, what_it_passed(variation, suspects, before, after)


def _files():
    return {str(file): file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def _run(code, values, found):
    read, titles, steps, had = [], [], [], _files()

    def watched(reader):
        def watched_reader(path, **options):
            got = reader(path, **options)
            read.append(Read(str(path), None, len(got) if reader is read_table else None))
            return got

        return watched_reader

    names = {"pd": pd, "glob": glob.glob, "os": os, "params": values, "title": titles.append}
    names |= {"read_table": watched(read_table), "load_workbook": watched(openpyxl.load_workbook)}
    names |= {"show_picture": watched(os.stat)}
    for number, (caption, body) in enumerate(cells(code)):
        earlier, files = len(read), _files()
        with redirect_stdout(io.StringIO()) as printed:
            try:
                exec(body, names)
            except Exception as error:
                return Seen(stopped_at=repr(error)), steps
        made = [FileChange(p, "created", 1, "") for p in _files() if p not in files]
        reads = tuple(read[earlier:])
        result = StepResult("ok", stdout=printed.getvalue(), reads=reads, files=tuple(made))
        steps.append(WorkStep("run", StepStarted(number + 1, caption, "python", body), result))
    written = [path for path, content in _files().items() if had.get(path) != content]
    text = "".join(step.result.stdout for step in steps)
    paths = frozenset(each.path for each in read)
    return Seen(paths, text, tuple(titles), contents_of(written), found), steps
