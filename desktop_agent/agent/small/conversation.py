"""One short request for code, again if it fails, and then one that words the answer."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import Actions, GiveUp, Meaning, read_reply
from desktop_agent.agent.small import grammars, hints
from desktop_agent.agent.small.form import FOOTER, filled_in, read_form, tidy
from desktop_agent.agent.small.mending import mend
from desktop_agent.agent.small.preload import preload
from desktop_agent.agent.small.wanted_outputs import WantedOutputs
from desktop_agent.agent.tokens import clip
from desktop_agent.checks.evidence import Doubt
from desktop_agent.events import Logged, ModelReplied, Nudged, StepResult, StepStarted, Usage
from desktop_agent.history.messages import Message
from desktop_agent.models.client import Model, Traits
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from desktop_agent.tools.code import PYTHON
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.question import QUESTION
from desktop_agent.tools.tool import Call, Toolbox
from desktop_agent_sandbox.protocol.tables import FileInfo

SMALL_BELOW_BILLIONS = 4
CODE_TOKENS, FORM_TOKENS, ANSWER_TOKENS, OUTPUT_TOKENS = 400, 200, 120, 300
# The first try takes the likeliest code. The same again would fail again.
RETRY_TEMPERATURE = 0.8
AIM_LENGTH = 120
FENCE = "```python\n"
# With no output before it, such a model makes its answer up.
NOTHING_TO_WORD = "The step above shows the result."
OWN_SAVING = re.compile(r"(?m)^\w+\.to_(excel|csv)\(.*\)$")
NOT_A_NUMBER = re.compile(r"(?i)[:=\[(]\s*nan\b|\bis nan\b|\Anan\b")


def is_small(choice: ModelChoice, traits: Traits) -> bool:
    if choice.small != "auto":
        return choice.small == "on"
    return (traits.billions_of_parameters or SMALL_BELOW_BILLIONS) < SMALL_BELOW_BILLIONS


def needs_help(run: RunContext, model: Model, toolbox: Toolbox, request: str) -> bool:
    """The help knows only Python, so a request that names another tool goes without it."""
    words = set(re.findall(r"[\w-]+", request.lower()))
    own = (tool for tool in toolbox.tools if not tool.fences and tool is not QUESTION)
    if PYTHON not in toolbox.tools or any({t.name.lower(), t.kit.lower()} & words for t in own):
        return False
    return is_small(model.choice, model.traits(run.cancel))


class SmallConversation(Conversation):
    """The conversation with a small model, for which the app does what it would get wrong."""

    def __init__(
        self,
        run: RunContext,
        model: Model,
        toolbox: Toolbox,
        request: str,
        profiles: Mapping[str, FileInfo],
        has_variables: bool,
    ) -> None:
        super().__init__(run, model, toolbox)
        self._native = False
        self._task = request
        self._form = read_form(request)
        self._files = [file.path for file in run.listing.files]
        # A form asks for figures alone.
        self._wanted = WantedOutputs() if self._form.blanks else WantedOutputs.in_request(request)
        self._table = preload(request, {} if self._wanted.rearranges else profiles)
        self.wants_profiles = not (self._table.code or self._wanted.rearranges)
        # A follow-up carries on with the table as earlier steps left it.
        loaded = any(self._table.code in step.code for step in run.recorder.in_task(StepStarted))
        self._loading = "" if loaded and has_variables else self._table.code
        # The log's ids of this run's replies with code, and the tokens that they took.
        self._tries: list[int] = []
        self._tokens_spent = 0
        self._doubted = self._has_answered = False
        # What each step that ran left undone.
        self._undone: list[str] = []
        # Of the step that worked, once there is one.
        self._output: str | None = None

    @property
    def overview_tokens(self) -> int:
        return 400

    def brief(self, overview: str, message: str, system: str = "") -> None:
        # Where the table is all that the folder holds, its description says everything.
        listing = overview if len(self._files) > 1 or not self._table.code else ""
        described = self._table.description if self._loading else ""
        message = message.replace(self._task, self._form.plain_request)
        super().brief(listing, f"{described}\n\n{message}".strip())

    def report(self, call: Call, result: StepResult) -> str:
        self._output = None
        if result.status != "ok":
            fault = super().report(call, result)
            if result.error:
                hint = hints.explain(result.error, call.code, self._table.columns)
                fault = self.gate.text(f"{hint}\n{result.notice}".strip(), fault)
            return prompt("small_failed", fault=clip(fault, OUTPUT_TOKENS))
        if undone := self._wanted.undone(result):
            self._undone.append(undone)
            return prompt("small_failed", fault=f"{undone}.")
        output = self.gate.text(f"{result.stdout}{result.value}".strip())
        if not self._doubted and (doubt := self.gate.text(_doubt(output, result))):
            self._doubted = True
            return prompt("small_failed", fault=doubt)
        self._output = clip(output, OUTPUT_TOKENS)
        if not output:
            return super().report(call, result)
        form = " ".join(blank.filled("…") for blank in self._form.blanks)
        manner = f" as {form}" if form else " in a sentence or two"
        return prompt("small_answer", output=tidy(self._output, self._form.places), manner=manner)

    def ask(self) -> Meaning:
        return self._ask_for_code() if self._output is None else self._ask_for_words(self._output)

    def _doubting(self, doubts: Sequence[Doubt]) -> str:
        """Such a model mends one thing at a time, and a fault of the code matters most."""
        doubt = min(doubts, key=lambda doubt: doubt.in_wording)
        fault = clip(self.gate.doubts([doubt])[0], OUTPUT_TOKENS)
        if doubt.in_wording and self._output:
            return fault
        self._output, self._tokens_spent, self._has_answered = None, 0, True
        return prompt("small_failed", fault=fault)

    def _ask_for_code(self) -> Meaning:
        choice = self._model.choice
        tokens = choice.reply_tokens or (FORM_TOKENS if self._form.blanks else CODE_TOKENS)
        if self._tokens_spent >= 2 * tokens or len(self._undone) >= self._wanted.tries:
            detail = f": {self._undone[-1]}" if self._undone else ""
            cause = f"This small model has not managed the task{detail}."
            fix = "Ask for one simple thing at a time, or choose a larger model."
            if self._has_answered:
                # It has not taken its answer back, so that may still stand.
                raise Problem(cause, fix)
            return GiveUp(cause, (fix,))
        temperature = choice.temperature or (RETRY_TEMPERATURE if self._tries else 0.0)
        limits = {"temperature": temperature, "max_tokens": tokens}
        continues = self._traits.continues_replies
        reply = self._carried_on(limits) if continues else self.reply("", **limits)
        meaning = self._understood(reply)
        self._tries.append(self._recorder.logged[-1].id)
        self._tokens_spent += reply.usage.reply_tokens
        return meaning

    def _messages(self, log: Sequence[Logged]) -> list[Message]:
        """Shown its failed code, such a model writes it again. So it gets only the lesson."""
        failed = self._tries if self._output is None else self._tries[:-1]
        return super()._messages([logged for logged in log if logged.id not in failed])

    def _carried_on(self, limits: Mapping[str, object]) -> ModelReplied:
        """The reply's first comment says what to do, or the model wanders off into cleaning."""
        blanks = self._form.blanks
        aim = textwrap.shorten(self._task, AIM_LENGTH, placeholder=" …")
        held: dict[str, object] = {"stop": ["```"]}
        if blanks:
            aim = f"Compute {', '.join(blank.variable for blank in blanks)}"
            # The program prints those itself.
            grammar = grammars.code_that_sets(blanks)
            held = {"stop": ["```", "\nprint("], "extra_body": {"grammar": grammar}}
        elif self._wanted.draws:
            held["extra_body"] = {"grammar": grammars.CODE_THAT_PLOTS}
        imports = "import os\nimport shutil" if self._wanted.rearranges else "import pandas as pd"
        begun = f"{FENCE}{imports}\n{self._loading}".rstrip() + f"\n# {aim}\n"
        reply = self.reply(begun, **held, **limits)
        return replace(reply, text=f"{begun}{reply.text.removeprefix(begun).rstrip()}\n```")

    def _ask_for_words(self, output: str) -> Meaning:
        blanks = self._form.blanks
        if text := filled_in(self._form, output) if output else NOTHING_TO_WORD:
            return self._understood(ModelReplied(text, usage=Usage(cost=0.0)))
        held: dict[str, object] = {}
        if self._traits.continues_replies:
            held["stop"] = ["```"]
            if blanks:
                held["extra_body"] = {
                    "grammar": grammars.filled_form(blanks, FOOTER.sub("", output))
                }
        reply = self.reply("", temperature=0.0, max_tokens=ANSWER_TOKENS, **held)
        text = reply.text.strip() or tidy(output, self._form.places)
        if reply.finish_reason == "length" and "```" not in text:
            text = text.rpartition("\n")[0] or text.rpartition(" ")[0] + "…"
            reply = replace(reply, finish_reason="")
        return self._understood(replace(reply, text=text))

    def _understood(self, reply: ModelReplied) -> Meaning:
        meaning = read_reply(reply, self._toolbox, fences=True)
        if isinstance(meaning, Actions):
            # Small models follow their code with samples of its use, which are not to be run.
            meaning = replace(meaning, items=(self._mended(meaning.items[0]),))
        return self._recorded(reply, meaning)

    def _mended(self, call: Call | Nudged) -> Call | Nudged:
        if isinstance(call, Nudged) or call.tool != "python":
            return call
        code = call.code if self._loading in call.code else f"{self._loading}\n{call.code}"
        comment = re.search(r"(?m)^# *(\w.{2,})$", call.code)
        caption = comment[1].replace("_", " ") if comment else call.caption
        results = [blank.variable for blank in self._form.blanks]
        code = mend(code, self._table.columns, self._files, results)
        if self._wanted.edits and self._table.saving:
            # The model's own way to save would keep the values alone.
            code = f"{OWN_SAVING.sub('', code).rstrip()}\n{self._table.saving}"
        return replace(call, code=code, caption=caption)

    def _system(self) -> str:
        return prompt("small_system")


def _doubt(output: str, result: StepResult) -> str:
    if not (output or result.displays or result.files):
        return "the code printed nothing. It must print the result."
    if NOT_A_NUMBER.search(output) and len(output) < 300:
        return "the result was NaN. Drop the missing values first, with dropna()."
    return ""
