"""Months are known by their English names, whatever language Qt has set for the process."""

import os
import shutil
import subprocess
import sys

import pytest

IN_FRENCH = r"""
import locale
locale.setlocale(locale.LC_TIME, "fr_FR.UTF-8")

from desktop_agent.checks.figures import check_figures
from desktop_agent.presets.pins import PERIOD

[figure] = check_figures("March made 410.", {1: "2025-02 410\n2025-03 520"}, "")
print("linked" if figure.step else figure.mark, PERIOD.sub("", "Sales, October 25").strip())
"""


def test_swapped_months_are_marked_and_pins_pass_over_months_on_a_french_desktop(tmp_path):
    make = ["localedef", "-i", "fr_FR", "-f", "UTF-8", tmp_path / "fr_FR.UTF-8"]
    if not shutil.which("localedef") or subprocess.run(make, capture_output=True).returncode:
        pytest.skip("The French locale cannot be built here.")

    environment = os.environ | {"LOCPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", IN_FRENCH], env=environment, text=True)

    assert printed == "label Sales,\n"
