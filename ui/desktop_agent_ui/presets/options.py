"""Where and how a preset runs: its folder, model, permissions, limits and checks."""

import math
from collections.abc import Sequence

from msgspec.structs import replace
from PySide6.QtWidgets import QCheckBox, QLineEdit

from desktop_agent.models.providers import destination
from desktop_agent.presets.format import Permissions, Preset
from desktop_agent.problems import Problem
from desktop_agent.settings import ApplyChoice, ModelChoice, Privacy, RunLimits, Settings
from desktop_agent_sandbox.protocol.text import some_of
from desktop_agent_ui.controls import STRETCH, column, label, literal, row
from desktop_agent_ui.presets.dialog_base import Form, text_box
from desktop_agent_ui.presets.value_fields import add_folder_field

USUAL = "As in Settings"
APPLY: dict[ApplyChoice | None, str] = {
    None: USUAL,
    "none": "Nothing: review every change",
    "new": "New files: review the rest",
    "all": "Everything, with no review",
}
PRIVACY: dict[Privacy, str] = {"full": USUAL, "structure": "Structure only, no values"}
LIMITS = {"max_steps": "steps", "step_timeout": "s a step", "max_cost": "$ a run"}


class Options(Form):
    def __init__(self, preset: Preset, settings: Settings, tools: Sequence[str]) -> None:
        """`tools` are those outside the sandbox that it could be allowed."""
        super().__init__(top=16)
        self._before = preset
        self._usual = settings.limits
        self._folder = add_folder_field(self, preset.folder, "Asked for at each run")
        known = (preset.model, settings.model, *settings.recent_models)
        models: dict[ModelChoice | None, str] = {None: USUAL}
        models |= {m: f"{m.name} · {destination(m)}" for m in known if m and m.name}
        self._model = self.choice("Model", preset.model if preset.model in models else None, models)
        self._privacy = self.choice("The model sees", preset.permissions.privacy, PRIVACY)
        self._apply = self.choice("Apply by itself", preset.permissions.apply, APPLY)
        stored = preset.permissions
        self._allowed = column(gap=7, margins=(0, 7, 0, 7))
        self.add("May, unasked", self._allowed)
        real_folder = "Work in the real folder, with no review and no undo"
        self._direct = self._allow(real_folder, stored.direct)
        if not (stored.direct or settings.may_work_directly):
            self._direct.hide()
        self._network = self._allow("Use the network", stored.network)
        self._install = self._allow("Install any package", stored.install)
        packages = stored.packages or tuple(preset.record.added)
        self._packages = {
            names: self._allow(f"Install {some_of(names, 3)}", bool(stored.packages))
            for names in filter(None, [packages])
        }
        self._tools = {
            name: self._allow(f"Use the tool “{name}” outside the sandbox", name in stored.tools)
            for name in dict.fromkeys([*stored.tools, *tools])
        }
        saved = (each.name for each in settings.connections)
        self._connections = {
            name: self._allow(f"Read from the connection “{name}”", name in stored.connections)
            for name in dict.fromkeys([*preset.connections, *saved])
        }
        self._limits = {name: self._limit_field(name) for name in LIMITS}
        parts = [w for name, field in self._limits.items() for w in (field, label(LIMITS[name]))]
        self.add("At most", row(*parts, STRETCH))
        example = "Python that must pass, such as: assert len(sales) > 0"
        self._checks = self.field("Checks", text_box("\n".join(preset.checks), example, "code", 76))

    def put_into(self, preset: Preset) -> Preset:
        checks, former = self._checks.toPlainText(), self._before.checks
        if checks != "\n".join(former):
            former = (checks,) if checks.strip() else ()
        return replace(
            preset,
            folder=self._folder.text().strip(),
            model=self._model.currentData(),
            limits=self._chosen_limits(),
            permissions=Permissions(
                self._apply.currentData(),
                self._privacy.currentData(),
                self._direct.isChecked(),
                self._install.isChecked(),
                self._network.isChecked(),
                tuple(name for name, box in self._tools.items() if box.isChecked()),
                next((names for names, box in self._packages.items() if box.isChecked()), ()),
                tuple(name for name, box in self._connections.items() if box.isChecked()),
            ),
            checks=former,
        )

    def _allow(self, words: str, allowed: bool) -> QCheckBox:
        box = QCheckBox(literal(words))
        box.setChecked(allowed)
        self._allowed.addWidget(box)
        return box

    def _limit_field(self, name: str) -> QLineEdit:
        own = self._before.limits
        field = QLineEdit(f"{getattr(own, name):g}" if own else "")
        field.setPlaceholderText(f"{getattr(self._usual, name):g}")
        field.setAccessibleName(f"At most, {LIMITS[name]}")
        field.setFixedWidth(64)
        return field

    def _chosen_limits(self) -> RunLimits | None:
        numbers: dict[str, float] = {}
        for name, field in self._limits.items():
            if text := field.text().strip():
                try:
                    number = int(text) if name == "max_steps" else float(text)
                except ValueError:
                    number = -1
                if not (0 < number < math.inf or (name == "max_cost" and number == 0)):
                    raise Problem(f"“{text}” cannot be a limit.", "Type a number, or nothing.")
                numbers[name] = number
        return replace(self._before.limits or self._usual, **numbers) if numbers else None
