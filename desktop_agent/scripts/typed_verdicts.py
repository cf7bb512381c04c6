"""Where a script's words say who came first or what rose, as in “East leads sales”.

The changed copy cannot show these, since all its amounts move alike and the order stays.
"""

import ast
import re
from collections.abc import Iterator

from desktop_agent.presets.literals import Script
from desktop_agent.scripts.standstill import Finding, Seen

RANK = r"(?:best|worst|top|highest|lowest|largest|smallest|biggest|strongest|weakest|most|least)"
# What stands after a name, and what stands before one.
IS_FIRST = re.compile(
    rf"(?i)\W{{0,2}} (?:leads|led|lags|trails|dominate[sd]|grew|fell|rose|dropped|declined"
    rf"|outs[eo]l\w+|outperform\w+|(?:is|was|has|had|sold|sells|remains) (?:the |our )?{RANK})\b"
)
FIRST_IS = re.compile(rf"(?i)(?:\b{RANK}\b[a-z -]{{0,25}}(?::| is| was)|\bled by) \W{{0,2}}$")
NAME = re.compile(r"[^\W\d][^\t\n]{1,40}")
ADVICE = "names who came first, or what rose or fell. That must be worked out from the files."


def typed_verdicts(script: Script, before: Seen, after: Seen) -> Iterator[Finding]:
    """`before` is the run on the real inputs, and `after` that on the changed ones."""
    inputs = (after.found | after.later).values()
    # A sheet's name and its header come first.
    lines = (line for each in inputs for line in each.text.split("\n")[2:])
    names = {cell for line in lines for cell in line.split("\t")}
    choices = (node for node in ast.walk(script.tree) if isinstance(node, ast.If | ast.IfExp))
    chosen = {
        node
        for choice in choices
        if "__name__" not in ast.unparse(choice.test)
        for node in ast.walk(choice)
    }
    for literal in script.literals:
        text = literal.value
        if not (isinstance(text, str) and text.strip() in before.text) or literal.node in chosen:
            continue
        for name in sorted(name for name in names if name in text):
            if NAME.fullmatch(name) and _is_verdict(name, text):
                fault = f"says “{text.strip()[:80]}”, and would say so whatever the data."
                yield Finding(script.line_of(literal, name), fault, ADVICE)


def _is_verdict(name: str, text: str) -> bool:
    return any(
        IS_FIRST.match(text, found.end()) or FIRST_IS.search(text[: found.start()])
        for found in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", text)
    )
