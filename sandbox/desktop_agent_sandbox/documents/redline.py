"""Two versions of some blocks as one, with what was added, removed and restyled marked."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import TypeVar

from msgspec.structs import replace

from desktop_agent_sandbox.documents.office import joined
from desktop_agent_sandbox.documents.reading import lines
from desktop_agent_sandbox.protocol.documents import (
    MOST_COLUMNS,
    Block,
    Cell,
    Change,
    Look,
    Paragraph,
    Picture,
    Span,
    Table,
)

T = TypeVar("T")
Row = tuple[Cell, ...]

# A number is one word, so that it is struck out whole.
_WORD = re.compile(r"\d+(?:[.,'\xa0\u202f]\d+)*|[^\W\d\u2e80-\ud7af]+|.", re.DOTALL)
_LOOKS = {
    "bold": "bold type",
    "italic": "italics",
    "underline": "underlining",
    "strike": "strikethrough",
    "raised": "superscript",
    "highlight": "highlighting",
    "colour": "text colour",
    "size": "text size",
    "font": "font",
    "link": "link",
}
_ALIKE, _LOOK_AHEAD, _QUOTED = 0.4, 30, 60
# Past this many words, matching every space and common word would take minutes.
_LONG = 1000


class Redline:
    """Marks blocks, and counts what it has marked. `check` raises when time is up."""

    def __init__(self, check: Callable[[], None]) -> None:
        self._check = check
        # By a noun and what happened to it, such as ("paragraph", "changed").
        self.counts: Counter[tuple[str, str]] = Counter()
        # In how many paragraphs or cells each kind of formatting is gone.
        self.lost: Counter[str] = Counter()
        # What marks cannot show. Whoever reads these clears them.
        self.remarks: list[str] = []

    def blocks(self, old: Sequence[Block], new: Sequence[Block]) -> Iterator[tuple[Block, bool]]:
        """Each block of either version, and whether it differs. A table keeps the rows that do."""
        for was, now in _paired(_said(old), _said(new), _key, _likeness):
            self._check()
            block = self._block(was, now)
            if (is_changed := block != now or bool(self.remarks)) and not (was and now):
                self.counts[_noun(block), "added" if now else "removed"] += 1
            elif is_changed and not isinstance(block, Table):
                self.counts[_noun(block), "changed"] += 1
            yield block, is_changed

    def _block(self, was: Block | None, now: Block | None, whole: bool = False) -> Block:
        match was, now:
            case _ if was and was == now:
                return was
            case Paragraph(), Paragraph():
                return self._paragraph(was, now)
            case Table(), Table():
                return self._table(was, now, whole)
            case Picture(), Picture():
                if (was.width, was.height, was.crop) != (now.width, now.height, now.crop):
                    self.remarks.append("This picture has another size.")
                return now
        block = now or was
        assert block
        return _marked(block, "added" if now else "removed")

    def _paragraph(self, was: Paragraph, now: Paragraph) -> Paragraph:
        old, new = _words(was), _words(now)
        texts = (["".join(letter.text for letter in word) for word in each] for each in (old, new))
        spans: list[Span] = []
        # The text that lost or changed each kind of formatting.
        lost: dict[str, str] = {}
        changed: dict[str, str] = {}
        matcher = SequenceMatcher(None, next(texts), next(texts), autojunk=len(new) > _LONG)
        for kind, a, b, c, d in matcher.get_opcodes():
            before, after = ([x for word in words for x in word] for words in (old[a:b], new[c:d]))
            if kind == "equal":
                for one, other in zip(before, after, strict=True):
                    differing = _differing(one.look, other.look)
                    for name in differing:
                        found = lost if _is_lost(name, one.look, other.look) else changed
                        if one.text.strip() or name in found:
                            found[name] = found.get(name, "") + one.text
                    is_restyled = differing and (one.text.strip() or lost or changed)
                    spans.append(replace(other, change="restyled") if is_restyled else other)
                continue
            spans += [replace(letter, change="removed") for letter in before]
            spans += [replace(letter, change="added") for letter in after]
            for name in _LOOKS if after else ():
                had = "".join(x.text for x in before if getattr(x.look, name)).strip()
                if had and not any(getattr(x.look, name) for x in after):
                    lost[name] = lost.get(name, "") + had
        for verb, found in (("Lost", lost), ("Changed", changed)):
            self.remarks += [f"{verb} {_LOOKS[n]}: {_quoted(text)}" for n, text in found.items()]
        self.lost.update(_LOOKS[name] for name in lost)
        self._paragraph_style(was, now)
        groups = groupby(spans, lambda span: span.change)
        runs = [replace(s, change=change) for change, run in groups for s in joined(list(run))]
        return replace(now, spans=tuple(runs))

    def _paragraph_style(self, was: Paragraph, now: Paragraph) -> None:
        text = _quoted(now.text)
        if was.level and not now.level:
            self.lost["heading style"] += 1
            self.remarks.append(f"No longer a heading: {text}")
        elif was.label and not now.label:
            self.lost["bullet or number"] += 1
            self.remarks.append(f"No longer in a list: {text}")
        elif was.style != now.style:
            self.remarks.append(f"The style is {now.style}, and was {was.style}: {text}")
        if was.align != now.align:
            self.lost["alignment"] += now.align == "left"
            self.remarks.append(f"Aligned {now.align}, and was {was.align}: {text}")
        if was.new_page != now.new_page:
            self.remarks.append(f"{'Now' if now.new_page else 'No longer'} begins a page: {text}")

    def _table(self, was: Table, now: Table, whole: bool) -> Table:
        if (was.style, was.chart) != (now.style, now.chart):
            self.counts[_noun(now), "changed"] += 1
            before, after = (each.chart or each.style or "no style" for each in (was, now))
            self.remarks.append(f"This has {_quoted(after)}, and had {_quoted(before)}.")
        columns = _columns(was, now)
        rows: list[tuple[Row, bool]] = []
        for old, new in _paired(was.rows, now.rows, _row_key, _row_likeness):
            self._check()
            remarks = len(self.remarks)
            row = self._row(old, new, columns)
            rows.append((row, row != new or len(self.remarks) > remarks))
        if not any(differs for _, differs in rows):
            return now
        # With rows left out, a cell cannot cover those below it.
        kept = (row for at, (row, differs) in enumerate(rows) if differs or whole or not at)
        return replace(now, rows=tuple(tuple(replace(c, down=1) for c in row) for row in kept))

    def _row(self, old: Row | None, new: Row | None, columns: list[tuple[int, int]]) -> Row:
        if old is None or new is None:
            self.counts["table row", "added" if old is None else "removed"] += 1
        before, after = ({cell.column: cell for cell in row or ()} for row in (old, new))
        cells = []
        for column, (a, b) in enumerate(columns):
            was, now = before.get(a), after.get(b)
            if not (cell := now or was):
                continue
            remarks = len(self.remarks)
            blocks = (_said(each.blocks) if each else [] for each in (was, now))
            pairs = _paired(next(blocks), next(blocks), _key, _likeness)
            inside = tuple(self._block(*pair, whole=True) for pair in pairs)
            if was and now and was.fill != now.fill:
                self.lost["shading"] += not now.fill
                verb = "Changed" if now.fill else "Lost"
                self.remarks.append(f"{verb} shading: {_quoted(now.text)}")
            if was and now and was.across != now.across:
                self.remarks.append(f"Merged in another way: {_quoted(now.text)}")
            is_same = now and inside == tuple(_said(now.blocks)) and len(self.remarks) == remarks
            self.counts["table cell", "changed"] += bool(old and new and not is_same)
            across = min(cell.across, len(columns) - column)
            blocks_shown = cell.blocks if is_same else inside
            cells.append(replace(cell, blocks=blocks_shown, column=column, across=across))
        return tuple(cells)


def _paired(
    old: Sequence[T],
    new: Sequence[T],
    key: Callable[[T], Hashable],
    likeness: Callable[[T, T], float],
) -> Iterator[tuple[T | None, T | None]]:
    """Each item with its other version, or with None, in order. A likeness below 0 bars a pair."""
    matcher = SequenceMatcher(None, list(map(key, old)), list(map(key, new)))
    for kind, a, b, c, d in matcher.get_opcodes():
        if kind == "equal":
            yield from zip(old[a:b], new[c:d], strict=True)
            continue
        for at in range(a, b):
            scores = [likeness(old[at], each) for each in new[c : min(d, c + _LOOK_AHEAD)]]
            if b - at == d - c and scores[0] >= 0 and (scores[0] >= _ALIKE or b - at == 1):
                skipped = 0
            elif max(scores, default=0) >= _ALIKE:
                skipped = scores.index(max(scores))
            else:
                yield old[at], None
                continue
            yield from ((None, each) for each in new[c : c + skipped])
            yield old[at], new[c + skipped]
            c += skipped + 1
        yield from ((None, each) for each in new[c:d])


def _columns(was: Table, now: Table) -> list[tuple[int, int]]:
    """Each column's place in both tables, or -1. They are known by their headings."""
    if was.columns == now.columns:
        return [(at, at) for at in range(now.columns)]
    headings = ({cell.column: cell.text for cell in each.rows[0]} for each in (was, now))
    old, new = (
        [(at, heading.get(at, "")) for at in range(each.columns)]
        for each, heading in zip((was, now), headings, strict=True)
    )
    pairs = _paired(old, new, lambda column: column[1], lambda *_: 0)
    return [(a[0] if a else -1, b[0] if b else -1) for a, b in pairs][:MOST_COLUMNS]


def _said(blocks: Sequence[Block]) -> list[Block]:
    return [block for block in blocks if not isinstance(block, Paragraph) or block.spans]


def _key(block: Block) -> Hashable:
    if isinstance(block, Picture):
        return zlib.crc32(block.content)
    return block.text if isinstance(block, Paragraph) else tuple(lines([block]))


def _likeness(was: Block, now: Block) -> float:
    if type(was) is not type(now) or isinstance(was, Picture):
        return -1
    return _shared(*(re.findall(r"\w+", " ".join(lines([each]))) for each in (was, now)))


def _row_key(row: Row) -> tuple[str, ...]:
    return tuple(cell.text for cell in row)


def _row_likeness(was: Row, now: Row) -> float:
    """A row is known by its label, though all its figures change."""
    old, new = _row_key(was), _row_key(now)
    return _ALIKE * (old[:1] == new[:1]) + _shared(old, new)


def _shared(old: Sequence[str], new: Sequence[str]) -> float:
    return 2 * (Counter(old) & Counter(new)).total() / max(len(old) + len(new), 1)


def _marked(block: Block, change: Change) -> Block:
    match block:
        case Paragraph():
            return replace(block, spans=tuple(replace(s, change=change) for s in block.spans))
        case Picture():
            return replace(block, change=change)
        case Table():
            rows = (
                tuple(replace(c, blocks=tuple(_marked(b, change) for b in c.blocks)) for c in row)
                for row in block.rows
            )
            return replace(block, rows=tuple(rows))


def _words(paragraph: Paragraph) -> list[list[Span]]:
    """Each word as its letters, since formatting may change within one."""
    letters = [replace(span, text=letter) for span in paragraph.spans for letter in span.text]
    text = "".join(span.text for span in paragraph.spans)
    return [letters[word.start() : word.end()] for word in _WORD.finditer(text)]


def _differing(was: Look, now: Look) -> list[str]:
    return [] if was == now else [n for n in _LOOKS if getattr(was, n) != getattr(now, n)]


def _is_lost(name: str, was: Look, now: Look) -> bool:
    return bool(getattr(was, name) and not getattr(now, name))


def _noun(block: Block) -> str:
    return "chart" if isinstance(block, Table) and block.chart else type(block).__name__.lower()


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"“{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}”"
