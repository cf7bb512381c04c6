"""The page of Settings that chooses the model and takes its key."""

from msgspec.structs import replace
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import (
    QLineEdit,
)

from desktop_agent.models.providers import THIS_COMPUTER, destination
from desktop_agent.settings import ModelChoice
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    button,
    paragraph,
    row,
)
from desktop_agent_ui.core import Core
from desktop_agent_ui.dialogs.form import FormPage


class ModelPage(FormPage):
    def __init__(self, core: Core, model: ModelChoice) -> None:
        super().__init__()
        self._core = core
        self._newest = Newest()
        self._before = model
        self.name = self.text("Model", model.name, "provider/name")
        self.add(
            "",
            paragraph(
                "Write the provider, a slash and the model's name. The provider can be "
                "openai, anthropic, gemini, ollama_chat or any other that litellm knows.",
                "small",
            ),
        )
        self._address = self.text(
            "Address", model.api_base, "Only for your own server: http://127.0.0.1:8080/v1"
        )
        self._where = paragraph(role="info")
        self.add("", self._where)
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.setAccessibleName("Key")
        self._forget = button("Remove", self._forget_key, "link", "Remove the saved key")
        self.add("Key", row(self.key, self._forget))
        self._protocol = self.choice(
            "Code arrives as",
            model.protocol,
            {"auto": "Whatever the model does best", "native": "Tool calls", "text": "Text"},
        )
        self._context = self.number("Context size", model.context_tokens or 0, 0, "tokens")
        self._context.setSpecialValueText("Automatic")
        self._pause = QTimer(self, singleShot=True, interval=400)
        self._pause.timeout.connect(self._look_for_key)
        for field in (self.name, self._address):
            field.textChanged.connect(self._describe)
        self._describe()

    @property
    def model(self) -> ModelChoice:
        return replace(
            self._before,
            name=self.name.text().strip(),
            api_base=self._address.text().strip(),
            protocol=self._protocol.currentData(),
            context_tokens=self._context.value() or None,
        )

    def _describe(self) -> None:
        where = destination(self.model)
        if not self.model.name:
            self._where.setText("No model is chosen, so nothing is sent.")
        elif where == THIS_COMPUTER:
            self._where.setText("Your data goes to a server on this computer.")
        else:
            self._where.setText(f"Your data is sent to {where}.")
        self._newest.next()
        self._show_key(False)
        self._pause.start()

    def _look_for_key(self) -> None:
        core, model = self._core, self.model
        if model.name:
            run_in_background(
                self, lambda: bool(core.service.keys.get(model)), self._newest.only(self._show_key)
            )

    def _show_key(self, saved: bool) -> None:
        self.key.setPlaceholderText(
            "A key is saved. Type to replace it" if saved else "If the provider needs one"
        )
        self._forget.setVisible(saved)

    def _forget_key(self) -> None:
        core, model = self._core, self.model
        run_in_background(
            self, lambda: core.service.keys.set(model, ""), lambda _: self._look_for_key()
        )
