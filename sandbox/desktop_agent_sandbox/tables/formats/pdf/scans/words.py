"""The words and rules on a picture, as a page for the table finder."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import cv2
import numpy as np

from desktop_agent_sandbox.tables.formats.pdf.page import Box, Page, Word
from desktop_agent_sandbox.tables.formats.pdf.scans.engine import (
    Pixels,
    Reading,
    find_text,
    is_upside_down,
    read_lines,
)
from desktop_agent_sandbox.tables.formats.pdf.scans.straightening import straightened, whitened

# Of the type's size, the share that a digit or a capital is high.
_CAPITAL = 0.73
_USUAL_POINTS = 10
_INK = 150


class _Piece(NamedTuple):
    """Text with no wide gap in it. Its edges are those of its ink, in pixels."""

    left: int
    top: int
    right: int
    bottom: int
    baseline: int
    # The type's size.
    size: float
    # It ends in something small and high, which could be a footnote's mark or the cents.
    raised: bool = False


def scanned_page(picture: Pixels, number: int) -> Page:
    picture, boxes = _upright(straightened(whitened(picture)))
    # The back of a sheet has only specks.
    wordless = Page(number, [], pictured=bool((picture < _INK).mean() > 0.005))
    if not len(boxes):
        return wordless
    height = float(np.median(boxes[:, 3] - boxes[:, 1]))
    clean, rules = _without_rules(picture, height)
    pieces = [piece for piece in _pieces(clean < _INK, boxes) if not _is_edge(picture, piece)]
    picture = clean
    if not pieces:
        return wordless
    first = read_lines([_cut(picture, piece, 0.3, 1) for piece in pieces])
    # A figure is read once more from another cut. Where the two differ, neither is trusted.
    figures = [n for n, reading in enumerate(first) if _is_figure(reading.text)]
    again = read_lines([_cut(picture, pieces[n], 0.15, 1.25) for n in figures])
    for n, second in zip(figures, again, strict=True):
        differ = _plain(second.text).replace(" ", "") != _plain(first[n].text).replace(" ", "")
        if differ or (pieces[n].raised and first[n].text[-1].isdecimal()):
            text = max(first[n], second, key=lambda each: min(each.confidence, default=0)).text
            first[n] = Reading(text, [0.5] * len(text))
        elif second.text == first[n].text:
            both = np.mean([first[n].confidence, second.confidence], axis=0)
            first[n] = Reading(second.text, both.tolist())
    words = [
        word
        for piece, reading in zip(pieces, first, strict=True)
        for word in _words(picture, piece, _with_point(picture, piece, reading))
    ]
    scale = _USUAL_POINTS / median(piece.size for piece in pieces)
    for box in (*words, *rules):
        box.left, box.top = box.left * scale, box.top * scale
        box.right, box.bottom = box.right * scale, box.bottom * scale
    return Page(number, words, rules)


def _is_figure(text: str) -> bool:
    return sum(map(str.isdigit, text)) * 3 > len(text)


def _plain(text: str) -> str:
    """With the Latin forms of the signs that the reader may give in their Chinese ones."""
    wide = re.sub(
        "[\uff01-\uff5e\uffe0-\uffe6]", lambda m: unicodedata.normalize("NFKC", m[0]), text
    )
    return re.sub(r"(?<!\w)[–—−一](?= ?[\d$€£])", "-", wide)


def _upright(picture: Pixels) -> tuple[Pixels, Any]:
    boxes = find_text(picture)
    widths, heights = boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]
    if heights.sum() > widths.sum():
        picture, boxes = _turned(picture, boxes)
    longest = sorted(boxes.astype(int), key=lambda box: box[0] - box[2])[:18]
    lines = [picture[t:b, left : min(r, left + 6 * (b - t))] for left, t, r, b in longest]
    if lines and is_upside_down(lines):
        picture, boxes = _turned(*_turned(picture, boxes))
    return picture, boxes


def _turned(picture: Pixels, boxes: Any) -> tuple[Pixels, Any]:
    """By a quarter, against the clock."""
    left, top, right, bottom = boxes.T
    width = picture.shape[1]
    turned = np.column_stack([top, width - right, bottom, width - left])
    return np.ascontiguousarray(np.rot90(picture)), turned


def _without_rules(picture: Pixels, height: float) -> tuple[Pixels, list[Box]]:
    """`height` is that of a line of text, which no stroke of a letter is much longer than."""
    clean, rules = picture.copy(), []
    ink = (picture < 200).astype(np.uint8)
    for shape in ((1, int(height * 3)), (int(height * 1.6), 1)):
        lines = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        _, labels, found, _ = cv2.connectedComponentsWithStats(lines)
        thin = found[:, 4] < found[:, 2:4].max(axis=1) * max(height / 4, 5)
        thin[0] = False
        clean[cv2.dilate(thin[labels].astype(np.uint8), np.ones((3, 3), np.uint8)) > 0] = 255
        for left, top, wide, high, _ in found[thin].tolist():
            x, y = left + wide / 2, top + high / 2
            rules.append(
                Box(left, y, left + wide, y) if wide > high else Box(x, top, x, top + high)
            )
    return clean, rules


def _pieces(ink: Any, boxes: Any) -> list[_Piece]:
    """The ink that was found to be text, with the signs and lone digits that were passed over."""
    _, _, blots, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))
    blots = blots[1:][blots[1:, 4] > 2]
    edges = np.hstack([blots[:, :2], blots[:, :2] + blots[:, 2:4]])
    x, y = (edges[:, 0] + edges[:, 2]) / 2, (edges[:, 1] + edges[:, 3]) / 2
    owner, nearest = np.full(len(edges), -1), np.full(len(edges), np.inf)
    for index, (left, top, right, bottom) in enumerate(boxes):
        high = bottom - top
        off = abs(y - (top + bottom) / 2)
        inside = (x > left) & (x < right) & (off < high * 0.42) & (blots[:, 3] < high * 1.3)
        is_dash = (blots[:, 2] > blots[:, 3] * 1.3) & (blots[:, 2] > high / 6) & (off < high / 5)
        beside = is_dash & (x > left - high * 0.7) & (x < right + high * 0.7)
        closer = (inside | beside) & (off < nearest)
        owner[closer], nearest[closer] = index, off[closer]
    groups = [edges[owner == index] for index in np.unique(owner[owner >= 0])]
    if not groups:
        return []
    capital = median(_capital(group) for group in groups)
    # Like a letter in size, and level with some text.
    missed = (owner < 0) & (abs(blots[:, 3] / capital - 1) < 0.25) & (blots[:, 2] < capital * 3)
    levels = np.array([np.median(group[:, 3]) for group in groups])
    for edge in edges[missed]:
        if abs(levels - edge[3]).min() < capital / 4:
            groups.append(edge[None])
    return [_piece(ink, run, capital) for run in _runs(groups, capital)]


def _capital(edges: Any) -> float:
    return float(np.percentile(edges[:, 3] - edges[:, 1], 90))


def _runs(groups: list[Any], capital: float) -> Iterator[Any]:
    """The groups cut at their wide gaps, and joined where one figure was found as two."""
    parts = []
    for group in groups:
        group = group[np.argsort(group[:, 0])]
        gaps = group[1:, 0] - np.maximum.accumulate(group[:-1, 2])
        parts += np.split(group, np.flatnonzero(gaps > 1.15 * max(capital, _capital(group))) + 1)
    joined: list[Any] = []
    ends = np.full((len(parts), 3), -np.inf)
    for part in sorted(parts, key=lambda part: part[0, 0]):
        middle = (part[:, 1].min() + part[:, 3].max()) / 2
        near = (part[0, 0] - ends[:, 0] < capital * 0.6) & (ends[:, 1] < middle)
        near &= middle < ends[:, 2]
        index = int(near.argmax()) if near.any() else len(joined)
        joined[index : index + 1] = [np.vstack([*joined[index : index + 1], part])]
        ends[index] = joined[index][:, 2].max(), part[:, 1].min(), part[:, 3].max()
    # A speck is no text. A dash may be.
    return (p for p in joined if max(_capital(p), (p[:, 2] - p[:, 0]).max() * 1.2) > capital * 0.45)


def _piece(ink: Any, edges: Any, usual: float) -> _Piece:
    left, top = edges[:, :2].min(axis=0).tolist()
    right, bottom = edges[:, 2:].max(axis=0).tolist()
    capital = _capital(edges)
    if bottom - top < usual / 2:
        return _Piece(left, top, right, bottom, int((top + bottom + usual) / 2), usual / _CAPITAL)
    rows = ink[top:bottom, left:right].sum(axis=1)
    baseline = top + int(np.flatnonzero(rows >= 0.45 * np.percentile(rows, 70))[-1]) + 1
    capital = usual if 0.6 < capital / usual < 1.4 else capital
    _, high, _, low = edges[edges[:, 2].argmax()]
    raised = bool(baseline - low > capital / 4 and low - high > capital * 0.4)
    return _Piece(left, top, right, bottom, baseline, capital / _CAPITAL, raised)


def _is_edge(picture: Pixels, piece: _Piece) -> bool:
    """Whether it is a stretch of an upright line, such as the paper's edge, and not a 1."""
    reach = int(piece.size * 0.4) + 1
    if piece.right - piece.left > reach:
        return False
    inked: Any = (picture[:, piece.left : piece.right] < 200).any(axis=1)
    beyond = inked[max(piece.top - reach, 0) : piece.top], inked[piece.bottom :][:reach]
    return any(strip.sum() > 0.7 * reach for strip in beyond)


def _with_point(picture: Pixels, piece: _Piece, reading: Reading) -> Reading:
    """Puts back a decimal point that is too faint to be read, where the ink has room for it."""
    if not (found := re.search(r"(?<![.,])(?<![.,]\d)(\d)\d\d$", text := reading.text)):
        return reading
    own = picture[:, piece.left : piece.right]
    low = int(piece.baseline - piece.size * 0.25)
    places = np.flatnonzero((own[piece.top : low] < _INK).any(axis=0))
    # The figure 1 is narrow, and so has room beside it anyway.
    least = piece.size * (0.27 + 0.16 * text[-3:-1].count("1"))
    for start, end in pairwise(places.tolist()):
        before_two_digits = 0.75 < (piece.right - piece.left - end) / piece.size < 1.35
        if end - start > least and before_two_digits:
            middle = (start + end) // 2
            if own[low : piece.baseline + 1, middle - 1 : middle + 2].min() < 215:
                return Reading(f"{text[: found.end(1)]}.{text[-2:]}", [0.5] * (len(text) + 1))
    return reading


def _cut(picture: Pixels, piece: _Piece, margin: float, stretch: float) -> Pixels:
    """The piece alone on white paper."""
    top = min(piece.top, int(piece.baseline - piece.size * _CAPITAL))
    bottom = max(piece.bottom, piece.baseline + 1)
    own = picture[max(top - 2, 0) : bottom + 2, max(piece.left - 2, 0) : piece.right + 2]
    pad = int(piece.size * margin)
    padded = np.pad(own, ((pad // 2, pad // 2), (pad + 2, pad + 2)), constant_values=255)
    scale = 48 / len(padded)
    cut: Pixels = cv2.resize(
        padded, None, fx=scale * stretch, fy=scale, interpolation=cv2.INTER_CUBIC
    )
    return cut


def _words(picture: Pixels, piece: _Piece, reading: Reading) -> Iterator[Word]:
    """Its words, if the ink shows where they part. Else all of it as one."""
    text = _plain(reading.text)
    spans = [found.span() for found in re.finditer(r"\S+", text)]
    if not spans and piece.bottom - piece.top > piece.size / 2:
        text, spans, reading = "\ufffd", [(0, 1)], Reading("", [0])
    inked = (picture[piece.top : piece.bottom, piece.left : piece.right] < _INK).any(axis=0)
    places = piece.left + np.flatnonzero(inked)
    gaps = np.flatnonzero(np.diff(places) > piece.size * 0.5)
    if spans and len(gaps) != len(spans) - 1:
        gaps, spans = gaps[:0], [(spans[0][0], spans[-1][1])]
    top, bottom = piece.baseline - 0.8 * piece.size, piece.baseline + 0.2 * piece.size
    for (start, end), own in zip(spans, np.split(places, gaps + 1), strict=False):
        scores = zip(text[start:end], reading.confidence[start:end], strict=True)
        sure = min(score for letter, score in scores if not letter.isspace())
        # Type is wider than its ink.
        left, right = own[0] - piece.size * 0.08, own[-1] + piece.size * 0.08
        yield Word(float(left), top, float(right), bottom, text[start:end], sure)
