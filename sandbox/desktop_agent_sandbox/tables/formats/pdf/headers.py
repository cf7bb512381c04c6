"""Which lines name a table's columns."""

import re

from desktop_agent_sandbox.tables.formats.pdf.columns import Column, aligned, under
from desktop_agent_sandbox.tables.formats.pdf.lines import Line
from desktop_agent_sandbox.tables.formats.pdf.page import around, overlap
from desktop_agent_sandbox.tables.formats.pdf.roles import (
    CAPTION,
    is_label,
    is_record,
    is_ruled_off,
    names_figures,
    space_between,
)
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules


def header_height(lines: list[Line], rules: Rules) -> int:
    """How many of a grid's lines name its columns."""
    area = around(lines)
    cuts = [n for n in range(1, len(lines)) if is_ruled_off(lines[n - 1], lines[n], area, rules)]
    full = next(n for n, line in enumerate(lines) if len(line.phrases) > 1)
    first = next((n for n, line in enumerate(lines) if is_record(line)), None)
    cuts = [cut for cut in cuts if cut > full]
    if first is None or sum(map(is_record, lines)) * 4 < len(cuts):
        if not cuts or (len(cuts) == 1 and cuts[0] > 3):
            return full + 1
        walls = [len(rules.walls(area.left, area.right, line.y)) for line in lines]
        return next((cut for cut in cuts[:3] if walls[cut - 1] == max(walls)), cuts[0])
    if first == 0 or (cuts and first < cuts[0] < len(lines) / 2):
        # Figures in the first box are names if the box has words over figures too.
        top = lines[: cuts[0] if cuts else 1]
        columns = aligned(lines[len(top) :])
        return len(top) if any(names_figures(line, columns) for line in top) else first
    columns = aligned(lines[first:])
    for cut in cuts:
        # A header goes on under a rule while it leaves a column with no name of its own.
        if cut <= first and _names_all(lines[:cut], columns):
            return cut
    end = max((cut for cut in cuts if cut <= first), default=first)
    while end > full + 1 and is_label(lines[end - 1], columns):
        end -= 1
    return end


def header_above(body: list[Line], above: list[Line], rules: Rules) -> list[Line]:
    """The lines over the body that name its columns. Labels may stand between the two."""
    columns, area = aligned(body), around(body)
    header: list[Line] = []
    last = body[0]
    for count, line in enumerate(above):
        gap, single = space_between(last, line), len(line.phrases) == 1
        if gap > (2 if header else 3.6) or CAPTION.match(line.text) or count > 14:
            break
        label = is_label(line, columns)
        ruled_off = is_ruled_off(last, line, area, rules)
        if header and _names_all(header, columns):
            wraps = all(
                len(under(p, columns)) < 2
                and any(overlap(p, q) > 0 for h in header for q in h.phrases)
                for p in line.phrases
            )
            grouped = not single and not under(line, columns[:1]) and not is_record(line)
            if (
                ruled_off
                or gap > 0.9
                or not ((wraps and gap < 0.6) or grouped)
                or (label and gap > 0.4)
            ):
                break
        if single and len(under(line, columns)) > 1 and line.left < columns[0].right:
            if header or count > 1:
                break
        elif is_record(line) and (header or _has_cents(line)) and not names_figures(line, columns):
            break
        elif header or not (label or (single and not names_figures(line, columns))):
            header.insert(0, line)
        elif ruled_off and _wraps_name(line, above[count + 1 : count + 2], rules):
            header.append(line)
        last = line
    while (
        header
        and len(header[0].phrases) == 1
        and is_label(header[0], columns)
        and (len(header) == 1 or space_between(*header[:2]) > 0.4)
    ):
        del header[0]
    header = _without_first_row(header, body[0], columns, rules)
    return (
        header
        if sum(len(line.phrases) for line in header)
        >= max(len(columns) / 2, min(2, len(columns) - 1))
        else []
    )


def opens_with_names(body: list[Line], rules: Rules) -> bool:
    """In a table of words the first line is the header. So is a word over figures, ruled off."""
    first, *rest = (line.phrases[0] for line in body)
    full = len(body[0].phrases) >= len(body[1].phrases)
    over_figures = full and first.wordy and all(phrase.figure for phrase in rest)
    ruled_off = is_ruled_off(body[0], body[1], body[1], rules)
    return (over_figures and ruled_off) or not any(line.figures for line in body)


def _has_cents(line: Line) -> bool:
    return any(phrase.figure and re.search(r"\d[.,]\d\d\b", phrase.text) for phrase in line.phrases)


def _names_all(header: list[Line], columns: list[Column]) -> bool:
    """Whether each column after the first has a name, and no two have the same."""
    phrases = [phrase for line in header for phrase in line.phrases]
    names = {
        " ".join(p.text for p in phrases if overlap(p, c) > -p.height / 2) for c in columns[1:]
    }
    full = any(
        len(line.phrases) >= len(columns) and len({p.text for p in line.phrases}) >= len(columns)
        for line in header
    )
    return full or len(names - {""}) == len(columns) - 1


def _wraps_name(line: Line, above: list[Line], rules: Rules) -> bool:
    """Whether a line over the header's rule is the rest of a name in the line above it."""
    return any(
        len(other.phrases) > 1
        and space_between(other, line) < 0.7
        and not rules.between(other.y, line.y)
        for other in above
    )


def _without_first_row(
    header: list[Line], first: Line, columns: list[Column], rules: Rules
) -> list[Line]:
    """A row's text may start some lines above its amounts."""
    figures = next((column for column in columns[1:] if column.numeric), None)
    end = len(header)
    while figures and end and header[end - 1].right < figures.left:
        end -= 1
    for cut in range(max(end, 1), len(header)):
        start = header[cut].phrases[0]
        opens = start.right < first.left and any(map(str.isdigit, start.text))
        if opens or is_ruled_off(header[cut - 1], header[cut], first, rules):
            return header[:cut]
    return header
