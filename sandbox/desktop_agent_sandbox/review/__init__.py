"""What an edit did to a file."""

from desktop_agent_sandbox.protocol.review import Comparison


def compare_files(before: str | None, after: str | None) -> Comparison:
    return Comparison("other", "Changed" if before and after else "")
