"""Runs the evaluation suite on one model, and prints a table. `inspect view` shows its logs.

uv pip install -e '.[evals]'
python -m benchmarks.evals tuning --model FILE.gguf --only 'clinic-*' '*-dates-1'
python -m benchmarks.evals --model openai/NAME --api-base URL --dabench DIR easy medium
"""

import argparse
import statistics
from collections import Counter
from collections.abc import Sequence

import inspect_ai
from inspect_ai.log import EvalSample

from benchmarks.evals.analyst import analyst
from benchmarks.evals.dabench import dabench
from benchmarks.evals.jobs import HALVES
from benchmarks.evals.jobs.job import RIGHT, VERDICTS
from benchmarks.evals.solvers import desktop_agent, smolagents

# The office jobs, by the halves that each part runs.
JOBS = {"analyst": tuple(HALVES), **{half: (half,) for half in HALVES}}
PARTS = (*JOBS, "easy", "medium", "hard", "smolagents")
NEEDLESS = "of the right, warned"
HEADER = (
    "| Questions | Agent | Right | Right values | Median prompt tokens | Median s | Longest s |\n"
    "|---|---|---|---|---|---|---|"
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-base", default="")
    parser.add_argument("--small-model", default="auto", choices=("auto", "on", "off"))
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns for the jobs' names")
    parser.add_argument("--seed", type=int, default=1, help="of the jobs' data")
    parser.add_argument("--dabench", help="the folder with questions.jsonl and tables/")
    parser.add_argument("--every", type=int, default=1, help="take each nth question")
    parser.add_argument("--peer-every", type=int, default=4, help="smolagents: each nth of those")
    parser.add_argument("--log-dir", default="build/evals")
    given = parser.parse_args()
    if set(given.parts) - set(JOBS) and not given.dabench:
        parser.error("those parts need --dabench")

    ours = desktop_agent(given.model, given.api_base, given.small_model)
    easy: list[EvalSample] = []
    for part in given.parts:
        if part == "smolagents":
            task, solver = (
                dabench(given.dabench, "easy", given.every * given.peer_every),
                smolagents(given.model, given.api_base),
            )
        elif part in JOBS:
            task, solver = analyst(JOBS[part], given.only, given.seed), ours
        else:
            task, solver = dabench(given.dabench, part, given.every), ours
        # One at a time, so that each has the machine to itself.
        (log,) = inspect_ai.eval(
            task, solver=solver, model=None, max_samples=1, display="none", log_dir=given.log_dir
        )
        if log.error or not log.samples:
            raise SystemExit(log.error.message if log.error else "There were no questions.")
        easy = log.samples if part == "easy" else easy
        if part in JOBS:
            print_verdicts(log.samples)
        print(f"\n{HEADER}")
        if part != "smolagents":
            print_row(part, "Desktop Agent", log.samples)
            continue
        print_row("some easy", "smolagents", log.samples)
        asked = {sample.id for sample in log.samples}
        if same := [sample for sample in easy if sample.id in asked]:
            print_row("the same", "Desktop Agent", same)


def print_verdicts(samples: Sequence[EvalSample]) -> None:
    counts: dict[str, Counter[str]] = {}
    for sample in samples:
        (score,) = sample.scores.values()
        needless = score.explanation == RIGHT and bool(sample.store["warnings"])
        for kind in (sample.metadata["kind"], "all"):
            counts.setdefault(kind, Counter()).update({score.explanation: 1, NEEDLESS: +needless})
    columns = (*VERDICTS, NEEDLESS)
    print(f"\n| Kind | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for kind in sorted(counts, key="all".__eq__):
        print(f"| {kind} | {' | '.join(str(counts[kind][column]) for column in columns)} |")


def print_row(questions: str, agent: str, samples: Sequence[EvalSample]) -> None:
    scores = [score.as_dict() for sample in samples for score in (sample.scores or {}).values()]
    right = sum(score["right"] for score in scores)
    values = sum(score.get("right_values", score["right"]) for score in scores)
    tokens = statistics.median(sample.store["prompt_tokens"] for sample in samples)
    seconds = [sample.store["seconds"] for sample in samples]
    print(
        f"| {questions} | {agent} | {right} of {len(samples)} | {values} | {tokens:,.0f} "
        f"| {statistics.median(seconds):.0f} | {max(seconds):.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
