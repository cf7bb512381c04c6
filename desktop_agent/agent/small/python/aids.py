"""Jobs that take Python: statistics, a form to fill in, and whatever no other aid does."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from desktop_agent.agent.overview import describe_folder, describe_matches
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.small import wording
from desktop_agent.agent.small.form import FOOTER, NUMBER, Blank, filled_in, read_form, tidy
from desktop_agent.agent.small.job import Declined, Done, Job, as_messages, code_in
from desktop_agent.agent.small.python import grammars, hints
from desktop_agent.agent.small.python.mending import mend
from desktop_agent.agent.small.python.preload import Preload, preload
from desktop_agent.agent.tokens import clip
from desktop_agent.events import StepResult, StepRole
from desktop_agent.tools.tool import Call
from desktop_agent_sandbox.protocol.text import some_of

CODE_TOKENS, FORM_TOKENS, ANSWER_TOKENS, OUTPUT_TOKENS, LISTING_TOKENS = 400, 200, 120, 300, 400
ATTEMPTS = 4
AIM_LENGTH = 120
NOT_A_NUMBER = re.compile(r"(?i)[:=\[(]\s*nan\b|\bis nan\b|\Anan\b")
UNCHECKED = "A small model wrote this code freely, and often does that wrongly. Check the result."
UNCONFIRMED = "The model's second attempt did not give the same figures, so these may be wrong."


class Worked(NamedTuple):
    message: str
    code: str
    result: StepResult

    @property
    def output(self) -> str:
        return clip(f"{self.result.stdout}{self.result.value}".strip(), OUTPUT_TOKENS)


def statistics(job: Job) -> Done:
    first = _work(job)
    try:
        second = _work(job, "trial")
    except Declined:
        return Done(_shown(job, first), (UNCONFIRMED,))
    one, other = (set(NUMBER.findall(tidy(each.output, 2))) for each in (first, second))
    agree = one and other and (one <= other or other <= one)
    return Done(_shown(job, first), () if agree else (UNCONFIRMED,))


def anything(job: Job) -> Done:
    return Done(_shown(job, _work(job, lists_files=True)), (UNCHECKED,))


def fill_in_form(job: Job) -> Done:
    form, worked = read_form(job.request), _work(job)
    if not (output := job.gate.text(worked.output)):
        return Done(wording.SEE_ABOVE)
    if text := filled_in(form, output):
        return Done(text)
    blanks = " ".join(blank.filled("…") for blank in form.blanks)
    order = prompt("small_answer", output=tidy(output, form.places), form=blanks)
    said = as_messages(
        prompt("small_python"), worked.message, f"```python\n{worked.code}\n```", order
    )
    grammar = grammars.filled_form(form.blanks, FOOTER.sub("", output))
    return Done(job.ask(said, ANSWER_TOKENS, grammar=grammar).strip() or tidy(output, form.places))


def _shown(job: Job, worked: Worked) -> str:
    output = job.gate.text(tidy(worked.output, read_form(job.request).places))
    lines = output.splitlines()
    told = [f"- {wording.escaped(line)}" for line in lines if line.strip()]
    if any("  " in line for line in lines):
        told = ["```text", output.replace("`", "'"), "```"]
    made = [wording.link(file.path) for file in worked.result.files if file.kind != "deleted"]
    told += [job.gate.text(f"\nI wrote {some_of(made)}.")] if made else []
    return "\n".join(told).strip() or wording.SEE_ABOVE


def _work(job: Job, role: StepRole = "work", lists_files: bool = False) -> Worked:
    """Shown its failed code, such a model writes it again. So it gets only the lesson."""
    form = read_form(job.request)
    earlier = [asked for asked, _ in job.earlier()]
    table = preload(" ".join([job.request, *earlier]), job.tables)
    told = [table.description, *(f"Earlier task: {asked}" for asked in earlier)]
    if lists_files:
        told.insert(0, describe_folder(job.view.without_profiles(), job.request, LISTING_TOKENS))
    told += [] if form.blanks else [describe_matches(job.view, job.request)]
    told += [prompt("folder_notes", notes=job.notes)] if job.notes else []
    told += [f"Task: {form.plain_request}", job.failed_check()]
    doubted = False
    # A second opinion is not worth a repair.
    for attempt in range(ATTEMPTS) if role == "work" else [ATTEMPTS]:
        message = "\n\n".join(filter(None, told))
        if not (call := _call(job, message, table, form.blanks, attempt, role)):
            continue
        worked = Worked(message, call.code, job.loop.step(call))
        if worked.result.status != "ok":
            fault = _fault(job, call, worked.result, table)
        elif doubted or not (fault := job.gate.text(_doubt(worked))):
            return worked
        else:
            doubted = True
        told.append(prompt("small_failed", fault=fault))
    raise Declined("This small model has not managed the task.")


def _call(
    job: Job, message: str, table: Preload, blanks: Sequence[Blank], attempt: int, role: StepRole
) -> Call | None:
    """The reply's first comment says what to do, or the model wanders off into cleaning."""
    results = [blank.variable for blank in blanks]
    aim = textwrap.shorten(job.request, AIM_LENGTH, placeholder=" …")
    aim = f"Compute {', '.join(results)}" if blanks else aim
    reply = job.ask(
        as_messages(prompt("small_python"), message),
        FORM_TOKENS if blanks else CODE_TOKENS,
        attempt,
        begun=f"```python\nimport pandas as pd\n{table.code}".rstrip() + f"\n# {aim}\n",
        # The app prints a form's values itself.
        stop=["```", "\nprint("] if blanks else ["```"],
        grammar=grammars.code_that_sets(blanks) if blanks else "",
    )
    if not (code := code_in(reply)):
        return None
    code = code if table.code in code else f"{table.code}\n{code}"
    code = mend(code, table.columns, [file.path for file in job.view.listing.files], results)
    caption = "Work it out a second time" if role == "trial" else aim.replace("_", " ")
    return Call("python", code, caption, role=role)


def _fault(job: Job, call: Call, result: StepResult, table: Preload) -> str:
    report = job.gate.report(call, result, OUTPUT_TOKENS)
    if not result.error:
        return report
    hint = f"{hints.explain(result.error, call.code, table.columns)}\n{result.notice}".strip()
    return clip(job.gate.text(hint, report), OUTPUT_TOKENS)


def _doubt(worked: Worked) -> str:
    if worked.result.files:
        # Run again, the code would change them twice.
        return ""
    if not (worked.output or worked.result.displays):
        return "the code printed nothing. It must print the result."
    if NOT_A_NUMBER.search(worked.output) and len(worked.output) < 300:
        return "the result was NaN. Drop the missing values first, with dropna()."
    return ""
