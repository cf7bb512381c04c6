"""What the model is told that it can use."""

import os
import platform
from contextlib import suppress

from desktop_agent_sandbox.protocol.layout import PACKAGES
from desktop_agent_sandbox.protocol.steps import Environment

OFFERED = (
    "pandas",
    "numpy",
    "matplotlib",
    "seaborn",
    "duckdb",
    "pyarrow",
    "scipy",
    "scikit-learn",
    "statsmodels",
    "openpyxl",
    "xlsxwriter",
    "python-calamine",
    "xlrd",
    "pdfplumber",
    "python-docx",
    "python-pptx",
    "pillow",
    "lxml",
    "charset-normalizer",
)


def describe_environment() -> Environment:
    # From the folders' names, which is a hundred times quicker than importlib.metadata.
    installed = dict(
        entry.removesuffix(".dist-info").lower().split("-", 1)
        for entry in os.listdir(PACKAGES)
        if entry.endswith(".dist-info")
    )
    system = "Linux"
    with suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return Environment(
        system=system,
        python=platform.python_version(),
        packages={name: installed[name.replace("-", "_")] for name in OFFERED},
    )
