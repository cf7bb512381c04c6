"""Pages that are set in two columns, whose tables have nothing to do with what is beside them."""

from itertools import groupby, pairwise
from statistics import median

from desktop_agent_sandbox.tables.formats.pdf.lines import Line, Phrase, lines_of
from desktop_agent_sandbox.tables.formats.pdf.page import Box, Word, around
from desktop_agent_sandbox.tables.formats.pdf.prose import is_flowing
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules

_LEAST_LINES = 3


def text_columns(words: list[Word], rules: Rules) -> list[list[Word]]:
    """The page's words in reading order: by column, or all together where it has only one."""
    lines, area = lines_of(words, rules), around(words)
    halves = {p for line in lines for p in line.phrases if _fills_half(p, area)}
    lefts = [phrase.right for phrase in halves if phrase.x < area.x]
    rights = [phrase.left for phrase in halves if phrase.x > area.x]
    if min(len(lefts), len(rights)) < _LEAST_LINES:
        return [words]
    gutter = median(rights) - 0.4 * median(phrase.height for phrase in halves)
    # A table of long texts looks much the same.
    frames = [frame for frame in rules.frames() if frame.left < gutter < frame.right]
    parts: list[list[Word]] = [[]]
    for band in _bands(lines, gutter, rules):
        own = [word for line in band for word in line.words]
        prose = sum(phrase in halves for line in band for phrase in line.phrases)
        boxed = any(frame.holds(around(band)) for frame in frames)
        if prose < _LEAST_LINES or boxed or _is_wide(band, gutter):
            parts[-1] += own
        else:
            parts += [[w for w in own if w.x < gutter], [w for w in own if w.x >= gutter], []]
    return [part for part in parts if part]


def _fills_half(phrase: Phrase, area: Box) -> bool:
    outer = min(phrase.left - area.left, area.right - phrase.right) < 0.1 * area.width
    return outer and 0.36 < phrase.width / area.width < 0.51 and is_flowing(phrase)


def _bands(lines: list[Line], gutter: float, rules: Rules) -> list[list[Line]]:
    """The runs of lines that leave the gutter free, and the runs that do not."""
    bands = []
    for _, group in groupby(lines, lambda line: _crosses(line, gutter)):
        run = list(group)
        bands.append(run[:1])
        for above, line in pairwise(run):
            if any(rule.left < gutter < rule.right for rule in rules.between(above.y, line.y)):
                bands.append([])
            bands[-1].append(line)
    return bands


def _crosses(line: Line, gutter: float) -> bool:
    return any(phrase.left < gutter < phrase.right for phrase in line.phrases)


def _is_wide(band: list[Line], gutter: float) -> bool:
    """Whether it holds one table with a gap at the gutter, so that its rows run on across it."""
    rows = [line for line in band if line.figures]
    across = sum(
        a.x < gutter < b.x and not (a.wordy or b.wordy)
        for line in rows
        for a, b in pairwise(line.phrases)
    )
    return across > max(1, 0.7 * len(rows))
