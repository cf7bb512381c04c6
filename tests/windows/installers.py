"""Builds both Windows installers under Wine, and installs, opens and removes each.

python -m tests.windows.installers [--frozen]

They are for this trial only: they are compressed quickly, and hold a Python from conda-forge.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.smoke import checks
from tests.smoke.screen import new_screen, wait_until

CHECKOUT = Path(__file__).parents[2]
WINE = Path(__file__).with_name("wine")
PICTURES = CHECKOUT / "build/smoke"
LISTING = r"Software\Microsoft\Windows\CurrentVersion\Uninstall\DesktopAgent"
# This Wine runs only 64-bit programs.
NSIS_SETTINGS = ("Target amd64-unicode", "SetCompressor zlib")


def freeze():
    places = ["--workpath=build/pyinstaller", "--distpath=build/frozen"]
    command = [WINE, "-m", "PyInstaller", "--noconfirm", *places, "packaging/desktop-agent.spec"]
    subprocess.run(command, cwd=CHECKOUT, check=True)


def build():
    """Gives each installer in turn, with the offline bundle."""
    sys.path.insert(0, str(CHECKOUT / "packaging"))
    import offline
    import windows

    windows.OUTPUT.mkdir(exist_ok=True)
    libraries = offline.bundle("windows")
    for all_users in (False, True):
        yield windows.installer(all_users, NSIS_SETTINGS), libraries, all_users


class Computer:
    """A Windows of its own, with one installer in its downloads."""

    def __init__(self, root, screen, setup, libraries, all_users):
        self.drive, self.screen, self.all_users = root / "drive_c", screen, all_users
        (home,) = (user for user in self.drive.glob("users/*") if user.name != "Public")
        self.setup = Path(shutil.move(setup, home))
        shutil.copy(libraries, home)
        programs = self.drive / "Program Files" if all_users else home / "AppData/Local/Programs"
        self.folder = programs / "Desktop Agent"
        self.data = home / "AppData/Local/desktop-agent"
        self.app = checks.App([WINE, "--exe", self.folder / "desktop-agent.exe"], home, self.data)

    def run(self, *command):
        return subprocess.run([WINE, "--exe", *command], capture_output=True, errors="replace")

    def traces(self):
        """Whether it is in Settings › Apps, and in the Start menu."""
        listed = self.run("reg", "query", rf"{'HKLM' if self.all_users else 'HKCU'}\{LISTING}")
        menus = self.drive / ("ProgramData" if self.all_users else "users")
        return listed.returncode == 0, any(menus.rglob("Desktop Agent.lnk"))

    def photograph(self, name):
        self.screen.picture().save(PICTURES / f"{self.setup.stem}-{name}.png")

    @contextmanager
    def showing(self, program, title):
        with subprocess.Popen([WINE, "--exe", program]) as window:
            try:
                find = ["xdotool", "search", "--onlyvisible", "--name", title]
                wait_until(
                    title, lambda: subprocess.run(find, capture_output=True).stdout, 180, pause=1
                )
                yield
            finally:
                self.run("taskkill", "/f", "/im", program.name)
                window.wait()


def welcomes_the_person(computer):
    with computer.showing(computer.setup, "Desktop Agent Setup"):
        wait_until("its page", lambda: len(computer.screen.picture().getcolors(1 << 24)) > 50, 60)
        computer.photograph("welcome")


def installs_silently_with_the_libraries_beside_it(computer):
    assert computer.run(computer.setup, "/S").returncode == 0
    assert computer.traces() == (True, True)
    assert (computer.folder / "libraries.zip").exists()


def runs_its_commands(computer):
    python = computer.folder / "_internal/sandbox-python/python.exe"
    computer.app.python = f"Z:{python}"
    for check in checks.WITHOUT_A_SANDBOX:
        check(computer.app)
    checks.starts_the_model_server(computer.app)


def sets_its_libraries_up_offline_and_runs_no_code_without_an_appcontainer(computer):
    done = computer.run(computer.folder / "desktop-agent.exe", "setup", "--engine=appcontainer")
    assert (done.returncode, "AppContainer" in done.stderr) == (1, True), done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    assert any(computer.data.glob("Cache/appcontainer/packages*/pandas")), done.stderr


def opens_its_window_under_the_administrators_policy(computer):
    policy = computer.drive / "Program Files/Desktop Agent/policy.json"
    if computer.all_users:
        policy.write_text('{"providers": ["azure"], "privacy": "structure", "network": false}')
        done = computer.run(computer.folder / "desktop-agent.exe", "model", "test", "gpt-6")
        assert "only these providers: azure" in done.stderr, done.stderr
    with computer.showing(computer.folder / "Desktop Agent.exe", "^Desktop Agent$"):
        computer.screen.wait_for_main_button()
        computer.photograph("window")
        # Nothing is half removed from under a running app.
        assert computer.run(computer.setup, "/S").returncode != 0
        assert (computer.folder / "desktop-agent.exe").exists()


def uninstalls_silently_and_keeps_what_is_not_its_own(computer):
    computer.run(computer.folder / "Uninstall.exe", "/S")
    # The uninstaller goes on as a copy of itself.
    wait_until("its removal", lambda: computer.traces() == (False, False), 180, pause=2)
    left = [file.name for file in computer.folder.glob("*")]
    assert left == ["policy.json"] * computer.all_users
    assert (computer.data / "history.db").exists()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frozen", action="store_true", help="use the app in build/frozen")
    if not parser.parse_args().frozen:
        freeze()
    PICTURES.mkdir(parents=True, exist_ok=True)
    steps = (
        welcomes_the_person,
        installs_silently_with_the_libraries_beside_it,
        runs_its_commands,
        sets_its_libraries_up_offline_and_runs_no_code_without_an_appcontainer,
        opens_its_window_under_the_administrators_policy,
        uninstalls_silently_and_keeps_what_is_not_its_own,
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root, new_screen() as screen:
        subprocess.run([WINE, "--copy-to", root], check=True)
        os.environ |= {"WINDOWS_COMPUTER": root, "DISPLAY": screen.display}
        for setup, *rest in build():
            print(f"{setup.name}: {setup.stat().st_size / 1e6:.0f} MB", flush=True)
            checks.run_all(steps, Computer(Path(root), screen, setup, *rest))


if __name__ == "__main__":
    main()
