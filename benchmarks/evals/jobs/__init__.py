"""Office jobs in plain words, on made-up businesses. Each answer is worked out from the data.

Tune on `tuning` alone. Whoever tunes neither reads `held_out` nor runs it before the end.
"""

from importlib import import_module
from pathlib import Path

from numpy.random import default_rng

from benchmarks.evals.jobs.job import Job

HALVES = {
    "tuning": ("wholesaler", "clinic", "lettings", "haulier"),
    "held_out": ("fifth", "sixth"),
}


def make(half: str, root: Path, seed: int = 1) -> dict[Path, list[Job]]:
    """Write each business's folder in `root`, and give its jobs."""
    made = {}
    for name in HALVES[half]:
        business = import_module(f"{__name__}.{half}.{name}")
        (folder := root / business.FOLDER).mkdir()
        made[folder] = [
            Job(f"{name}-{kind}-{number}", kind, tuple(requests), check)
            for kind, listed in business.make(folder, default_rng(seed)).items()
            for number, (*requests, check) in enumerate(listed, 1)
        ]
    return made
