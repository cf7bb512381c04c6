"""A run that a saved script drives."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from desktop_agent.checks.review import review
from desktop_agent.events import Compared, Noted, RunEnded, ScriptBegan, StepResult, Table
from desktop_agent.history.log import grid_or_empty
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.history.recorder import Recorder
from desktop_agent.presets.differences import differences
from desktop_agent.presets.drift import Drift
from desktop_agent.presets.format import Preset, fingerprint
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.last_run import LastRun, ResultTable, load_last_run
from desktop_agent.presets.outputs import net_changes
from desktop_agent.presets.own_outputs import is_in_the_way, own_files, set_aside
from desktop_agent.presets.parameters import Value
from desktop_agent.presets.reruns.watch import Watch
from desktop_agent.presets.script import parts
from desktop_agent.problems import Problem
from desktop_agent.runs import delivery
from desktop_agent.runs.script_steps import (
    Drifted,
    ScriptRunner,
    StepFailed,
    answer_text,
    provide_packages,
    require_connections,
    script_tools,
)
from desktop_agent.storage import save_record
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent_sandbox.protocol.jobs import ProfileFiles
from desktop_agent_sandbox.protocol.tables import FileInfo, Grid
from desktop_agent_sandbox.protocol.text import some_of

# Of the result tables that are kept, to compare the next run with.
TABLES_KEPT, FILES_KEPT, ROWS_KEPT, BYTES_READ = 20, 4, 2000, 2_000_000
JOB_SECONDS = 120.0
NAMED = 5


def run_script(
    preset: Preset, values: Mapping[str, Value], last_run_file: Path | None, run: RunContext
) -> RunEnded:
    """With no `last_run_file`, the run is compared with no other, and is not remembered."""
    with run.sandbox.naming(preset.record.numbered):
        return _run_script(preset, values, last_run_file, run)


def _run_script(
    preset: Preset, values: Mapping[str, Value], last_run_file: Path | None, run: RunContext
) -> RunEnded:
    recorder, folder = run.recorder, str(run.folder)
    recorder.record(ScriptBegan(run.engine))
    last = load_last_run(last_run_file) if last_run_file else LastRun()
    own = earlier_outputs(preset, last, values, run)
    aside = [] if run.direct else own
    for text in _remarks(preset, run, aside):
        recorder.record(Noted(text))

    files = [file for file in run.listing.files if file.path not in own]
    drift = Drift(
        preset.record.inputs, preset.code, files, partial(look, run), preset.record.queries
    )
    steps = parts(preset.code, values)
    require_connections(run, preset.record.queries)
    provide_packages(run, preset.record.added)
    watch = Watch(preset, values, last, run)
    try:
        with script_tools(run, steps) as toolbox, set_aside(run.files.path, aside, run.places):
            run.files.step_changes()
            runner = ScriptRunner(StepRunner(run, toolbox), drift)
            results = runner.run(steps, own)
            runner.check(preset.checks, answer_text(results))
    except (Drifted, StepFailed) as problem:
        return _failed(problem, run)

    if drift.new_columns:
        added = [f"{some_of(names, NAMED)} in {at}" for at, names in drift.new_columns.items()]
        recorder.record(Noted(f"New columns: {some_of(added, NAMED)}."))
    tables = result_tables(results, run)
    _record_differences(recorder, last, tables, folder)
    # An earlier output is no data that the run overlooked.
    outputs = {*own, *preset.record.outputs, *last.made.get(folder, ())}
    check = partial(watch.doubts, results, tables, outputs)
    answer = review(run, {}, answer_text(results), [check], preset.text).answer
    unopened = tuple(path for path in answer.receipt.unopened if path not in outputs)
    recorder.record(replace(answer, receipt=replace(answer.receipt, unopened=unopened)))

    if last_run_file:
        read = {read.path for read in input_reads(results)}
        made = own_files(net_changes(results).values(), read, preset.code)
        ever = last.made | {folder: sorted({*last.made.get(folder, ()), *made})}
        reads, script = drift.reads_by_input(), fingerprint(preset.code)
        now = LastRun(time.time(), folder, reads, tables, ever, recorder.run, script)
        save_record(last_run_file, watch.remembered(now))
        _forget_results(last, recorder)
    return RunEnded("completed")


def _forget_results(last: LastRun, recorder: Recorder) -> None:
    """A script is verified on its last run's alone, and a schedule would fill the disk."""
    facts = last.doubted or last.baseline
    for query in facts.queries if facts else ():
        for blob in query.blobs.values():
            with suppress(OSError):
                recorder.blob(blob).unlink()


def _failed(problem: Problem, run: RunContext) -> RunEnded:
    untouched = "" if run.direct else " Nothing was applied to your folder."
    return RunEnded(
        "failed",
        problem.cause + untouched,
        (
            "Correct the input, and run the preset again.",
            "Or repair the preset: a model proposes a change to its script.",
        ),
    )


def earlier_outputs(
    preset: Preset, last_run: LastRun, values: Mapping[str, Value], run: RunContext
) -> list[str]:
    """Those in the folder that the script might take for input."""
    own = {*preset.record.outputs, *last_run.made.get(str(run.folder), ())}
    own -= {*values.values(), *run.listing.read_only}
    present = (file.path for file in run.listing.files if file.path in own)
    return [path for path in present if is_in_the_way(preset.code, path)]


def look(run: RunContext, paths: list[str], seconds: float) -> dict[str, FileInfo]:
    found = run.sandbox.ask(ProfileFiles(paths, seconds), seconds + JOB_SECONDS, run.cancel)
    return {i.path: i.with_sure_names() if run.sandbox.sure_names else i for i in found}


def result_tables(results: Sequence[StepResult], run: RunContext) -> list[ResultTable]:
    shown = [each for result in results for each in result.displays if isinstance(each, Table)]
    tables = [
        ResultTable("", _cut(grid_or_empty(run.recorder.blob(t.blob))))
        for t in shown[-TABLES_KEPT:]
    ]
    written = [
        file
        for file in net_changes(results).values()
        if file.kind != "deleted" and is_data_file(file.path) and file.size <= BYTES_READ
    ]
    for file in written[:FILES_KEPT]:
        with suppress(Problem):
            if grid := delivery.preview(file, ROWS_KEPT, run).grid:
                tables.append(ResultTable(file.path, _cut(grid)))
    return tables


def _cut(grid: Grid) -> Grid:
    cells = tuple(column[:ROWS_KEPT] for column in grid.cells)
    return Grid(grid.columns[: len(cells)], cells, grid.rows)


def _remarks(preset: Preset, run: RunContext, own: Collection[str]) -> Iterator[str]:
    if not preset.is_verified:
        yield (
            "This script has not been verified here since it was last changed. If this run's "
            "results are right, verify the preset."
        )
    now = run.environment.packages
    if updated := [
        f"{name} {now.get(name, 'is absent')} (was {version})"
        for name, version in preset.record.packages.items()
        if now.get(name) != version
    ]:
        yield f"The script was made with other package versions: {some_of(updated, NAMED)}."
    if own:
        yield f"Not taken as input, because this script made it: {some_of(list(own), NAMED)}."


def _record_differences(
    recorder: Recorder, last: LastRun, tables: list[ResultTable], folder: str
) -> None:
    last_run, which = last.to_compare, " with no warning" if last.sound else ""
    if not last_run.time or not (tables or last_run.tables):
        return
    elsewhere = "" if last_run.folder == folder else f", on {Path(last_run.folder).name}"
    when = f"{datetime.fromtimestamp(last_run.time):%Y-%m-%d %H:%M}{elsewhere}"
    then = f"the last run{which} ({when})"
    found = list(differences(last_run.tables, tables))
    if not found:
        recorder.record(Compared(f"The result tables are the same as in {then}."))
    for number, difference in enumerate(found):
        table = recorder.store_table(difference.cells) if difference.cells else None
        heading = "" if number else f"Compared with {then}:\n"
        recorder.record(Compared(heading + difference.text, table))
