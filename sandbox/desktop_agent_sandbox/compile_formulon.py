"""Compiles formulon's WebAssembly once, which it would spend seconds on in every process.

Each engine runs this in the folder of the sandbox's libraries, as it installs them.
"""

import zlib
from pathlib import Path

import wasmtime

if __name__ == "__main__":
    module = wasmtime.Module.from_file(wasmtime.Engine(), "formulon/_wasm/formulon_capi.wasm")
    Path("formulon/compiled.zlib").write_bytes(zlib.compress(module.serialize()))
