"""Offering the network, when a step has missed it."""

from desktop_agent.cancel import Cancelled
from desktop_agent.history.receipt_text import NETWORK_WARNING
from desktop_agent.tools.tool import Bench
from desktop_agent_sandbox.protocol.steps import StepOutput

QUESTION = "The code tried to reach the network, which is off. Turn it on for this task?"
TRIED = "The code tried to reach the network"
RESTARTED = "Python was restarted for that, so variables and imports are lost. Files are kept."


def follow_the_run(bench: Bench) -> str:
    """Gives what the model has to be told."""
    return "" if bench.sandbox.set_online(bench.asker.online, bench.cancel) else RESTARTED


def offer_network(bench: Bench, output: StepOutput) -> str:
    """Gives what the model is told, which is nothing if the step did not want the network."""
    if bench.asker.online or not _missed_it(output) or bench.cancel.is_set():
        return ""
    try:
        if bench.asker.allows("network", "", QUESTION, NETWORK_WARNING):
            again = "The analyst has now turned it on, so try again."
            return f"{TRIED}, which was off. {again} {follow_the_run(bench)}".strip()
    except Cancelled:
        # What the step did is still to be recorded.
        return ""
    if bench.asker.attended:
        return f"{TRIED}, and the analyst has chosen to keep it off. Do not try again."
    bench.recorder.note_once(
        f"{TRIED}, which is off. To allow that, run the task with --allow-network. "
        "The code could then send this task's files to anyone."
    )
    return f"{TRIED}, but there is no network. The analyst can turn it on, with --allow-network."


def _missed_it(output: StepOutput) -> bool:
    # DuckDB gives up before it connects, for want of the extension that it would download.
    return output.missed_network or bool(output.error and "httpfs" in output.error.message)
