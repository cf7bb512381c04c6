"""A scan or a photograph made evenly white, with its rows level and its columns upright."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from desktop_agent_sandbox.tables.formats.pdf.scans.engine import Pixels

_POINTS = 20_000
_MARGIN = 20


def whitened(picture: Pixels) -> Pixels:
    """Without shadows, shading and the desk, and with faint print made black."""
    side = max(max(picture.shape) // 80, 15)
    smooth = cv2.GaussianBlur(picture, (5, 5), 0)
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    darkness = 255 - cv2.divide(picture, paper, scale=255)
    # What is far darker than the paper is the desk, or a bar with white letters on it.
    is_dark = paper < np.percentile(paper, 90) * 0.4
    if is_dark.any():
        darkness[cv2.dilate(is_dark.astype(np.uint8), np.ones((5, 5), np.uint8)) > 0] = 0
    darkness = np.maximum(darkness, _light_letters(picture, smooth, darkness, paper))
    least, _ = cv2.threshold(darkness, 0, 255, cv2.THRESH_OTSU)
    grain = float(np.median(darkness))
    full = max(np.percentile(darkness[darkness >= least], 80), grain + 50)
    white: Pixels = (255 - np.clip((darkness - grain) * 255 / (full - grain), 0, 255)).astype("u1")
    return white


def _light_letters(picture: Pixels, smooth: Pixels, darkness: Pixels, paper: Pixels) -> Pixels:
    """The letters on each dark bar, such as a table's header. It wipes the bars from `darkness`."""
    letters = np.zeros_like(picture)
    dark = (smooth < np.minimum(paper * 0.62, 255)) | (paper < np.percentile(paper, 90) * 0.55)
    solid = cv2.morphologyEx(dark.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 40), np.uint8))
    solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    for outline in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        short, long = sorted(cv2.minAreaRect(outline)[1])
        if not (12 < short < max(picture.shape) / 12 and long > 4 * short):
            continue
        bar = cv2.fillConvexPoly(np.zeros_like(picture), cv2.convexHull(outline), 1)
        inside = cv2.erode(bar, np.ones((5, 5), np.uint8)) > 0
        if inside.any() and dark[inside].mean() > 0.7:
            ground, top = np.percentile(picture[inside], (50, 99.5))
            darkness[cv2.dilate(bar, np.ones((7, 7), np.uint8)) > 0] = 0
            lightness = (picture[inside] - ground - 10) * 200 / max(top - ground, 60)
            letters[inside] = np.clip(lightness, 0, 255)
    return letters


def straightened(picture: Pixels) -> Pixels:
    """Undoes the turn and the tilt at which its ink falls into the sharpest rows and columns."""
    ys, xs = np.nonzero(picture < 128)
    if len(xs) < 200:
        return picture
    random = np.random.default_rng(0)
    chosen = random.choice(len(xs), min(len(xs), _POINTS), replace=False)
    size = max(picture.shape)
    centre = np.array([[xs.mean()], [ys.mean()]])
    # Whole pixels would line up best as they are.
    ink = np.array([xs[chosen], ys[chosen]]) + random.random((2, len(chosen))) - centre

    def turn(angle: float) -> Any:
        return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    angle = _best(lambda a: sum(_sharpness(p, size / 300) for p in turn(a) @ ink), 0, 0.79, 121)
    x, y = turn(angle) @ ink
    # A camera that is not square to the page makes lines meet in the distance.
    slope, fan = _vanishing(x, y, size)
    lean, spread = _vanishing(y, x, size)
    tilt = np.array([[1, -lean, 0], [-slope, 1, 0], [fan, spread, 1]])
    move = np.vstack([np.hstack([turn(angle), -turn(angle) @ centre]), [0, 0, 1]])
    warp = tilt @ move
    placed = cv2.perspectiveTransform(np.dstack([xs[::5], ys[::5]]).astype(float), warp)[0]
    start, end = placed.min(axis=0) - _MARGIN, placed.max(axis=0) + _MARGIN
    warp = np.array([[1, 0, -start[0]], [0, 1, -start[1]], [0, 0, 1]]) @ warp
    shape = tuple(np.minimum(end - start, 2 * size).astype(int))
    level: Pixels = cv2.warpPerspective(
        picture, warp, shape, flags=cv2.INTER_CUBIC, borderValue=255
    )
    return level


def _vanishing(along: Any, across: Any, size: int) -> tuple[float, float]:
    """The slope of the line through the middle, and how it changes from one line to the next."""

    def sharpness(slope: float, fan: float, width: float) -> float:
        return _sharpness((across - slope * along) / (1 + fan * along), width)

    slope = fan = 0.0
    for reach, width in ((1, size / 300), (0.15, size / 700), (0.04, size / 1200)):
        grid = np.linspace(-reach, reach, 17 if reach == 1 else 9)
        tries = [(slope + a * 0.07, fan + b * 0.25 / size) for a in grid for b in grid]
        slope, fan = max(tries, key=lambda pair: sharpness(pair[0], pair[1], width))
    # Prose has no columns, and a few short lines show no tilt.
    gains = sharpness(slope, fan, size / 700) > 1.03 * sharpness(0, 0, size / 700)
    return (slope, fan) if gains else (0, 0)


def _best(score: Callable[[float], float], middle: float, reach: float, steps: int) -> float:
    rough = max(np.linspace(middle - reach, middle + reach, steps), key=score)
    return float(max(rough + np.linspace(-2, 2, 21) * reach / steps, key=score))


def _sharpness(places: Any, width: float) -> float:
    """How abruptly the amount of ink changes from one strip of this width to the next."""
    counts = np.bincount(((places - places.min()) * (2 / width)).astype(np.intp) + 2)
    strips = np.convolve(counts, (1, 1, 0, -1, -1))
    return float(strips @ strips)
