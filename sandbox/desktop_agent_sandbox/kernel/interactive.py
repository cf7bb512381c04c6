"""Catches each Altair chart and Plotly figure once, whether code shows it, saves it or does both.

The host gets the chart's description as JSON, and makes the page itself.
"""

import functools
import io
import json
import os
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from typing import Any

from desktop_agent_sandbox.kernel import style, vega_fonts
from desktop_agent_sandbox.kernel.charts import (
    DOTS_PER_INCH,
    MAX_CHARTS,
    MAX_SIDE_PIXELS,
    Drawing,
    album,
    next_place,
    path_in_folder,
)
from desktop_agent_sandbox.protocol.steps import ChartData, ChartLibrary, ChartSpec

MAX_ROWS = 100_000
MAX_SPEC_BYTES_IN_A_STEP = 40 << 20
# Plotly fetches their outlines and tiles when it draws them.
MAPS = re.compile(r"choropleth.*|scattergeo|.*map(box)?(?<!heatmap)(?<!treemap)")


@dataclass
class _Caught:
    drawing: Drawing
    title: str
    place: int = field(default_factory=next_place)
    paths: dict[str, None] = field(default_factory=dict)


class Gallery:
    """The interactive charts of the step that is running."""

    def __init__(self) -> None:
        self.left_out = 0
        self._caught: dict[ChartSpec, _Caught] = {}

    def add(self, chart: Any, saved_as: object = None) -> None:
        spec = (
            _altair_spec(chart) if _is_a(chart, "altair", "TopLevelMixin") else _plotly_spec(chart)
        )
        if spec not in self._caught:
            used = sum(len(each.json) for each in self._caught)
            if len(spec.json) > MAX_SPEC_BYTES_IN_A_STEP:
                raise ValueError(
                    "This chart holds too much data to show. Group or sample it first."
                )
            if len(self._caught) >= MAX_CHARTS or used + len(spec.json) > MAX_SPEC_BYTES_IN_A_STEP:
                self.left_out += 1
                return
            self._caught[spec] = _catch(spec)
        if path := path_in_folder(saved_as):
            self._caught[spec].paths[path] = None

    def turn_page(self) -> list[tuple[int, ChartData]]:
        caught, self._caught, self.left_out = self._caught, {}, 0
        return [
            (c.place, ChartData(c.drawing.png, c.title, tuple(c.paths), spec, plot=c.drawing.plot))
            for spec, c in caught.items()
        ]


gallery = Gallery()


def is_interactive(value: object) -> bool:
    return _is_a(value, "altair", "TopLevelMixin") or _is_a(value, "plotly", "BaseFigure")


def chart_script(library: ChartLibrary) -> bytes:
    """The JavaScript that draws that library's charts."""
    if library == "plotly":
        return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    return str(import_module("vl_convert").javascript_bundle(vl_version=_vega_lite())).encode()


def follow_altair(altair: Any) -> None:
    save = altair.TopLevelMixin.save

    @functools.wraps(save)
    def save_and_show(chart: Any, fp: Any, *args: Any, **options: Any) -> None:
        # Left alone, the page would fetch its scripts from the internet.
        if str(fp).endswith(".html"):
            options["inline"] = True
        save(chart, fp, *args, **options)
        gallery.add(chart, fp)

    altair.TopLevelMixin.save = save_and_show
    altair.TopLevelMixin.show = altair.TopLevelMixin.display = _show
    altair.data_transformers.enable("default", max_rows=MAX_ROWS)
    altair.theme.register("desktop-agent", enable=True)(lambda: {"config": style.VEGA_STYLE})


def follow_plotly_show(renderers: Any) -> None:
    renderers.show = _show


def follow_plotly_pages(pages: Any) -> None:
    write = pages.write_html

    @functools.wraps(write)
    def write_and_show(fig: Any, file: Any, *args: Any, **options: Any) -> None:
        # Left alone, the page has a button that uploads the data.
        config = {"showSendToCloud": False, **(options.get("config") or {})}
        write(
            fig,
            file,
            *args,
            **options | {"auto_open": False} | ({} if args else {"config": config}),
        )
        gallery.add(fig, file)

    pages.write_html = write_and_show


def follow_plotly_pictures(pictures: Any) -> None:
    def to_image(fig: Any, format: str | None = None, *args: Any, **options: Any) -> bytes:
        gallery.add(fig)
        if (figure := _as_matplotlib(_plotly_spec(fig))) is None:
            raise RuntimeError(
                "Plotly needs a browser to make a picture of this kind of figure, and there is "
                "none. The figure is shown. Save it with write_html, or draw it with matplotlib "
                "or altair."
            )
        with album.looking_away():
            figure.savefig(picture := io.BytesIO(), format=format or "png", dpi=DOTS_PER_INCH)
        return picture.getvalue()

    def write_image(
        fig: Any, file: Any, format: str | None = None, *args: Any, **options: Any
    ) -> None:
        if isinstance(file, str | os.PathLike):
            Path(file).write_bytes(to_image(fig, format or Path(file).suffix[1:]))
            gallery.add(fig, file)
        else:
            file.write(to_image(fig, format))

    pictures.to_image, pictures.write_image = to_image, write_image


def _show(fig: Any, *args: Any, **options: Any) -> None:
    gallery.add(fig)


def _is_a(value: object, library: str, name: str) -> bool:
    return any(
        kind.__name__ == name and kind.__module__.startswith(f"{library}.")
        for kind in type(value).__mro__
    )


def _altair_spec(chart: Any) -> ChartSpec:
    with import_module("altair").data_transformers.enable("default", max_rows=MAX_ROWS):
        return ChartSpec("vega", json.dumps(chart.to_dict()))


def _plotly_spec(figure: Any) -> ChartSpec:
    if isinstance(figure, dict):
        figure = import_module("plotly.graph_objects").Figure(figure)
    return ChartSpec("plotly", figure.to_json())


def _catch(spec: ChartSpec) -> _Caught:
    if spec.library == "vega":
        return _Caught(_vega_drawing(spec.json), _title(json.loads(spec.json)))
    from desktop_agent_sandbox.plots.plotly.traces import decoded, listed, plain
    from desktop_agent_sandbox.plots.series import as_json

    described, drawing = decoded(spec.json), Drawing()
    if any(MAPS.fullmatch(trace.get("type", "")) for trace in described["data"]):
        print("A Plotly map needs the internet for its background, so this one will lack it.")
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        drawing = Drawing(plot=as_json(listed(described["data"])))
        if figure := _as_matplotlib(spec):
            drawing = album.render(figure)
    return _Caught(drawing, plain(described["layout"].get("title")))


def _as_matplotlib(spec: ChartSpec) -> Any:
    """None for a Plotly figure that only its own page can draw."""
    from desktop_agent_sandbox.plots.plotly.figure import drawn
    from desktop_agent_sandbox.plots.plotly.traces import decoded

    # A figure can be put together in more ways than are known here.
    with suppress(Exception), album.looking_away():
        return drawn(decoded(spec.json))
    return None


def _title(holder: dict[str, Any]) -> str:
    titles = (each.get("title") for each in (holder, *holder.get("layer", ())))
    title: Any = next(filter(None, titles), "")
    text = title.get("text", "") if isinstance(title, dict) else title
    return " ".join(map(str, text)) if isinstance(text, list) else str(text)


def _vega_drawing(spec: str) -> Drawing:
    from desktop_agent_sandbox.plots.vega import read_vega

    converter = import_module("vl_convert")
    try:
        svg = converter.vegalite_to_svg(spec, _vega_lite(), allowed_base_urls=[])
    except ValueError as error:
        if "External data url" in str(error):
            raise ValueError(
                "Give the chart a DataFrame. It cannot read a file or a URL."
            ) from None
        # The rest is the JavaScript stack.
        raise ValueError(str(error).partition("\n    at ")[0]) from None
    svg = vega_fonts.outlined(svg)
    sides = re.findall(r' (?:width|height)="([\d.]+)"', svg.partition(">")[0])
    scale = min(2, MAX_SIDE_PIXELS / max([1.0, *map(float, sides)]))
    png = bytes(converter.svg_to_png(svg, scale))
    # The step must not fail for what cannot be read of its chart.
    with suppress(Exception):
        return Drawing(png, read_vega(converter, spec, _vega_lite(), svg, scale))
    return Drawing(png)


def _vega_lite() -> str:
    return str(import_module("altair").SCHEMA_VERSION.rpartition(".")[0])
