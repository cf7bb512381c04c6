"""The child process in which llama.cpp serves one model.

It reads an `Order` from standard input, writes its address to standard output, and lives until
standard input closes, which the system sees to however the app ends. The library has no way to
stop a server, and a bad model file can crash it, so it is never loaded into the app itself.
"""

import os
import threading
import time
from typing import Any, BinaryIO, NoReturn

import msgspec
from msgspec import Struct

WARNINGS_AND_ERRORS = 2
KEPT_PROMPTS_MIB = 512
BATCH_TOKENS = 128


class Order(Struct, frozen=True):
    file: str
    context_tokens: int
    key: str
    # The folder in which it can save what it has read.
    kept: str


def serve() -> NoReturn:
    # By number, because a windowed build has no sys.stdin or sys.stdout.
    with open(0, "rb") as orders, open(os.dup(1), "wb", buffering=0) as answers:
        os.dup2(2, 1)
        order = msgspec.json.decode(orders.readline(), type=Order)
        watcher = threading.Thread(target=_end_with_app, args=(orders,), daemon=True)
        watcher.start()
        try:
            server = _start(order)
        except Exception as error:
            # llama.cpp writes the cause from a thread of its own.
            time.sleep(0.2)
            os.write(2, f"\n{error}\n".encode(errors="replace"))
            os._exit(1)
        answers.write(f"{server.listening_address}\n".encode())
        watcher.join()
    os._exit(0)


def _end_with_app(orders: BinaryIO) -> None:
    orders.read()
    os._exit(0)


def _start(order: Order) -> Any:
    # On a busy computer, threads that spin while they wait keep the one that they wait for from
    # running. OpenMP's own figure is a hundred times this.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = order.file
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [order.key]
    params.ui = params.endpoint_slots = False
    params.n_ctx = order.context_tokens
    # One slot keeps the last request's tokens, so each step pays only for what is new.
    params.n_parallel, params.cache_prompt = 1, True
    # A prompt that another displaces is kept too, so a folder's description is read only once.
    params.cache_ram_mib = KEPT_PROMPTS_MIB
    params.slot_save_path = os.path.join(order.kept, "")
    # It reports its progress, and notices Stop, only between batches.
    params.n_batch = params.n_ubatch = BATCH_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = _cores()
    params.warmup = False
    params.verbosity = WARNINGS_AND_ERRORS
    return xllamacpp.Server(params)


def _cores() -> int:
    """The number of physical cores, as two threads on one core slow llama.cpp down."""
    import psutil

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(filter(None, (psutil.cpu_count(logical=False), allowed)), default=1)
