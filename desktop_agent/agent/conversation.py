"""The exchange with the model: building each request, keeping it within the context, logging it."""

import json
from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from desktop_agent.agent.compaction import compact, size_of
from desktop_agent.agent.instructions import system_prompt
from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import (
    Actions,
    Meaning,
    read_reply,
    split_reasoning,
)
from desktop_agent.agent.tokens import estimate
from desktop_agent.checks.evidence import Doubt
from desktop_agent.events import (
    Briefed,
    Chart,
    Logged,
    ModelAsked,
    ModelReplied,
    Noted,
    Nudged,
    StepResult,
)
from desktop_agent.history.messages import Message, messages, with_images
from desktop_agent.models.client import Model, Request
from desktop_agent.models.failures import ContextExceeded, ToolsRefused
from desktop_agent.models.stream import IMAGE_TOKENS
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.tool import Call, Toolbox

SMALLEST_CONTEXT = 2048
MOST_PICTURES = 8


class Conversation:
    def __init__(
        self, run: RunContext, model: Model, toolbox: Toolbox, instructions: str = ""
    ) -> None:
        self._run = run
        self._recorder = run.recorder
        self._model = model
        self._toolbox = toolbox
        self._instructions = instructions
        self.gate = Gate(run.settings)
        self.traits = model.traits(run.cancel)
        self._context = self.traits.context_tokens
        protocol = model.choice.protocol
        self._native = protocol == "native" or (protocol == "auto" and self.traits.takes_tools)

    @property
    def known(self) -> Sequence[Logged]:
        """The events that this agent may be told of."""
        return self.gate.known(self._recorder.conversation)

    @property
    def overview_tokens(self) -> int:
        return min(self._context // 4, 4000)

    def brief(self, overview: str, message: str, system: str = "") -> None:
        """`system` takes the place of the ordinary instructions."""
        briefed = Briefed(self._run.engine, system or self._system(), overview, message)
        self._recorder.record(briefed)

    def report(self, call: Call, result: StepResult) -> str:
        report = self.gate.report(call, result, min(self._context // 6, 4000))
        if self._pictures or not any(
            isinstance(d, Chart) and d.is_picture for d in result.displays
        ):
            return report
        reason = self.gate.text("you cannot see pictures", "the data is private")
        return f"{report}\n{prompt('no_pictures', reason=reason)}"

    @property
    def _pictures(self) -> int:
        """How many are sent after one reply."""
        if not (self.traits.sees_images and self.gate.shows_values):
            return 0
        return min(max(self._context // 2 // IMAGE_TOKENS, 1), MOST_PICTURES)

    def raise_doubts(self, doubts: Sequence[Doubt]) -> bool:
        """Tell the model of those that it could mend. False if there are none."""
        if told := [doubt for doubt in doubts if doubt.advice]:
            listed = "\n".join(f"- {line}" for line in self.gate.doubts(told))
            self._recorder.record(Nudged(prompt("doubts", doubts=listed)))
        return bool(told)

    def ask(self) -> Meaning:
        reply = self.reply()
        meaning = read_reply(reply, self._toolbox, self._fences_are_calls())
        remark = meaning.remark if isinstance(meaning, Actions) else ""
        self._recorder.record(replace(reply, remark=remark))
        return meaning

    def reply(self, said: list[Message] | None = None, **parameters: object) -> ModelReplied:
        """The reply to the log's messages or, with no tools on offer, to those that are `said`."""
        while True:
            asked = self._request() if said is None else self._sendable(said)
            request = self._model.complete(asked | parameters)
            # The log names each chart, which it holds already, and the request carries it.
            blob = self._recorder.store(json.dumps(request).encode(), ".json")
            self._recorder.record(ModelAsked(blob))
            sent = request | {"messages": with_images(request["messages"], self._recorder.blob)}
            try:
                reply = self._model.ask(sent, self._recorder.tell, self._run.cancel)
                thought, text = split_reasoning(reply.text)
                return replace(reply, text=text, reasoning=reply.reasoning or thought)
            except ToolsRefused as refusal:
                if self._model.choice.protocol != "auto":
                    raise
                self._native = False
                self._recorder.record(Noted(f"{refusal.cause} So code comes as text."))
                self.brief(overview="", message="")
            except ContextExceeded:
                # The context is smaller than was thought, and smaller than this request.
                self._context = min(self._context, size_of(request["messages"])) * 9 // 10
                if said or self._context < SMALLEST_CONTEXT:
                    raise

    def _request(self) -> Request:
        schemas = self._toolbox.schemas()
        tools = {"tools": schemas} if self._native and schemas else {}
        kept_for_reply = min(self._context // 4, 8000)
        room = self._context - kept_for_reply - estimate(json.dumps(tools))
        conversation = self._messages(self.known)
        if size_of(conversation) > room:
            self._recorder.record(compact(self.known, self._messages, room))
            conversation = self._messages(self.known)
        if size_of(conversation) > self._context:
            raise ContextExceeded(
                f"The task does not fit the model's context of {self._context:,} tokens.",
                "Shorten it, put long text in a file in the folder, or set a larger context.",
            )
        return self._sendable(conversation) | tools

    def _sendable(self, conversation: list[Message]) -> Request:
        # An odd file name can hold half a character, which no server accepts.
        whole = json.dumps(conversation, ensure_ascii=False).encode(errors="replace")
        return {"model": self.traits.name, "messages": json.loads(whole)}

    def _messages(self, log: Sequence[Logged]) -> list[Message]:
        return messages(log, self._native, self._pictures)

    def _fences_are_calls(self) -> bool:
        """Some models ignore the tools. One that uses them means a fence as a quotation."""
        if not self._native:
            return True
        said = (logged.event for logged in self._recorder.conversation)
        uses_tools = any(isinstance(event, ModelReplied) and event.calls for event in said)
        return self._model.choice.protocol == "auto" and not uses_tools

    def _system(self) -> str:
        runs_python = any(tool.name == "python" for tool in self._toolbox.tools)
        parts = [
            system_prompt(
                self._toolbox, self._native, self._run.environment, self._run.asker.online
            ),
            self.gate.text("", prompt("structure")),
            prompt("today", today=f"{date.today():%A %Y-%m-%d}"),
            prompt("pictures", most=self._pictures) if self._pictures and runs_python else "",
            self._instructions,
        ]
        return "\n\n".join(filter(None, parts))
