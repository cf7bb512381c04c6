"""The bundled example: made-up files, and a script that works on them with no model."""

from functools import partial
from itertools import count
from pathlib import Path

from desktop_agent.cancel import Cancel
from desktop_agent.events import ScriptUse
from desktop_agent.history.recorder import Listener
from desktop_agent.presets.store import STARTERS
from desktop_agent.presets.yaml_file import read_preset
from desktop_agent.problems import Problem
from desktop_agent.runs.by_script import run_script
from desktop_agent.runs.task import RunSummary
from desktop_agent.runs.tasks import Launch, Tasks
from desktop_agent.tools.person import Person

BUNDLE = STARTERS.with_name("example")
FOLDER_NAME = "Desktop Agent example"


def launch_example(tasks: Tasks) -> Launch:
    preset = read_preset(BUNDLE / "preset.yaml")
    settings = preset.settings(tasks.settings)
    task = tasks.new(_fresh_folder(tasks.places.documents))
    work = partial(run_script, preset, {}, tasks.places.data / "example-run.json")

    def run(listen: Listener, cancel: Cancel, person: Person) -> RunSummary:
        # It is not among the person's presets, so there is no name to repair or rerun it by.
        use = ScriptUse()
        selection = preset.selection
        return task.perform(preset.text, settings, selection, work, listen, cancel, use, person)

    return Launch(task, settings, preset.selection, run)


def _fresh_folder(parent: Path) -> Path:
    """An earlier copy serves again only while it holds the example's files and nothing else."""
    files = {file.name: file.read_bytes() for file in (BUNDLE / "files").iterdir()}
    folders = (parent / (f"{FOLDER_NAME} {n}" if n > 1 else FOLDER_NAME) for n in count(1))
    try:
        folder = next(each for each in folders if not each.exists() or _holds(each, files))
        if not folder.exists():
            folder.mkdir(parents=True)
            for name, content in files.items():
                (folder / name).write_bytes(content)
    except OSError as error:
        raise Problem(
            f"The example's files cannot be copied to {parent}: {error.strerror}.",
            "Check that the disk has room and that you may write there.",
        ) from error
    return folder.resolve()


def _holds(folder: Path, files: dict[str, bytes]) -> bool:
    try:
        names = {file.name for file in folder.iterdir()}
        return names == files.keys() and all((folder / n).read_bytes() == files[n] for n in names)
    except OSError:
        return False
