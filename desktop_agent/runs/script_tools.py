"""What a script needs besides its code: its tools, its packages and the network."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.history.recorder import Recorder
from desktop_agent.presets.script import Part
from desktop_agent.problems import Problem
from desktop_agent.runs.available_tools import find_kits, opened
from desktop_agent.settings import Places, Settings
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.installs import may_install
from desktop_agent.tools.person import Asker
from desktop_agent.tools.step_runner import WARNINGS
from desktop_agent.tools.tool import ToolSource
from desktop_agent.tools.toolbox import Toolbox

LISTED = "`desktop-agent tools` and Settings list your tools, and say what is wrong with each."


def named_kits(
    names: Collection[str], places: Places, settings: Settings, folder: Path
) -> list[ToolSource]:
    found = find_kits(places, settings, folder) if names else []
    return [kit for kit in found if isinstance(kit, ToolSource) and kit.name in names]


@contextmanager
def script_tools(
    places: Places,
    settings: Settings,
    folder: Path,
    asker: Asker,
    recorder: Recorder,
    cancel: Cancel,
    parts: Sequence[Part],
) -> Iterator[Toolbox]:
    """Whatever is missing or refused stops the script before its first step.

    Only the kits that it names are opened, and none before it is allowed.
    """
    kits = named_kits({part.kit for part in parts if part.kit}, places, settings, folder)
    for kit in kits:
        called = {part.call.tool for part in parts if part.kit == kit.name}
        if kit.reach != "sandbox" and kit.name not in settings.tools_off:
            _require_consent(kit, called, asker)
    with opened(kits, settings, asker.online, recorder, cancel) as others:
        toolbox = Toolbox((*LANGUAGES, *others.tools), others.withheld)
        for part in parts:
            if not toolbox.find(part.call.tool):
                why = toolbox.why_not(part.kit if part.kit in toolbox.withheld else part.call.tool)
                raise Problem(f"The step “{part.call.caption}” cannot be run: {why}.", LISTED)
        yield toolbox


def provide_packages(
    pins: Mapping[str, str], sandbox: Sandbox, asker: Asker, progress: Progress, cancel: Cancel
) -> None:
    for name in pins:
        if not may_install(asker, name):
            raise Problem(
                f"The script needs the package “{name}”, and installing it has not been allowed.",
                "Pass --allow-install, or allow it in the preset's options.",
            )
    sandbox.add_packages(pins, progress, cancel)


def require_network(asker: Asker) -> None:
    warning = "Its code and its tools could then send your data anywhere."
    if not asker.allows("network", "", "Allow this script to use the network?", warning):
        raise Problem(
            "The script needs the network, which has not been allowed.",
            "Pass --allow-network, or allow it when you are asked.",
        )


def _require_consent(kit: ToolSource, called: set[str], asker: Asker) -> None:
    question = f"Allow this script to use the tool “{kit.name}”?"
    by_name = all(asker.decided("tool", name) for name in called)
    if not by_name and not asker.allows("tool", kit.name, question, WARNINGS[kit.reach]):
        raise Problem(
            f"The script calls the tool “{kit.name}”, which runs outside the sandbox and has not "
            "been allowed.",
            f"Pass --allow-tool {kit.name}, or allow it in the preset's options.",
        )
    if kit.reach == "network":
        require_network(asker)
