"""What few people need to set."""

from msgspec.structs import replace

from desktop_agent.settings import ModelChoice
from desktop_agent_ui.controls import NO_MARGINS
from desktop_agent_ui.dialogs.form import FormPage
from desktop_agent_ui.models.source import NAME_WIDTH

SMALLEST_CONTEXT = 1024
# A spin box shows its special text at its minimum, and 0 is a temperature.
NO_TEMPERATURE = -0.1
SMALL_HELP = {"auto": "When the model is known to be small", "on": "Always", "off": "Never"}
PROTOCOLS = {"auto": "Whatever the model does best", "native": "Tool calls", "text": "Text"}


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
