"""Where things are inside the sandbox, and the limits that it starts with.

Each place has a usual path, by which the host, the model and saved scripts know it. The sandboxes
of Windows and macOS mount nothing, so there the guest is told where each place really is.
"""

import os
from collections.abc import Mapping
from typing import NamedTuple

PLACES_VARIABLE = "DESKTOP_AGENT_REAL_PATHS"
_SEPARATOR = "\x1f"
# The real path of each place, by its usual one. Empty on the host, and where places are mounted.
MOVED = dict(
    entry.split("=", 1) for entry in os.environ.get(PLACES_VARIABLE, "").split(_SEPARATOR) if entry
)


def as_variable(moved: Mapping[str, object]) -> str:
    return _SEPARATOR.join(f"{usual}={real}" for usual, real in moved.items())


def _placed(usual: str) -> str:
    return MOVED.get(usual, usual)


# The person's files, and the current directory of the code.
FOLDER = _placed("/folder")
# The code's home, and its temporary files.
TEMPORARY = _placed("/tmp")
# On disk, for what is too large for memory and is no result.
SPILL = _placed("/var/tmp")
# Where code leaves what it asks of the host.
DESK = _placed("/dev/shm/.packages")
# Holds this package.
SOURCE = _placed("/opt/app")
PACKAGES = _placed("/opt/packages")
# Among the packages: the list of fonts that matplotlib would otherwise make at every start.
FONT_LIST = "matplotlib-fonts"
# Among the packages too: what `compile_formulon.py` made.
COMPILED_FORMULON = "formulon/compiled.zlib"
# What the host adds while the sandbox runs. Read-only.
ADDED = _placed("/opt/added")
ADDED_PACKAGES = f"{ADDED}/packages"
CERTIFICATES = f"{ADDED}/certificates.pem"
# Holds a socket for each proxy on the host's loopback, named for its port in the sandbox.
PROXIES = f"{ADDED}/proxies"
# The module that reads scans. The host adds it unasked, as `ocr.lock` pins it.
OCR = "rapidocr"
# The interpreter, where the system under the sandbox is the host's own.
PYTHON = _placed("/opt/python")
# The host's Node.js, where it lies outside that system.
NODE = "/opt/node"
PYTHON_VARIABLES = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONNOUSERSITE": "1", "PYTHONUTF8": "1"}


def with_usual_paths(text: str) -> str:
    """Hide the real paths, which hold the person's name and are gone by a script's next run."""
    for usual, real in sorted(MOVED.items(), key=lambda pair: -len(pair[1])):
        # As Windows writes it, as Python quotes that, and as most libraries do.
        for slash in dict.fromkeys((os.sep, repr(os.sep)[1:-1], "/")):
            spelled = real.replace(os.sep, slash)
            text = text.replace(spelled + slash, f"{usual}/").replace(spelled, usual)
    return text


class Bounds(NamedTuple):
    memory_bytes: int
    processes: int
    disk_bytes: int
