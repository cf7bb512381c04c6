import os
import subprocess

import pytest

from desktop_agent.engines.docker.image import image_tag
from desktop_agent_sandbox.kernel.environment import OFFERED
from desktop_agent_sandbox.protocol.layout import PACKAGES

# Runs an export with no app, and with none of the libraries that it has not asked for.
DRIVER = """
import json, runpy, sys
file, *barred = sys.argv[1:]
sys.modules.update(dict.fromkeys([*barred, "desktop_agent", "desktop_agent_sandbox"]))
if file.endswith(".py"):
    runpy.run_path(file, run_name="__main__")
else:
    from IPython.core.interactiveshell import InteractiveShell
    shell = InteractiveShell.instance()
    for cell in json.load(open(file))["cells"]:
        if cell["cell_type"] == "code":
            shell.run_cell("".join(cell["source"])).raise_error()
"""
MODULE_OF = {"scikit-learn": "sklearn", "python-docx": "docx", "python-pptx": "pptx"}
# These come with pandas or matplotlib.
BROUGHT_ALONG = {"numpy", "pillow"}


@pytest.fixture
def run_alone():
    """Run an export in its folder, in the sandbox's image with nothing of the app mounted."""

    def run_alone(file, requirements):
        declared = {pin.partition("==")[0] for pin in requirements} | BROUGHT_ALONG
        declared |= {"openpyxl"} if "paper-xlsx" in declared else set()
        barred = [MODULE_OF.get(n, n.replace("-", "_")) for n in {*OFFERED, "msgspec"} - declared]
        command = ["docker", "run", "--rm", "--network=none", "--workdir=/data"]
        command += [f"--user={os.getuid()}", f"--volume={file.parent}:/data"]
        command += [f"--env=PYTHONPATH={PACKAGES}", "--env=HOME=/tmp", image_tag()]
        command += ["python3", "-c", DRIVER, file.name, *barred]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run_alone
