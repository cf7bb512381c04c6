import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_agent.agent.replies import Actions, Answer, GiveUp, read_reply, split_reasoning
from desktop_agent.agent.tokens import clip, estimate
from desktop_agent.events import ModelReplied, NativeCall, Nudged
from desktop_agent.tools.code import LANGUAGES
from desktop_agent.tools.tool import Toolbox

CALL = json.dumps({"name": "python", "arguments": {"code": "print(6*7)"}})
seeded = settings(derandomize=True, deadline=None, max_examples=300)


def read(text, fences=True, **fields):
    return read_reply(ModelReplied(text, **fields), Toolbox(LANGUAGES), fences)


def codes(text):
    return [item.code for item in read(text).items]


@pytest.mark.parametrize(
    "text",
    [
        "```python\nprint(6*7)\n```",
        "```py\nprint(6*7)```",
        "Here it is: ```Python\r\nprint(6*7)\r\n```\r\nDone.",
        "1. Multiply:\n   ```python\n   print(6*7)\n   ```",
        "~~~python\nprint(6*7)\n~~~",
        "````python\nprint(6*7)\n````",
        CALL,
        f"I will multiply.\n{CALL}",
        f"```json\n{CALL}\n```",
        f"<tool_call>{CALL}</tool_call>",
        f"Multiplying.\n<tool_call>\n{CALL.replace('python', 'PYTHON')}\n</tool_call>",
        json.dumps({"name": "python", "arguments": json.dumps({"code": "print(6*7)"})}),
        json.dumps({"type": "function", "function": json.loads(CALL)}),
        "<tool_call><function=python><parameter=code>\nprint(6*7)\n</parameter></function></tool_call>",
        'Thought: easy\nTool Name: Python\nTool Caption: Do\nTool Input: {"code": "print(6*7)"}',
    ],
)
def test_a_call_is_understood_however_it_is_written_and_its_markup_is_not_shown(text):
    assert codes(text) == ["print(6*7)"]
    assert not set(read(text).remark) & set("`<{")


@pytest.mark.parametrize(
    "text",
    [
        "The total is 42.",
        "It printed:\n```\n42\n```",
        "It printed:\n```text\n```python\n```",
        "```python\n>>> 6*7\n42\n```",
        '```json\n{"name": "Ada", "total": 42}\n```',
        "Use `python` for that. We cannot continue: there is no more.",
    ],
)
def test_a_reply_with_no_call_is_the_answer(text):
    assert read(text) == Answer(text)


def test_a_final_answer_loses_its_labels():
    assert read("Thought: done\nFinal Answer: 42") == Answer("42")


def test_a_here_document_keeps_its_fences():
    script = "cat > a.md <<'END'\n```\nls\n```\nEND"
    assert codes(f"```bash\n{script}\n```") == [script]


def test_code_that_holds_the_markup_of_a_call_is_still_one_call():
    source = f"example = '''\n<tool_call>{CALL}</tool_call>\n'''"
    assert codes(f"```python\n{source}\n```") == [source]


@pytest.mark.parametrize(
    "reply",
    [
        read(""),
        read("```python\nimport os\nos.remove("),
        read("```python\nprint(1)\n```", finish_reason="length"),
        read('<tool_call>{"name": "python", "arguments": {"code": "pri'),
        read("", calls=(NativeCall("1", "python", '{"code": '),)),
        read("", calls=(NativeCall("1", "python", '{"code": 5}'),)),
        read("", calls=(NativeCall("1", "browse", '{"code": "x"}'),)),
    ],
)
def test_an_empty_cut_or_broken_reply_runs_nothing(reply):
    assert [type(item) for item in reply.items] == [Nudged]


def test_the_caption_is_the_first_comment_or_else_the_lead_in():
    assert read("Plan.\n```python\n# Sum the sales\nx\n```").items[0].caption == "Sum the sales"
    assert read("Sum the sales:\n```python\nx\n```").items[0].caption == "Sum the sales"
    assert read("```bash\n#!/bin/sh\nls\n```").items[0].caption == "Run Bash code"


def test_giving_up_carries_the_reason_and_the_remedies():
    text = "**CANNOT CONTINUE:** May is missing.\n\nYou could:\n- Add it\n2. Leave it out"
    assert read(text) == GiveUp("May is missing.", ("Add it", "Leave it out"))


def test_code_in_the_reasoning_is_not_part_of_the_reply():
    assert split_reasoning("<think>```python\nx\n```</think>\n42") == ("```python\nx\n```", "42")


@seeded
@given(st.lists(st.sampled_from(["```", "```python", "````", "~~~", "a 'b", '"c', "# d", ""])))
def test_a_string_in_code_may_hold_any_fence(lines):
    source = 'text = """\n' + "\n".join(lines) + '\n"""\nprint(text)'
    assert codes(f"Writing.\n```python\n{source}\n```\nLike:\n```\nsample\n```") == [source]


@seeded
@given(
    st.lists(
        st.sampled_from(
            [
                "```",
                "python",
                "\n",
                "<tool_call>",
                CALL,
                "{",
                '"name"',
                "Tool Name:",
                "Tool Input:",
                "CANNOT CONTINUE:",
                '"""',
                "[",
                " ",
            ]
        )
        | st.text(max_size=3)
    )
)
def test_any_reply_has_a_meaning(pieces):
    meaning = read("".join(pieces))
    assert meaning.items if isinstance(meaning, Actions) else isinstance(meaning, Answer | GiveUp)


@seeded
@given(st.text("ab 1\n雪", max_size=3000), st.integers(40, 400))
def test_clipped_text_fits_and_keeps_both_ends(middle, tokens):
    clipped = clip(f"START\n{middle}\nEND", tokens)
    assert estimate(clipped) <= tokens + 5
    assert clipped.startswith("START")
    assert clipped.endswith("END")
