"""Trying a script on a copy: consent to what that repeats, and Verify."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.presets.format import Preset, beyond_sandbox
from desktop_agent.settings import Consent
from desktop_agent.tools.person import NOBODY, Person
from desktop_agent_ui.backend import Backend
from desktop_agent_ui.controls import paragraph
from desktop_agent_ui.messages import confirm
from desktop_agent_ui.presets.dialog_base import PresetDialog

INTRODUCTION = (
    "If the results of this script's last run were right, verify it. It runs again in a fresh "
    "sandbox, on a copy of that run's input, and is marked as verified if it gives the same, "
    "and then follows a copy with other amounts and the next period's data."
)


class VerifyDialog(PresetDialog):
    """Verifies a script that is saved already."""

    def __init__(
        self, parent: QWidget, backend: Backend, preset: Preset, done: Callable[[Preset], object]
    ) -> None:
        super().__init__(parent, f"Verify “{preset.name}”", "Verify")
        self._backend = backend
        self._preset = preset
        self._done = done
        self.body.addWidget(paragraph(INTRODUCTION))

    def submit(self) -> None:
        allow_trial(self, self._preset, self._verify)

    def _verify(self, person: Person) -> None:
        backend, name = self._backend, self._preset.name

        def verify(progress: Progress, cancel: Cancel) -> Preset:
            return backend.service.presets.verify(name, progress, cancel, person)

        self.attempt(verify, self._finish)

    def _finish(self, preset: Preset) -> None:
        self.accept()
        self._done(preset)


def allow_trial(owner: QWidget, preset: Preset, then: Callable[[Person], object]) -> None:
    consent = Consent(network=preset.permissions.network, tools=preset.permissions.tools)
    if needs := beyond_sandbox(consent):
        text = (
            f"To be tried, the script must {' and '.join(needs)}, perhaps several times. "
            "What it does there cannot be undone."
        )
        confirm(owner, "Allow this for the trial?", text, "Allow", lambda: then(Person(consent)))
    else:
        then(NOBODY)
