"""How often the checks flag a faulty run, and how often a sound one.

python -m benchmarks.alarms DATA [--batch first] [--only PATTERN]

DATA holds dabench/ and sales-year/. Each case is a whole run in the real sandbox, with a scripted
model that stands by its answer when it is told of a doubt. A model wrote and labelled the cases.
"""

import argparse
import re
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks.alarms.cases import HERE, Case, is_sql, lay_out, load
from desktop_agent.cancel import Cancel
from desktop_agent.events import Logged, StepFinished
from desktop_agent.service import Service
from desktop_agent.settings import Places, Settings
from tests.scripted import ScriptedModel, answer, code


def alarms(case: Case, folder: Path, service: Service, model: ScriptedModel) -> list[str]:
    """The run's warnings."""
    settings = Settings(model=model.choice, engine="docker", apply="all")
    failures = []

    def listen(update: object) -> None:
        if isinstance(update, Logged) and isinstance(update.event, StepFinished):
            if update.event.result.error:
                failures.append(update.event.report)
            if case.edited:
                file = folder / case.edited
                file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))

    for steps in ([case.earlier], case.steps) if case.earlier else (case.steps,):
        calls = [code(step, language="sql" if is_sql(step) else "python") for step in steps]
        model.replies[:] = [*calls, *[answer(case.answer if steps is case.steps else "Done.")] * 2]
        task = service.new_task(folder)
        run = task.run(case.request, settings, task.selection, listen, Cancel())
        task.close()
    # A step that is meant to fail says so.
    assert len(failures) == sum("# fails" in step for step in case.steps), (case.name, failures)
    assert run.outcome == "completed", (case.name, run.reason)
    return run.warnings


def main() -> None:
    batches = sorted(file.stem for file in HERE.glob("*.yaml"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--batch", nargs="+", choices=batches, default=batches)
    parser.add_argument("--only", default="", help="a pattern for the cases' names")
    given = parser.parse_args()
    cases = [(b, case) for b in given.batch for case in load(b) if re.search(given.only, case.name)]
    runs, flagged = Counter[str](), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch, closing(ScriptedModel()) as model:
        home = Path(scratch, "home")
        with closing(Service(replace(Places.find(), config=home, data=home))) as service:
            for batch, case in cases:
                folder = Path(tempfile.mkdtemp(dir=scratch))
                raised = alarms(lay_out(case, folder, given.data), folder, service, model)
                hit = any(re.search(case.fault, alarm, re.I) for alarm in raised)
                kind = f"{batch} | {'faulty' if case.fault else 'sound'}"
                runs[kind] += 1
                flagged[kind] += hit
                verdict = "ok" if hit == bool(case.fault) else "FALSE ALARM" if hit else "MISSED"
                print(f"{verdict}: {case.name}", *raised, sep="\n    ", flush=True)
    print("\n| Batch | Runs | Flagged |\n|---|---|---|")
    for kind, count in runs.items():
        print(f"| {kind} | {flagged[kind]} of {count} |")


if __name__ == "__main__":
    main()
