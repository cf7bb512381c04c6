"""The wheel, installed by plain pip outside the checkout, does the main job."""

import json
import os
import subprocess
import venv
from pathlib import Path

from uv import find_uv_bin

from tests.scripted import answer, code

CHECKOUT = Path(__file__).parents[2]


def test_the_wheel_runs_a_task_with_nothing_on_the_path(tmp_path, places, prepared, folder, model):
    subprocess.run([find_uv_bin(), "build", "-q", "--wheel", "-o", tmp_path, CHECKOUT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "venv", with_pip=True)
    # uv links the libraries from its cache, where pip would spend minutes on unpacking them.
    libraries = [find_uv_bin(), "pip", "install", "-q", "--python", tmp_path / "venv/bin/python"]
    subprocess.run([*libraries, "-r", CHECKOUT / "requirements/app.lock"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "-q", "--no-index", wheel], check=True)
    (folder / "jan.csv").write_text("region,revenue\nNorth,7\nSouth,5\n")
    step = "t = read_table('jan.csv'); t.plot.bar(); write_table(t, 'out.xlsx'); t.revenue.sum()"
    model.say(code(step), answer("Revenue was 12."))
    alone = os.environ | {"PATH": "", "PYTHONPATH": ""}

    def run(program, *arguments):
        command = [tmp_path / "venv/bin" / program, *arguments]
        done = subprocess.run(command, cwd=folder, env=alone, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    options = ["--folder", ".", "--model", model.choice.name, "--api-base", model.url, "--json"]
    last = json.loads(run("desktop-agent", "run", "Chart it", *options).splitlines()[-1])

    assert (last["outcome"], len(last["charts"]), last["unverified"]) == ("completed", 1, [])
    assert (folder / "out.xlsx").exists()
    assert b"site-packages" in run("python", "-c", IMPORT_THE_HOST)


IMPORT_THE_HOST = """
import importlib.util, pkgutil, desktop_agent, desktop_agent_ui.app
desktop_agent_ui.app.remove_import_hook()
source_of = lambda name: importlib.util.find_spec(name).loader.get_source(name)
for package in (desktop_agent, desktop_agent_ui):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        for_windows = 'assert sys.platform == "win32"' in source_of(module.name)
        # The connector's libraries are fetched with a driver.
        for_the_connector = module.name.startswith("desktop_agent.connections.connector.")
        if not (module.name.endswith("__main__") or for_windows or for_the_connector):
            importlib.import_module(module.name)
print(desktop_agent.__file__)
"""
