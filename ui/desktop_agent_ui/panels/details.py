"""The Details tab: exactly what each call sent to the model, and what came back."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from PySide6.QtGui import QGuiApplication, QShowEvent
from PySide6.QtWidgets import QWidget

from desktop_agent.events import Logged, ModelAsked, ModelReplied, RunStarted
from desktop_agent.history.receipt_text import usage_line
from desktop_agent.history.request_text import indented, request_text
from desktop_agent.models.providers import destination
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    STRETCH,
    acknowledge,
    button,
    column,
    drop_down,
    frame,
    label,
    paragraph,
    reading_box,
    row,
)
from desktop_agent_ui.open_task import OpenTask


class ModelCall(NamedTuple):
    start: RunStarted
    request_blob: str
    reply: ModelReplied | None = None


def model_calls(log: Sequence[Logged]) -> list[ModelCall]:
    calls: list[ModelCall] = []
    for logged in log:
        match logged.event:
            case RunStarted() as start:
                pass
            case ModelAsked(blob=blob):
                calls.append(ModelCall(start, blob))
            case ModelReplied() as reply if calls:
                calls[-1] = calls[-1]._replace(reply=reply)
    return calls


class DetailsTab(QWidget):
    def __init__(self, backend: Backend) -> None:
        super().__init__()
        self._backend = backend
        self._task: OpenTask | None = None
        self._calls: list[ModelCall] = []
        self._exact = ""
        self._as_json = False
        self._newest = Newest()
        self._picker = drop_down("Model call")
        self._picker.activated.connect(self._show_call)
        self._facts = paragraph(role="small")
        self._empty = paragraph(
            "Nothing has been sent to a model in this task. Each request and reply "
            "will be shown here, word for word.",
            "muted",
        )
        self._request = reading_box("Sent to the model")
        self._reply = reading_box("The model's reply")
        self._form = button("Show JSON", self._switch_form, "quiet")
        self._copy = button("Copy", self._copy_request, "quiet", "Copy the request")
        body = column(
            self._picker,
            self._facts,
            row(label("Sent", "section"), STRETCH, self._form, self._copy, gap=4),
            self._request,
            label("Reply", "section"),
            self._reply,
        )
        body.setStretchFactor(self._request, 2)
        body.setStretchFactor(self._reply, 1)
        self._body = frame(body)
        layout = column(self._empty, self._body, STRETCH, gap=0, margins=(19, 16, 19, 14))
        layout.setStretchFactor(self._body, 1000)
        self.setLayout(layout)

    def show_task(self, task: OpenTask) -> None:
        self._task = task
        self._calls = []
        self._picker.clear()
        self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        if not (self._task and self.isVisible()):
            return
        calls = model_calls(self._task.log)
        self._empty.setVisible(not calls)
        self._body.setVisible(bool(calls))
        if calls != self._calls:
            at_end = self._picker.currentIndex() == len(self._calls) - 1
            new = list(enumerate(calls, 1))[len(self._calls) :]
            self._picker.addItems(
                [f"Call {n} · {' '.join(call.start.request[:80].split())}" for n, call in new]
            )
            self._calls = calls
            if at_end:
                self._picker.setCurrentIndex(len(calls) - 1)
                self._show_call()

    def _show_call(self) -> None:
        call, backend, as_json = (
            self._calls[self._picker.currentIndex()],
            self._backend,
            self._as_json,
        )
        model, reply = call.start.model, call.reply
        facts = [f"Went to {destination(model)}", model.name]
        if call.start.privacy == "structure":
            facts.append("structure only")
        if reply:
            facts += [usage_line(reply.usage), f"{reply.seconds:.1f} s"]
        self._facts.setText(" · ".join(facts))
        self._reply.setPlainText(_reply_text(reply, as_json) if reply else "No reply has come.")

        def read() -> tuple[str, str]:
            exact = backend.service.blob(call.request_blob).read_text("utf-8")
            request = json.loads(exact)
            return exact, indented(request) if as_json else request_text(request)

        def show(texts: tuple[str, str]) -> None:
            self._exact = texts[0]
            self._request.setPlainText(texts[1])

        self._newest.next()
        run_in_background(
            self,
            read,
            self._newest.only(show),
            self._newest.only(lambda problem: show(("", str(problem)))),
        )

    def _switch_form(self) -> None:
        self._as_json = not self._as_json
        self._form.setText("Show text" if self._as_json else "Show JSON")
        self._show_call()

    def _copy_request(self) -> None:
        QGuiApplication.clipboard().setText(self._exact)
        acknowledge(self._copy, "Copied")


def _reply_text(reply: ModelReplied, as_json: bool) -> str:
    if as_json:
        return indented(msgspec.to_builtins(reply))
    blocks = [f"── reasoning ──\n{reply.reasoning}" if reply.reasoning else "", reply.text]
    blocks += [f"── call to {call.name} ──\n{call.arguments}" for call in reply.calls]
    return "\n\n".join(filter(None, blocks))
