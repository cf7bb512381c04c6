"""What a model's reply asks for, in whichever way it was written."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

from desktop_agent.agent.prompts import prompt
from desktop_agent.events import ModelReplied, Nudged
from desktop_agent.history.receipt_text import tool_title
from desktop_agent.tools.tool import Call, Toolbox

GIVE_UP_MARKER = "CANNOT CONTINUE:"
CAPTION_LENGTH = 90

THINKING = re.compile(r"\A\s*(?:<think>(.*?)(?:</think>|\Z)|([^`]*?)</think>)", re.S)
GIVING_UP = re.compile(r"^[\s*_`#>]*CANNOT CONTINUE[*_`]*(?::|$)[*_`]*", re.M)
BULLET = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")
FIRST_COMMENT = re.compile(r"\s*(?:#(?!!)|//|--)[ \t]*(.+)")
FINAL_ANSWER = re.compile(r"^\W*Final Answer:\**", re.M | re.I)
LABELLED_CALL = re.compile(
    r"^Tool Name:[ \t]*(?P<name>.+)\s+"
    r"(?:Tool Caption:[ \t]*(?P<caption>.*)\s+)?Tool Input:\s*(?:```\w*\s*)?",
    re.M | re.I,
)
JSON_CALL = re.compile(
    r"(?:(?P<tag><(?:tool_call|function_call)>)\s*\[?"
    r"|(?:^|(?<=[:.] ))[ \t]*(?:```(?:json)?\s*)?\[?)\s*"
    r'(?=\{\s*"(?:name|tool|arguments|parameters|type|function)"|(?(tag)|(?!)))',
    re.M,
)
XML_CALL = re.compile(
    r"(?:<tool_call>\s*)?<function=(?P<name>[\w.-]+)>(?P<body>.*?)</function>", re.S
)
XML_ARGUMENT = re.compile(r"<parameter=(\w+)>\n?(.*?)\n?</parameter>", re.S)
# Models often leave raw line ends inside JSON strings.
LENIENT_JSON = json.JSONDecoder(strict=False)
OPENING = re.compile(
    r"(?:^(?P<indent>[ \t]*)|(?<=[:.] ))(?P<mark>`{3,}|~{3,})[ \t]*(?P<label>[\w+-]*)[^`\n]*\n",
    re.M,
)
PYTHON_TEXT = re.compile(
    r"""\#.*
      | (?P<triple>\"{3}|'{3}) (?:\\[\s\S]|[^\\])*? (?:(?P=triple)|(?P<open>\Z))
      | (?P<single>["']) (?:\\[\s\S]|[^\\\n])*? (?P=single)""",
    re.X,
)
HERE_DOCUMENT = re.compile(
    r"""(?<!<)<<-?[ \t]*['"]?(?P<word>[A-Za-z_]\w*)[\s\S]*?(?:^\t*(?P=word)$|(?P<open>\Z))""", re.M
)


class Answer(Struct, frozen=True):
    text: str
    # What was in doubt already while it was worked out.
    warnings: tuple[str, ...] = ()


class GiveUp(Struct, frozen=True):
    reason: str
    remedies: tuple[str, ...]


class Actions(Struct, frozen=True):
    """Calls to run in order. One that cannot be used stands there as what to tell the model."""

    remark: str
    items: tuple[Call | Nudged, ...]


Meaning = Answer | GiveUp | Actions


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning that some servers leave at the start of the text, and the rest."""
    match = THINKING.match(text)
    if not match:
        return "", text
    return (match[1] or match[2] or "").strip(), text[match.end() :].lstrip()


def read_reply(reply: ModelReplied, toolbox: Toolbox, fences: bool) -> Meaning:
    """With `fences`, a block of code is a call. Otherwise it is only quoted."""
    text = reply.text.replace("\r\n", "\n")
    if reply.finish_reason == "length":
        return Actions("", (Nudged(prompt("cut_reply")),))
    if reply.calls:
        calls = (_call(toolbox, c.name, c.arguments or "{}", call_id=c.id) for c in reply.calls)
        return Actions(text.strip(), tuple(calls))
    fenced = list(_fenced_calls(toolbox, text)) if fences else []
    marked = _marked_calls(toolbox, text)
    # Each form can quote the other, so the one that starts first holds the calls.
    found = min(filter(None, (fenced, marked)), key=lambda calls: calls[0][0], default=[])
    giving_up = GIVING_UP.search(text)
    if giving_up and not (found and found[0][0] < giving_up.start()):
        return _give_up(text[giving_up.end() :].strip() or text[: giving_up.start()])
    if found:
        remark = re.sub(r"(?im)^(Thought|Tool Caption):[ \t]*", "", text[: found[0][0]]).strip()
        return Actions(remark, tuple(item for _, item in found))
    answer = FINAL_ANSWER.split(text, 1)[-1] if re.match(r"(?i)\W*(Thought|Final)", text) else text
    return (
        Answer(answer.strip()) if answer.strip() else Actions("", (Nudged(prompt("empty_reply")),))
    )


def _fenced_calls(toolbox: Toolbox, text: str) -> Iterator[tuple[int, Call | Nudged]]:
    previous_end = 0
    for block in blocks(text):
        lead_in = text[previous_end : block.start].strip().rpartition("\n")[2]
        previous_end = block.end
        quotes_a_session = block.body.lstrip().startswith((">>> ", "$ "))
        if not toolbox.for_fence(block.label) or not block.body or quotes_a_session:
            continue
        if block.closed:
            yield block.start, _call(toolbox, block.label, {"code": block.body}, lead_in)
        else:
            yield block.start, Nudged(prompt("cut_reply"))


def _marked_calls(toolbox: Toolbox, text: str) -> list[tuple[int, Call | Nudged]]:
    """Calls in the markup that models are trained on, which a server can fail to pick up."""
    if tagged := list(XML_CALL.finditer(text)):
        return [
            (m.start(), _call(toolbox, m["name"], dict(XML_ARGUMENT.findall(m["body"]))))
            for m in tagged
        ]
    if m := LABELLED_CALL.search(text):
        return [(m.start(), _call(toolbox, m["name"], text[m.end() :], m["caption"] or ""))]
    return list(_json_calls(toolbox, text))


def _json_calls(toolbox: Toolbox, text: str) -> Iterator[tuple[int, Call | Nudged]]:
    position = 0
    while position <= len(text) and (match := JSON_CALL.search(text, position)):
        value, length = _json_at_start(text[match.end() :])
        position = match.end() + max(length, 1)
        call = value.get("function", value) if isinstance(value, dict) else None
        if isinstance(call, dict):
            name = str(call.get("name") or call.get("tool") or "")
            arguments = call.get("arguments", call.get("parameters"))
            # Without a tag, JSON that names no tool of ours is part of an answer.
            if match["tag"] or (toolbox.find(name) and arguments is not None):
                yield match.start(), _call(toolbox, name, {} if arguments is None else arguments)
        elif match["tag"] or re.match(r'\{\s*"name":\s*"\w+",\s*"arguments"', text[match.end() :]):
            yield match.start(), _bad_call(toolbox, "it is not valid JSON")


def _json_at_start(text: str) -> tuple[object, int]:
    try:
        return LENIENT_JSON.raw_decode(text)
    except (ValueError, RecursionError):
        return None, 0


def _call(
    toolbox: Toolbox, name: str, arguments: object, lead_in: str = "", call_id: str = ""
) -> Call | Nudged:
    tool = toolbox.find(name)
    if tool is None:
        return _bad_call(toolbox, toolbox.why_not(name), call_id)
    if isinstance(arguments, str):
        arguments, _ = _json_at_start(arguments.strip())
    if not isinstance(arguments, dict):
        return _bad_call(toolbox, "its arguments are not a valid JSON object", call_id)
    own_caption = "caption" in tool.parameters.get("properties", {})
    words = None if own_caption else arguments.pop("caption", None)
    if tool.fences:
        code = arguments.get("code", arguments.get("query"))
        if not isinstance(code, str) or not code.strip():
            return _bad_call(toolbox, 'it has no "code"', call_id)
        comment = FIRST_COMMENT.match(code)
        words = words or (comment and comment[1])
        unnamed = f"Run {tool_title(tool.name)} code"
    else:
        code = json.dumps(arguments, ensure_ascii=False)
        unnamed = f"{tool_title(tool.name)}: {', '.join(map(str, arguments.values()))}"
    # A lead-in is prose, and serves only if it is as short as a caption.
    words = words or (lead_in if len(lead_in) <= CAPTION_LENGTH else "")
    return Call(tool.name, code, _caption(str(words)) or _caption(unnamed), call_id, tool.role)


def _caption(words: str) -> str:
    caption = " ".join(words.split()).strip("#*`:. ")
    caption = re.sub(r"(?i)^(caption|step \d+)[:.]\s*", "", caption)
    return caption if len(caption) <= CAPTION_LENGTH else caption[:CAPTION_LENGTH] + "…"


def _bad_call(toolbox: Toolbox, fault: str, call_id: str = "") -> Nudged:
    names = ", ".join(tool.name for tool in toolbox.tools)
    return Nudged(prompt("bad_call", fault=fault, tools=names), call_id)


def _give_up(text: str) -> GiveUp:
    lines = [line for line in text.splitlines() if line.strip()]
    remedies = tuple(BULLET.sub("", line, 1).strip() for line in lines if BULLET.match(line))
    # A line such as "You could:" only introduces the list.
    said = [line.strip() for line in lines if not BULLET.match(line)]
    reason = " ".join(said[:1] + [line for line in said[1:] if not line.rstrip("*").endswith(":")])
    return GiveUp(
        reason or "The model cannot go on, and gave no reason.",
        remedies or ("Add what is missing and ask again, or try a larger model.",),
    )


class Block(Struct, frozen=True):
    label: str
    body: str
    start: int
    end: int
    closed: bool


def blocks(text: str) -> Iterator[Block]:
    position = 0
    while opening := OPENING.search(text, position):
        block = _block(text, opening)
        yield block
        position = block.end


def _block(text: str, opening: re.Match[str]) -> Block:
    label, mark = opening["label"].lower(), opening["mark"]
    # Some models close the fence on the last line of code.
    closings = list(re.compile(rf"{mark}{mark[0]}*[ \t]*$", re.M).finditer(text, opening.end()))
    quoting = PYTHON_TEXT if label.startswith("py") else HERE_DOCUMENT if "sh" in label else None
    outside_quotes = (
        closing
        for closing in closings
        if not quoting or not _ends_in_quote(quoting, text[opening.end() : closing.start()])
    )
    # With a quote that never ends, the model learns more from a syntax error than from a nudge.
    closing = next(outside_quotes, closings[-1] if closings else None)
    body = text[opening.end() : closing.start() if closing else None]
    if indent := opening["indent"]:
        body = re.sub(rf"(?m)^{indent}", "", body)
    end = closing.end() if closing else len(text)
    return Block(label, body.rstrip(), opening.start(), end, closed=closing is not None)


def _ends_in_quote(quoting: re.Pattern[str], code: str) -> bool:
    return any(match["open"] is not None for match in quoting.finditer(code))
