"""Drawing a chart again from its data, as bars, lines, points or pies."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from msgspec.structs import replace
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from desktop_agent.history.cell_text import formatter, percentage
from desktop_agent.history.charts import ChartLook
from desktop_agent_sandbox.protocol.plots import AXIS, COLOURS, INK, RULE, Series, Shape
from desktop_agent_sandbox.protocol.tables import Cell, Column
from desktop_agent_ui.charts.canvas import LINE, Canvas
from desktop_agent_ui.charts.data import by_panel, distinct_names, label_text, labels_in, name_of
from desktop_agent_ui.charts.picture import wedge_path
from desktop_agent_ui.charts.scales import Labels, Values

WIDTH, MARGIN, TITLE = 720, 16, 32
LONGEST_LABEL, MOST_NUMBERED = 170, 24


def size_for(series: Sequence[Series], title: str) -> QSize:
    panels = _panels(series)
    height = 360 if len(panels) == 1 else 270
    if len(panels) == 1 and _lies_flat(panels[0]):
        height = min(max(24 * max(len(each.labels) for each in series) + 70, 220), 900)
    rows = -(-len(panels) // 2)
    return QSize(WIDTH, rows * height + 2 * MARGIN + TITLE * bool(title))


def paint(painter: QPainter, series: Sequence[Series], look: ChartLook, title: str) -> list[Series]:
    """Gives the series, with the shapes that their marks now have."""
    canvas, panels, size = Canvas(painter), _panels(series), size_for(series, title)
    painter.fillRect(0, 0, size.width(), size.height(), QColor("white"))
    canvas.write(title, MARGIN, MARGIN + 9, WIDTH - 2 * MARGIN, colour=INK, size=16, bold=True)
    top, columns = MARGIN + TITLE * bool(title), min(2, len(panels))
    width = (WIDTH - MARGIN) / columns
    height = (size.height() - top - MARGIN) / -(-len(panels) // 2)
    labels = dict.fromkeys(label for each in series for label in each.labels)
    hues = {label: COLOURS[at % len(COLOURS)] for at, label in enumerate(labels)}
    drawn: list[Series] = []
    for at, panel in enumerate(panels):
        row, column = divmod(at, columns)
        area = QRectF(MARGIN + column * width, top + row * height, width - MARGIN, height - 4)
        is_pie = panel[0].kind == "wedge"
        if len(panels) > 1:
            words = (panel[0].panel, name_of(panel[0]) if is_pie else "")
            heading = " · ".join(dict.fromkeys(filter(None, words)))
            canvas.write(heading, area.left(), area.top() + 8, area.width(), colour=INK, bold=True)
            area.adjust(0, LINE + 4, 0, 0)
        drawn += (
            [_pie(canvas, panel[0], area, hues)]
            if is_pie
            else _Axes(canvas, panel, look, area).draw()
        )
    return drawn


def _panels(series: Sequence[Series]) -> list[list[Series]]:
    """Each pie is a panel of its own."""
    return [
        part
        for panel in by_panel(series)
        for part in ([[each] for each in panel] if panel[0].kind == "wedge" else [panel])
    ]


def _lies_flat(panel: Sequence[Series]) -> bool:
    return all(each.horizontal and each.kind in ("bar", "point") for each in panel)


def _pie(canvas: Canvas, series: Series, area: QRectF, hues: dict[Cell, str]) -> Series:
    total = sum(filter(None, series.values)) or 1
    radius = min(area.height() / 2, area.width() / 4) - 4
    x, y = area.left() + area.width() / 4, area.center().y()
    shapes: list[Shape] = []
    end, step = 90.0, min(LINE + 2, area.height() / len(series.labels))
    for at, (label, value) in enumerate(zip(series.labels, series.values, strict=True)):
        share = (value or 0) / total
        shapes.append((x, y, 0, radius, end - 360 * share, end))
        end -= 360 * share
        canvas.painter.setPen(QPen(QColor("white"), 1.5))
        canvas.painter.setBrush(QColor(hues[label]))
        canvas.painter.drawPath(wedge_path(shapes[-1]))
        left, level = area.center().x() + 12, y + (at + 0.5 - len(series.labels) / 2) * step
        canvas.painter.fillRect(QRectF(left, level - 4, 8, 8), QColor(hues[label]))
        size, room = min(12, int(step)), area.right() - left - 62
        canvas.write(percentage(share), left + 54, level, 50, 1, size=size)
        canvas.write(label_text(label), left + 62, level, room, colour=INK, size=size)
    return replace(series, shapes=shapes)


class _Axes:
    """One panel of bars, lines and points. A second axis of values stands on the right."""

    def __init__(self, canvas: Canvas, panel: list[Series], look: ChartLook, area: QRectF) -> None:
        self._canvas, self._panel, self._area = canvas, panel, area
        self._is_flat = _lies_flat(panel) and len({each.axis for each in panel}) == 1
        self._bars = [each for each in panel if each.kind == "bar"]
        self._labels = Labels(
            labels_in(panel, look), panel[0].dated, in_slots=bool(self._bars or look.order)
        )
        self._spans = list(self._stack())
        self._scales = {axis: self._scale(axis) for axis in dict.fromkeys(s.axis for s in panel)}

    def draw(self) -> list[Series]:
        if len(self._panel) > 1:
            sides = ["" if s.axis == self._panel[0].axis else " (right)" for s in self._panel]
            names = map(str.__add__, distinct_names(self._panel), sides)
            entries = list(zip(names, (each.colour for each in self._panel), strict=True))
            self._area.adjust(0, self._canvas.legend(entries, self._area), 0, 0)
        if self._is_flat:
            self._frame_flat()
        else:
            self._frame_upright()
        drawn = []
        # Lines go over bars.
        for each, spans in sorted(
            zip(self._panel, self._spans, strict=True), key=lambda p: p[0].kind
        ):
            draw = self._draw_bars if each.kind == "bar" else self._draw_points
            drawn.append(replace(each, shapes=draw(each, spans)))
        return drawn

    def _stack(self) -> Iterator[list[tuple[float, float] | None]]:
        """For each series, the values at which its marks begin and end."""
        tops: dict[tuple[int, Cell, bool], float] = defaultdict(float)
        for each in self._panel:
            spans: list[tuple[float, float] | None] = []
            for label, value in zip(each.labels, each.values, strict=True):
                base, pile = 0.0, (each.axis, label, (value or 0) < 0)
                if each.kind == "bar" and each.stacked:
                    base, tops[pile] = tops[pile], tops[pile] + (value or 0)
                spans.append(None if value is None else (base, base + value))
            yield spans

    def _scale(self, axis: int) -> Values:
        own = [pair for pair in zip(self._panel, self._spans, strict=True) if pair[0].axis == axis]
        ends = [span[1] for _, spans in own for span in spans if span]
        has_bars = any(each.kind == "bar" for each, _ in own)
        return Values(ends, has_bars, all(each.logarithmic and not each.stacked for each, _ in own))

    def _point(self, along: float, up: float) -> QPointF:
        """Of a place among the labels and one among the values."""
        area = self._area
        x, y = (up, along) if self._is_flat else (along, 1 - up)
        return QPointF(area.left() + x * area.width(), area.top() + y * area.height())

    def _rule(self, up: float, colour: str) -> None:
        self._canvas.painter.setPen(QPen(QColor(colour), 1))
        self._canvas.painter.drawLine(QLineF(self._point(0, up), self._point(1, up)))

    def _frame_flat(self) -> None:
        canvas, area, first = self._canvas, self._area, self._panel[0]
        scale, ticks = self._scales[first.axis], self._labels.ticks
        room = min(max(canvas.width(text) for _, text in ticks), LONGEST_LABEL, area.width() / 3)
        area.adjust(
            room + 10, 0, -min(64, area.width() / 8), -LINE * (2 if first.value_name else 1)
        )
        canvas.write(first.value_name, area.center().x(), area.bottom() + 30, area.width(), 0.5)
        named = scale.named(first.whole)
        widest = max(canvas.width(text) for _, text in named)
        for up, text in _thinned(named, (widest + 8) / area.width()):
            self._rule(up, RULE)
            canvas.write(text, self._point(1, up).x(), area.bottom() + 11, widest, 0.5)
        for along, text in _thinned(ticks, 13 / area.height()):
            canvas.write(text, area.left() - 8, self._point(along, 0).y(), room, 1)

    def _frame_upright(self) -> None:
        canvas, area, ticks = self._canvas, self._area, self._labels.ticks
        outer = QRectF(area)
        firsts = [next(each for each in self._panel if each.axis == axis) for axis in self._scales]
        named = [self._scales[each.axis].named(each.whole) for each in firsts]
        left, right, *_ = [
            max(canvas.width(text) for _, text in own) + 10 + LINE * bool(each.value_name)
            for each, own in zip(firsts, named, strict=True)
        ] + [8]
        area.adjust(left, 6, -right, 0)
        widest = min(max(canvas.width(text) for _, text in ticks), LONGEST_LABEL)
        level = _thinned(ticks, (widest + 10) / area.width())
        # Names slant so that each is shown. Dates and numbers can do with fewer.
        are_names = isinstance(firsts[0].labels[0], str) and not firsts[0].dated
        slants = len(level) < len(ticks) and (are_names or len(ticks) <= 14)
        widest = min(widest, 120) if slants else widest
        below = (widest * 0.65 if slants else 0) + LINE * (2 if firsts[0].label_name else 1)
        area.adjust(max(0, widest * 0.7 - left) * slants, 0, 0, -below)
        canvas.write(firsts[0].label_name, area.center().x(), outer.bottom() - 4, area.width(), 0.5)
        for along, text in _thinned(ticks, 17 / area.width()) if slants else level:
            x, y = self._point(along, 0).x(), area.bottom() + 11
            x = x if slants else min(x, outer.right() + 12 - canvas.width(text) / 2)
            canvas.write(text, x, y, widest, 1 if slants else 0.5, angle=-40 * slants)
        for side, (each, own) in enumerate(zip(firsts, named, strict=True)):
            x = outer.right() - 6 if side else outer.left() + 6
            canvas.write(each.value_name, x, area.center().y(), area.height(), 0.5, angle=-90)
            for up, text in own:
                point = self._point(side, up)
                canvas.write(text, point.x() + (6 if side else -6), point.y(), 200, 1 - side)
                if not side:
                    self._rule(up, RULE)

    def _draw_bars(self, series: Series, spans: list[tuple[float, float] | None]) -> list[Shape]:
        scale, canvas = self._scales[series.axis], self._canvas
        apart = [each for each in self._bars if not each.stacked or each is self._bars[0]]
        turn = next((at for at, each in enumerate(apart) if each is series), 0)
        breadth = self._labels.slot * 0.76 / len(apart)
        show = formatter(Column(series.value_name, "number"), series.values)
        texts = [show(value) for value in series.values[:MOST_NUMBERED]]
        fits = max(map(canvas.width, texts)) < self._labels.slot * self._area.width()
        is_numbered = len(self._panel) == 1 and len(spans) <= MOST_NUMBERED and not series.whole
        shapes: list[Shape] = []
        for at, (label, span) in enumerate(zip(series.labels, spans, strict=True)):
            if span is None:
                shapes.append(())
                continue
            start = self._labels.places[label] + (turn - len(apart) / 2) * breadth
            low, high = map(scale.place, span)
            bar = QRectF(self._point(start, low), self._point(start + breadth, high)).normalized()
            canvas.painter.fillRect(bar, QColor(series.colour))
            shapes.append((bar.left(), bar.top(), bar.right(), bar.bottom()))
            if is_numbered and self._is_flat:
                canvas.write(texts[at], bar.right() + 5, bar.center().y(), 200, colour=INK, size=11)
            elif is_numbered and fits:
                canvas.write(
                    texts[at], bar.center().x(), bar.top() - 8, 200, 0.5, colour=INK, size=11
                )
        self._rule(scale.place(0), AXIS)
        return shapes

    def _draw_points(self, series: Series, spans: list[tuple[float, float] | None]) -> list[Shape]:
        painter, scale, colour = (
            self._canvas.painter,
            self._scales[series.axis],
            QColor(series.colour),
        )
        points = [
            self._point(self._labels.places[label], scale.place(span[1])) if span else None
            for label, span in zip(series.labels, spans, strict=True)
        ]
        painter.setBrush(colour)
        # A blank value breaks the line.
        for _, run in groupby(points, lambda point: point is None):
            known = [point for point in run if point is not None]
            if series.kind == "line":
                painter.setPen(QPen(colour, 2.2, c=Qt.PenCapStyle.RoundCap))
                painter.drawLines([QLineF(*pair) for pair in pairwise(known)])
            painter.setPen(Qt.PenStyle.NoPen)
            for point in (
                known if series.kind == "point" or len(points) <= 40 or len(known) == 1 else ()
            ):
                painter.drawEllipse(point, 3.2, 3.2)
        return [() if point is None else (point.x(), point.y()) for point in points]


def _thinned(ticks: list[tuple[float, str]], gap: float) -> list[tuple[float, str]]:
    """As many as can be `gap` apart."""
    kept, last = [], -math.inf
    for tick in ticks:
        if tick[0] - last >= gap:
            kept.append(tick)
            last = tick[0]
    return kept
