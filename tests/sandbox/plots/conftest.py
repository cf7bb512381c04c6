import io
import math

import msgspec
import pytest
from PIL import Image

from desktop_agent_sandbox.protocol.plots import Plot

DATA = """
import seaborn as sns, altair as alt, plotly.express as px, plotly.graph_objects as go
areas = pd.Index(["N", "S"], name="Area")
wide = pd.DataFrame({"Tea": [1000.1, 20.2], "Cake": [300.03, 400.4]}, areas)
long = wide.reset_index().melt("Area", var_name="Item", value_name="Net")
days = pd.to_datetime(["2025-01-31", "2025-02-28", "2025-03-31"])
"""


class Drawn:
    def __init__(self, chart):
        self.chart = chart
        self.plot = msgspec.json.decode(chart.plot, type=Plot)
        self.series = self.plot.series

    @property
    def marks(self):
        """Each mark's panel, series and label, without those that are empty, and its value."""
        found = [
            ((*filter(None, (each.panel, each.name)), label), value)
            for each in self.series
            for label, value in zip(each.labels, each.values, strict=True)
        ]
        assert len(dict(found)) == len(found), found
        return {key if len(key) > 1 else key[0]: value for key, value in found}

    def misplaced(self):
        """The marks at whose place the picture is blank."""
        image = Image.open(io.BytesIO(self.chart.png)).convert("RGB")

        def is_inked(shape):
            if len(shape) == 6:
                x, y, inner, outer, start, end = shape
                radius, angle = (inner + 3 * outer) / 4, math.radians((start + 2 * end) / 3)
                shape = (x + radius * math.cos(angle), y - radius * math.sin(angle))
            elif len(shape) == 4:
                shape = ((3 * shape[0] + shape[2]) / 4, (3 * shape[1] + shape[3]) / 4)
            x, y = map(int, shape)
            near = image.crop((x - 3, y - 3, x + 4, y + 4)).getcolors()
            return any(max(pixel) - min(pixel) > 25 for _, pixel in near)

        return [
            (each.name, label)
            for each in self.series
            for label, value, shape in zip(each.labels, each.values, each.shapes, strict=True)
            if value and not (shape and is_inked(shape))
        ]


@pytest.fixture
def draw(box):
    def draw(code):
        output = box.ok(DATA + code)
        [chart] = output.displays
        return Drawn(chart)

    return draw
