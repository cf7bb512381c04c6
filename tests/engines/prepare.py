"""The engines that the tests run on. `python -m tests.engines.prepare` makes all three ready."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.cli.terminal import progress_aside
from desktop_agent.engines.choose import ENGINES, find_engine
from desktop_agent.engines.docker.base import base_image
from desktop_agent.problems import Problem
from desktop_agent.settings import Places
from tests.engines.native.launchers import UNCONFINED, stand_in, unconfined

BASE_IMAGE_SCRIPT = Path(__file__).parents[2] / "packaging" / "base-image"
VARIABLE = "DESKTOP_AGENT_BASE_IMAGE"


def available_image(wanted):
    """The image that the variable names, or `wanted`, or else one made from Debian's packages."""
    if named := os.environ.get(VARIABLE):
        return named
    made = subprocess.run([BASE_IMAGE_SCRIPT, wanted], stdout=subprocess.PIPE, text=True)
    if made.returncode:
        raise Problem(
            "No base image could be pulled, and none could be made from Debian's packages.",
            f"Check that this computer is online, or set {VARIABLE} to an image with Python.",
        )
    return made.stdout.strip()


@cache
def _settle_variables():
    os.environ.setdefault("CONTAINERS_CONF", str(Path(__file__).with_name("containers.conf")))
    if not os.environ.get(VARIABLE):
        # First, so that a Docker that is stopped is not taken for a missing image.
        find_engine("docker", Places.find())
        os.environ[VARIABLE] = available_image(base_image())


def ready_engine(choice, progress=no_progress):
    """Outside Linux, the system's own engine stands in for whichever is asked for."""
    if UNCONFINED:
        stand_in()
        return unconfined()
    if sys.platform == "linux":
        _settle_variables()
    else:
        choice = ENGINES[-1]
    engine = find_engine(choice, Places.find())
    if choice == "podman" and not engine.is_prepared() and shutil.which("docker"):
        # Building the same image a second time would take minutes.
        image = ready_engine("docker", progress).recipe
        progress("Copying the sandbox to Podman", None)
        with subprocess.Popen(["docker", "save", image], stdout=subprocess.PIPE) as save:
            subprocess.run(["podman", "load", "--quiet"], stdin=save.stdout, stdout=subprocess.PIPE)
    engine.prepare(progress, Cancel())
    return engine


def cannot_run(problem):
    return (
        f"{problem.details}\nThe tests need Docker, Podman and bubblewrap. {problem} "
        "“make quick” runs those that need no engine."
    ).lstrip()


if __name__ == "__main__":
    try:
        _settle_variables()
        # All are looked for first, since preparing one takes minutes.
        for choice in ENGINES:
            find_engine(choice, Places.find())
        for choice in ENGINES:
            ready_engine(choice, progress_aside())
    except Problem as problem:
        sys.exit(cannot_run(problem))
    print(base_image())
