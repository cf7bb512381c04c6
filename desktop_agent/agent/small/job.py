"""One request on the short path, and the short exchanges with the model that it takes."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.loop import Loop
from desktop_agent.agent.privacy import FolderView, Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import blocks
from desktop_agent.agent.small.examples import examples
from desktop_agent.agent.small.schema import hints, schema
from desktop_agent.agent.small.tables import Table
from desktop_agent.events import Briefed, Logged, ModelReplied, StepFinished, StepStarted
from desktop_agent.history.messages import Message
from desktop_agent.models.client import NO_THINKING, Request
from desktop_agent.tools.context import RunContext

# Past this, a laptop takes more than a minute to read it.
SCHEMA_TOKENS = 1500
EARLIER_REQUESTS = 3
# The first attempt takes the likeliest words. The same again would tell nothing new.
OTHER_TEMPERATURE = 0.7
# A favoured word wins unless another is three times as likely.
FAVOUR = 1.1
KIND = "Kind:"
# An answer of one row, to which a follow-up may refer.
ONE_ROW = re.compile(r"(?:(?:- )?[^\n]{1,60}: \*\*[^\n]{1,60}\*\*\n?){1,3}")
PRONOUN = re.compile(r"(?i)\A\W*(?:\w+\W+){0,6}(?:they|them|their|s?he|his|him|her)\b")
# What stands before the model's own query in a step.
TABLES_OF_A_QUERY = re.compile(r"(?s)\AWITH .*\n\)\n|\A-- connection: \S+\n")
OPENINGS = ("WITH", "-- connection:")


class Declined(Exception):
    """The model has not managed the job. Its text is the reason, for the person."""


class Unanswerable(Exception):
    """The data does not hold what was asked for. Its text says how that showed."""


class Done(Struct, frozen=True):
    """A part of the answer, with what is in doubt about it."""

    text: str
    warnings: tuple[str, ...] = ()


def instructions(tables: Sequence[Table], request: str, notes: str, context: int) -> str:
    """What every folder shares comes first, and then what every request on this one does."""
    described = schema(tables, request, min(context // 3, SCHEMA_TOKENS))
    parts = [
        prompt("small_system"),
        described or "The folder has no tables.",
        examples([table for table in tables if f"TABLE {table.name} (" in described]),
        prompt("folder_notes", notes=notes) if notes else "",
    ]
    return "\n\n".join(filter(None, parts))


class Job(Struct, frozen=True):
    loop: Loop
    request: str
    view: FolderView
    tables: Sequence[Table]
    # The folder's standing notes.
    notes: str

    @property
    def run(self) -> RunContext:
        return self.loop.steps.run

    @property
    def gate(self) -> Gate:
        return self.loop.conversation.gate

    @property
    def continues(self) -> bool:
        """Whether the app can begin the model's reply, and hold the rest to a grammar."""
        return self.loop.conversation.traits.continues_replies

    @property
    def system(self) -> str:
        context = self.loop.conversation.traits.context_tokens
        return instructions(self.tables, self.request, self.notes, context)

    @property
    def message(self) -> str:
        return f"{self.request}\n{hints(self.tables, self.meant)}".strip()

    @property
    def meant(self) -> str:
        """The request, with the one name in the last answer if it speaks of "them" or "her"."""
        last = "".join(reply.partition(";\n```\n")[2] for _, reply in self.earlier()[-1:])
        names = re.findall(r": ([^\W\d].*)", last)
        is_meant = len(names) == 1 and PRONOUN.search(self.request)
        return f"{self.request} {names[0]}" if is_meant else self.request

    def thread(self, *later: str, has_hints: bool = True) -> list[Message]:
        """The conversation so far. `later` are replies, each followed by what is said to it."""
        earlier = [text for pair in self.earlier() for text in pair]
        return as_messages(
            self.system, *earlier, self.message if has_hints else self.request, *later
        )

    def earlier(self) -> list[tuple[str, str]]:
        """The task's last requests, each with what came of it."""
        runs = groupby(self.loop.conversation.known, lambda logged: logged.run)
        own = self.run.recorder.run
        found = [pair for run, log in runs if run != own for pair in _exchange(list(log))]
        return found[-EARLIER_REQUESTS:]

    def failed_check(self) -> str:
        """What the person's own check said of this run's last answer, if it refused that."""
        checks = {s.step for s in self.run.recorder.in_run(StepStarted) if s.role == "check"}
        said = [s.report for s in self.run.recorder.in_run(StepFinished) if s.step in checks]
        return said[-1] if said else ""

    def ask(
        self,
        messages: list[Message],
        tokens: int,
        attempt: int = 0,
        begun: str = "",
        order: str = "",
        stop: Sequence[str] = (),
        grammar: str = "",
        favoured: str = "",
        may_be_cut: bool = False,
        **parameters: object,
    ) -> str:
        """The model's reply, or nothing if it was cut off.

        A server that cannot carry on from `begun` is given `order` instead.
        """
        self.loop.require_room()
        conversation, choice = self.loop.conversation, self.run.settings.model
        parameters["temperature"] = choice.temperature or (OTHER_TEMPERATURE if attempt else 0.0)
        if self.continues:
            # Elsewhere a model may think first, whatever it is told, and needs room for that.
            parameters |= {"max_tokens": max(tokens, choice.reply_tokens or 0), "seed": attempt}
            parameters |= {"stop": list(stop)} if stop else {}
            bias = {"logit_bias": [[favoured, FAVOUR]]} if favoured else {}
            parameters |= {"extra_body": {"grammar": grammar, **bias}} if grammar else {}
            messages = [*messages, {"role": "assistant", "content": begun}] if begun else messages
        else:
            *before, last = messages
            messages = [*before, last | {"content": f"{last['content']}\n\n{order}".strip()}]
            begun = ""
        reply = conversation.reply(messages, **parameters, **NO_THINKING)
        text = begun + reply.text.removeprefix(begun)
        self.run.recorder.record(replace(reply, text=text))
        # A query that lacks its last condition may still run.
        return "" if reply.finish_reason == "length" and not may_be_cut else text


def opening(system: str) -> Request:
    """A request that begins as each job's does."""
    return {"messages": as_messages(system, ""), **NO_THINKING}


def as_messages(system: str, *turns: str) -> list[Message]:
    """The turns are the person's and the model's, in turn."""
    roles = ("user", "assistant")
    said = [{"role": roles[at % 2], "content": text} for at, text in enumerate(turns)]
    return [{"role": "system", "content": system}, *said]


def code_in(reply: str) -> str:
    return next((block.body for block in blocks(reply)), reply).strip()


def _exchange(log: list[Logged]) -> Iterator[tuple[str, str]]:
    """In the very words of the time, which the server may still hold."""
    events = [logged.event for logged in log]
    asked = [event.message for event in events if isinstance(event, Briefed) and event.message]
    replies = [event.text for event in events if isinstance(event, ModelReplied)]
    steps = (e for e in events if isinstance(e, StepStarted) and e.role == "work")
    queries = [step.code for step in steps if step.tool == "sql" and step.code.startswith(OPENINGS)]
    if asked and replies:
        kind = replies[0].partition("\n")[0] if replies[0].startswith(KIND) else f"{KIND} other"
        code = [f"```sql\n{TABLES_OF_A_QUERY.sub('', query)};\n```" for query in queries[:1]]
        answer = replies[-1].partition("\n\n")[0]
        result = [answer.replace("**", "")] if ONE_ROW.fullmatch(answer) else []
        yield asked[0], "\n".join([kind, *code, *result])
