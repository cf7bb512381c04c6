"""What the sandbox gives a step, for an export that runs without it.

The app never imports this file. Exports carry it as the top of their `carried` package.
"""

import os
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

# As in the sandbox, code may import the folder's own modules.
sys.path.append(os.getcwd())


def display(*values: Any, **place: Any) -> None:
    for value in values:
        if type(value).__name__ in ("DataFrame", "Series"):
            print(value.to_string(max_rows=60, float_format=lambda number: f"{number:.15g}"))
        elif value is not None:
            print(value)


def shell(script: str) -> None:
    # Through a pipe, because a notebook shows only what Python prints.
    done = subprocess.run(["bash", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(done.stdout.decode(errors="replace"), end="")
    done.check_returncode()


def ipython(code: str, variables: dict[str, Any]) -> None:
    """Run code that has magics or shell escapes in it."""
    session = import_module("IPython.core.interactiveshell").InteractiveShell
    session.instance(user_ns=variables).push({"exit": sys.exit, "quit": sys.exit})
    session.instance().run_cell(code).raise_error()


def prepare_charts(in_notebook: bool) -> None:
    matplotlib = import_module("matplotlib")
    if in_notebook:
        # Jupyter's way of drawing applies settings of its own when the first figure is made.
        pyplot = import_module("matplotlib.pyplot")
        pyplot.close(pyplot.figure())
    else:
        matplotlib.use("agg")
        vars(import_module("matplotlib.pyplot"))["show"] = lambda *args, **options: save_charts()
    style = import_module(f"{__name__}.kernel.style")
    style.apply_style(matplotlib)
    style.group_thousands(import_module("matplotlib.ticker"))
    style.add_fallback_fonts(import_module("matplotlib.font_manager"))
    if find_spec("vl_convert"):
        import_module(f"{__name__}.kernel.vega_fonts").add_vega_fonts(import_module("vl_convert"))


def save_charts() -> None:
    """End a step's charts. They are saved away from the folder, which gets only what code saves."""
    pyplot = import_module("matplotlib.pyplot")
    for number in pyplot.get_fignums():
        file = _chart_folder() / f"chart {len(os.listdir(_chart_folder())) + 1}.png"
        pyplot.figure(number).savefig(file)
        print(f"Chart: {file}")
    pyplot.close("all")


@cache
def _chart_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="charts-"))
