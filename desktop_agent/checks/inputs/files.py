"""What the checks on inputs know of a run's files. Each fact is fetched when first needed."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from desktop_agent.checks.evidence import Evidence
from desktop_agent.checks.inputs.outputs import Output, outputs
from desktop_agent.checks.inputs.results import Result, results, standing
from desktop_agent.events import RunStarted
from desktop_agent.folder.directory import Directory
from desktop_agent.folder.versions import look
from desktop_agent.problems import Problem
from desktop_agent.tools.context import RunContext
from desktop_agent_sandbox.protocol.jobs import ProfileFiles, TableAsCsv
from desktop_agent_sandbox.protocol.tables import FileInfo, Read

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# The files in an archive are its sheets.
WITH_SHEETS = (*WORKBOOKS, ".zip")
# Ample, since a check that ran out of time would pass in silence.
PROFILE_SECONDS, JOB_SECONDS = 45.0, 60.0


class Files:
    """The files of the run that is being reviewed."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.run = evidence.run
        self.entries = {file.path: file for file in self.run.listing.files}
        self._hashes: dict[tuple[Path, str], str] = {}
        self._lines: dict[tuple[str, str | None], list[str]] = {}

    @cached_property
    def standing(self) -> list[Result]:
        quoted = {figure.step for figure in self.evidence.figures if figure.step}
        return standing(results(self.evidence.steps), self.run.recorder.run, quoted)

    @cached_property
    def outputs(self) -> dict[str, list[Output]]:
        return outputs(self.evidence.earlier())

    @cached_property
    def written(self) -> set[str]:
        """The paths that this task's steps have written or deleted."""
        return {file.path for step in self.evidence.steps for file in step.result.files}

    @cached_property
    def start(self) -> RunStarted:
        return next(self.run.recorder.in_run(RunStarted))

    def sha256(self, path: str, root: Path | None = None) -> str:
        """A file's hash in the working copy, or under `root`. Empty if it cannot be read."""
        root = root or (
            self.run.folder if path in self.run.listing.read_only else self.run.files.path
        )
        if (root, path) not in self._hashes:
            version = None
            with suppress(OSError), Directory.open(root) as top:
                version = look(top, path, read=True)
            self._hashes[root, path] = version.content if version else ""
        return self._hashes[root, path]

    def same_bytes(self, one: str, other: str) -> bool:
        a, b = self.entries.get(one), self.entries.get(other)
        if not a or not b or one == other or a.size != b.size or not a.size:
            return False
        return self.sha256(one) == self.sha256(other) != ""

    def same_table(self, one: Read, other: Read) -> bool:
        """Whether two tables hold the same rows, in any order. The sandbox reads both again."""
        return sorted(self.lines(one)) == sorted(self.lines(other)) != []

    def lines(self, read: Read) -> list[str]:
        """The table's rows, as lines of CSV."""
        key = read.path, read.sheet
        if key not in self._lines:
            text = ""
            with suppress(Problem):
                text = self.run.sandbox.ask(TableAsCsv(*key), JOB_SECONDS, self.run.cancel).text
            # A workbook's 5 may be a CSV's 5.0.
            self._lines[key] = text.replace(".0,", ",").replace(".0\n", "\n").splitlines()[1:]
        return self._lines[key]

    def profiles(self, paths: Iterable[str]) -> dict[str, FileInfo]:
        known = self.evidence.profiles
        missing = [path for path in paths if path not in known or known[path].later_sheets]
        return {**known, **_profile(self.run, missing)}


def with_workbooks(evidence: Evidence) -> dict[str, FileInfo]:
    """The run's profiles, with one for each workbook of which a sheet was read."""
    reads = (read for step in evidence.steps for read in step.result.reads)
    books = {read.path for read in reads if read.sheet and read.path.lower().endswith(WITH_SHEETS)}
    files = Files(evidence)
    return files.profiles(sorted(books & files.entries.keys()))


def _profile(run: RunContext, paths: list[str]) -> dict[str, FileInfo]:
    if paths:
        with suppress(Problem):
            found = run.sandbox.ask(ProfileFiles(paths, PROFILE_SECONDS), JOB_SECONDS, run.cancel)
            return {info.path: info for info in found}
    return {}
