"""The forms for a provider, and for any other address."""

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit

from desktop_agent.models.keys import NO_KEYCHAIN
from desktop_agent.models.providers import PROVIDERS, check_model, prefix
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Newest, run_in_background
from desktop_agent_ui.controls import (
    NO_MARGINS,
    button,
    column,
    drop_down,
    paragraph,
    row,
    say,
    set_role,
)
from desktop_agent_ui.models.source import NAME_WIDTH, SourcePage
from desktop_agent_ui.views.form import FormPage

IN_MEMORY = f"{NO_KEYCHAIN} You will need to enter it again after you quit."
# For the providers at which each customer has an address.
ADDRESS_EXAMPLES = {
    "azure": "https://NAME.openai.azure.com",
    "watsonx": "https://us-south.ml.cloud.ibm.com",
}
DIALECTS = {"openai": "OpenAI, as most are", "ollama_chat": "Ollama", "anthropic": "Anthropic"}


class _KeyedPage(SourcePage):
    """A form that ends with the key of whatever the rest of it names."""

    def __init__(self, backend: Backend, about: str) -> None:
        super().__init__()
        self._backend = backend
        self._form = FormPage(NO_MARGINS, NAME_WIDTH)
        self._key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self._key.setAccessibleName("Key")
        self._forget = button("Remove", self._forget_key, "link", "Remove the saved key")
        self._keychain = paragraph(role="small")
        self._newest = Newest()
        self._pause = QTimer(self, singleShot=True, interval=300)
        self._pause.timeout.connect(self._look_for_key)
        self.setLayout(column(paragraph(about, "muted"), self._form, gap=12))

    @property
    def key(self) -> str:
        return self._key.text().strip()

    @property
    def is_blank(self) -> bool:
        return not any(field.text().strip() for field in self.findChildren(QLineEdit))

    def showEvent(self, event: QShowEvent) -> None:
        self._look_for_key()

    def _account(self) -> ModelChoice:
        """Enough of the model to say whose key it needs."""
        raise NotImplementedError

    def _end_with_key(self) -> None:
        for field in self._form.findChildren(QLineEdit):
            field.textChanged.connect(self._edited)
        self._key.textChanged.connect(self.changed)
        self._form.add("Key", row(self._key, self._forget))
        self._form.add("", self._keychain)
        self._forget.hide()

    def _edited(self) -> None:
        self._newest.next()
        self._pause.start()
        self.changed.emit()

    def _look_for_key(self) -> None:
        backend, account = self._backend, self._account()

        def look() -> tuple[bool, bool]:
            return bool(backend.service.keys.get(account)), backend.service.keys.has_keychain()

        run_in_background(self, look, self._newest.only(lambda found: self._show_key(*found)))

    def _show_key(self, saved: bool, has_keychain: bool) -> None:
        self._key.setPlaceholderText("A key is saved. Type to replace it" if saved else "")
        self._forget.setVisible(saved)
        set_role(self._keychain, "small" if has_keychain else "warning")
        say(
            self._keychain, "It is kept in this computer's keychain." if has_keychain else IN_MEMORY
        )

    def _forget_key(self) -> None:
        backend, account = self._backend, self._account()
        run_in_background(self, lambda: backend.service.keys.set(account, ""), always=self._edited)


class ProviderPage(_KeyedPage):
    def __init__(self, backend: Backend, provider: str, before: ModelChoice) -> None:
        label = PROVIDERS[provider].label
        super().__init__(
            backend, f"You need an account with {label}, which charges for what you use."
        )
        self._provider = provider
        self._fields: dict[str, QLineEdit] = {}
        if example := ADDRESS_EXAMPLES.get(provider):
            self._fields["api_base"] = self._form.text("Address", before.api_base, example)
        if provider == "watsonx":
            self._fields["project"] = self._form.text("Project", before.project, "The project's ID")
        name = before.name.removeprefix(f"{provider}/")
        self._names: QComboBox | None = None
        if provider == "azure":
            self._name = self._form.text("Deployment", name, "The name that you gave it")
            version = self._form.text("API version", before.api_version, "Optional")
            self._fields["api_version"] = version
        else:
            self._names, self._name = drop_down("Model"), QLineEdit()
            self._name.setAccessibleName("Model")
            self._names.setLineEdit(self._name)
            self._names.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
            self._name.setPlaceholderText("Choose one, or type its name")
            self._name.setText(name)
            self._form.add("Model", self._names)
        self._end_with_key()

    @property
    def model(self) -> ModelChoice:
        if not self._name.text().strip():
            raise Problem("Give the model's name.")
        for needed in filter(None, map(self._fields.get, ("api_base", "project"))):
            if not needed.text().strip():
                raise Problem(f"Give the {needed.accessibleName().lower()}.")
        check_model(model := self._account())
        return model

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        backend, provider = self._backend, self._provider
        if self._names is not None and not self._names.count():
            run_in_background(
                self, lambda: backend.service.models.suggestions(provider), self._offer
            )

    def _account(self) -> ModelChoice:
        typed = {field: line.text().strip() for field, line in self._fields.items()}
        name = self._name.text().strip().removeprefix(f"{self._provider}/")
        return replace(ModelChoice(f"{self._provider}/{name}"), **typed)

    def _offer(self, names: list[str]) -> None:
        assert self._names is not None
        typed = self._name.text()
        self._names.clear()
        self._names.addItems(names)
        self._names.setCurrentIndex(-1)
        self._name.setText(typed)
        if completer := self._names.completer():
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)


class OtherPage(_KeyedPage):
    def __init__(self, backend: Backend, before: ModelChoice) -> None:
        super().__init__(
            backend,
            "Any server, by its address. For a provider that litellm knows, leave the address "
            "empty and write the model as provider/name.",
        )
        self._before = before
        dialect = prefix(before) if prefix(before) in DIALECTS else "openai"
        name = before.name.removeprefix(f"{dialect}/") if before.api_base else before.name
        self._at_first = (dialect, name, before.api_base)
        self._address = self._form.text("Address", before.api_base, "http://127.0.0.1:8000/v1")
        self._dialect = self._form.choice("Works like", dialect, DIALECTS)
        self._dialect.currentIndexChanged.connect(self._edited)
        self._name = self._form.text("Model", name, "Its name on that server")
        self._end_with_key()

    @property
    def model(self) -> ModelChoice:
        if not self._name.text().strip():
            raise Problem("Give the model's name.")
        check_model(model := self._account())
        return model

    def _account(self) -> ModelChoice:
        name, address = self._name.text().strip(), self._address.text().strip()
        dialect = self._dialect.currentData()
        # The command line can choose what this form cannot say.
        if (dialect, name, address) == self._at_first:
            return ModelChoice(self._before.name, address)
        return ModelChoice(f"{dialect}/{name}" if address else name, address)
