"""A stand-in for an analyst's computer: a container with Debian, no checkout and no Docker."""

import json
import os
import shutil
import ssl
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from desktop_agent import __version__
from tests.engines.prepare import available_image
from tests.smoke.checks import App
from tests.smoke.screen import new_screen, wait_until

CHECKOUT = Path(__file__).parents[2]
WORK = CHECKOUT / "build/smoke"
# The sandbox's libraries take minutes to set up, so they outlive the container.
CACHE = WORK / "cache"
IMAGE = "debian:bookworm-slim"
USER, HOME = os.getuid() or 1000, "/home/analyst"
# Docker otherwise forbids the namespaces and the new /proc that bubblewrap makes.
FOR_BUBBLEWRAP = [f"--security-opt={x}=unconfined" for x in ("seccomp", "apparmor", "systempaths")]
APT = "DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Options::=--force-unsafe-io"


def built(pattern):
    found = sorted((CHECKOUT / "dist").glob(f"*{__version__}{pattern}"))
    return found[0] if found else sys.exit("Run `make installers` first.")


@contextmanager
def new_computer(model=None):
    image, home = available_image(IMAGE), WORK / "home"
    shutil.rmtree(home, ignore_errors=True)
    for folder in (home, home / ".cache", home / ".config", home / ".config/desktop-agent", CACHE):
        folder.mkdir(parents=True, exist_ok=True)
        os.chown(folder, USER, -1)
    with new_screen() as screen:
        socket = f"/tmp/.X11-unix/X{screen.display[1:]}"
        mounts = [f"{home}:{HOME}", f"{CACHE}:{HOME}/.cache", f"{socket}:{socket}"]
        mounts += [f"{CHECKOUT / 'dist'}:/downloads:ro"]
        mounts += [f"{ssl.get_default_verify_paths().cafile}:/certificates.pem:ro"]
        mounts += [f"{model.resolve()}:/model.gguf:ro"] if model else []
        variables = [f"DISPLAY={screen.display}", "SSL_CERT_FILE=/certificates.pem"]
        variables += [f"DBUS_SESSION_BUS_ADDRESS=unix:path={HOME}/.bus"]
        name = f"desktop-agent-smoke-{os.getpid()}"
        command = ["docker", "run", "-i", "--rm", f"--name={name}", "--network=host"]
        command += [*(f"--volume={m}" for m in mounts), *(f"--env={v}" for v in variables)]
        # It ends when its input closes, which happens even if this process is killed.
        command += [*FOR_BUBBLEWRAP, image, "sh", "-c", "echo started; read -r _"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
            if not container.stdout.readline():
                sys.exit(f"Docker could not start {image}.")
            computer = Computer(name, home, screen)
            computer.as_root(f"useradd --uid {USER} --home-dir {HOME} analyst && {APT} update")
            yield computer


class Computer:
    def __init__(self, name, home, screen):
        self.name, self.screen = name, screen
        self._enter = ["docker", "exec", "-i", "--user=analyst", f"--workdir={HOME}", name]
        self.home = home
        self.app = self.app_at("desktop-agent")
        self.data = home / ".local/share/desktop-agent"

    def app_at(self, program):
        return App([*self._enter, program], self.home, self.home / ".config/desktop-agent")

    def as_root(self, script):
        return _shell(["docker", "exec", self.name], script)

    def as_user(self, script):
        return _shell(self._enter, script)

    def install(self, *packages):
        self.as_root(f"{APT} install --no-install-recommends {' '.join(packages)}")

    def install_app(self):
        self.install(f"/downloads/{built('_*.deb').name}")

    @contextmanager
    def window(self, picture):
        """Gives the window's process number. `picture` shows how it ended, well or not."""
        command = [*self._enter, "sh", "-c", "echo $$; exec desktop-agent 2>.window.log"]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as window:
            number = int(window.stdout.readline())
            try:
                yield number
            finally:
                self.screen.picture().save(WORK / picture)
                self.as_user(f"kill {number} || cat .window.log >&2")
        said = (self.home / ".window.log").read_text()
        assert "Traceback" not in said, said

    def wait_for_chart(self):
        chart = wait_until("a chart", lambda: next(self.data.glob("blobs/*/*.png"), None), 900)
        wait_until("the window to show the chart", lambda: self.screen.shows(chart), 30, pause=0.3)

    def outcome(self):
        """Of the newest task, once it has one."""

        def newest():
            return json.loads(self.app("history", "--json"))[0]["outcome"]

        return wait_until("the run's end", newest, 120, pause=2)


def _shell(enter, script):
    done = subprocess.run([*enter, "sh", "-ec", script], input="", capture_output=True, text=True)
    assert done.returncode == 0, f"{script}:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
    return done.stdout
