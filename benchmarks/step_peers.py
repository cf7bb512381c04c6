"""Other ways to run one Python step. Each function returns the seconds of each of `times` runs.

Each way starts a new Python, so the step is given the imports that the warm kernel already has.
All have bytecode, and a first run that is not counted fills matplotlib's and the disk's caches.
"""

import asyncio
import compileall
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import docker

from desktop_agent.engines.docker.image import image_tag
from desktop_agent_sandbox.protocol.layout import FOLDER, PACKAGES

IMPORTS = "import numpy as np, pandas as pd, matplotlib.pyplot as plt\n"
LIBRARIES = (
    *("numpy", "pandas", "pyarrow", "matplotlib", "mpl_toolkits", "PIL", "dateutil"),
    *("fontTools", "pyparsing", "packaging", "cycler", "kiwisolver"),
)


def fresh_python(code: str, times: int, folder: Path) -> list[float]:
    """On the host, with no sandbox at all."""
    for library in LIBRARIES:
        path = Path(sysconfig.get_path("purelib"), library)
        compileall.compile_dir(path, quiet=2, rx=re.compile("/tests/"))
    command = [sys.executable, "-c", IMPORTS + code]
    variables = os.environ | {"MPLBACKEND": "agg"}
    return _timed(lambda: _run(command, cwd=folder, env=variables), times)


def docker_exec(code: str, times: int, folder: Path) -> list[float]:
    """A new process for each step, in a container that keeps running."""
    start = ["docker", "run", "--detach", *_container(folder), "sleep", "infinity"]
    name = subprocess.check_output(start, text=True).strip()
    try:
        return _timed(
            lambda: _run(["docker", "exec", name, "python3", "-c", IMPORTS + code]), times
        )
    finally:
        _run(["docker", "kill", name])


def container_per_step(code: str, times: int, folder: Path) -> list[float]:
    with tempfile.TemporaryDirectory() as font_cache:
        kept = ["--volume", f"{font_cache}:/fonts", "--env", "MPLCONFIGDIR=/fonts"]
        command = ["docker", "run", *kept, *_container(folder), "python3", "-c", IMPORTS + code]
        return _timed(lambda: _run(command), times)


def autogen_executor(code: str, times: int, folder: Path) -> list[float]:
    """AutoGen's DockerCommandLineCodeExecutor. Needs the `benchmarks` dependency group."""
    from autogen_core import CancellationToken
    from autogen_core.code_executor import CodeBlock
    from autogen_ext.code_executors.docker import DockerCommandLineCodeExecutor

    # It has no way to set a variable in its container.
    source = f"import sys; sys.path.append({PACKAGES!r})\n{IMPORTS}{code}"
    executor = DockerCommandLineCodeExecutor(image_tag(), work_dir=folder, delete_tmp_files=True)

    async def step() -> None:
        result = await executor.execute_code_blocks(
            [CodeBlock(source, "python")], CancellationToken()
        )
        if result.exit_code:
            raise RuntimeError(result.output)

    with asyncio.Runner() as runner:
        runner.run(executor.start())
        try:
            return _timed(lambda: runner.run(step()), times)
        finally:
            # Its own stop waits ten seconds for a shell that ignores the signal.
            with closing(docker.from_env()) as client:
                client.api.kill(executor.container_name)
            runner.run(executor.stop())


def _container(folder: Path) -> list[str]:
    return [
        *("--rm", "--network", "none", "--user", f"{os.getuid()}:{os.getgid()}"),
        *("--volume", f"{folder}:{FOLDER}", "--workdir", FOLDER),
        *("--env", f"PYTHONPATH={PACKAGES}", "--env", "HOME=/tmp", image_tag()),
    ]


def _run(command: list[str], **options: object) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)


def _timed(step: Callable[[], object], times: int) -> list[float]:
    step()
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - started)
    return seconds
