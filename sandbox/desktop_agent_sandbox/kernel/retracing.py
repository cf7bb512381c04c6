"""Turns tracing on for the next step, in a sandbox that is kept for nothing else."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from desktop_agent_sandbox.kernel import shell, values
from desktop_agent_sandbox.lineage import outputs
from desktop_agent_sandbox.lineage.jobs import start_tracing
from desktop_agent_sandbox.lineage.rewriting import rewritten


def trace_step(step: int, folders: Sequence[str]) -> None:
    if rewritten not in shell.rewriters:
        shell.rewriters.append(rewritten)
        values.listeners.append(outputs.record_shown)
        start_tracing(vars(sys.modules["__main__"]))
    outputs.running[0] = step
    for folder in folders:
        with suppress(OSError):
            os.makedirs(folder)
