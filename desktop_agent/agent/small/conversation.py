"""One short request for code, again if it fails, and then one that words the answer."""

import re
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from desktop_agent.agent.conversation import Conversation
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import Actions, Meaning, read_reply
from desktop_agent.agent.small import hints, wording
from desktop_agent.agent.small.mending import mend
from desktop_agent.agent.small.preload import preload
from desktop_agent.agent.tokens import clip
from desktop_agent.cancel import Cancel
from desktop_agent.events import ModelReplied, Nudged, StepResult, StepStarted
from desktop_agent.history.journal import Journal
from desktop_agent.models.client import Model, Traits
from desktop_agent.settings import ModelChoice, Privacy
from desktop_agent.tools.code import Call
from desktop_agent_sandbox.protocol.steps import Environment
from desktop_agent_sandbox.protocol.tables import FileInfo

SMALL_BELOW_BILLIONS = 4
CODE_TOKENS, ANSWER_TOKENS, OUTPUT_TOKENS = 450, 160, 400
# The first try takes the likeliest code. The same again would fail again.
RETRY_TEMPERATURE = 0.7
FENCE = "```python\n"
NOT_A_NUMBER = re.compile(r"(?i)[:=\[(]\s*nan\b|\bis nan\b|\Anan\b")


def is_small(choice: ModelChoice, traits: Traits) -> bool:
    if choice.small != "auto":
        return choice.small == "on"
    return (traits.billions_of_parameters or SMALL_BELOW_BILLIONS) < SMALL_BELOW_BILLIONS


class SmallConversation(Conversation):
    def __init__(
        self,
        journal: Journal,
        model: Model,
        environment: Environment,
        privacy: Privacy,
        cancel: Cancel,
        request: str,
        profiles: Mapping[str, FileInfo],
        files: Collection[str],
        has_variables: bool,
    ) -> None:
        super().__init__(journal, model, environment, privacy, cancel)
        self._native = False
        self._task = request
        self._files = files
        self._table = preload(request, profiles, self.shows_values)
        self.wants_profiles = not self._table.code
        # A follow-up carries on with the table as earlier steps left it.
        loaded = any(self._table.code in step.code for step in journal.in_task(StepStarted))
        self._loading = "" if loaded and has_variables else self._table.code
        self._tries = 0
        self._doubted = False
        # Of the step that worked, once there is one.
        self._output: str | None = None

    @property
    def overview_tokens(self) -> int:
        return 400

    def brief(self, engine: str, overview: str, message: str) -> None:
        # Where the table is all that the folder holds, its description says everything.
        listing = overview if len(self._files) > 1 or not self._table.code else ""
        described = self._table.description if self._loading else ""
        super().brief(engine, listing, f"{described}\n\n{message}".strip())

    def report(self, call: Call, result: StepResult) -> str:
        self._output = None
        if result.status != "ok":
            fault = super().report(call, result)
            if result.error and self.shows_values:
                fault = hints.explain(result.error, call.code, self._table.columns)
            return prompt("small_failed", fault=clip(fault, OUTPUT_TOKENS))
        output = f"{result.stdout}{result.value}".strip() if self.shows_values else ""
        if self.shows_values and not self._doubted and (doubt := _doubt(output, result)):
            self._doubted = True
            return prompt("small_failed", fault=doubt)
        self._output = clip(output, OUTPUT_TOKENS)
        told = [f"Output:\n{wording.tidy(self._output, self._task)}"] if output else []
        if result.displays or result.files or not output:
            told.append(
                super().report(call, replace(result, stdout="", stderr="", value="", reads=()))
            )
        manner = "in the format that it asks for" if wording.blanks(self._task) else "briefly"
        return prompt("small_answer", output="\n".join(told), manner=manner)

    def ask(self) -> Meaning:
        return self._ask_for_code() if self._output is None else self._ask_for_words(self._output)

    def _ask_for_code(self) -> Meaning:
        self._tries += 1
        temperature = self._model.choice.temperature or (
            0.0 if self._tries == 1 else RETRY_TEMPERATURE
        )
        limits = {
            "temperature": temperature,
            "max_tokens": self._model.choice.reply_tokens or CODE_TOKENS,
        }
        reply = (
            self._carried_on(limits)
            if self._traits.continues_replies
            else self._reply("", **limits)
        )
        meaning = read_reply(reply, fences=True)
        if isinstance(meaning, Actions):
            # Small models follow their code with samples of its use, which are not to be run.
            meaning = replace(meaning, items=(self._mended(meaning.items[0]),))
        return self._recorded(reply, meaning)

    def _carried_on(self, limits: Mapping[str, object]) -> ModelReplied:
        begun = f"{FENCE}import pandas as pd\n\n{self._loading}".rstrip() + "\n\n#"
        reply = self._reply(begun, stop=["\n```"], **limits)
        code = reply.text.removeprefix(begun).rstrip().removesuffix("```")
        return replace(reply, text=f"{begun}{code}\n```")

    def _mended(self, call: Call | Nudged) -> Call | Nudged:
        if isinstance(call, Nudged) or call.language != "python":
            return call
        code = call.code if self._loading in call.code else f"{self._loading}\n{call.code}"
        comment = re.search(r"(?m)^# *(\w.{2,80})$", call.code)
        caption = comment[1] if comment else call.caption
        return replace(call, code=mend(code, self._table.columns, self._files), caption=caption)

    def _ask_for_words(self, output: str) -> Meaning:
        held: dict[str, object] = {}
        if self._traits.continues_replies:
            held["stop"] = ["```"]
            if form := wording.blanks(self._task):
                held["extra_body"] = {"grammar": wording.grammar(form, output, self._task)}
        reply = self._reply("", temperature=0.0, max_tokens=ANSWER_TOKENS, **held)
        text = reply.text.strip()
        if reply.finish_reason == "length":
            text = text.rpartition("\n")[0] or text.rpartition(" ")[0] + "…"
        meaning = read_reply(replace(reply, text=text or "Done.", finish_reason=""), fences=True)
        if isinstance(meaning, Actions):
            meaning = replace(meaning, items=(self._mended(meaning.items[0]),))
        return self._recorded(reply, meaning)

    def _system(self) -> str:
        return prompt("small_system")


def _doubt(output: str, result: StepResult) -> str:
    if not (output or result.displays or result.files):
        return "The code printed nothing. It must print the result."
    if NOT_A_NUMBER.search(output) and len(output) < 300:
        return f"The code printed:\n{output}\nDrop the missing values first, with dropna()."
    return ""
