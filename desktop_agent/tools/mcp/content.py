"""What a server's tool returned, as a step's result."""

import base64
import json
from contextlib import suppress
from typing import assert_never

from mcp import types

from desktop_agent.events import Chart, StepResult
from desktop_agent.history.recorder import Recorder
from desktop_agent.tools.tool import ToolFailed

LONGEST_TEXT = 100_000
MOST_PICTURES = 10
LARGEST_PICTURE = 10_000_000
PNG = b"\x89PNG\r\n\x1a\n"


def step_result(result: types.CallToolResult, recorder: Recorder) -> StepResult:
    texts: list[str] = []
    charts: list[Chart] = []
    unshown: list[str] = []
    for block in result.content:
        match block:
            case types.TextContent():
                texts.append(block.text)
            case types.ResourceLink():
                texts.append(f"{block.title or block.name}: {block.uri}")
            case types.EmbeddedResource(resource=resource):
                if isinstance(resource, types.TextResourceContents):
                    texts.append(resource.text)
                else:
                    unshown.append(resource.mime_type or "a file")
            case types.ImageContent() | types.AudioContent():
                if len(charts) < MOST_PICTURES and (png := _png(block.data)):
                    charts.append(Chart(recorder.store(png, ".png")))
                else:
                    unshown.append(block.mime_type)
            case _:
                assert_never(block)
    # Where there is text, it is meant to say the same.
    has_text = any(isinstance(block, types.TextContent) for block in result.content)
    if result.structured_content is not None and not has_text:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    text = "\n".join(texts)
    if result.is_error:
        raise ToolFailed(text[:LONGEST_TEXT] or "The tool failed, and gave no reason.")
    notices = []
    if len(text) > LONGEST_TEXT:
        notices.append(f"Only the first {LONGEST_TEXT:,} of {len(text):,} characters are kept.")
    if unshown:
        kinds = ", ".join(dict.fromkeys(unshown))[:200]
        notices.append(f"The tool also returned what cannot be shown: {kinds}.")
    return StepResult(
        "ok", value=text[:LONGEST_TEXT], notice=" ".join(notices), displays=tuple(charts)
    )


def _png(encoded: str) -> bytes:
    with suppress(ValueError):
        if len(encoded) <= LARGEST_PICTURE and (data := base64.b64decode(encoded)).startswith(PNG):
            return data
    return b""
