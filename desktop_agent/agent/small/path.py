"""The short path: the model says what kind of job it is, and the aid for that kind does it."""

import re
from collections.abc import Callable, Sequence

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import Answer, GiveUp
from desktop_agent.agent.small import edits, moves, plans, queries
from desktop_agent.agent.small.form import read_form
from desktop_agent.agent.small.job import KIND, Declined, Done, Job, Unanswerable
from desktop_agent.agent.small.python import aids as python
from desktop_agent.events import ModelReplied, StepFinished, Usage
from desktop_agent.models.client import Traits
from desktop_agent.models.providers import THIS_COMPUTER, destination
from desktop_agent.settings import ModelChoice
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.question import QUESTION
from desktop_agent.tools.tool import Toolbox

# In billions of parameters. A smaller model cannot plan steps of its own.
PLANS_FROM = 4
# On this computer, one below this size is also too slow to read the ordinary instructions.
LOCAL_BELOW = 15
KIND_TOKENS = 24
STATISTICS = ("t-test", "regression", "forecast")
SIMPLER = "Ask for one simple thing at a time and name the columns, or choose a larger model."


def _missing(job: Job) -> Done:
    raise Unanswerable("The model found no column that holds what you ask about.")


AIDS: dict[str, Callable[[Job], Done]] = {
    "question": queries.answer,
    "chart": plans.chart,
    "save": plans.save,
    "edit": edits.edit,
    "files": moves.rearrange,
    # Under one wide name, the model takes plain questions for statistics.
    **dict.fromkeys(STATISTICS, python.statistics),
    "missing": _missing,
    "other": python.anything,
}
_ONE_KIND = " | ".join(f'"{kind}"' for kind in AIDS)
KINDS = f'root ::= " " kind (", " kind)? "\\n"\nkind ::= {_ONE_KIND}'


def is_small(choice: ModelChoice, traits: Traits) -> bool:
    if choice.small != "auto":
        return choice.small == "on"
    limit = LOCAL_BELOW if destination(choice) == THIS_COMPUTER else PLANS_FROM
    return (traits.billions_of_parameters or limit) < limit


def can_help(toolbox: Toolbox, request: str) -> bool:
    """The aids know only Python and SQL, so a request that names another tool goes without."""
    words = set(re.findall(r"[\w-]+", request.lower()))
    own = (tool for tool in toolbox.tools if tool not in LANGUAGES and tool is not QUESTION)
    has_languages = toolbox.find("python") and toolbox.find("sql")
    return bool(has_languages) and not any({t.name.lower(), t.kit.lower()} & words for t in own)


def aids_for(job: Job) -> list[Callable[[Job], Done]]:
    """In the order of their work. None where the model does better with steps of its own."""
    conversation = job.loop.conversation
    conversation.brief("", job.message, job.system)
    if read_form(job.request).blanks:
        return [python.fill_in_form]
    order = prompt("small_kind")
    reply = job.ask(
        job.thread(), KIND_TOKENS, begun=KIND, order=order, grammar=KINDS, favoured=" question"
    )
    said = re.findall(r"[\w-]+", reply.lower().strip().partition("\n")[0])
    kinds = [kind for kind in dict.fromkeys(said) if kind in AIDS] or ["other"]
    if "save" not in kinds and "other" not in kinds and plans.names_only_new_tables(job):
        # The model takes a merge for a move of files, and a spreadsheet for a chart.
        kinds = [*(kind for kind in kinds if kind in ("chart", *STATISTICS)), "save"]
    if kinds == ["edit"] and moves.names_only_a_folder(job):
        kinds = ["files"]
    if not job.tables and kinds != ["files"]:
        kinds = ["other"]
    if "other" in kinds:
        plans_steps = (conversation.traits.billions_of_parameters or 0) >= PLANS_FROM
        return [] if plans_steps else [python.anything]
    if len(kinds) > 1:
        # A chart and a saved table show their figures anyway.
        kinds = [kind for kind in kinds if kind not in ("question", "missing")] or kinds[:1]
    return list(dict.fromkeys(AIDS[kind] for kind in kinds))


def carry_out(job: Job, aids: Sequence[Callable[[Job], Done]]) -> Answer | GiveUp:
    recorder = job.run.recorder
    if job.failed_check() and any(step.result.files for step in recorder.in_run(StepFinished)):
        # Done again, a rise of 5% would be one of 10%.
        return GiveUp("Your check failed, and the files have been changed already.", (SIMPLER,))
    try:
        parts = [aid(job) for aid in aids]
    except Unanswerable as lack:
        text = f"I cannot answer this from your tables. {lack} If they do hold it, name the column."
        parts = [Done(text)]
    except Declined as declined:
        return GiveUp(str(declined), (SIMPLER,))
    text = "\n\n".join(part.text for part in parts)
    # So that another model, in a follow-up, knows what the answer was.
    recorder.record(ModelReplied(text, usage=Usage(cost=0.0)))
    return Answer(text, tuple(warning for part in parts for warning in part.warnings))
