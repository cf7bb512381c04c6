"""InfiAgent-DABench, from a given path, scored by its own rule."""

import json
import re
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import TaskState

TOLERANCE = 1e-6
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e-?\d+)?")


@task
def dabench(data: str, level: str = "easy", every: int = 1) -> Task:
    """`every` takes each nth question, for a slow agent."""
    lines = Path(data, "questions.jsonl").read_text("utf-8").splitlines()
    questions = [q for q in map(json.loads, lines) if q["level"] == level][::every]
    samples = [
        Sample(
            id=q["id"],
            input=f"{q['question']}\n{q['constraints']}\n{q['format']}",
            metadata={
                "file": str(Path(data, "tables", q["file_name"]).resolve()),
                "labels": q["answers"],
            },
        )
        for q in questions
    ]
    return Task(samples, scorer=labels(), message_limit=42)


@scorer(metrics={"right": [mean()], "right_values": [mean()]})
def labels() -> Scorer:
    """`right` is the benchmark's rule. `right_values` takes them in any form, even unrounded."""

    async def score(state: TaskState, target: Target) -> Score:
        answer, wanted = state.output.completion, state.metadata["labels"]
        given = dict(re.findall(r"@(\w+)\[(.*?)\]", answer))
        right = all(name in given and _equal(given[name], label) for name, label in wanted)
        anywhere = right or all(_appears(label, answer) for _, label in wanted)
        seconds = state.store.get("seconds")
        print(
            f"{state.sample_id:<28}{'right' if right else 'wrong':15}{seconds:5.0f} s", flush=True
        )
        return Score(value={"right": int(right), "right_values": int(anywhere)}, answer=answer)

    return score


def _equal(value: str, label: str) -> bool:
    try:
        return abs(float(value) - float(label)) < TOLERANCE
    except ValueError:
        return value == label


def _appears(label: str, answer: str) -> bool:
    if not NUMBER.fullmatch(label):
        return bool(re.search(rf"(?<!\w){re.escape(label)}(?!\w)", answer, re.I))
    places = len(label.partition(".")[2])
    return any(
        _equal(f"{float(n):.{places}f}" if places else n, label) for n in NUMBER.findall(answer)
    )
