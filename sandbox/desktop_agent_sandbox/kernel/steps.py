"""Runs one step, and gathers what it did."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec.structs import replace

from desktop_agent_sandbox.code_error import CodeError
from desktop_agent_sandbox.javascript.running import run_javascript
from desktop_agent_sandbox.kernel import libraries, usual_paths
from desktop_agent_sandbox.kernel.charts import album
from desktop_agent_sandbox.kernel.faults import failure, failure_in, interruptible, passing_stop_on
from desktop_agent_sandbox.kernel.network import follow_network, refused_attempts
from desktop_agent_sandbox.kernel.saves import Saves
from desktop_agent_sandbox.kernel.shell import Shell
from desktop_agent_sandbox.kernel.values import Shown
from desktop_agent_sandbox.protocol.layout import FOLDER
from desktop_agent_sandbox.protocol.messages import RunStep
from desktop_agent_sandbox.protocol.steps import StepError, StepOutput, Variable
from desktop_agent_sandbox.watch import watching
from desktop_agent_sandbox.workbook import saving

MAX_VARIABLES = 100
SHAPED = ("DataFrame", "Series", "ndarray", "Table")


class Steps:
    def __init__(self) -> None:
        self._shell = Shell.start()
        self._saves = Saves()
        saving.listeners.append(self._saves.hear)

    def run(self, step: RunStep) -> StepOutput:
        try:
            os.getcwd()
        except FileNotFoundError:
            os.chdir(FOLDER)
        follow_network(step.network)
        runners = {"python": self._python, "sql": self._sql, "javascript": _javascript}
        run = runners.get(step.language, _bash)
        code = step.code if step.language == "python" else usual_paths.in_text(step.code)
        with watching(Path(FOLDER)) as observed, refused_attempts() as attempts:
            output = run(code)
        with suppress(KeyboardInterrupt), interruptible():
            saving.find_saves_among(observed.written)
            output = replace(output, saves=self._saves.take_reports())
        return replace(
            output,
            reads=tuple(observed.reads),
            warnings=(*observed.warnings, *output.warnings),
            findings=tuple(observed.findings),
            missed_network=bool(attempts),
        )

    def _python(self, code: str) -> StepOutput:
        namespace, words = self._shell.user_ns, set(re.findall(r"\w+", code))
        libraries.provide(words, namespace)
        imports = " ".join(re.findall(r"\b(?:from +\w+|import +[\w, ]+)", code))
        libraries.offer_own_modules(set(re.findall(r"\w+", imports)))

        def run(shown: Shown) -> StepOutput:
            self._shell.show = shown.add
            name = ""
            try:
                with interruptible():
                    error, name = self._shell.run_step(code)
                    # What a failed step left half drawn would appear again when it is mended.
                    if error is None:
                        album.draw_the_rest()
            except BaseException as late:
                error = late
            return failure(error, name) if error else StepOutput("ok")

        return self._among_variables(run)

    def _sql(self, code: str) -> StepOutput:
        run_sql = import_module(libraries.FUNCTIONS["run_sql"]).run_sql
        connection = import_module("duckdb").default_connection()

        def run(shown: Shown) -> StepOutput:
            try:
                with passing_stop_on(connection.interrupt), interruptible():
                    run_sql(code, self._shell.user_ns, shown.add)
            except BaseException as error:
                return failure_in(code, error)
            return StepOutput("ok")

        return self._among_variables(run)

    def _among_variables(self, run: Callable[[Shown], StepOutput]) -> StepOutput:
        """Adds what the step showed, and the variables that it set."""
        namespace, shown = self._shell.user_ns, Shown()
        before = {name: id(value) for name, value in namespace.items()}
        output = run(shown)
        return replace(
            output,
            value=shown.text(),
            warnings=tuple(shown.left_out()),
            displays=shown.take_displays(),
            variables=tuple(
                _variable(name, value)
                for name, value in list(namespace.items())
                if before.get(name) != id(value)
                and not name.startswith("_")
                and not isinstance(value, ModuleType)
            )[:MAX_VARIABLES],
        )


def _variable(name: str, value: Any) -> Variable:
    kind = type(value).__name__
    if type(value) in (list, tuple, dict, set):
        return Variable(name, kind, (len(value),))
    if kind in SHAPED:
        with suppress(TypeError, AttributeError):
            return Variable(name, kind, tuple(map(int, value.shape)))
    return Variable(name, kind)


def _javascript(code: str) -> StepOutput:
    try:
        with interruptible():
            return StepOutput("ok", value=run_javascript(code))
    except CodeError as error:
        return failure_in(code, error)


def _bash(code: str) -> StepOutput:
    if sys.platform == "win32":
        return failure_in(code, CodeError("NoBash", "This sandbox has no bash. Use Python."))
    with interruptible():
        status = subprocess.call(["bash", "-c", code])
    if status == 0:
        return StepOutput("ok")
    # As a shell reports a command that a signal ended.
    status = 128 - status if status < 0 else status
    message = f"The script ended with exit status {status}."
    return StepOutput(
        "disk_full" if status == 128 + signal.SIGXFSZ else "error",
        error=StepError("ExitStatus", message, traceback=message),
    )
