"""What the window and the command line both call. Any thread may call any of it."""

from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from desktop_agent.agent.suggestions import suggest
from desktop_agent.cancel import Cancel, Progress, no_progress
from desktop_agent.engines.choose import Prepared, prepared_engine
from desktop_agent.engines.contract import Engine
from desktop_agent.engines.doctor import Check, diagnose
from desktop_agent.events import Chart, ChartPage, Table
from desktop_agent.folder import Change, ChangeStore, Listing, Selection, check_folder, list_folder
from desktop_agent.history.charts import ChartLook, keep_look, read_look, read_plot
from desktop_agent.history.log import Log, TaskSummary, read_grid
from desktop_agent.history.private_folders import PrivateFolders
from desktop_agent.models.service import Models
from desktop_agent.problems import Problem
from desktop_agent.runs.profiles import profile, profile_cache
from desktop_agent.runs.task import Task
from desktop_agent.runs.tasks import Launch, Tasks
from desktop_agent.service.presets import Presets
from desktop_agent.service.reader import Reader
from desktop_agent.service.schedules import Schedules
from desktop_agent.settings import EngineChoice, Places, Settings, load_settings, save_settings
from desktop_agent_sandbox.protocol.plots import Plot
from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.protocol.sheets import SheetView
from desktop_agent_sandbox.protocol.tables import Grid, Preview
from desktop_agent_sandbox.protocol.text import counted

if TYPE_CHECKING:
    from desktop_agent.agent.privacy import FolderView
    from desktop_agent.service.branches import Branches
    from desktop_agent.service.connections import Connections
    from desktop_agent.service.pages import Pages
    from desktop_agent.service.tools import Tools
    from desktop_agent.tracing.tracer import Tracer

RECALLED = 50
STATUS_WORDS = {"waiting": "waiting for review", "completed": "", "limit": "hit a limit"}


class Service:
    def __init__(self, places: Places | None = None) -> None:
        self.places = places or Places.find()
        # First, since a part that makes its own folder in it would leave this one open to all.
        # Whatever needs it reports a failure.
        with suppress(OSError):
            self.places.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.models = Models(self.places)
        self.keys = self.models.keys
        self.changes = ChangeStore(self.places)
        self.reader = Reader(self.places, self.changes.root, self._engine_for_reading)
        self._log = Log(self.places.data)
        self._tasks = Tasks(self.places, self._log, self.changes, self.models)
        self._to_close = ExitStack()
        self.presets = Presets(self._tasks)
        self.schedules = Schedules(self, self._log)
        self.presets.on_rename = self.schedules.follow

    @cached_property
    def tools(self) -> "Tools":
        from desktop_agent.service.tools import Tools

        return Tools(self.places, self._engine_for_reading)

    @cached_property
    def branches(self) -> "Branches":
        from desktop_agent.service.branches import Branches

        return Branches(self._tasks)

    @cached_property
    def pages(self) -> "Pages":
        from desktop_agent.service.pages import Pages

        return Pages(self.places, self._log)

    @cached_property
    def connections(self) -> "Connections":
        from desktop_agent.service.connections import Connections

        return Connections(self.places)

    @cached_property
    def tracer(self) -> "Tracer":
        from desktop_agent.tracing.tracer import Tracer

        tracer = Tracer(self._tasks)
        self._to_close.callback(tracer.close)
        return tracer

    @property
    def settings(self) -> Settings:
        return load_settings(self.places.settings_file)

    def save_settings(self, settings: Settings) -> None:
        save_settings(self.places.settings_file, settings)

    def recover(self) -> list[str]:
        """Mend what a crash left, once at launch. Gives what the person must be told."""
        notices = self._log.recover() + self.changes.recover()
        PrivateFolders(self.places).inherit(self._log.last_private)
        # Without readable settings the retention is unknown, so everything is kept.
        with suppress(Problem):
            self.changes.prune(self.settings.undo_days)
        return notices

    def preload_model_library(self) -> None:
        self.models.preload(self.settings.model)

    def setup(
        self, progress: Progress, cancel: Cancel, engine: EngineChoice | None = None
    ) -> Prepared:
        return prepared_engine(engine or self.settings.engine, self.places, progress, cancel)

    def doctor(self) -> list[Check]:
        return diagnose(self.places, self.settings.sandbox)

    def tasks(self, search: str = "") -> list[TaskSummary]:
        of_changes = self.changes.statuses()
        return [
            replace(task, status=_status(task, of_changes.get(task.id, "")))
            for task in self._log.tasks(search)
        ]

    def task_of(self, run: str) -> str:
        return self._log.task_of(run)

    def new_task(self, folder: Path, direct: bool = False, only_some: bool = False) -> Task:
        """With `only_some` of its files to be given, even a home folder will do."""
        folder = folder.expanduser().resolve()
        self.check_folder(folder, direct or only_some)
        return self._tasks.new(folder, direct)

    def check_folder(self, folder: Path, direct: bool = False) -> None:
        """Raise a `Problem` if no task can work on this folder."""
        check_folder(folder.expanduser(), self.places, direct)

    def example(self) -> Launch:
        """The bundled example, on a fresh copy of its files."""
        from desktop_agent.service.example import launch_example

        return launch_example(self._tasks)

    def open_task(self, task_id: str) -> Task:
        for start in self._log.starts(task_id).values():
            return self._tasks.open(task_id, Path(start.folder), start.direct)
        raise Problem("This task is no longer in the history.", "Start a new one.")

    def rename_task(self, task_id: str, title: str) -> None:
        self._log.rename(task_id, title)

    def delete_task(self, task_id: str) -> None:
        with self._log.claim(task_id):
            self._tasks.forget(task_id)
            self.changes.forget_task(task_id)
            for start in self._log.starts(task_id).values():
                profile_cache(Path(start.folder), self.places).unlink(missing_ok=True)
            self._log.delete(task_id)

    def blob(self, name: str) -> Path:
        return self._log.blob(name)

    def grid(self, table: Table) -> Grid:
        return read_grid(self.blob(table.blob))

    def plot(self, chart: Chart | ChartPage) -> Plot:
        return read_plot(self.blob(chart.plot)) if chart.plot else Plot()

    def chart_look(self, chart: Chart) -> ChartLook:
        return read_look(self.blob(chart.blob))

    def keep_chart_look(self, chart: Chart, look: ChartLook, png: bytes) -> None:
        keep_look(self.blob(chart.blob), look, png)

    def list_folder(self, folder: Path, selection: Selection, direct: bool = False) -> Listing:
        return list_folder(folder, self.places, selection, direct)

    def suggestions(self, folder: Path, selection: Selection, direct: bool = False) -> list[str]:
        """Tasks to start from. It starts no sandbox, so it knows the columns once one has."""
        view = self._view(folder, self.list_folder(folder, selection, direct), selection)
        return suggest([file.path for file in view.listing.files], view.profiles.values())

    def names(
        self, folder: Path, selection: Selection, direct: bool, private: bool
    ) -> tuple[list[str], dict[str, list[str]]]:
        """The files that a request can name, and the known columns, each with its files."""
        listing, columns = self.list_folder(folder, selection, direct), defaultdict(list)
        for path, info in self._view(folder, listing, selection, private).profiles.items():
            for name in dict.fromkeys(c.name for table in info.tables for c in table.columns):
                columns[name].append(path)
        return [file.path for file in listing.files], columns

    def last_requests(self) -> list[str]:
        return self._log.last_requests(RECALLED)

    def _view(
        self, folder: Path, listing: Listing, selection: Selection, private: bool = False
    ) -> "FolderView":
        """What is offered for a request holds only what the model may be told."""
        from desktop_agent.agent.privacy import Gate

        folder = folder.expanduser().resolve()
        profiles = profile(folder, list(listing.files), self.places, None, Cancel())
        settings = self._tasks.settings_for(folder, selection)
        gate = Gate(replace(settings, privacy="structure") if private else settings)
        return gate.folder(listing, profiles, "", partial(self._log.read_folder, folder))

    def preview(self, folder: Path, path: str) -> Preview:
        return self.reader.preview(folder, path)

    def compare(self, run: str, change: Change) -> Comparison:
        folder = Path(self.changes.get(run).folder)
        return self.reader.compare(folder, *self.changes.versions(run, change.path))

    def sheet(self, folder: Path, path: str, name: str | None, first_row: int) -> SheetView:
        return self.reader.sheet(folder, folder / path, name, first_row)

    def made_sheet(self, run: str, path: str, name: str | None, first_row: int) -> SheetView:
        """Of a workbook that a run wrote, as the run left it if that is still kept."""
        return self.reader.sheet(*self.made_file(run, path), name, first_row)

    def earlier_sheet(self, run: str, path: str, name: str | None, first_row: int) -> SheetView:
        """Of the workbook that a run's change is reviewed against."""
        folder = Path(self.changes.get(run).folder)
        return self.reader.sheet(folder, self.changes.versions(run, path)[0], name, first_row)

    def locate(self, run: str, path: str) -> Path | None:
        """Where a file that a run made can be opened now: in the folder, or where it waits."""
        task = self.open_task(self.task_of(run))
        changes = self.changes.get(run).changes
        if any(change.path == path and change.state != "applied" for change in changes):
            file = self.changes.versions(run, path)[1]
            return file if file and file.is_file() and not file.is_symlink() else None
        file = (task.folder / path).resolve()
        return file if file.is_file() and file.is_relative_to(task.folder) else None

    def made_file(self, run: str, path: str) -> tuple[Path, Path]:
        """The task's folder, and a file that the run wrote: as it left it, if that is kept."""
        file = self.changes.versions(run, path)[1] or self.locate(run, path)
        if file is None:
            raise Problem("This version of the file is no longer kept.")
        return self.open_task(self.task_of(run)).folder, file

    def close(self) -> None:
        self._to_close.close()
        self._tasks.close()
        self.models.close()
        self.reader.close()
        self._log.close()

    def _engine_for_reading(self, cancel: Cancel) -> Engine:
        return self.setup(no_progress, cancel).engine


def _status(task: TaskSummary, of_changes: str) -> str:
    if task.outcome is None:
        return "running"
    status = of_changes or task.outcome
    warnings = counted(task.warnings, "warning") if task.warnings else ""
    version = "earlier version" * task.replaced
    return " · ".join(filter(None, (version, warnings, STATUS_WORDS.get(status, status))))
