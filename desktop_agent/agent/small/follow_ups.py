"""A follow-up whose query has lost a condition of the question before it.

The model can say a follow-up in full, but it then adds old conditions to new questions too. So its
wording only decides whether to warn, and never goes into a query.
"""

from collections.abc import Iterator

from sqlglot import exp

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small.dialect import parsed
from desktop_agent.agent.small.job import Job, code_in
from desktop_agent.checks.cells import words
from desktop_agent_sandbox.protocol.text import some_of

IN_FULL_TOKENS = 40


def lost_conditions(job: Job, query: str) -> Iterator[str]:
    if not (job.continues and (earlier := job.earlier())):
        return
    message, reply = earlier[-1]
    lost = sorted(_limited(code_in(reply)) - _limited(query))
    if lost and _builds_on(job, message.partition("\n")[0]):
        names = some_of([name.replace("_", " ") for name in lost])
        yield (
            f"Your last question had a condition on {names}, and this answer has none. "
            "If you meant to keep it, ask again in full."
        )


def _limited(query: str) -> set[str]:
    """The columns on which it has conditions."""
    conditions = tree.find_all(exp.Where) if (tree := parsed(query.rstrip(";"))) else ()
    return {column.name.lower() for each in conditions for column in each.find_all(exp.Column)}


def _builds_on(job: Job, before: str) -> bool:
    begun = f'{prompt("small_follow_up")}\nAfter "{before}", "{job.request}" means "'
    reply = job.ask(job.thread(), IN_FULL_TOKENS, begun=begun, stop=['"', "\n"], may_be_cut=True)
    added = set(words(reply.removeprefix(begun))) - set(words(job.request))
    return any(len(word) > 3 for word in added.intersection(words(before)))
