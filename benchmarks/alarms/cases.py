"""The cases: what a person asks, and what a model does and says."""

import json
import shutil
from pathlib import Path

import msgspec
import yaml
from msgspec import Struct
from msgspec.structs import replace

from benchmarks.alarms import folders
from desktop_agent.service.example import BUNDLE

HERE = Path(__file__).parent


class Case(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    # A function of folders.py, "example", "sales-year", or "dabench" and a question's number.
    folder: str
    # Python, or SQL where the first word is in capitals.
    steps: list[str]
    answer: str
    request: str = ""
    # The pattern that a warning about this case's fault matches. A sound case has none.
    fault: str = ""
    # The step of an earlier task on the folder, whose files were applied.
    earlier: str = ""
    # A file that the person edits while the run goes on.
    edited: str = ""


def load(batch: str) -> list[Case]:
    return msgspec.convert(yaml.safe_load((HERE / f"{batch}.yaml").read_text("utf-8")), list[Case])


def is_sql(step: str) -> bool:
    return step.split()[0] in ("SELECT", "WITH", "CREATE", "DESCRIBE", "SUMMARIZE")


def lay_out(case: Case, folder: Path, data: Path) -> Case:
    """Fills the folder. A DABench case gains its question, and its answer gains the labels."""
    match case.folder.split():
        case ["dabench", number]:
            lines = (data / "dabench/questions.jsonl").read_text("utf-8").splitlines()
            asked = next(q for q in map(json.loads, lines) if q["id"] == int(number))
            shutil.copy(data / "dabench/tables" / asked["file_name"], folder)
            labels = "\n".join(f"@{name}[{value}]" for name, value in asked["answers"])
            request = "\n".join(asked[part] for part in ("question", "constraints", "format"))
            return replace(case, request=request, answer=f"{case.answer}\n\n{labels}")
        case ["sales-year"]:
            shutil.copytree(data / "sales-year", folder, dirs_exist_ok=True)
        case ["example"]:
            shutil.copytree(BUNDLE / "files", folder, dirs_exist_ok=True)
        case _:
            folders.write(case.folder, folder)
    return case
