"""The lines that are drawn on a page, and the frames that they make."""

from bisect import bisect_left, bisect_right
from functools import cached_property

import numpy as np

from desktop_agent_sandbox.tables.formats.pdf.page import Box, around

# Lines this close are meant to touch.
NEAR = 3.0


class Rules:
    """Whole lines, joined from the pieces in which they were drawn."""

    def __init__(self, pieces: list[Box], shading: list[Box] | None = None) -> None:
        self.level = _joined([piece for piece in pieces if piece.width > piece.height])
        upright = [_mirrored(piece) for piece in pieces if piece.width < piece.height]
        self.upright = [_mirrored(rule) for rule in _joined(upright)]
        self._shading = shading or []
        self._ys = [rule.top for rule in self.level]
        self._xs = [rule.left for rule in self.upright]

    @cached_property
    def shaded(self) -> "Rules":
        """The upper and lower edges of what is shaded."""
        return Rules([Box(b.left, y, b.right, y) for b in self._shading for y in (b.top, b.bottom)])

    def between(self, top: float, bottom: float) -> list[Box]:
        return self.level[bisect_right(self._ys, top) : bisect_right(self._ys, bottom)]

    def walls(self, start: float, end: float, y: float) -> list[float]:
        """Where upright lines cross this stretch."""
        left, right = min(start, end), max(start, end)
        rules = self.upright[bisect_left(self._xs, left) : bisect_right(self._xs, right)]
        return [rule.left for rule in rules if rule.top <= y <= rule.bottom]

    def frames(self) -> list[Box]:
        """The area of each set of lines that cross or touch, smallest first."""
        if not self.level or not self.upright:
            return []
        left, y, right = np.array([(r.left, r.top, r.right) for r in self.level]).T[:, :, None]
        top, x, bottom = np.array([(r.top, r.left, r.bottom) for r in self.upright]).T
        meet = (left - NEAR <= x) & (x <= right + NEAR) & (top - NEAR <= y) & (y <= bottom + NEAR)
        frames, free = [], meet.any(axis=1)
        while free.any():
            level = np.arange(len(free)) == free.argmax()
            while (
                more := meet[:, upright := meet[level].any(axis=0)].any(axis=1)
            ).sum() > level.sum():
                level = more
            free &= ~level
            if level.sum() > 1:
                rules = [self.level[i] for i in np.flatnonzero(level)]
                frames.append(around(rules + [self.upright[i] for i in np.flatnonzero(upright)]))
        return sorted(frames, key=lambda frame: frame.width * frame.height)


def _mirrored(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _joined(pieces: list[Box]) -> list[Box]:
    """Level lines, from the top down."""
    heights: list[list[Box]] = []
    for piece in sorted(pieces, key=lambda piece: piece.y):
        if heights and piece.y - heights[-1][0].y < NEAR / 2:
            heights[-1].append(piece)
        else:
            heights.append([piece])
    rules: list[Box] = []
    for same in heights:
        y = same[0].y
        for piece in sorted(same, key=lambda piece: piece.left):
            if rules and rules[-1].top == y and piece.left <= rules[-1].right + NEAR:
                rules[-1].right = max(rules[-1].right, piece.right)
            else:
                rules.append(Box(piece.left, y, piece.right, y))
    return [rule for rule in rules if rule.width > 2 * NEAR]
