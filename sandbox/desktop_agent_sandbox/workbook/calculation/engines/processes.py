"""Running each engine in a process of its own, where a crash or a limit costs only its answers."""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from desktop_agent_sandbox.workbook.calculation.engines.questions import Question
from desktop_agent_sandbox.workbook.calculation.values import Place, Result

QUICK_ENGINES = ("cellrune", "betteroffice")
# Where they agree, the first one's digits are kept.
ENGINES = ("formulon", *QUICK_ENGINES)
_PROCESSOR_SECONDS = 30
_USUAL_MEMORY = 4 * 2**30

Answers = dict[str, dict[Place, Result]]


def ask(engines: Iterable[str], questions: list[Question], deadline: float) -> list[Answers]:
    """For each question, the results of each engine that had any by the deadline."""
    root = Path(__file__).parents[__name__.count(".")]
    start = f"import sys; sys.path.append({str(root)!r}); import {__name__} as m; m.serve()"
    answers: list[Answers] = [{} for _ in questions]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        (folder / "questions").write_bytes(pickle.dumps(questions))
        children = {}
        for engine in engines:
            command = [sys.executable, "-P", "-c", start, engine, str(folder)]
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            children[engine] = stack.enter_context(child)
            stack.callback(child.kill)
        for engine, child in children.items():
            with suppress(subprocess.TimeoutExpired):
                if child.wait(deadline - time.monotonic()) == 0:
                    given = pickle.loads((folder / engine).read_bytes())
                    for each, results in zip(answers, given, strict=True):
                        each[engine] = results
    return answers


def serve() -> None:
    engine, folder = sys.argv[1], Path(sys.argv[2])
    # The collector would search every cell again and again, in a process that soon ends.
    gc.disable()
    # An exported script may run this elsewhere, and then has only the deadline.
    if sys.platform == "linux":
        import resource

        # A share for each engine, and one for the step.
        memory = int(os.environ.get("DESKTOP_AGENT_MEMORY_BYTES", _USUAL_MEMORY)) // 4
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_CPU, (_PROCESSOR_SECONDS, _PROCESSOR_SECONDS))
    if engine == "formulon":
        from desktop_agent_sandbox.workbook.calculation.engines.with_formulon import answer
    elif engine == "cellrune":
        from desktop_agent_sandbox.workbook.calculation.engines.with_cellrune import answer
    else:
        from desktop_agent_sandbox.workbook.calculation.engines.with_betteroffice import answer
    questions = pickle.loads((folder / "questions").read_bytes())
    (folder / engine).write_bytes(pickle.dumps([answer(question) for question in questions]))
