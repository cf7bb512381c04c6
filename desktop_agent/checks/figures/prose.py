"""Telling a text's figures from its other digits. Those become spaces, so that offsets hold."""

import re
from collections.abc import Iterable, Sequence

MONTH = (
    r"(?:Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[yi]|Ju(?:n[ei]?|l[yi]?)"
    r"|Aug(?:ust)?|Sep(?:t|tember)?|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?)\b"
)
YEAR = r"(?:19|20)\d\d"
# What goes by a number: "Store 12".
THING = (
    "(?:Cust|Customer|Client|Store|Shop|Branch|Product|Item|Invoice|Account|Supplier|Vendor|Team"
    "|Employee|Region|Zone|Group|Cluster|Class|Tier|Level|Phase|Grade|Type|Category|Segment|ID)"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_WHOLE = r"(?![.,]?\d|\ ?%)"
_NO_RATE = r"(?<![Pp]er\ )(?<!\ a\ )(?<!each\ )(?<!this\ )(?<!last\ )(?<![Pp]roduct\ )"
_OTHER_DIGITS = re.compile(
    rf"""
      \]\((?:[^()\n]|\([^()\n]*\))*\) | \[[^\[\]\n]+\.[a-z]{{2,7}}\](?=\() | ^\[[^\]\n]+\]:\ .*
    | \[\^\w+\] | \b(?:https?|file)://\S+ | &\#\d+;
    | ^[ \t>\#*_]*\d{{1,3}}[.)](?=[*_]*[ \t]+\S)                        # list numbers
    | ^\#+\ \d+(?:\.\d+)+(?=\ [A-Z]) | \(\d\)(?=\ [a-z]) | \#\d+
    | \b(?:(?i:(?:step|figure|fig\.|table|chart|sheet|page|slide|section|option|question|rank
          |quarter|week|version|column|line)s?)\ \d{{1,3}}|(?i:rows?|no\.|(?:on|at|in)\ line)\ \d+)
        {_WHOLE}(?:(?:,\ |\ and\ |\ to\ |[-–])\d\d?{_WHOLE})*(?P<reference>)
    | \b(?i:top|bottom|first|best|worst|erste?n?)\ (?:100|\d\d?)(?![.,]?\d|\ ?(?:%|[kKmM]))
    | \b(?i:{THING}s)\ \d\d?(?:[-–]|\ (?:to|and)\ )\d\d?{_WHOLE}
    | \b(?:from|between)\ (?:[-−]1|0)\ (?:to|and)\ \+?1(?![.,]?\d|\ ?%)
    | \b(?:50/50|60/40|70/30|75/25|80/20|90/10)\b | \b1\ in\ \d\d?(?![.,]?\d)
    | \b\d\d?\ (?=decimal|d\.?p\b|significant\ [df])
    | \b{MONTH}\.?\ {_DAY}{_WHOLE}(?:[-–]{_DAY})?(?:st|nd|rd|th)?(?:,?\ {YEAR}{_WHOLE})?
    | (?<![\d.,])\b(?:{_DAY}(?:[-–]|\ to\ |\ and\ ))?{_DAY}\.?[ -]{MONTH}(?:[ -]{YEAR}{_WHOLE})?
    | \b(?:{MONTH},?|[QH][1-4]|FY|(?i:in|since|during|until|year))\ [*_]*{YEAR}{_WHOLE}
    | \b{YEAR}[-–/](?:{YEAR}|\d\d)\b(?![-/.,]\d) | \d+[年月日] | \b\d\d?\ ?[ap]m\b
    """,
    re.MULTILINE | re.VERBOSE,
)
_REFERS = re.compile(_NO_RATE, re.VERBOSE)
_FENCE = re.compile(
    r"^[ \t>]*(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})[ \t]*(?P<language>[\w+#-]*).*\n?"
    r"(?P<body>(?s:.*?))(?:^[ \t>]*(?P=fence)|\Z)",
    re.MULTILINE,
)
_PLAIN = ("", "text", "txt", "plain", "plaintext", "output", "console", "markdown", "md")
_DATA = ("csv", "tsv", "table", "json", "yaml")
_CODE = re.compile(
    r"^\s*(?:import |from \w+ import|def |SELECT |const |let |=[A-Z]|[a-z_][\w.]* = .*[\[(])"
    r"|[a-z_]\.[a-z_]+\(|\b(?:print|read_table)\(|\w\[['\"]",
    re.MULTILINE,
)
_INLINE_CODE = re.compile(
    r"`(?!@)[^`\n]*?(?:\w[(\[]|\w=|(?<=`)=|--\w)[^`\n]*`|`[^`\n]*`(?P<plain>)"
)
_INDENTED = re.compile(r"(?:^ {4}.*\n?)+", re.MULTILINE)
_TABLE = re.compile(r"(?:^\|.*\n?){3,}", re.MULTILINE)
_FIRST_CELL = re.compile(r"^\|[ *]*(\d+)[ *.]*\|", re.MULTILINE)
_NUMBERED_NAME = re.compile(rf"\b[A-Z][A-Za-z]+ \d{{1,6}}(?!\w){_WHOLE}")
_NUMBERED_THING = re.compile(rf"{THING} \d{{1,6}}(?!\w){_WHOLE}")
_MONTH_NAME = re.compile(MONTH)
# Only with its year, since a month and its total are printed as "Jan 12" too.
_PRINTED_DATE = re.compile(rf"\b(?:{MONTH}\.? {_DAY},|{_DAY}\.?[ -]{MONTH})[ -]{YEAR}\b")
_NUMBERED_LINES = re.compile(r"(?:^(?: ?\d+|\.\.+) +\S.*\n?)+", re.MULTILINE)
_LINE_NUMBER = re.compile(r"^ ?\d+", re.MULTILINE)


def written_figures(text: str, names: Iterable[str], outputs: Sequence[str]) -> str:
    """For Markdown. `names` are those of files and columns, and `outputs` may hold further ones."""

    def without_name(match: re.Match[str]) -> str:
        rest = match.string[match.end() : match.end() + 80].partition("\n")[0]
        name = re.escape(match[0])
        as_label = rf"{name}(?:[:'\"\t]|,\d)"
        if re.match(r"[^.,;]*?(?<![A-Z][a-z]{2} )\d", rest) and len(match[0].split()[1]) < 3:
            as_label += rf"|{name} +-?\d"
        is_name = _NUMBERED_THING.match(match[0]) or any(
            match[0] in output and re.search(as_label, output) for output in outputs
        )
        return _blank(match) if is_name else match[0]

    text = _FENCE.sub(_without_code, text)
    text = _INLINE_CODE.sub(lambda code: _blank(code) if code["plain"] is None else code[0], text)
    for name in names:
        if name in text and re.search(r"\d", name) and re.search(r"[^\W\d]{2}", name):
            text = re.sub(rf"(?<![\w.,]){re.escape(name)}(?!\w|[.,]\d)", _blank, text)
    text = _INDENTED.sub(_without_indented_index, _TABLE.sub(_without_ranks, text))
    return _NUMBERED_NAME.sub(without_name, without_other_digits(text))


def without_other_digits(text: str) -> str:
    def blanked(match: re.Match[str]) -> str:
        is_rate = match["reference"] is not None and not _REFERS.match(text, match.start())
        return match[0] if is_rate else _blank(match)

    return _OTHER_DIGITS.sub(blanked, text)


def printed_figures(output: str) -> str:
    text = _NUMBERED_LINES.sub(_without_row_index, output)
    return _PRINTED_DATE.sub(_blank, text) if _MONTH_NAME.search(text) else text


def _blank(match: re.Match[str]) -> str:
    return re.sub(r".", " ", match[0])


def _without_code(fence: re.Match[str]) -> str:
    language, body = fence["language"].lower(), fence["body"]
    if language not in _DATA and (language not in _PLAIN or _CODE.search(body)):
        return _blank(fence)
    start, whole = fence.start("body") - fence.start(), _blank(fence)
    return whole[:start] + printed_figures(body) + whole[start + len(body) :]


def _without_indented_index(block: re.Match[str]) -> str:
    lines = printed_figures(re.sub(r"(?m)^ {4}", "", block[0]))
    return re.sub(r"(?m)^(?!\Z)", "    ", lines).ljust(len(block[0]))


def _without_ranks(table: re.Match[str]) -> str:
    ranks = _FIRST_CELL.findall(table[0])
    counts_up = len(ranks) > 1 and ranks == [str(n + 1) for n in range(len(ranks))]
    blanked = _FIRST_CELL.sub(lambda cell: re.sub(r"\d", " ", cell[0]), table[0])
    return blanked if counts_up else table[0]


def _without_row_index(lines: re.Match[str]) -> str:
    """Blanks the row numbers that pandas prints. An index with a name above it is data."""
    text, start = lines.string, lines.start()
    above = text[text.rfind("\n", 0, max(0, start - 1)) + 1 : start].rstrip()
    labels = _LINE_NUMBER.findall(lines[0][:1000])
    if not labels:
        return lines[0]
    width = len(labels[0])
    # A row is as wide as its header.
    is_as_wide = len(lines[0].partition("\n")[0]) >= len(above)
    under_header = above[: width + 1].isspace() and is_as_wide and not lines[0].startswith(" ")
    padded = lines[0][width : width + 2] == "  "
    unnamed = not above or above.endswith(":") or " " in above
    from_zero = [label.strip() for label in labels[:3]] == ["0", "1", "2"]
    if from_zero or under_header or (padded and unnamed and "  " not in above):
        return _LINE_NUMBER.sub(_blank, lines[0])
    return lines[0]
