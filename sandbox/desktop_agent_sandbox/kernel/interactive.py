"""Catches each Altair chart and Plotly figure once, whether code shows it, saves it or does both.

The host gets the chart's description as JSON, and makes the page itself.
"""

import functools
import json
import re
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources import files
from typing import Any, NoReturn

from desktop_agent_sandbox.kernel import style, vega_fonts
from desktop_agent_sandbox.kernel.charts import (
    MAX_CHARTS,
    MAX_SIDE_PIXELS,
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
    png: bytes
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
            (each.place, ChartData(each.png, each.title, tuple(each.paths), spec))
            for spec, each in caught.items()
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
    def show_and_refuse(fig: Any, *args: Any, **options: Any) -> NoReturn:
        gallery.add(fig)
        raise RuntimeError(
            "Plotly needs a browser to make a picture, and there is none. The figure is shown. "
            "Save it with write_html, or draw it with matplotlib or altair."
        )

    pictures.write_image = pictures.to_image = show_and_refuse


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
    described = json.loads(spec.json)
    if spec.library == "vega":
        return _Caught(_picture(spec.json), _title(described))
    if any(MAPS.fullmatch(trace.get("type", "")) for trace in described["data"]):
        print("A Plotly map needs the internet for its background, so this one will lack it.")
    return _Caught(b"", re.sub(r"<[^>]*>", "", _title(described["layout"]).replace("<br>", " ")))


def _title(holder: dict[str, Any]) -> str:
    titles = (each.get("title") for each in (holder, *holder.get("layer", ())))
    title: Any = next(filter(None, titles), "")
    text = title.get("text", "") if isinstance(title, dict) else title
    return " ".join(map(str, text)) if isinstance(text, list) else str(text)


def _picture(spec: str) -> bytes:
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
    return bytes(converter.svg_to_png(svg, scale))


def _vega_lite() -> str:
    return str(import_module("altair").SCHEMA_VERSION.rpartition(".")[0])
