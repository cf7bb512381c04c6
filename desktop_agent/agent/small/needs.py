"""Whether any column holds what a question is about.

Asked for a query, a small model always writes one, and asked whether it can answer, it says yes.
It does notice a gap when it first names the fact that it needs, and then looks for the column.
"""

import re

from desktop_agent.agent.small import wording
from desktop_agent.agent.small.examples import main_table
from desktop_agent.agent.small.job import Job, Unanswerable
from desktop_agent.agent.small.tables import mentions

NEEDS_TOKENS = 12
NO_COLUMN = re.compile(r"(?i) *([^.:\n]+)\. Column: none\b")


def require_column(job: Job) -> None:
    """Raises `Unanswerable`. It needs a server on which the app can begin the model's reply."""
    if not (job.continues and main_table(job.tables)):
        return
    begun = f'"{" ".join(job.request.split())}" depends on:'
    reply = job.ask(job.thread(), NEEDS_TOKENS, begun=begun, stop=["\n"], may_be_cut=True)
    if not (found := NO_COLUMN.match(reply.removeprefix(begun))):
        return
    # A wide folder is not shown whole.
    if not any(mentions(found[1], name) for table in job.tables for name in table.columns):
        raise Unanswerable(f"The model found no column for “{wording.escaped(found[1])}”.")
