"""What the model is told that it can use."""

import os
import platform
import sys
from contextlib import suppress

from desktop_agent_sandbox.javascript.running import find_node
from desktop_agent_sandbox.protocol.layout import PACKAGES
from desktop_agent_sandbox.protocol.messages import Platform
from desktop_agent_sandbox.protocol.steps import Environment

OFFERED = (
    "pandas",
    "numpy",
    "matplotlib",
    "seaborn",
    "altair",
    "plotly",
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
    "chardet",
)
# paper-xlsx is this version of openpyxl with additions. Counting it as installed keeps a package
# that needs openpyxl from bringing it along, which would stop both from being imported.
STOOD_IN_FOR = {"openpyxl": "3.1.5"}
SYSTEMS = {"win32": "Windows", "darwin": "macOS"}


def describe_platform() -> Platform:
    python = "{}.{}.{}".format(*sys.version_info)
    if sys.platform == "win32":
        # The processor's own name would be wrong for an x64 Python on an ARM computer.
        machine = "aarch64" if "ARM64" in sys.version else "x86_64"
        return Platform(python, machine, 0, _installed(), "windows")
    if sys.platform == "darwin":
        machine = platform.machine().replace("arm64", "aarch64")
        return Platform(python, machine, 0, _installed(), "macos")
    glibc_minor = (platform.libc_ver()[1] or "2.17").split(".")[1]
    return Platform(python, platform.machine(), int(glibc_minor), _installed())


def _installed() -> dict[str, str]:
    # From the folders' names, which is a hundred times quicker than importlib.metadata.
    return STOOD_IN_FOR | dict(
        entry.removesuffix(".dist-info").lower().split("-", 1)
        for entry in os.listdir(PACKAGES)
        if entry.endswith(".dist-info")
    )


def describe_environment() -> Environment:
    installed, system = _installed(), SYSTEMS.get(sys.platform, "Linux")
    with suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    node = find_node()
    return Environment(
        system=system,
        python=platform.python_version(),
        packages={name: installed[name.replace("-", "_")] for name in OFFERED},
        node=node.version if node else "",
        bash=sys.platform != "win32",
    )
