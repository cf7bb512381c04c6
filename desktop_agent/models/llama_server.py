"""A model file, served on this computer for as long as something refers to it."""

import mmap
import os
import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO

import msgspec

from desktop_agent.cancel import Cancel
from desktop_agent.models.llama_process import Order
from desktop_agent.problems import Problem

# `cli.main` knows it too, and must not import this module to do so.
SERVE_FLAG = "--serve-model"
LESS_MEMORY = "Close other programs, set a smaller context size, or choose a smaller model."
# Loading may take this long, and a second more for each part of the file that a slow disk reads.
LOADING_SECONDS, SLOW_DISK_BYTES = 120.0, 20_000_000
# What llama.cpp says, what that means, and what to do.
FAULTS = (
    (
        r"libgomp.*cannot open",
        "the system library libgomp is missing",
        "Install the package libgomp1 (Debian, Ubuntu) or libgomp (Fedora).",
    ),
    (
        r"failed to allocate|out of memory|cannot allocate|bad_alloc|insufficient memory",
        "this computer has too little free memory",
        LESS_MEMORY,
    ),
    (
        r"unknown (model architecture|pre-tokenizer)|only supports up to version",
        "it is of a kind that this version does not know",
        "Update the app, or choose another model.",
    ),
    (
        r"not within the file bounds|corrupted|failed to read|invalid magic|end of file",
        "the file is damaged or incomplete",
        "Delete it and download it again.",
    ),
)
# Exit statuses.
KILLED, UNKNOWN_INSTRUCTION = -9, (-4, 0xC000001D)
GIVING_UP = b"load_model: failed to load model"
ERROR_LINE = re.compile(r"^[\d.]+ E +(.+)", re.M)


class LlamaServer:
    """The server of one model file. It starts loading at once, in a process of its own."""

    def __init__(self, file: Path, context_tokens: int, kept: Path) -> None:
        self.file = file
        self.kept = kept
        self.context_tokens = context_tokens
        self.key = secrets.token_urlsafe(32)
        # The instructions that it read last, and still holds.
        self.has_read: object = None
        self._began = time.monotonic()
        self._address = ""
        self._settled = threading.Event()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        self._process = _spawn(Order(str(file), context_tokens, self.key, str(kept)), self._log)
        self.stop = weakref.finalize(self, _stop, self._process, self._log)
        threading.Thread(target=self._read_address, name="model loading", daemon=True).start()

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    @property
    def is_loading(self) -> bool:
        return not self._settled.is_set()

    def address(self, cancel: Cancel) -> str:
        """Wait for the model to load. Stop leaves it loading, for the next run."""
        while not self._settled.wait(0.02):
            cancel.check()
            if self._has_given_up():
                # On Windows the library can then hang as it tidies up.
                self._process.kill()
            waited = time.monotonic() - self._began
            if waited > LOADING_SECONDS and waited > LOADING_SECONDS + self._reading_seconds():
                self.stop()
                cause = f"The model {self.file.name} has not loaded in {waited:.0f} s."
                raise Problem(cause, LESS_MEMORY)
        if not self._address:
            raise self._failure("cannot be loaded")
        return f"{self._address}/v1"

    def check_alive(self) -> None:
        """After a failed request: raise the reason, if it is that the process has ended."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.3)
            raise self._failure("has stopped")

    def _has_given_up(self) -> bool:
        # Reading would move the place at which the process writes. An empty file has no map.
        with suppress(ValueError), mmap.mmap(self._log.fileno(), 0, access=mmap.ACCESS_READ) as log:
            return log.find(GIVING_UP) >= 0
        return False

    def _reading_seconds(self) -> float:
        return self.file.stat().st_size / SLOW_DISK_BYTES

    def _read_address(self) -> None:
        assert self._process.stdout
        with self._process.stdout as answers:
            self._address = answers.readline().decode().strip()
        self._settled.set()

    def _failure(self, what: str) -> Problem:
        status = self._process.wait()
        start = f"The model {self.file.name} {what}"
        if self._log.closed:
            return Problem(f"{start}: it was closed.", "Try again.")
        self._log.seek(0)
        log = self._log.read().decode(errors="replace")
        for pattern, meaning, fix in FAULTS:
            if re.search(pattern, log, re.I):
                return Problem(f"{start}: {meaning}.", fix)
        if status in UNKNOWN_INSTRUCTION:
            return Problem(f"{start}: this processor is too old for it.", "Use a model server.")
        if status == KILLED and not self._has_given_up():
            return Problem(
                f"{start}: the system ended it, perhaps for lack of memory.", LESS_MEMORY
            )
        said = ERROR_LINE.findall(log) or log.strip().splitlines()[-1:] or [f"exit status {status}"]
        return Problem(f"{start}: {said[0][:300].rstrip('. ')}.", "Choose another model.")


def _spawn(order: Order, log: IO[bytes]) -> "subprocess.Popen[bytes]":
    # A frozen app is its own executable. -P keeps the current folder's files from being imported.
    module = [] if getattr(sys, "frozen", False) else ["-P", "-m", "desktop_agent"]
    process = subprocess.Popen(
        [sys.executable, *module, SERVE_FLAG],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log,
        # On Linux, huge pages make the weights quicker to load.
        env={"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", **os.environ},
        # Ctrl-C in a terminal is for the app, which then ends this process itself.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert process.stdin
    # Not on the command line, where every user of this computer could read the key.
    process.stdin.write(msgspec.json.encode(order) + b"\n")
    return process


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    assert process.stdin
    process.stdin.close()
    process.kill()
    process.wait()
    log.close()
