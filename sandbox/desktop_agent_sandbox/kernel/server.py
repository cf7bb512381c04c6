"""Answers the supervisor's requests, and preloads libraries in the gaps between them."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from desktop_agent_sandbox import watch
from desktop_agent_sandbox.kernel import charts, libraries
from desktop_agent_sandbox.kernel.channel import Channel
from desktop_agent_sandbox.kernel.environment import describe_environment, describe_platform
from desktop_agent_sandbox.kernel.faults import failure
from desktop_agent_sandbox.kernel.jobs import run_job
from desktop_agent_sandbox.kernel.steps import Steps
from desktop_agent_sandbox.protocol.frames import MAX_FRAME_BYTES, Unframer, frame
from desktop_agent_sandbox.protocol.jobs import Job
from desktop_agent_sandbox.protocol.layout import FOLDER, MOVED
from desktop_agent_sandbox.protocol.messages import Finished, Idle, Ready, Request
from desktop_agent_sandbox.protocol.steps import StepOutput
from desktop_agent_sandbox.protocol.tables import SURE_NAMES

# Imports run on this thread, as two threads that import one library can each get half of it.
# A request that comes within this pause goes first, and a later one waits for one import.
PAUSE_SECONDS = 0.03


def serve(channel: Channel) -> None:
    _settle_in()
    steps, pid = Steps(), os.getpid()
    requests = Unframer[Request](Request)
    warm_up: list[Callable[[], object]] = [
        partial(watch.prepare, Path(FOLDER)),
        *(partial(libraries.load, name) for name in libraries.PRELOADED),
        charts.rehearse,
    ]
    channel.send(frame(Ready(describe_environment(), describe_platform())))
    while True:
        pause = PAUSE_SECONDS
        while warm_up and not channel.has_request(pause):
            pause = 0
            # The step that needs the library will meet the same error, and report it.
            with suppress(Exception):
                warm_up.pop(0)()
        if not warm_up:
            channel.send(frame(Idle()))
        if not (piece := channel.receive()):
            return
        for request in requests.feed(piece):
            threads = set(threading.enumerate())
            finished = _answer(request, steps)
            # A fork that fell off the end of the step, or threads that Stop cannot reach.
            if os.getpid() != pid or (finished.output.status == "stopped" and _outlive(threads)):
                os._exit(0)
            channel.send(_within_bounds(finished))


def _settle_in() -> None:
    signal.signal(signal.SIGINT, lambda number, stack: None)
    os.chdir(FOLDER)
    # When memory runs out, the system should end this process and not the supervisor.
    if not MOVED:
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
    _restore_streams()
    libraries.configure_on_import()


def _answer(request: Request, steps: Steps) -> Finished:
    try:
        if isinstance(request, Job):
            return Finished(StepOutput("ok"), run_job(request))
        os.environ[SURE_NAMES] = "1" if request.sure_names else ""
        return Finished(steps.run(request))
    except BaseException as error:
        return Finished(failure(error))
    finally:
        _restore_streams()


def _restore_streams() -> None:
    """Flush what a step printed, and undo any closing or redirecting."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        stream = getattr(sys, f"__{name}__")
        try:
            stream.flush()
        except ValueError:
            stream = os.fdopen(descriptor, "w", closefd=False)
            setattr(sys, f"__{name}__", stream)
        stream.reconfigure(line_buffering=True, errors="backslashreplace", newline="\n")
        setattr(sys, name, stream)


def _outlive(earlier: set[threading.Thread]) -> bool:
    started = set(threading.enumerate()) - earlier
    for thread in started:
        thread.join(0.1 / len(started))
    return any(thread.is_alive() for thread in started)


def _within_bounds(finished: Finished) -> bytes:
    framed = frame(finished)
    # The supervisor adds the printed output.
    if len(framed) > MAX_FRAME_BYTES - (1 << 20):
        return frame(Finished(failure(ValueError("The result is too large to show."))))
    return framed
