"""What a llama.cpp server may let a small model write, in its GBNF notation.

On a laptop each token takes a tenth of a second, and most of what such a model likes to write is
comment and formatting.
"""

import json
import re
from collections.abc import Sequence

from desktop_agent.agent.small.form import Blank, figures_for

MOST_FIGURES = 60


def code_that_sets(blanks: Sequence[Blank]) -> str:
    """Code that cannot end, or begin to print, before each blank has its variable."""
    names = [_literal(f"{blank.variable} = ") for blank in blanks]
    settings = [f"line{{0,7}} gap indent? {name} rest" for name in names]
    return "\n".join(
        [
            f'root ::= {" ".join(settings)} line{{0,6}} "\\n"? ("print(" | "```")',
            r'gap ::= "\n"?',
            r'indent ::= "    "{1,3}',
            # A block may hold nothing but a print.
            r"line ::= gap (indent [^ #`\n] | not-print) rest",
            r'not-print ::= [a-oq-zA-Z_)\]}] | "p" [^r\n] | "pr" [^i\n] | "pri" [^n\n]',
            r'rest ::= [^\n]* "\n"',
        ]
    )


def filled_form(blanks: Sequence[Blank], output: str) -> str:
    """The form itself, with no figure in it that the output does not hold."""
    rules, parts = [], []
    for number, blank in enumerate(blanks):
        options = [_literal(figure) for figure in figures_for(blank, output)[-MOST_FIGURES:]]
        if not (blank.is_number and options):
            options.append(r'[^\]\n"\x27‘“…<0-9 -] [^\]\n]{0,120}')
            # Dates, lists and other text that starts with a digit.
            options += map(_literal, re.findall(r"\d[\w.]*[-/:, ] ?\S[^\]\n]{0,60}", output)[:10])
        rules.append(f"blank{number} ::= {' | '.join(options)}")
        parts.append(f"{_literal(blank.before)} blank{number} {_literal(blank.after)}")
    return "\n".join(["root ::= " + r' "\n" '.join(parts), *rules])


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
