"""A PDF's pages as words, rules and shading, from the characters and paths that PDFium gives."""

import math
import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double, c_float, c_int, c_uint
from itertools import pairwise
from typing import Any

import pypdfium2
from pypdfium2 import raw

from desktop_agent_sandbox.documents.reading import flattened_page
from desktop_agent_sandbox.tables.formats.pdf.page import (
    Box,
    Page,
    Word,
    around,
    is_right_to_left,
    overlap,
)

Point = tuple[float, float]

_THICKEST_RULE = 3.5
_MARK = re.compile(r"[(\[]?(?:\d{1,3}|[a-zA-Z]|[*†‡§¶#]+)?(?:[,;] ?\w{0,2})*[)\]]?")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def read_page(document: Any, index: int) -> list[Page]:
    """One page, turned upright once for each direction in which a table could run on it."""
    with closing(flattened_page(document, index)) as source:
        words = _words(source)
        rules, shading, covered = _drawing(source)
        count = sum(map(len, words.values()))
        pictured = covered > 0.5 * math.prod(source.get_size()) if count else covered > 0
    main = max(words, key=lambda turns: len(words[turns]), default=0)
    pages = {
        turns: Page(
            index + 1,
            words[turns],
            [_turned(rule, turns) for rule in rules],
            [_turned(shade, turns) for shade in shading],
            pictured and count < 30,
        )
        for turns in range(4)
        if turns == main or sum(not word.text.isalpha() for word in words[turns]) > 20
    }
    for turns in words.keys() - pages.keys():
        if words[turns]:
            _lay_flat(words[turns], main - turns, pages[main])
    return list(pages.values())


def _turned(box: Box, turns: int) -> Box:
    """The box after the paper is given so many quarter turns clockwise."""
    left, top, right, bottom = box.left, box.top, box.right, box.bottom
    for _ in range(turns % 4):
        left, top, right, bottom = -bottom, left, -top, right
    return Box(left, top, right, bottom)


def _lay_flat(words: list[Word], turns: int, page: Page) -> None:
    """Adds text that stands on end, as over a narrow column, unless it is in the margin."""
    printed = around([*page.words, *page.rules])
    runs: list[list[Word]] = []
    for word in words:
        last = runs[-1][-1] if runs else None
        if last and abs(word.y - last.y) < 1 and overlap(word, last) > -word.height:
            runs[-1].append(word)
        else:
            runs.append([word])
    for run in runs:
        box, text = _turned(around(run), turns), " ".join(word.text for word in run)
        if printed.holds(box):
            page.words.append(
                Word(box.left, box.bottom - run[0].height, box.right, box.bottom, text)
            )


def _letters(source: Any) -> Iterator[tuple[int, Word]]:
    """Each character that shows, with the quarter turns that bring it upright."""
    text = source.get_textpage()
    handle = text.raw
    left, bottom, right, top = source.get_bbox()
    matrix, box, x, y = raw.FS_MATRIX(), raw.FS_RECTF(), c_double(), c_double()
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(handle, index)
        letter = chr(code) if code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"
        if letter.isspace() or letter in "\u200b\ufeff":
            continue
        raw.FPDFText_GetCharOrigin(handle, index, x, y)
        raw.FPDFText_GetMatrix(handle, index, matrix)
        angle = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
        # Slanting text is a watermark.
        if abs(angle - round(angle)) > 0.1:
            continue
        if not (left - 1 <= x.value <= right + 1 and bottom - 1 <= y.value <= top + 1):
            continue
        turns = round(angle) % 4
        raw.FPDFText_GetLooseCharBox(handle, index, box)
        place = _turned(Box(box.left, -box.top, box.right, -box.bottom), turns)
        base = (-y.value, x.value, y.value, -x.value)[turns]
        size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        # A font that is made of drawings may state any size.
        if not place.width / 4 < size < 30 * max(place.width, place.height):
            size = max(place.height, place.width * 1.8, 1)
        if code < 32:
            # PDFium gives a hyphen at the end of a line the code 2.
            letter = "-" if code == 2 else "\ufffd"
        elif 0xFB00 <= code <= 0xFB06:
            letter = unicodedata.normalize("NFKC", letter)
        elif code == 0xAD:
            letter = "-"
        yield turns, Word(place.left, base - 0.8 * size, place.right, base + 0.2 * size, letter)


def _words(source: Any) -> dict[int, list[Word]]:
    found: dict[int, list[Word]] = defaultdict(list)
    last = Word(0, 0, 0, 0, "")
    for turns, letter in _letters(source):
        words, size = found[turns], letter.height
        level = abs(letter.bottom - last.bottom) < 0.12 * size
        # Bold is made by printing twice, but the letters of a ligature also share a place.
        twice = letter.text == last.text and overlap(letter, last) > 0.65 * last.width > 0
        if level and twice and (letter.text != "f" or letter.left != last.left):
            continue
        onward = letter.left >= last.left - 0.05 * size or is_right_to_left(letter.text)
        if words and level and onward and overlap(letter, last) > -0.15 * size:
            word = words[-1]
            word.text += letter.text
            word.left, word.right = min(word.left, letter.left), max(word.right, letter.right)
        else:
            words.append(Word(letter.left, letter.top, letter.right, letter.bottom, letter.text))
        last = letter
    for turns, words in found.items():
        found[turns] = _without_marks(words)
    return found


def _without_marks(words: list[Word]) -> list[Word]:
    kept: list[Word] = []
    ordered = sorted(words, key=lambda word: word.bottom)
    bottoms = [word.bottom for word in ordered]
    for word in words:
        start, end = (bisect_left(bottoms, word.bottom + n * word.height) for n in (0.15, 1.1))
        hosts = (other for other in ordered[start:end] if _is_raised(word, other))
        host = min(hosts, key=lambda other: other.left, default=None)
        if host is None:
            kept.append(word)
        elif host.left < word.left and _belongs(word.text, host.text):
            plain = host.text[-1] in ".," or not word.text.isdigit()
            host.text += word.text if plain else word.text.translate(_RAISED)
            host.right = word.right
        elif _MARK.fullmatch(word.text):
            host.marked = True
        else:
            word.top, word.bottom = host.top, host.bottom
            kept.append(word)
    return kept


def _is_raised(word: Word, host: Word) -> bool:
    small = 0.4 * host.height < word.height < 0.9 * host.height
    raised = 0.15 * host.height < host.bottom - word.bottom < 0.7 * host.height
    return small and raised and -0.5 * host.height < overlap(word, host) < word.width / 2


def _belongs(raised: str, host: str) -> bool:
    """Whether raised text is no footnote mark but a power, as in m², or a price's cents."""
    return bool(
        re.fullmatch(
            r"\(?[kc]?m\^[23]|.*[x×]10\^-?\d+|.*\d[.,]\^\d\d|[$€£]\d+\^\d\d", f"{host}^{raised}"
        )
    )


def _drawing(source: Any) -> tuple[list[Box], list[Box], float]:
    """The page's rules and shading, and the area that its pictures and curves cover."""
    rules: list[Box] = []
    shades: list[tuple[Box, tuple[int, ...]]] = []
    covered = 0.0
    filled, stroked = c_int(), c_int()
    for kind, item, matrix in _objects(source.raw, pypdfium2.PdfMatrix()):
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            covered += abs(matrix.a * matrix.d - matrix.b * matrix.c)
            continue
        raw.FPDFPath_GetDrawMode(item, filled, stroked)
        for points in _outlines(item, matrix):
            sides = [Box(*map(min, a, b), *map(max, a, b)) for a, b in pairwise(points)]
            straight = [side for side in sides if min(side.width, side.height) < 0.6]
            box = around(sides)
            if min(box.width, box.height) < _THICKEST_RULE:
                rules.append(_thin(box))
            elif stroked.value:
                rules += [_thin(side) for side in straight if side.width + side.height > 2]
            if filled.value and min(box.width, box.height) >= _THICKEST_RULE:
                colour = _colour(item)
                # Word shades each line of a shaded cell once more.
                again = any(c == colour and other.holds(box) for other, c in shades[-3:])
                if len(straight) < 3 or len(sides) > 20:
                    covered += box.width * box.height
                elif min(colour) < 253 and not again:
                    shades.append((box, colour))
    return rules, [box for box, _ in shades], covered


def _objects(parent: Any, outer: Any, is_form: bool = False) -> Iterator[tuple[int, Any, Any]]:
    """Each path and picture, with the matrix that places it on the page."""
    count = raw.FPDFFormObj_CountObjects if is_form else raw.FPDFPage_CountObjects
    get = raw.FPDFFormObj_GetObject if is_form else raw.FPDFPage_GetObject
    own = raw.FS_MATRIX()
    for index in range(count(parent)):
        item = get(parent, index)
        kind = raw.FPDFPageObj_GetType(item)
        if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            raw.FPDFPageObj_GetMatrix(item, own)
            matrix = pypdfium2.PdfMatrix.from_raw(own).multiply(outer)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                yield from _objects(item, matrix, is_form=True)
            else:
                yield kind, item, matrix


def _outlines(path: Any, matrix: Any) -> list[list[Point]]:
    outlines: list[list[Point]] = [[]]
    x, y = c_float(), c_float()
    for index in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            outlines.append([])
        across, up = matrix.on_point(x.value, y.value)
        outlines[-1].append((across, -up))
    return [points for points in outlines if len(points) > 1]


def _colour(path: Any) -> tuple[int, ...]:
    parts = [c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(path, *parts)
    return tuple(part.value for part in parts[:3])


def _thin(box: Box) -> Box:
    if box.width > box.height:
        return Box(box.left, box.y, box.right, box.y)
    return Box(box.x, box.top, box.x, box.bottom)
