"""Where the tables are on a page: inside drawn grids, or wherever figures line up."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from desktop_agent_sandbox.tables.formats.pdf.columns import Column, add_line, aligned, under
from desktop_agent_sandbox.tables.formats.pdf.lines import Line, is_day, is_number, lines_of
from desktop_agent_sandbox.tables.formats.pdf.page import Box, Word, around, overlap
from desktop_agent_sandbox.tables.formats.pdf.prose import prose_words
from desktop_agent_sandbox.tables.formats.pdf.rules import NEAR, Rules

CAPTION = re.compile(
    r"(?i)(?:tab(?:le|leau|elle|ella|ela|la|el)?\.?|exhibit|figure|chart|cuadro)"
    r" ?(\w{0,3}[-.]?\d[-.\w]*)"
)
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
    regions += _aligned_regions(lines_of(list(free), rules), rules, regions)
    return sorted(regions, key=lambda region: (region.lines[0].top // 20, region.lines[0].left))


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
    divided = any(_is_ruled_off(*pair, around(lines), rules) for pair in pairwise(lines))
    return divided or sum(bool(line.figures) for line in full) > 1


def _is_ruled_off(one: Line, other: Line, area: Box, rules: Rules) -> bool:
    between = rules.between(*sorted((one.y, other.y)))
    return any(overlap(rule, area) > 0.9 * area.width for rule in between)


def _grid_region(frame: Box, lines: list[Line], free: list[Word], rules: Rules) -> Region:
    lines = _with_sides(frame, lines, free, rules)
    area = around(lines)
    left, right = min(frame.left, area.left), max(frame.right, area.right)
    outside = lines_of([word for word in free if left < word.x < right], rules)
    start = _header_height(lines, rules)
    header, body = lines[:start], lines[start:]
    if any(line.figures for line in body):
        below = [line for line in outside if line.y > area.bottom]
        body += _grown(body, below, aligned(body), rules, reach=1.6)
        if not header:
            above = [line for line in reversed(outside) if line.y < area.top]
            header = _header(body, above, rules)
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


def _header_height(lines: list[Line], rules: Rules) -> int:
    """How many of a grid's lines name its columns."""
    area = around(lines)
    cuts = [n for n in range(1, len(lines)) if _is_ruled_off(lines[n - 1], lines[n], area, rules)]
    full = next(n for n, line in enumerate(lines) if len(line.phrases) > 1)
    first = next((n for n, line in enumerate(lines) if _is_record(line)), None)
    cuts = [cut for cut in cuts if cut > full]
    if first is None or sum(map(_is_record, lines)) * 4 < len(cuts):
        if not cuts or (len(cuts) == 1 and cuts[0] > 3):
            return full + 1
        walls = [len(rules.walls(area.left, area.right, line.y)) for line in lines]
        return next((cut for cut in cuts[:3] if walls[cut - 1] == max(walls)), cuts[0])
    if first == 0 or (cuts and first < cuts[0] < len(lines) / 2):
        # Figures in the first box are names if the box has words over figures too.
        top = lines[: cuts[0] if cuts else 1]
        columns = aligned(lines[len(top) :])
        return len(top) if any(_names_figures(line, columns) for line in top) else first
    columns = aligned(lines[first:])
    for cut in cuts:
        # A header goes on under a rule while it leaves a column with no name of its own.
        if cut <= first and _names_all(lines[:cut], columns):
            return cut
    end = max((cut for cut in cuts if cut <= first), default=first)
    while end > full + 1 and _is_label(lines[end - 1], columns):
        end -= 1
    return end


def _is_record(line: Line) -> bool:
    later = line.phrases[1:]
    numbers = line.figures and any(is_number(phrase.text) for phrase in later)
    dated = later and is_day(line.phrases[0].text) and not is_day(later[-1].text)
    return bool(numbers or dated or (line.figures > 1 and line.figures >= len(later)))


def _has_cents(line: Line) -> bool:
    return any(phrase.figure and re.search(r"\d[.,]\d\d\b", phrase.text) for phrase in line.phrases)


def _is_label(line: Line, columns: list[Column]) -> bool:
    """Whether all its text stands clear of the columns of figures."""
    first = next((column for column in columns[1:] if column.numeric), columns[-1])
    return line.right < first.left and (len(line.phrases) == 1 or not first.numeric)


def _names_figures(line: Line, columns: list[Column]) -> bool:
    """Whether it has words over the columns of figures, and not figures."""
    numeric = [column for column in columns[1:] if column.numeric]
    # A name that is set to the left may not reach figures that are set to the right.
    beside = [p for p in line.phrases[1:] if not line.figures and not under(p, columns)]
    over = [p for p in line.phrases if under(p, numeric)]
    over += [p for p in beside if any(0 < c.left - p.right < 7 * p.height for c in numeric)]
    names = sum((phrase.wordy and len(phrase.text) > 1) or is_day(phrase.text) for phrase in over)
    return names * 2 > len(over) or (
        bool(over) and not line.figures and any(p.figure for p in over)
    )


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


def _aligned_regions(lines: list[Line], rules: Rules, grids: list[Region]) -> list[Region]:
    """Each table grows, down and up, from the fullest row that is left."""
    regions: list[Region] = []
    used: set[Line] = set()
    fences = [around(grid.lines) for grid in grids]
    seeds = [line for line in lines if _is_record(line) or len(line.phrases) > 2]
    for seed in sorted(
        seeds, key=lambda line: (not _is_record(line), -_support(line, seeds) - len(line.phrases))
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
        header = _header(body, above, rules)
        if header:
            body = [line for line in reversed(above) if line.y > header[-1].y] + body
        elif len(body) > 2 and _opens_with_names(body, rules):
            header, body = body[:1], body[1:]
        if len(body) > 1 or _is_record(seed):
            regions.append(Region(header, body))
            used.update(header + body)
    return regions


def _opens_with_names(body: list[Line], rules: Rules) -> bool:
    """In a table of words the first line is the header. So is a word over figures, ruled off."""
    first, *rest = (line.phrases[0] for line in body)
    full = len(body[0].phrases) >= len(body[1].phrases)
    over_figures = full and first.wordy and all(phrase.figure for phrase in rest)
    ruled_off = _is_ruled_off(body[0], body[1], body[1], rules)
    return (over_figures and ruled_off) or not any(line.figures for line in body)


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


def _gap(one: Line, other: Line) -> float:
    """The space between two lines, in lines."""
    return (max(one.top, other.top) - min(one.bottom, other.bottom)) / min(one.height, other.height)


def _grown(
    body: list[Line], onward: list[Line], columns: list[Column], rules: Rules, reach: float = 3.6
) -> list[Line]:
    """The lines that carry the table on from the last of `body`, whether down or up."""
    taken: list[Line] = []
    waiting: list[Line] = []
    gaps = [_gap(*pair) for pair in pairwise(body)]
    last = body[-1]
    for line in onward:
        gap, usual = _gap(last, line), median(gaps[-9:] or [1.0])
        if gap > max(reach, 1.5 * usual) or CAPTION.match(line.text) or _NOTE.match(line.text):
            break
        apart = gap > max(gaps[-9:], default=1.0) + 0.5
        numeric = any(column.numeric for column in columns[1:])
        names = len(line.phrases) > 1 and _names_figures(line, columns)
        if names and not _is_footing(line, columns):
            upward = line.y < last.y
            if (
                upward
                or apart
                or waiting
                or (_is_ruled_off(last, line, line, rules) and not line.figures)
            ):
                break
            waiting.append(line)
        elif _fits(line, columns, strictly=apart) and (
            line.figures or not numeric or _has_blanks(line)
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
    tight = min((_gap(*pair) for pair in pairwise(body)), default=0.5)
    for line in waiting:
        ruled = rules.between(taken[-1].y, line.y)
        near = _gap(taken[-1], line) < min(tight + 0.2, 0.9)
        within = all(
            len(met := under(p, columns)) == 1 and not (met[0].numeric and p.wordy)
            for p in line.phrases
        )
        if ruled or not near or not within:
            break
        taken.append(line)
    return taken[1:]


def _header(body: list[Line], above: list[Line], rules: Rules) -> list[Line]:
    """The lines over the body that name its columns. Labels may stand between the two."""
    columns, area = aligned(body), around(body)
    header: list[Line] = []
    last = body[0]
    for count, line in enumerate(above):
        gap, single = _gap(last, line), len(line.phrases) == 1
        if gap > (2 if header else 3.6) or CAPTION.match(line.text) or count > 14:
            break
        label = _is_label(line, columns)
        ruled_off = _is_ruled_off(last, line, area, rules)
        if header and _names_all(header, columns):
            wraps = all(
                len(under(p, columns)) < 2
                and any(overlap(p, q) > 0 for h in header for q in h.phrases)
                for p in line.phrases
            )
            grouped = not single and not under(line, columns[:1]) and not _is_record(line)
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
        elif (
            _is_record(line) and (header or _has_cents(line)) and not _names_figures(line, columns)
        ):
            break
        elif header or not (label or (single and not _names_figures(line, columns))):
            header.insert(0, line)
        last = line
    while (
        header
        and len(header[0].phrases) == 1
        and _is_label(header[0], columns)
        and (len(header) == 1 or _gap(*header[:2]) > 0.4)
    ):
        del header[0]
    return (
        header
        if sum(len(line.phrases) for line in header)
        >= max(len(columns) / 2, min(2, len(columns) - 1))
        else []
    )
