"""The system prompt, which describes only the tools that are on."""

import json

from desktop_agent.agent.prompts import prompt
from desktop_agent.agent.replies import GIVE_UP_MARKER
from desktop_agent.tools.tool import Toolbox
from desktop_agent_sandbox.protocol.steps import Environment


def system_prompt(toolbox: Toolbox, native: bool, environment: Environment, online: bool) -> str:
    calling = _calling(toolbox, native)
    if not any(tool.fences for tool in toolbox.tools):
        return prompt("without_code", calling=calling, marker=GIVE_UP_MARKER)
    packages = environment.packages.items()
    return prompt(
        "system",
        calling=calling,
        network="The network is on." if online else prompt("offline"),
        marker=GIVE_UP_MARKER,
        system=environment.system,
        python=environment.python,
        packages=", ".join(f"{name} {version}" for name, version in packages),
    )


def _calling(toolbox: Toolbox, native: bool) -> str:
    if native:
        return prompt("calling_native")
    languages = [f"- `{t.name}`: {t.description}" for t in toolbox.tools if t.fences]
    others = [
        f"- {t.name}: {t.description} Arguments: {json.dumps(t.parameters, ensure_ascii=False)}"
        for t in toolbox.tools
        if not t.fences
    ]
    parts = [
        languages and prompt("calling_text", languages="\n".join(languages)),
        others and prompt("calling_others", tools="\n".join(others)),
    ]
    return "\n\n".join(part for part in parts if isinstance(part, str))
