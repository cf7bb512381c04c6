"""A whole step, from the end of the model's reply to its next request, beside other ways to run it.

uv pip install --group benchmarks && python -m benchmarks.step
"""

import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from benchmarks import step_peers
from desktop_agent.cancel import Cancel
from desktop_agent.service import Service
from desktop_agent.settings import Places, Settings
from tests.scripted import ScriptedModel, answer, code

FILES, STEPS, PEER_STEPS = 1000, 19, 5
STEP = "print(pd.read_csv('sales 0.csv').groupby('region').revenue.sum())"


def whole_steps(folder: Path, home: Path) -> list[float]:
    """Through litellm, the log, the sandbox and the scan for changed files."""
    places = replace(Places.find(), config=home, data=home)
    with closing(ScriptedModel()) as model, closing(Service(places)) as service:
        model.say(*(code(f"{STEP}  # {number}") for number in range(STEPS + 1)), answer("Done."))
        task = service.new_task(folder)
        settings = Settings(model=model.choice, engine="docker")
        run = task.run("Sum the revenue", settings, task.selection, lambda _: None, Cancel())
        assert run.outcome == "completed", run.reason
        assert "North" in model.last_told()
        # The first step is not counted, as for the peers.
        return [
            asked - replied
            for replied, asked in zip(model.replied_at[1:], model.asked_at[2:], strict=False)
        ]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "folder")
        folder.mkdir()
        for number in range(FILES):
            (folder / f"sales {number}.csv").write_text(
                "region,revenue\n" + "North,7\nSouth,5\n" * 50
            )
        ways = {
            "Desktop Agent, the whole step": whole_steps(folder, Path(scratch, "home")),
            "A fresh Python": step_peers.fresh_python(STEP, PEER_STEPS, folder),
            "`docker exec`": step_peers.docker_exec(STEP, PEER_STEPS, folder),
            "A container for each step": step_peers.container_per_step(STEP, PEER_STEPS, folder),
            "AutoGen's Docker executor": step_peers.autogen_executor(STEP, PEER_STEPS, folder),
        }
    medians = {name: statistics.median(seconds) for name, seconds in ways.items()}
    ours = next(iter(medians.values()))
    print("| Way | Median | Times ours |\n|---|---|---|")
    for name, seconds in medians.items():
        print(f"| {name} | {seconds * 1000:,.0f} ms | {seconds / ours:.1f} |")


if __name__ == "__main__":
    main()
