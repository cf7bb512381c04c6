"""A sandbox with no network, in which a plan's steps have run again on a copy of their files."""

import posixpath
from collections.abc import Sequence
from typing import TypeVar, cast

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.packages.additions import Additions
from desktop_agent.folder import Selection
from desktop_agent.problems import Problem
from desktop_agent.runs.task_sandbox import TaskSandbox
from desktop_agent.runs.tasks import Tasks
from desktop_agent.tracing.plan import Plan
from desktop_agent_sandbox.protocol.jobs import Job, TraceStep
from desktop_agent_sandbox.protocol.layout import OCR
from desktop_agent_sandbox.protocol.steps import Language

T = TypeVar("T")

JOB_SECONDS = 300.0
# Tracing slows a loop in Python more than anything else.
TIMES_SLOWER = 30


class Replay:
    """Nothing is staged from its copy, so what the steps write is thrown away with it."""

    def __init__(self, tasks: Tasks, plan: Plan, cancel: Cancel) -> None:
        self.plan = plan
        # The steps that went another way than the first time, or that would query a server.
        self.failed: list[int] = []
        self._home = TaskSandbox("", plan.folder, False, tasks.places)
        try:
            ready = self._home.prepare(tasks.settings, Selection(plan.given), no_progress, cancel)
            self._sandbox = ready.sandbox
            self._sandbox.add_packages(plan.packages, no_progress, cancel)
            self._run(cancel)
        except BaseException:
            self.close()
            raise

    def ask(self, job: Job[T], cancel: Cancel) -> T:
        return self._sandbox.ask(job, JOB_SECONDS, cancel)

    def close(self) -> None:
        self._home.release()

    def _run(self, cancel: Cancel) -> None:
        def grant(wanted: Sequence[str], additions: Additions) -> str:
            if list(wanted) != [OCR]:
                raise Problem("Nothing can be installed here.")
            return additions.add_ocr(no_progress, cancel)

        for _, step, result in self.plan.steps:
            if result.queries:
                self.failed.append(step.step)
                continue
            folders = {posixpath.dirname(file.path) for file in result.files} - {""}
            # A step that makes its own folder may insist that it is not there yet.
            makes_them = any(word in step.code for word in ("mkdir", "makedirs"))
            self.ask(TraceStep(step.step, [] if makes_them else sorted(folders)), cancel)
            seconds = JOB_SECONDS + TIMES_SLOWER * result.seconds
            with self._sandbox.naming(step.step in self.plan.with_sure_names):
                language = cast(Language, step.tool)
                output = self._sandbox.run(language, step.code, seconds, cancel, _ignore, grant)
            cancel.check()
            if output.status not in ("ok", "error"):
                raise Problem(f"Step {step.step} could not be run again. {output.notice}".strip())
            if output.status != result.status:
                self.failed.append(step.step)


def _ignore(text: str) -> None:
    pass
