"""The presets on disk: NAME.yaml, with NAME.py beside it."""

import re
import shutil
from datetime import datetime
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.presets.format import Preset
from desktop_agent.presets.yaml_file import as_yaml, check_preset, read_preset
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from desktop_agent.storage import write_text, writing

STARTERS = Path(__file__).with_name("starters")
RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


class Broken(Struct, frozen=True):
    file: Path
    cause: str
    fix: str


class PresetList(Struct, frozen=True):
    presets: dict[Path, Preset]
    broken: list[Broken]


class Store:
    def __init__(self, places: Places) -> None:
        self.root = places.config / "presets"
        # What is known of past runs, which is not for sharing.
        self.state = places.data / "preset-runs"
        self._starters_given = self.state / "starters-given"

    def read(self) -> PresetList:
        self._give_starters()
        shelf = PresetList({}, [])
        files = [*self.root.glob("*.yaml"), *self.root.glob("*.yml")]
        # The person's own come first.
        for file in sorted(files, key=lambda file: (is_starter(file), file)):
            try:
                preset = read_preset(file)
                if twin := _file_of(preset.name, shelf):
                    raise Problem(f"{file} has the same name as {twin.name}.", "Rename one.")
                shelf.presets[file] = preset
            except Problem as problem:
                shelf.broken.append(Broken(file, problem.cause, problem.fix))
        return shelf

    def find(self, name: str) -> tuple[Path, Preset]:
        shelf = self.read()
        if file := _file_of(name, shelf):
            return file, shelf.presets[file]
        if broken := _broken(name, shelf):
            raise Problem(broken.cause, broken.fix)
        raise Problem(
            f"There is no preset “{name}”.", "Check the name against the list of presets."
        )

    def last_run_file(self, file: Path) -> Path:
        return self.state / f"{file.stem}.json"

    def pins_file(self, file: Path) -> Path:
        return self.state / "pins" / f"{file.stem}.json"

    def check_free(self, name: str) -> None:
        check_preset(Preset(name, text="-"))
        if _file_of(name, self.read()):
            raise Problem(f"There is already a preset “{name}”.", "Choose another name.")

    def free_name(self, name: str) -> str:
        shelf = self.read()
        names = (name if number == 1 else f"{name[:70]} {number}" for number in count(1))
        return next(each for each in names if not _file_of(each, shelf))

    def add(self, preset: Preset) -> Path:
        self.check_free(preset.name)
        stem = _stem(preset.name)
        stems = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        stem = next(each for each in stems if not any(self.root.glob(f"{each}.*")))
        file = self._write(self.root / f"{stem}.yaml", preset)
        self._forget_runs(file)
        return file

    def update(self, name: str, preset: Preset) -> None:
        """The file keeps its name, and with it its history in git."""
        file, former = self.find(name)
        check_preset(preset)
        if not same_name(former.name, preset.name):
            self.check_free(preset.name)
        if former.code and former.code != preset.code:
            self._keep_former(file)
        self._write(file, preset)

    def locate(self, name: str) -> tuple[Path, str]:
        """A preset's file and exact name. A broken one is found too, by its file's name."""
        shelf = self.read()
        if not _file_of(name, shelf) and (broken := _broken(name, shelf)):
            return broken.file, name
        file, preset = self.find(name)
        return file, preset.name

    def delete(self, file: Path) -> None:
        self._keep_former(file)
        with writing(file):
            file.unlink()
            file.with_suffix(".py").unlink(missing_ok=True)
        self._forget_runs(file)

    def _forget_runs(self, file: Path) -> None:
        for record in (self.last_run_file(file), self.pins_file(file)):
            record.unlink(missing_ok=True)

    def _write(self, file: Path, preset: Preset) -> Path:
        check_preset(preset)
        if preset.code:
            write_text(file.with_suffix(".py"), preset.code)
        write_text(file, as_yaml(replace(preset, code="")))
        return file

    def _keep_former(self, file: Path) -> None:
        """As a pair that can be imported again."""
        stem = f"{file.stem}-{datetime.now():%Y-%m-%d-%H%M%S-%f}"
        with writing(self.root / "former"):
            (self.root / "former").mkdir(exist_ok=True)
            for part in filter(Path.exists, (file, file.with_suffix(".py"))):
                shutil.copyfile(part, self.root / "former" / f"{stem}{part.suffix}")

    def _give_starters(self) -> None:
        """Once, so that they can be edited and deleted like any other."""
        if not self._starters_given.exists():
            for starter in STARTERS.glob("*.yaml"):
                if not (self.root / starter.name).exists():
                    write_text(self.root / starter.name, starter.read_text("utf-8"))
            with writing(self.state):
                self.state.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_text(self._starters_given, "")


def is_starter(file: Path) -> bool:
    return (STARTERS / file.name).exists()


def same_name(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def _file_of(name: str, shelf: PresetList) -> Path | None:
    return next((file for file, each in shelf.presets.items() if same_name(each.name, name)), None)


def _broken(name: str, shelf: PresetList) -> Broken | None:
    names = (name, f"{name}.yaml", f"{_stem(name)}.yaml")
    return next((broken for broken in shelf.broken if broken.file.name in names), None)


def _stem(name: str) -> str:
    stem = "-".join(re.findall(r"\w+", name.casefold()))[:50]
    return stem if stem and not RESERVED_ON_WINDOWS.fullmatch(stem) else "preset"
