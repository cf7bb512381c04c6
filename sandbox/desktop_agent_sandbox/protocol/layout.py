"""Where things are inside the sandbox, and the limits that it starts with."""

from typing import NamedTuple

# The person's files, and the current directory of the code.
FOLDER = "/folder"
# On disk, for what is too large for memory and is no result.
SPILL = "/var/tmp"
# Holds this package.
SOURCE = "/opt/app"
PACKAGES = "/opt/packages"
# Among the packages: the list of fonts that matplotlib would otherwise make at every start.
FONT_LIST = "matplotlib-fonts"
# Among the packages too: what `compile_formulon.py` made.
COMPILED_FORMULON = "formulon/compiled.zlib"
# What the host adds while the sandbox runs. Read-only.
ADDED = "/opt/added"
ADDED_PACKAGES = f"{ADDED}/packages"
CERTIFICATES = f"{ADDED}/certificates.pem"
# The module that reads scans. The host adds it unasked, as `ocr.lock` pins it.
OCR = "rapidocr"
# The interpreter, where the system under the sandbox is the host's own.
PYTHON = "/opt/python"
# The host's Node.js, where it lies outside that system.
NODE = "/opt/node"


class Bounds(NamedTuple):
    memory_bytes: int
    processes: int
    disk_bytes: int
    # 1 if the sandbox is on the host's own network, and 0 if on one of its own.
    shares_network: int
