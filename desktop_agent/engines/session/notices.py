"""The host's account of a fault, for the model and the person."""

from desktop_agent.settings import SandboxLimits
from desktop_agent_sandbox.protocol.steps import Status, StepOutput

KEPT = "Variables and files are kept."
LOST = (
    "Python was restarted, so all variables and imports are lost. "
    "Files are kept, though one that was being written may be incomplete."
)
LOST_EARLIER = (
    "Python was restarted before this step, so the variables and imports of earlier steps "
    "are lost. Files are kept."
)
ADVICE = {
    "out_of_memory": "Read fewer columns, work in chunks, or query the file with duckdb.",
    "disk_full": "Delete the large files that it wrote before writing more.",
}
NO_MORE_PROCESSES = ("Resource temporarily unavailable", "can't start new thread", "WinError 1816")


def what_happened(status: Status, limits: SandboxLimits, timeout: float) -> str:
    """The account of a fault. Empty where the code itself succeeded or failed."""
    return {
        "timeout": f"It ran past its time limit of {timeout:g} s and was ended.",
        "out_of_memory": f"It ran out of memory (the limit is {limits.memory_mb:,} MB).",
        "disk_full": "It ran out of disk space (the sandbox may write "
        f"{limits.disk_mb:,} MB, less in /tmp, and never fills the disk).",
        "crashed": "It crashed the Python process.",
        "stopped": "It was stopped.",
    }.get(status, "")


def step_notice(output: StepOutput, limits: SandboxLimits, timeout: float, lost: bool) -> str:
    cause = what_happened(output.status, limits, timeout).replace("It", "The step", 1)
    if not cause and _met_process_limit(output):
        cause = f"The step may run at most {limits.processes} processes and threads at once."
    if not cause:
        return LOST if lost else ""
    return f"{cause} {LOST if lost else KEPT} {ADVICE.get(output.status, '')}".strip()


def _met_process_limit(output: StepOutput) -> bool:
    said = output.stderr + (output.error.message if output.error else "")
    return output.status == "error" and any(sign in said for sign in NO_MORE_PROCESSES)
