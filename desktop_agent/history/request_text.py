"""A request to a model, set out for a person to read."""

import json
from typing import Any


def indented(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False)


def request_text(request: dict[str, Any]) -> str:
    """Every field of the request, with each message's text as it stands."""
    blocks = []
    for message in request.get("messages", []):
        content = message.get("content") or ""
        rest = {key: value for key, value in message.items() if key not in ("role", "content")}
        parts = [
            content if isinstance(content, str) else indented(content),
            indented(rest) if rest else "",
        ]
        blocks.append("\n".join([f"── {message.get('role')} ──", *filter(None, parts)]))
    blocks += [
        f"── {key} ──\n{indented(value)}" for key, value in request.items() if key != "messages"
    ]
    return "\n\n".join(blocks)
