"""The last call, which puts a step's output into words.

A small model copies well and calculates badly. So the program rounds the figures and, where the
person gave a form to fill in, holds the reply to that form and to figures from the output.
"""

import json
import re

from msgspec import Struct

NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?!\w|\.\d)")
WRAPPED = re.compile(r"np\.(?:float|int|str_|bool_?)\d*\(([^()]*)\)")
COUNTS = ("zero", "one", "two", "three", "four", "five", "six")
PRECISION = re.compile(rf"\b(\d|{'|'.join(COUNTS)})[ -](?:decimal|d\.?p\b)", re.I)
NUMERIC = re.compile(r"\b(number|numeric|float|integer|decimal)", re.I)
NOT_ONE_NUMBER = re.compile(r"\b(string|text|list|names?|dictionary|boolean|yes|true)\b", re.I)
FORM_CUE = re.compile(r"\b(format|form|template|like this|as follows|answer as|reply as)\b", re.I)
# Brackets that touch a label are part of the form: total[amount]. After a colon or an equals sign
# they only mark the blank: Total: <amount>.
BLANK = re.compile(
    r"(?P<tag>[@#$]?\w[\w.-]*\[)(?P<kept>[^\]\n]*)\]"
    r"|(?P<label>\b\w+(?: \w+){0,3} ?[:=] ?)[<\[{](?P<marked>[^\W\d][\w /|-]*)[>\]}]"
)
MOST_FIGURES = 60


class Blank(Struct, frozen=True):
    before: str
    after: str
    # What the request says of it.
    described: str


def tidy(output: str, request: str) -> str:
    """The output with its figures rounded as finely as the request wants any."""
    places = max(_precisions(request), default=None)
    plain = WRAPPED.sub(r"\1", output)
    return NUMBER.sub(lambda number: _rounded(number[0], places), plain)


def blanks(request: str) -> list[Blank]:
    cue = FORM_CUE.search(request)
    found: dict[str, Blank] = {}
    for match in BLANK.finditer(request):
        before = match["tag"] or match["label"]
        # With no cue before it and no sign in front, name[...] is more likely code.
        if before[0] in "@#$" or (cue and cue.end() <= match.end() and not before.startswith("df")):
            name = match["kept"] or match["marked"] or ""
            described = _said_of(name, request[match.end() :]) or _said_of(
                before.strip("@#$[:= "), request[match.end() :]
            )
            found.setdefault(
                before, Blank(before, "]" if match["tag"] else "", f"{name} {described}")
            )
    return list(found.values())


def grammar(form: list[Blank], output: str, request: str) -> str:
    """In llama.cpp's notation."""
    figures = NUMBER.findall(WRAPPED.sub(r"\1", output))
    rules, parts = [], []
    for number, blank in enumerate(form):
        places = next(iter(_precisions(blank.described) or _precisions(request)[-1:]), None)
        choices = list(dict.fromkeys(_rounded(figure, places) for figure in figures))
        numeric = NUMERIC.search(blank.described) and not NOT_ONE_NUMBER.search(blank.described)
        options = [_literal(choice) for choice in choices[-MOST_FIGURES:]]
        if not (numeric and options):
            options.append(r'[^\]\n"<0-9 -] [^\]\n]{0,120}' if choices else r"[^\]\n]{1,120}")
            options += map(_literal, re.findall(r"\d[\w.]*[-/:, ]\S[^\]\n]{0,60}", output)[:10])
        rules.append(f"blank{number} ::= {' | '.join(options)}")
        parts.append(f"{_literal(blank.before)} blank{number} {_literal(blank.after)}")
    return "\n".join(["root ::= " + r' "\n" '.join(parts), *rules])


def _said_of(name: str, rest: str) -> str:
    """The sentence that next mentions a name, from there on."""
    pattern = rf"(?<![\w@\[]){re.escape(name)}(?![\w\[]).*?(?=\.\s|\n|$)"
    said = re.search(pattern, rest) if name else None
    return said[0] if said else ""


def _precisions(text: str) -> list[int]:
    return [int(n) if n.isdigit() else COUNTS.index(n.lower()) for n in PRECISION.findall(text)]


def _rounded(figure: str, places: int | None) -> str:
    if figure.lstrip("-").isdigit():
        return figure
    value = float(figure)
    if places is not None:
        return f"{value:.{places}f}"
    return f"{value:.3g}" if 0 < abs(value) < 0.1 else repr(round(value, 2))


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
