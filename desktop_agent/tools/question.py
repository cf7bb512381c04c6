"""The tool with which a model asks the person."""

from desktop_agent.events import StepResult
from desktop_agent.tools.tool import Tool, Use

MOST_CHOICES = 8


def _ask(use: Use) -> StepResult:
    choices = tuple(dict.fromkeys(use.arguments.get("choices", ())))
    reply = use.run.asker.question(use.arguments["question"], choices)
    if reply is None:
        return StepResult("stopped", notice="Nobody replied.")
    return StepResult("ok", value=reply)


QUESTION = Tool(
    "ask",
    "Ask the analyst, only for what the files cannot tell you.",
    {
        "type": "object",
        "properties": {
            "question": {"type": "string", "minLength": 1},
            "choices": {"type": "array", "items": {"type": "string"}, "maxItems": MOST_CHOICES},
        },
        "required": ["question"],
    },
    _ask,
    role="talk",
)
