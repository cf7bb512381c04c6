"""A run that a saved script drives."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.receipt import checked_answer
from desktop_agent.cancel import Cancel
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.events import Compared, Noted, RunEnded, ScriptBegan, StepResult, Table
from desktop_agent.history.receipt_text import is_data_file, some_of
from desktop_agent.history.recorder import Recorder
from desktop_agent.presets.differences import differences
from desktop_agent.presets.drift import Drift
from desktop_agent.presets.format import Preset, fingerprint
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.last_run import LastRun, ResultTable, load_previous
from desktop_agent.presets.outputs import grid_in, net_changes
from desktop_agent.presets.own_outputs import is_in_the_way, own_files, set_aside
from desktop_agent.presets.parameters import Value
from desktop_agent.presets.script import parts
from desktop_agent.presets.size_warnings import jumps
from desktop_agent.presets.storage import save_record
from desktop_agent.problems import Problem
from desktop_agent.runs import briefing, delivery
from desktop_agent.runs.script_steps import Drifted, Runner, StepFailed, answer_text
from desktop_agent.runs.script_tools import provide_packages, script_tools
from desktop_agent.runs.task_sandbox import Ready
from desktop_agent.settings import Places, Settings
from desktop_agent.tools.person import Asker
from desktop_agent_sandbox.protocol.tables import FileInfo, Grid

# Of the result tables that are kept, to compare the next run with.
TABLES_KEPT, FILES_KEPT, ROWS_KEPT, BYTES_READ = 20, 4, 2000, 2_000_000
JOB_SECONDS = 120.0
NAMED = 5


class ScriptRun(Struct, frozen=True):
    places: Places
    folder: Path
    direct: bool
    preset: Preset
    values: Mapping[str, Value]
    settings: Settings
    previous_file: Path

    def work(self, cancel: Cancel, recorder: Recorder, ready: Ready, asker: Asker) -> RunEnded:
        preset, folder = self.preset, str(self.folder)
        recorder.record(ScriptBegan(ready.engine))
        previous = load_previous(self.previous_file)
        own = earlier_outputs(preset, previous, self.folder, self.values, ready)
        aside = [] if self.direct else own
        for text in _remarks(preset, ready, aside):
            recorder.record(Noted(text))

        files = [file for file in ready.listing.files if file.path not in own]
        drift = Drift(
            preset.record.inputs, preset.code, files, partial(look, ready.sandbox, cancel)
        )
        settings, steps = self.settings, parts(preset.code, self.values)
        provide_packages(preset.record.added, ready.sandbox, asker, recorder.progress, cancel)
        try:
            with (
                script_tools(
                    self.places, settings, self.folder, asker, recorder, cancel, steps
                ) as toolbox,
                set_aside(ready.files.path, aside, self.places),
            ):
                ready.files.step_changes()
                timeout, shows_values = settings.limits.step_timeout, settings.privacy == "full"
                workbench = ready.workbench(toolbox, recorder, asker, timeout, cancel)
                runner = Runner(workbench, drift, shows_values, cancel, self.direct)
                results = runner.run(steps, own)
                runner.check(preset.checks, answer_text(results))
        except (Drifted, StepFailed) as problem:
            return self._failed(problem)

        warnings = [*_jumps(previous, drift, preset.code)]
        for text in warnings:
            recorder.record(Noted(text))
        if drift.new_columns:
            added = [f"{some_of(names, NAMED)} in {at}" for at, names in drift.new_columns.items()]
            recorder.record(Noted(f"New columns: {some_of(added, NAMED)}."))
        tables = result_tables(results, recorder, ready, cancel)
        _record_differences(recorder, previous, tables, folder)
        paths = [file.path for file in files]
        left_out = briefing.left_out(ready.listing)
        # An earlier output that was only written anew is no data that the run overlooked.
        outputs = {*preset.record.outputs, *previous.made.get(folder, ())}
        inputs = [path for path in paths if path not in outputs]
        answer = checked_answer(answer_text(results), recorder, inputs, paths, left_out)
        receipt = replace(answer.receipt, warnings=(*answer.receipt.warnings, *warnings))
        recorder.record(replace(answer, receipt=receipt))

        read = {read.path for read in input_reads(results)}
        made = own_files(net_changes(results).values(), read, preset.code)
        ever = previous.made | {folder: sorted({*previous.made.get(folder, ()), *made})}
        reads, script = drift.reads_by_input(), fingerprint(preset.code)
        now = LastRun(time.time(), folder, reads, tables, ever, recorder.run, script)
        save_record(self.previous_file, now)
        return RunEnded("completed")

    def _failed(self, problem: Problem) -> RunEnded:
        untouched = "" if self.direct else " Nothing was applied to your folder."
        return RunEnded(
            "failed",
            problem.cause + untouched,
            (
                "Correct the input, and run the preset again.",
                "Or repair the preset: a model proposes a change to its script.",
            ),
        )


def earlier_outputs(
    preset: Preset, previous: LastRun, folder: Path, values: Mapping[str, Value], ready: Ready
) -> list[str]:
    """Those in the folder that the script might take for input."""
    own = {*preset.record.outputs, *previous.made.get(str(folder), ())}
    own -= {*values.values(), *ready.listing.read_only}
    present = (file.path for file in ready.listing.files if file.path in own)
    return [path for path in present if is_in_the_way(preset.code, path)]


def look(sandbox: Sandbox, cancel: Cancel, paths: list[str], seconds: float) -> dict[str, FileInfo]:
    arguments = {"paths": paths, "seconds": seconds}
    found = sandbox.ask("profile_files", arguments, list[FileInfo], seconds + JOB_SECONDS, cancel)
    return {info.path: info for info in found}


def result_tables(
    results: Sequence[StepResult], recorder: Recorder, ready: Ready, cancel: Cancel
) -> list[ResultTable]:
    shown = [each for result in results for each in result.displays if isinstance(each, Table)]
    tables = [ResultTable("", _cut(grid_in(recorder.blob(t.blob)))) for t in shown[-TABLES_KEPT:]]
    written = [
        file
        for file in net_changes(results).values()
        if file.kind != "deleted" and is_data_file(file.path) and file.size <= BYTES_READ
    ]
    for file in written[:FILES_KEPT]:
        with suppress(Problem):
            if grid := delivery.preview(file, ROWS_KEPT, ready, cancel).grid:
                tables.append(ResultTable(file.path, _cut(grid)))
    return tables


def _cut(grid: Grid) -> Grid:
    cells = tuple(column[:ROWS_KEPT] for column in grid.cells)
    return Grid(grid.columns[: len(cells)], cells, grid.rows)


def _remarks(preset: Preset, ready: Ready, own: Collection[str]) -> Iterator[str]:
    if not preset.is_verified:
        yield (
            "This script has not been verified here since it was last changed. If this run's "
            "results are right, verify the preset."
        )
    now = ready.environment.packages
    if updated := [
        f"{name} {now.get(name, 'is absent')} (was {version})"
        for name, version in preset.record.packages.items()
        if now.get(name) != version
    ]:
        yield f"The script was made with other package versions: {some_of(updated, NAMED)}."
    if own:
        yield f"Not taken as input, because this script made it: {some_of(list(own), NAMED)}."


def _jumps(previous: LastRun, drift: Drift, code: str) -> Iterator[str]:
    for before, now in zip(previous.reads, drift.reads_by_input(), strict=False):
        yield from jumps(before, now, code)


def _record_differences(
    recorder: Recorder, previous: LastRun, tables: list[ResultTable], folder: str
) -> None:
    if not previous.time or not (tables or previous.tables):
        return
    elsewhere = "" if previous.folder == folder else f", on {Path(previous.folder).name}"
    last_run = f"the last run ({datetime.fromtimestamp(previous.time):%Y-%m-%d %H:%M}{elsewhere})"
    found = list(differences(previous.tables, tables))
    if not found:
        recorder.record(Compared(f"The result tables are the same as in {last_run}."))
    for number, difference in enumerate(found):
        table = None
        if grid := difference.cells:
            blob = recorder.store(msgspec.json.encode(grid), ".json")
            table = Table(blob, grid.rows, len(grid.columns))
        heading = "" if number else f"Compared with {last_run}:\n"
        recorder.record(Compared(heading + difference.text, table))
