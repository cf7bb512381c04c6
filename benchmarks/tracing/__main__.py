"""How many sums, counts and means can be traced to their rows, and whether any row is wrong.

python -m benchmarks.tracing DATA/dabench [WORD]

Right solutions, written for this benchmark, run through the app with a scripted model. Each figure
of each answer is then traced, and held to rows that were picked out apart from the solution. With
WORD, only the sets that have it in their names are run.
"""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks.tracing import dabench, jobs
from benchmarks.tracing.cases import Case
from desktop_agent.cancel import Cancel
from desktop_agent.events import Answered
from desktop_agent.service import Service
from desktop_agent.settings import Places, Settings
from desktop_agent.tracing.numbers import InAnswer
from tests.scripted import ScriptedModel, answer, code


def verdicts(cases: Iterable[Case], service: Service, model: ScriptedModel) -> Counter[str]:
    counts, tasks = Counter[str](), {}
    for case in cases:
        if case.folder not in tasks:
            tasks[case.folder] = service.new_task(case.folder)
        task = tasks[case.folder]
        text = "\n".join(figure.line for figure in case.figures)
        model.replies.clear()
        # A doubt has the answer asked for again.
        model.say(code(case.code, language=case.language), *[answer(text)] * 3)
        run = task.run(case.request, service.settings, task.selection, lambda _: None, Cancel())
        assert run.outcome == "completed", run.reason
        [said] = [e.event for e in task.log if e.run == run.run and isinstance(e.event, Answered)]
        for figure in case.figures:
            start = said.text.index(figure.line)
            verdict, why = "untraced", "It is not in the answer as a figure."
            for each in service.tracer.figures(run.run, figure.text):
                if start <= each.start < start + len(figure.line):
                    found = service.tracer.trace(InAnswer(run.run, each), Cancel()).as_json()
                    rows = sorted((row["file"], row["line"]) for row in found["rows"])
                    verdict = "untraced" if not rows else "wrong"
                    why = found.get("reason") or found["sentence"]
                    if rows == sorted(figure.rows):
                        # A count of nothing has no rows, and says so.
                        verdict = "right" if rows or why.startswith("No row") else verdict
            counts[verdict] += 1
            print(f"{verdict:9}{case.name:16}{figure.line:45}{why}", flush=True)
    return counts


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        places = replace(Places.find(), config=root / "home", data=root / "home")
        sets = {
            "DABench, in pandas": dabench.cases(Path(sys.argv[1]), root / "dabench"),
            "Our jobs, in pandas": jobs.cases(root / "pandas", "python"),
            "Our jobs, in SQL": jobs.cases(root / "sql", "sql"),
        }
        with closing(ScriptedModel()) as model, closing(Service(places)) as service:
            service.save_settings(Settings(model=model.choice, engine="bubblewrap"))
            wanted = [name for name in sets if "".join(sys.argv[2:]) in name]
            counts = {name: verdicts(sets[name], service, model) for name in wanted}
    print("\n| Set | Figures | Traced, with the right rows | Wrong rows |\n|---|--:|--:|--:|")
    for name, own in counts.items():
        share = own["right"] / own.total()
        print(f"| {name} | {own.total()} | {own['right']} ({share:.0%}) | {own['wrong']} |")


if __name__ == "__main__":
    main()
