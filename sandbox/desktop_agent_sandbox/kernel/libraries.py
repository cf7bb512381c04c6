"""The libraries that code finds ready, and the settings that each gets when first imported."""

import functools
import gc
import itertools
import os
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from wrapt import register_post_import_hook

from desktop_agent_sandbox.formulas.guards import GUARDS
from desktop_agent_sandbox.kernel import charts, interactive, style, vega_fonts
from desktop_agent_sandbox.kernel.network import is_online
from desktop_agent_sandbox.kernel.values import MAX_TEXT_COLUMNS, plain_number
from desktop_agent_sandbox.plots import notes
from desktop_agent_sandbox.protocol.layout import FOLDER, FONT_LIST, PACKAGES, SPILL
from desktop_agent_sandbox.workbook.hooks import HOOKS
from desktop_agent_sandbox.workbook.values_only import READERS

TABLES = "desktop_agent_sandbox.tables"
# In small stages, as a step may have to wait for one.
PRELOADED = (
    "numpy",
    "pyarrow",
    "pyarrow.compute",
    "pandas",
    TABLES,
    "matplotlib",
    "matplotlib.figure",
    "matplotlib.pyplot",
    "matplotlib.backends.backend_agg",
)
MODULES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
FUNCTIONS = {
    "read_table": TABLES,
    "read_text": f"{TABLES}.text_reading",
    "read_sql": "desktop_agent_sandbox.queries.reading",
    "write_table": TABLES,
    "update_table": f"{TABLES}.updating",
    "write_pdf": "desktop_agent_sandbox.documents.printing",
    # For saved scripts, which are all Python.
    "run_sql": "desktop_agent_sandbox.sql.running",
    "run_javascript": "desktop_agent_sandbox.javascript.running",
}
# Each thread holds buffers of a CSV file that cannot be spilled.
DUCKDB_THREAD_BYTES = 600 << 20


def load(name: str) -> ModuleType:
    with importing():
        return import_module(name)


@contextmanager
def importing() -> Iterator[None]:
    """Turns the collector off: it would search a library's objects again and again, in vain."""
    if not gc.isenabled():
        yield
        return
    known = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > known:
            gc.freeze()
        gc.enable()


def provide(words: set[str], namespace: dict[str, Any]) -> None:
    """Import what code with these words may need now, where Stop cannot leave it half done."""
    for name in words & {"numpy", "pandas", "matplotlib"}:
        load(name)
    for name in words & MODULES.keys() - namespace.keys():
        namespace[name] = load(MODULES[name])
    for name in words & FUNCTIONS.keys() - namespace.keys():
        namespace[name] = getattr(load(FUNCTIONS[name]), name)


def offer_own_modules(imported: set[str]) -> None:
    """The folder joins the path only when code asks for a module in it, and then comes last."""
    if FOLDER not in sys.path and any(
        name not in sys.modules
        and any(os.path.exists(f"{FOLDER}/{name}{ending}") for ending in (".py", ""))
        and find_spec(name) is None
        for name in imported
    ):
        sys.path.append(FOLDER)


def configure_on_import() -> None:
    # News of a library's later versions is of no use here, and an analyst takes it for a fault.
    warnings.filterwarnings("ignore", category=DeprecationWarning)
    # A copy, since matplotlib takes only a cache that it may write.
    with suppress(OSError):
        shutil.copytree(f"{PACKAGES}/{FONT_LIST}", os.environ["MPLCONFIGDIR"])
    hooks: dict[str, Callable[[ModuleType], None]] = {
        "numpy": _configure_numpy,
        "pandas": _configure_pandas,
        "pandas.plotting._matplotlib.core": style.level_bar_labels,
        "duckdb": _configure_duckdb,
        "matplotlib": style.apply_style,
        "matplotlib.font_manager": style.add_fallback_fonts,
        "matplotlib.ticker": style.group_thousands,
        "matplotlib.figure": charts.follow_figures,
        "matplotlib.pyplot": charts.replace_show,
        "altair": interactive.follow_altair,
        "vl_convert": vega_fonts.add_vega_fonts,
        "plotly.io._renderers": interactive.follow_plotly_show,
        "plotly.io._html": interactive.follow_plotly_pages,
        "plotly.io._kaleido": interactive.follow_plotly_pictures,
    }
    for name, hook in (
        *hooks.items(),
        *notes.HOOKS.items(),
        *GUARDS.items(),
        *READERS.items(),
        *HOOKS.items(),
    ):
        register_post_import_hook(hook, name)


def _configure_numpy(numpy: ModuleType) -> None:
    # The older style prints 1.5 where the newer prints np.float64(1.5).
    numpy.set_printoptions(legacy="1.25", linewidth=200, formatter={"float_kind": plain_number})


def _configure_pandas(pandas: ModuleType) -> None:
    display = pandas.options.display
    display.max_columns = MAX_TEXT_COLUMNS
    display.max_colwidth = 100
    display.max_seq_items = 200
    display.expand_frame_repr = False
    display.float_format = plain_number


def _configure_duckdb(duckdb: Any) -> None:
    """Limits DuckDB, which would take most of the memory and spill among the person's files."""
    connect, numbers = duckdb.connect, itertools.count()
    memory = int(os.environ["DESKTOP_AGENT_MEMORY_BYTES"]) * 3 // 5

    def fit(connection: Any, chosen: object = None) -> Any:
        settings = {
            "memory_limit": f"{memory}B",
            "threads": max(
                1, min(int(os.environ["OMP_NUM_THREADS"]), memory // DUCKDB_THREAD_BYTES)
            ),
            "temp_directory": f"{SPILL}/duckdb-{os.getpid()}-{next(numbers)}",
            "autoinstall_known_extensions": is_online(),
            "enable_progress_bar": "false",
        }
        for name, value in settings.items():
            if not (isinstance(chosen, dict) and name in chosen):
                # A database that is already open keeps some of its settings.
                with suppress(duckdb.Error):
                    connection.execute(f"SET {name} = ?", [str(value)])
        return connection

    @functools.wraps(connect)
    def fitted_connect(*args: Any, **options: Any) -> Any:
        return fit(connect(*args, **options), options.get("config"))

    fit(duckdb.default_connection())
    duckdb.connect = fitted_connect
