"""One run of a script under every check, less the warnings that the person has accepted."""

import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from desktop_agent.checks import inputs, rows
from desktop_agent.checks.evidence import Doubt, Evidence
from desktop_agent.checks.inputs.files import Files
from desktop_agent.checks.review import CHECKS
from desktop_agent.events import StepResult, Table
from desktop_agent.presets.format import Preset, fingerprint
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.last_run import Facts, LastRun, ResultTable
from desktop_agent.presets.outputs import net_changes
from desktop_agent.presets.parameters import Value, filled
from desktop_agent.presets.reruns import facts, missed, sizes, stale, unmoved
from desktop_agent.presets.reruns.acceptance import key_of_files, key_of_rows
from desktop_agent.presets.reruns.rerun import Rerun
from desktop_agent.tools.context import RunContext

HASHED_BYTES = 64 << 20


class Watch:
    """The checks on one run of a script.

    Make it before the first step, and give `doubts` to the review.
    """

    def __init__(
        self, preset: Preset, values: Mapping[str, Value], last: LastRun, run: RunContext
    ) -> None:
        self._preset = preset
        self._values = values
        self._last = last
        self._run = run
        self._reports = facts.report_lines(run, preset.code)
        self._now = Facts()
        self._open: dict[str, str] = {}
        self._accepted: list[str] = []
        self._before = last.baseline or facts.recalled(
            last, preset.code, run.recorder.in_folder(Path(last.folder)) if last.time else ()
        )

    def doubts(
        self,
        results: Sequence[StepResult],
        tables: Sequence[ResultTable],
        outputs: Collection[str],
        evidence: Evidence,
    ) -> Iterator[Doubt]:
        """`outputs` are the files that the script has ever made."""
        changes = net_changes(results)
        edited = [path for path, file in changes.items() if file.kind != "deleted"]
        now = self._facts(results, tables, edited, Files(evidence))
        found: dict[str, Doubt] = {}
        for check in CHECKS:
            for doubt in check(evidence):
                is_local = check is inputs.doubts
                key = key_of_files(doubt.text, now, edited, is_local)
                found[key_of_rows(doubt.text) if check is rows.doubts else key] = doubt

        read = {each.path for each in now.reads}
        rerun = Rerun(
            self._preset.code,
            now,
            self._before,
            filled(self._preset.text, self._values),
            self._chosen(),
            [d.title for r in results for d in r.displays if not isinstance(d, Table) and d.title],
            edited,
            self._unread({*read, *outputs, *changes}),
        )
        self._now = replace(now, is_replaced=rerun.is_replaced)
        for warnings in (missed.warnings, stale.warnings, sizes.warnings, unmoved.warnings):
            told = "\n".join(doubt.text for doubt in found.values())
            is_local = warnings is not unmoved.warnings
            for text in warnings(replace(rerun, told=told)):
                found[key_of_files(text, now, edited, is_local)] = Doubt(text)

        for key, doubt in found.items():
            if key in self._last.accepted:
                self._accepted.append(doubt.text)
                self._run.recorder.note_once(f"You have accepted this warning: {doubt.text}")
            else:
                self._open[key] = doubt.text
                yield doubt

    def remembered(self, record: LastRun) -> LastRun:
        """The run's record, with what the next run is to be judged by."""
        now = replace(self._now, standing="accepted" if self._accepted else "sound")
        return replace(
            record,
            baseline=self._before if self._open else now,
            doubted=now if self._open else None,
            sound=self._last.to_compare if self._open else None,
            warnings=self._open,
            accepted=self._last.accepted,
        )

    def _facts(
        self,
        results: Sequence[StepResult],
        tables: Sequence[ResultTable],
        edited: Collection[str],
        files: Files,
    ) -> Facts:
        run, code = self._run, self._preset.code
        reads = [read for read in input_reads(results) if read.path in files.entries]
        unknown = [read.path for read in reads if not any(c.total for c in read.columns)]
        unknown = [path for path in unknown if path not in edited]
        is_small = sum(files.entries[path].size for path in unknown) <= HASHED_BYTES
        now = Facts(
            time.time(),
            str(run.folder),
            fingerprint(code),
            fingerprint(repr(sorted(self._values.items()))),
            reads,
            {path: files.sha256(path) for path in unknown if is_small},
            facts.printed_by(results),
            facts.given_by(results, tables),
            queries=[query for result in results for query in result.queries],
        )
        after = facts.report_lines(run, code) if self._reports.keys() & edited else self._reports
        places = facts.filled_in(self._reports, after)
        # Once a wrong row has been applied, the same figures go into it and change nothing.
        doubted = self._last.doubted or now
        inputs_of = {key_of_files(each.script, each, edited, False) for each in (doubted, now)}
        if len(inputs_of) == 1:
            places = doubted.filled | places
        return replace(now, filled=places)

    def _chosen(self) -> str:
        defaults = {each.name: each.default for each in self._preset.parameters}
        texts = {name: str(value) for name, value in self._values.items()}
        return " ".join(text for name, text in texts.items() if text != defaults.get(name))

    def _unread(self, used: Collection[str]) -> dict[str, bool]:
        run, before = self._run, self._before

        def is_new(path: str) -> bool:
            if before.folder != str(run.folder):
                return bool(before.time)
            try:
                status = os.lstat(run.folder / path)
            except OSError:
                return False
            # A file that is copied or moved in keeps its time of saving, but not the other.
            return max(status.st_mtime, status.st_ctime) > before.time

        return {file.path: is_new(file.path) for file in run.listing.files if file.path not in used}
