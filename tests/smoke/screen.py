"""A screen of its own, seen and clicked from outside the app."""

import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import numpy as np
from PIL import Image, ImageColor, ImageGrab

from desktop_agent_ui.theme import LIGHT

# A button is at least this many pixels each way, and a bar of progress is not.
BUTTON = (16, 8)


def wait_until(what, found, seconds, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := found()):
        assert time.monotonic() < deadline, f"Waited {seconds} s for {what}"
        time.sleep(pause)
    return result


def _colours(picture):
    return Counter({colour: n for n, colour in picture.convert("RGB").getcolors(1 << 24)})


@contextmanager
def new_screen():
    # It ends when its input closes, which happens even if this process is killed.
    script = "Xvfb -displayfd 1 -screen 0 1440x960x24 -noreset & exec >&-; read -r _; kill $!; wait"
    pipe = subprocess.PIPE
    with subprocess.Popen(["sh", "-c", script], stdin=pipe, stdout=pipe, text=True) as server:
        number = server.stdout.readline().strip() or sys.exit("Xvfb did not start.")
        yield Screen(f":{number}")


class Screen:
    def __init__(self, display):
        self.display = display

    def picture(self):
        return ImageGrab.grab(xdisplay=self.display)

    def shows(self, chart):
        """Whether the colours of the chart's largest bars are on the screen, in quantity."""
        painted, seen = _colours(Image.open(chart)), _colours(self.picture())
        bright = [colour for colour, _ in painted.most_common() if max(colour) - min(colour) > 60]
        return all(seen[colour] > 1000 for colour in bright[:3])

    def wait_for_main_button(self):
        """Its place, once the page has stopped moving."""
        places = [None]

        def settled():
            places.append(self._main_button())
            return places[-1] and len(set(places[-4:])) == 1

        wait_until("the window's main button", settled, 60, pause=0.3)
        return places[-1]

    def click_main_button(self):
        command = ["xdotool", "mousemove", *map(str, self.wait_for_main_button()), "click", "1"]
        # A button under the pointer changes colour, and would not be found the next time.
        command += ["sleep", "0.2", "mousemove", "0", "0"]
        subprocess.run(command, env=os.environ | {"DISPLAY": self.display}, check=True)

    def _main_button(self):
        """The highest place in the accent colour that is large enough."""
        accent = (np.asarray(self.picture()) == ImageColor.getrgb(LIGHT.accent)).all(axis=2)
        height, width = BUTTON
        for axis, length in ((0, height), (1, width)):
            accent = np.logical_and.reduce([np.roll(accent, -n, axis) for n in range(length)])
        rows, columns = accent.nonzero()
        return (int(columns[0]) + width, int(rows[0]) + height) if rows.size else None
