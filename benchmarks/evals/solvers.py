"""Agents, as Inspect solvers. Each works on a fresh folder, whose path it leaves in the store."""

import atexit
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, closing
from functools import cache
from pathlib import Path

import anyio
from inspect_ai.model import ModelOutput
from inspect_ai.solver import Generate, Solver, TaskState, solver
from msgspec.structs import replace

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.events import ModelReplied, StepFinished, Table
from desktop_agent.history.transcript import totals
from desktop_agent.service import Service
from desktop_agent.settings import ModelChoice, Places, RunLimits, Settings

PEER_STEPS = 5


@solver
def desktop_agent(model: str, api_base: str = "", small: str = "auto") -> Solver:
    """The product's ordinary path, as in one window that stays open. `model` is as in `--model`."""
    choice = ModelChoice(model, api_base, small=small)
    service = Service(replace(Places.find(), config=_scratch() / "home", data=_scratch() / "home"))
    atexit.register(service.close)

    def work(state: TaskState, folder: Path) -> tuple[str, int]:
        # A step is two messages, and the request and the answer are one each.
        limits = RunLimits(max_steps=max(1, (state.message_limit or 42) // 2 - 1))
        settings = Settings(model=choice, limits=limits, apply="all")
        service.save_settings(settings)
        service.models.open(choice, no_progress, Cancel()).traits(Cancel())
        with closing(service.new_task(folder)) as task:
            task.warm(task.selection, no_progress, Cancel())
            for request in (*state.metadata.get("earlier", ()), state.input_text):
                # The clock runs from the moment at which the person sends the last request.
                started = time.monotonic()
                run = task.run(request, settings, task.selection, lambda _: None, Cancel())
            state.store.set("seconds", time.monotonic() - started)
            log = [logged for logged in task.log if logged.run == run.run]
        steps = [logged.event for logged in log if isinstance(logged.event, StepFinished)]
        tables = [d for step in steps for d in step.result.displays if isinstance(d, Table)]
        columns = service.grid(tables[-1]).cells if tables else ()
        state.store.set("table", [list(map(str, row)) for row in zip(*columns, strict=True)])
        state.store.set("charts", run.charts)
        state.store.set("warnings", [*run.warnings, *run.unverified])
        state.store.set("outcome", f"{run.outcome} {run.reason}".strip())
        state.store.set("messages", list(filter(None, (_message(each.event) for each in log))))
        return run.answer, totals(log).usage.prompt_tokens

    return _in_a_fresh_folder(work)


@solver
def smolagents(model: str, api_base: str) -> Solver:
    """smolagents' CodeAgent. Its own interpreter runs the model's code, on this machine."""
    from smolagents import CodeAgent, OpenAIServerModel

    def work(state: TaskState, folder: Path) -> tuple[str, int]:
        agent = CodeAgent(
            tools=[],
            model=OpenAIServerModel(
                model.removeprefix("openai/"),
                api_base,
                "none",
                # Its long prompt can take a slow computer more than the client's ten minutes.
                client_kwargs={"timeout": 3600},
                temperature=0,
                max_tokens=450,
            ),
            additional_authorized_imports=["numpy.*", "pandas.*", "scipy.*", "sklearn.*"],
            max_steps=PEER_STEPS,
            verbosity_level=-1,
        )
        files = ", ".join(path.name for path in folder.iterdir())
        started = time.monotonic()
        with chdir(folder):
            answer = agent.run(f"{state.input_text}\nThe data is in the file {files}.")
        state.store.set("seconds", time.monotonic() - started)
        return str(answer), agent.monitor.total_input_token_count

    return _in_a_fresh_folder(work)


def _in_a_fresh_folder(work: Callable[[TaskState, Path], tuple[str, int]]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        source = Path(state.metadata.get("folder", "folder"))
        # At the same path each time, so that what is cached about a folder is used again.
        folder = _scratch() / source.name
        shutil.rmtree(folder, ignore_errors=True)
        if "file" in state.metadata:
            folder.mkdir()
            shutil.copy(state.metadata["file"], folder)
        else:
            shutil.copytree(source, folder)
        state.store.set("folder", str(folder))
        answer, prompt_tokens = await anyio.to_thread.run_sync(work, state, folder)
        state.store.set("prompt_tokens", prompt_tokens)
        state.output = ModelOutput.from_content("agent", answer)
        state.messages.append(state.output.message)
        return state

    return solve


@cache
def _scratch() -> Path:
    root = Path(tempfile.mkdtemp(prefix="desktop-agent-eval-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    return root


def _message(event: object) -> str:
    match event:
        case ModelReplied():
            return "\n".join([event.text, *(call.arguments for call in event.calls)])
        case StepFinished():
            return event.report
    return ""
