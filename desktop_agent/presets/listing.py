"""The line that goes under a preset's name, such as "Script · Mondays 08:00"."""

from collections.abc import Sequence

from desktop_agent.presets.format import Preset
from desktop_agent.presets.schedules.store import Schedule
from desktop_agent.presets.schedules.timing import describe
from desktop_agent.presets.store import same_name
from desktop_agent_sandbox.protocol.text import counted


def summary_line(preset: Preset, schedules: Sequence[Schedule] = ()) -> str:
    parts = ["Script" if preset.runs_script else preset.kind.capitalize()]
    if preset.runs_script and not preset.is_verified:
        parts.append("not verified")
    times = [describe(each.when) for each in schedules if same_name(each.preset, preset.name)]
    if times or preset.parameters:
        parts.append(times[0] if times else counted(len(preset.parameters), "parameter"))
    return " · ".join(parts)
