"""The office jobs as an Inspect task. Each verdict is printed as it comes."""

import atexit
import shutil
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState

from benchmarks.evals.jobs import HALVES, make
from benchmarks.evals.jobs.job import RIGHT, Attempt, Job, verdict


@task
def analyst(
    halves: Sequence[str] = tuple(HALVES), only: Sequence[str] = ("*",), seed: int = 1
) -> Task:
    """`only` holds patterns for the jobs' names. A folder's jobs follow each other."""
    root = Path(tempfile.mkdtemp(prefix="desktop-agent-jobs-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    jobs, samples = {}, []
    for half in halves:
        for folder, listed in make(half, root, seed).items():
            for job in listed:
                if any(fnmatchcase(job.name, pattern) for pattern in only):
                    jobs[job.name] = job
                    about = {"folder": str(folder), "earlier": job.requests[:-1], "kind": job.kind}
                    samples.append(Sample(job.requests[-1], id=job.name, metadata=about))
    if not samples:
        raise SystemExit("No job has such a name.")
    return Task(samples, scorer=judged(jobs), message_limit=22)


def judged(jobs: dict[str, Job]) -> Scorer:
    @scorer(metrics={"right": [mean()]})
    def verdicts() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            job, store = jobs[str(state.sample_id)], state.store
            attempt = Attempt(
                state.input_text,
                state.output.completion,
                Path(state.metadata["folder"]),
                Path(store.get("folder")),
                store.get("outcome") == "completed",
                store.get("warnings"),
                store.get("charts"),
                store.get("table"),
            )
            found = verdict(job.check, attempt)
            print(f"{job.name:28}{found:15}{store.get('seconds'):5.0f} s", flush=True)
            if found != RIGHT:
                said = [attempt.answer or store.get("outcome"), *attempt.warnings]
                print(f"    asked:  {' → '.join(job.requests)}\n    wanted: {job.check.wanted}")
                print(f"    got:    {' ⚠ '.join(said)[:400]!r}", flush=True)
            return Score(value={"right": int(found == RIGHT)}, explanation=found)

        return score

    return verdicts()
