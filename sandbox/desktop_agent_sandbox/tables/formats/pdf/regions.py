"""Where the tables are on a page: inside drawn grids, or wherever figures line up."""

import re
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest
from statistics import median

from desktop_agent_sandbox.tables.formats.pdf.columns import Column, add_line, aligned, under
from desktop_agent_sandbox.tables.formats.pdf.headers import (
    header_above,
    header_height,
    opens_with_names,
)
from desktop_agent_sandbox.tables.formats.pdf.lines import Line, is_day, is_number, lines_of
from desktop_agent_sandbox.tables.formats.pdf.page import Box, Word, around, overlap
from desktop_agent_sandbox.tables.formats.pdf.prose import prose_words
from desktop_agent_sandbox.tables.formats.pdf.roles import (
    CAPTION,
    is_record,
    is_ruled_off,
    names_figures,
    space_between,
)
from desktop_agent_sandbox.tables.formats.pdf.rules import NEAR, Rules

_NOTE = re.compile(r"(?i)(?:sources?|notes?|quelle|fuente)\s*:|(?:page|seite|página) \d+\b.{0,8}$")
# How many lines with no figure may stand between two rows.
_MOST_WRAPPED = 12


@dataclass
class Region:
    header: list[Line]
    body: list[Line]
    # Upright rules part its columns.
    ruled: bool = False

    @property
    def lines(self) -> list[Line]:
        return self.header + self.body


def find_regions(words: list[Word], rules: Rules) -> list[Region]:
    free = dict.fromkeys(words)
    grids: list[tuple[Box, list[Line]]] = []
    for frame in rules.frames():
        for lines in _grids(frame, [word for word in free if frame.holds(word)], rules):
            grids.append((frame, lines))
            _claim(lines, free)
    for word in prose_words(lines_of(list(free), rules)):
        del free[word]
    regions = []
    for frame, lines in grids:
        regions.append(_grid_region(frame, lines, list(free), rules))
        _claim(regions[-1].lines, free)
    lines = lines_of(list(free), rules)
    plain = _aligned_regions(lines, rules, regions)
    if aside := {word for region in plain for word in _sidebar(region, lines)}:
        parts = ([word for word in free if (word in aside) == wanted] for wanted in (False, True))
        plain = [r for own in parts for r in _aligned_regions(lines_of(own, rules), rules, regions)]
    regions += plain
    return sorted(regions, key=lambda region: (region.lines[0].top // 20, region.lines[0].left))


def _sidebar(region: Region, lines: list[Line]) -> list[Word]:
    """The words of a panel on the table's right, which has no name and keeps to no row."""
    names = max(region.header, key=lambda line: len(line.phrases), default=None)
    if names is None:
        return []
    level = list(takewhile(lambda p: abs(p.bottom - names.phrases[0].bottom) < 0.5, names.phrases))
    after_figures = [b for a, b in pairwise(aligned(region.body)) if a.numeric and b.texts]
    edge = next((column.left for column in after_figures if column.left > level[-1].right), None)
    if edge is None or len(level) < 3:
        return []
    below = (line for line in lines if line.y >= region.header[0].y)
    run = takewhile(lambda line: not any(p.left < edge - 1 < p.right for p in line.phrases), below)
    phrases = [phrase for line in run for phrase in line.phrases]
    side = [phrase for phrase in phrases if phrase.x > edge]
    rows = {phrase.bottom for phrase in phrases if phrase.x < edge}
    met = sum(any(abs(phrase.bottom - row) < 0.5 for row in rows) for phrase in side)
    return [word for phrase in side for word in phrase.words] if met * 2 < len(side) else []


def _claim(lines: list[Line], free: dict[Word, None]) -> None:
    for line in lines:
        for word in line.words:
            free.pop(word, None)


def _grids(frame: Box, words: list[Word], rules: Rules) -> list[list[Line]]:
    """The runs of lines in a frame that the same upright rules pass through."""
    runs: list[list[Line]] = []
    known: set[float] = set()
    loose: list[Line] = []
    for line in lines_of(words, rules):
        walls = set(rules.walls(frame.left + 3 * NEAR, frame.right - 3 * NEAR, line.y))
        if not walls:
            loose.append(line)
            continue
        shared = sum(any(abs(wall - other) < NEAR for other in known) for wall in walls)
        parted = len(loose) > 3 or any(CAPTION.match(other.text) for other in loose)
        if shared * 2 > min(len(walls), len(known)) and not parted:
            runs[-1] += [*loose, line]
            known |= walls
        else:
            runs.append([line])
            known = walls
        loose = []
    return [run for run in runs if _is_grid(run, rules)]


def _is_grid(lines: list[Line], rules: Rules) -> bool:
    """A box around a header is none, and neither are the gridlines of a chart."""
    full = [line for line in lines if len(line.phrases) > 1]
    if len(full) < 2 or not any(rules.walls(line.left, line.right, line.y) for line in full):
        return False
    divided = any(is_ruled_off(*pair, around(lines), rules) for pair in pairwise(lines))
    return divided or sum(bool(line.figures) for line in full) > 1


def _grid_region(frame: Box, lines: list[Line], free: list[Word], rules: Rules) -> Region:
    lines = _with_sides(frame, lines, free, rules)
    area = around(lines)
    left, right = min(frame.left, area.left), max(frame.right, area.right)
    outside = lines_of([word for word in free if left < word.x < right], rules)
    start = header_height(lines, rules)
    header, body = lines[:start], lines[start:]
    if any(line.figures for line in body):
        below = [line for line in outside if line.y > area.bottom]
        body += _grown(body, below, aligned(body), rules, reach=1.6)
        if not header:
            above = [line for line in reversed(outside) if line.y < area.top]
            header = header_above(body, above, rules)
    return Region(header, body, ruled=True)


def _with_sides(frame: Box, lines: list[Line], free: list[Word], rules: Rules) -> list[Line]:
    """With the columns that stand outside the rules, level with the rows."""
    area, words = around(lines), [word for line in lines for word in line.words]
    level = [word for word in free if area.top < word.y < area.bottom]
    rows = [line for line in lines if len(line.phrases) > 1]
    for side in ([w for w in level if w.x < frame.left], [w for w in level if w.x > frame.right]):
        beside = lines_of(side, rules)
        met = sum(any(abs(row.bottom - line.bottom) < 1.5 for line in beside) for row in rows)
        if met >= max(2, 0.7 * len(rows), 0.7 * len(beside)):
            words += side
    return lines_of(words, rules)


def _aligned_regions(lines: list[Line], rules: Rules, grids: list[Region]) -> list[Region]:
    """Each table grows, down and up, from the fullest row that is left."""
    regions: list[Region] = []
    used: set[Line] = set()
    fences = [around(grid.lines) for grid in grids]
    seeds = [line for line in lines if is_record(line) or len(line.phrases) > 2]
    for seed in sorted(
        seeds, key=lambda line: (not is_record(line), -_support(line, seeds) - len(line.phrases))
    ):
        if seed in used:
            continue
        at = lines.index(seed)
        below, above = (
            _open(seed, side, used, fences) for side in (lines[at + 1 :], lines[:at][::-1])
        )
        columns = aligned([seed])
        body = [seed, *_grown([seed], below, columns, rules)]
        body = _grown(body[::-1], above, columns, rules)[::-1] + body
        above = [line for line in above if line.y < body[0].y]
        header = header_above(body, above, rules)
        if header:
            body = [line for line in reversed(above) if line.y > header[-1].y] + body
        elif len(body) > 2 and opens_with_names(body, rules):
            header, body = body[:1], body[1:]
        if len(body) > 1 or is_record(seed):
            regions.append(Region(header, body))
            used.update(header + body)
    return regions


def _support(line: Line, lines: list[Line]) -> int:
    """How many of its phrases line up, one to one, with those of a line near it."""
    at = lines.index(line)
    near = [other for other in lines[max(at - 2, 0) : at + 3] if other is not line]
    return max(
        (
            sum(
                sum(overlap(p, q) > 0 and p.figure == q.figure for q in other.phrases) == 1
                for p in line.phrases
            )
            for other in near
        ),
        default=0,
    )


def _open(seed: Line, lines: list[Line], used: set[Line], fences: list[Box]) -> list[Line]:
    """The lines, going away from the seed, that no other table stands before."""
    ys = [fence.y for fence in fences if overlap(fence, seed) > 0]
    for index, line in enumerate(lines):
        if line in used or any(min(seed.y, line.y) < y < max(seed.y, line.y) for y in ys):
            return lines[:index]
    return lines


def _grown(
    body: list[Line], onward: list[Line], columns: list[Column], rules: Rules, reach: float = 3.6
) -> list[Line]:
    """The lines that carry the table on from the last of `body`, whether down or up."""
    taken: list[Line] = []
    waiting: list[Line] = []
    gaps = [space_between(*pair) for pair in pairwise(body)]
    last, parted = body[-1], False
    for at, (line, following) in enumerate(zip_longest(onward, onward[1:])):
        gap, usual = space_between(last, line), median(gaps[-9:] or [1.0])
        if gap > max(reach, 1.5 * usual) or CAPTION.match(line.text) or _NOTE.match(line.text):
            break
        apart = gap > max(gaps[-9:], default=1.0) + 0.5
        parted = apart or (parted and bool(waiting))
        numeric = any(column.numeric for column in columns[1:])
        upward = line.y < last.y
        if numeric and following and not upward and _heads_another(line, following, columns):
            break
        # Words such as "No data" may outnumber a row's figures.
        inside = any(map(is_record, onward[at + 1 : at + 4])) if upward else not parted
        valued = inside and _has_value(line, columns)
        names = len(line.phrases) > 1 and names_figures(line, columns)
        if names and not (valued or _is_footing(line, columns)):
            spaced = apart or (gap > usual + 0.9 and under(line, columns[:1]))
            ruled_off = is_ruled_off(last, line, line, rules) and not line.figures
            if upward or waiting or spaced or ruled_off:
                break
            waiting.append(line)
        elif parted and len(body) + len(taken) > 2 and _is_elsewhere(line, columns):
            break
        elif _fits(line, columns, strictly=apart) and (
            valued or line.figures or not numeric or _has_blanks(line)
        ):
            taken += [*waiting, line]
            waiting = []
            add_line(line, columns)
        else:
            waiting.append(line)
            wide = [other for other in waiting if not _stays_in_text(other, columns)]
            alien = line in wide and (len(wide) > 1 or len(line.phrases) > 1 or apart)
            if alien or len(waiting) > _MOST_WRAPPED:
                break
        gaps.append(gap)
        last = line
    if onward and onward[0].y > body[-1].y:
        taken += _last_wrapped([*body, *taken], waiting, columns, rules)
    return taken


def _heads_another(line: Line, following: Line, columns: list[Column]) -> bool:
    """Whether it is all names, and one of them stands over a figure that is in no column yet."""
    if len(line.phrases) < 2 or not all(phrase.wordy for phrase in line.phrases):
        return False
    figures = [p for p in following.phrases[1:] if p.figure and not under(p, columns)]
    return any(overlap(name, figure) > 0 for name in line.phrases[1:] for figure in figures)


def _has_value(line: Line, columns: list[Column]) -> bool:
    """Whether it has a number, or starts with a date, in a column of such."""
    first = line.phrases[0]
    numbers = [p for p in (line.phrases if line.figures else [first]) if is_number(p.text)]
    if is_day(first.text) and any(column.dated for column in under(first, columns[:1])):
        return True
    met = [column for phrase in numbers for column in under(phrase, columns)]
    return len(line.phrases) > 1 and any(c.numeric or c is not columns[0] for c in met)


def _is_elsewhere(line: Line, columns: list[Column]) -> bool:
    """Whether neither its label nor any of its figures is where the table has them."""
    figures = [phrase for phrase in line.phrases[1:] if phrase.figure]
    numeric = [column for column in columns if column.numeric]
    starts = any(abs(line.left - column.left) < line.height for column in columns)
    return bool(figures) and not starts and not any(under(p, numeric) for p in figures)


def _has_blanks(line: Line) -> bool:
    """Whether it has a dash or the like where a figure would be."""
    return any((not p.wordy and not p.figure) or len(p.text) == 1 for p in line.phrases[1:])


def _is_footing(line: Line, columns: list[Column]) -> bool:
    """A row with an amount in its place is no header, though "Subtotal" stands under prices."""
    last = line.phrases[-1]
    return (
        line.figures > 0
        and is_number(last.text)
        and any(c.numeric for c in under(last, columns))
        and len(line.phrases) - line.figures < 3
    )


def _fits(line: Line, columns: list[Column], strictly: bool) -> bool:
    met = [under(phrase, columns) for phrase in line.phrases]
    if len(line.phrases) == 1:
        return (
            line.figures > 0 and len(met[0]) == 1 and met[0][0] is not columns[0] and not strictly
        )
    pairs = list(zip(line.phrases, met, strict=True))
    across = sum(sum(c.numeric for c in own) > 1 for phrase, own in pairs[1:])
    crowded = sum(a == b != [] and a[0].numeric for a, b in pairwise(met))
    placed = sum(bool(own) for own in met)
    figures = [own for phrase, own in pairs[1:] if phrase.figure]
    astray = sum(not any(c.numeric for c in own) for own in figures)
    if strictly and (across or crowded or (astray * 2 > len(figures) and placed < len(met) - 1)):
        return False
    return (across + crowded) * 3 < len(met) and (
        placed * 2 >= len(met) or (len(met) < 4 and placed > 0)
    )


def _stays_in_text(line: Line, columns: list[Column]) -> bool:
    """Whether it could be the rest of a cell, or a section's name."""
    numeric = [column for column in columns[1:] if column.numeric]
    if not numeric:
        return all(len(under(phrase, columns)) == 1 for phrase in line.phrases)
    return all(
        len(under(phrase, columns)) < 2 or not under(phrase, numeric) for phrase in line.phrases
    )


def _last_wrapped(
    body: list[Line], waiting: list[Line], columns: list[Column], rules: Rules
) -> list[Line]:
    """The rest of the last row's cells."""
    taken = [body[-1]]
    tight = min((space_between(*pair) for pair in pairwise(body)), default=0.5)
    for line in waiting:
        ruled = rules.between(taken[-1].y, line.y)
        near = space_between(taken[-1], line) < min(tight + 0.2, 0.9)
        within = all(
            len(met := under(p, columns)) == 1 and not (met[0].numeric and p.wordy)
            for p in line.phrases
        )
        if ruled or not near or not within:
            break
        taken.append(line)
    return taken[1:]
