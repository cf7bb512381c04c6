"""The Model page of Settings: where a model can come from, and the form for each."""

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStackedLayout, QWidget

from desktop_agent.cancel import Cancel
from desktop_agent.events import Working
from desktop_agent.models import local_servers
from desktop_agent.models.allowed import refusal
from desktop_agent.models.providers import (
    PROVIDERS,
    THIS_COMPUTER,
    destination,
    is_built_in,
    origin,
    prefix,
)
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.background import Feed, run_in_background
from desktop_agent_ui.controls import (
    NO_MARGINS,
    STRETCH,
    button,
    column,
    frame,
    paragraph,
    row,
    say,
    scrolling,
    set_role,
)
from desktop_agent_ui.models.accounts import ADDRESS_EXAMPLES, OtherPage, ProviderPage
from desktop_agent_ui.models.built_in import BuiltInPage
from desktop_agent_ui.models.found import FoundPage
from desktop_agent_ui.models.source import NAME_WIDTH, SourcePage
from desktop_agent_ui.views.form import FormPage

BUILT_IN, FOUND, OTHER = "Built in", "On this computer", "Other"
HOSTED = {
    PROVIDERS[name].label: name
    for name in ("openai", "anthropic", "gemini", "azure", "openrouter", "watsonx")
}
SOURCES = (BUILT_IN, FOUND, *HOSTED, OTHER)
SMALLEST_CONTEXT = 1024
# A spin box shows its special text at its minimum, and 0 is a temperature.
NO_TEMPERATURE = -0.1
SMALL_HELP = {"auto": "When the model is known to be small", "on": "Always", "off": "Never"}
PROTOCOLS = {"auto": "Whatever the model does best", "native": "Tool calls", "text": "Text"}


def source_of(model: ModelChoice) -> str:
    if not model.name or is_built_in(model):
        return BUILT_IN
    provider = prefix(model)
    if provider in HOSTED.values() and (provider in ADDRESS_EXAMPLES or not model.api_base):
        return PROVIDERS[provider].label
    return FOUND if origin(model.api_base) in local_servers.addresses() else OTHER


def _where_data_goes(model: ModelChoice) -> str:
    if refusal(model):
        return "Your administrator does not allow this model."
    if is_built_in(model):
        return "Your data stays on this computer."
    if destination(model) == THIS_COMPUTER:
        return "Your data goes to a server on this computer."
    return f"Your data is sent to {destination(model)}."


class _Panel(QWidget):
    """A source's page, and under it what all have: the destination, the test and Advanced."""

    def __init__(self, backend: Backend, page: SourcePage, before: ModelChoice) -> None:
        super().__init__()
        self._backend = backend
        self.page = page
        self._testing = Cancel()
        self._where = paragraph(role="info")
        self._verdict = paragraph()
        self._test = button("Test connection", self._start_test)
        self._stop = button("Stop the test", lambda: self._testing.set())
        self._fold = button("Advanced ▸", self._toggle, "quiet", "Advanced")
        self._advanced = AdvancedForm(before)
        testing = row(self._test, self._stop, self._where, gap=14)
        testing.setStretch(2, 1)
        parts = (page, testing, self._verdict, row(self._fold, STRETCH), self._advanced, STRETCH)
        self._area = scrolling(column(*parts, gap=12, margins=(20, 18, 20, 12)))
        self.setLayout(column(self._area))
        for later in (self._stop, self._advanced):
            later.hide()
        page.changed.connect(self._describe)
        self._describe()

    @property
    def model(self) -> ModelChoice:
        return self._advanced.onto(self.page.model)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._testing.set()

    def _describe(self) -> None:
        try:
            self._where.setText(_where_data_goes(self.model))
        except Problem:
            self._where.setText("")
        # A verdict is about what was tested.
        self._testing.set()
        self._tell("")

    def _start_test(self) -> None:
        try:
            model = self.model
        except Problem as problem:
            self._tell(str(problem), "error")
            return
        backend, key, cancel = self._backend, self.page.key, Cancel()
        feed = Feed[Working](self, lambda reports: self._tell(reports[-1].text))

        def work() -> str:
            return backend.service.models.test(model, key, lambda *r: feed.put(Working(*r)), cancel)

        def show_running(running: bool) -> None:
            self._test.setVisible(not running)
            self._stop.setVisible(running)

        def ended() -> None:
            feed.close()
            show_running(False)
            self._tell("")

        self._testing = cancel
        show_running(True)
        run_in_background(
            self,
            work,
            lambda verdict: self._tell(verdict, "good"),
            lambda problem: self._tell(str(problem), "error"),
            always=ended,
        )

    def _tell(self, text: str, role: str = "small") -> None:
        set_role(self._verdict, role)
        say(self._verdict, text)

    def _toggle(self) -> None:
        opening = self._advanced.isHidden()
        self._advanced.setVisible(opening)
        self._fold.setText("Advanced ▾" if opening else "Advanced ▸")
        if opening:
            QTimer.singleShot(30, self, lambda: self._area.ensureWidgetVisible(self._advanced))


class ModelChooser(QWidget):
    def __init__(self, backend: Backend, current: ModelChoice) -> None:
        super().__init__()
        self._backend = backend
        self._current = current
        self._panels: dict[str, _Panel] = {}
        self._stack = QStackedLayout()
        self.sources = QListWidget()
        self.sources.setAccessibleName("Where the model comes from")
        self.sources.setProperty("role", "sources")
        self.sources.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        for source in SOURCES:
            QListWidgetItem(source, self.sources).setSizeHint(QSize(0, 34))
        side = frame(column(self.sources, margins=(10, 12, 10, 12)), "sidebar")
        side.setFixedWidth(168)
        self.setLayout(row(side, self._stack, gap=0))
        self.setFocusProxy(self.sources)
        self.sources.currentTextChanged.connect(self._show)
        self.sources.setCurrentRow(SOURCES.index(source_of(current)))

    def chosen(self) -> tuple[ModelChoice, str]:
        """The model, and any key that was typed. Raises a `Problem` if the page lacks something."""
        panel = self._panels[self.sources.currentItem().text()]
        # Other settings can be saved before there is a model, or while it is missing.
        if panel.page.is_blank and (not self._current.name or panel is self._first_panel):
            return self._current, ""
        return panel.model, panel.page.key

    @property
    def _first_panel(self) -> _Panel:
        return self._panels[source_of(self._current)]

    def _show(self, source: str) -> None:
        if source not in self._panels:
            settings = self._backend.settings
            used = (self._current, settings.model, *settings.recent_models)
            before = next((m for m in used if m.name and source_of(m) == source), ModelChoice())
            self._panels[source] = _Panel(self._backend, self._page(source, before), before)
            self._stack.addWidget(self._panels[source])
        self._stack.setCurrentWidget(self._panels[source])

    def _page(self, source: str, before: ModelChoice) -> SourcePage:
        if source == BUILT_IN:
            return BuiltInPage(self._backend, before)
        if source == FOUND:
            return FoundPage(self._backend, before)
        if source == OTHER:
            return OtherPage(self._backend, before)
        return ProviderPage(self._backend, HOSTED[source], before)


class AdvancedForm(FormPage):
    def __init__(self, model: ModelChoice) -> None:
        super().__init__(NO_MARGINS, NAME_WIDTH)
        temperature = NO_TEMPERATURE if model.temperature is None else model.temperature
        self._temperature = self.decimal("Temperature", temperature, NO_TEMPERATURE, 2)
        self._reply = self.number("Reply length", model.reply_tokens or 0, 0, "tokens")
        self._context = self.number("Context size", model.context_tokens or 0, 0, "tokens")
        for field in (self._temperature, self._reply, self._context):
            field.setSpecialValueText("Automatic")
        self._small = self.choice("Small-model help", model.small, SMALL_HELP)
        self._protocol = self.choice("Code arrives as", model.protocol, PROTOCOLS)

    def onto(self, model: ModelChoice) -> ModelChoice:
        temperature, context = self._temperature.value(), self._context.value()
        return replace(
            model,
            temperature=temperature if temperature >= 0 else None,
            reply_tokens=self._reply.value() or None,
            context_tokens=max(context, SMALLEST_CONTEXT) if context else None,
            small=self._small.currentData(),
            protocol=self._protocol.currentData(),
        )
