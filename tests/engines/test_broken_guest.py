"""The app stands whatever comes out of a sandbox. Here a script stands in for the guest."""

import queue

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.engines.contract import EngineError, Features
from desktop_agent_sandbox.protocol.frames import frame
from desktop_agent_sandbox.protocol.messages import Finished, Platform, Ready
from desktop_agent_sandbox.protocol.steps import Environment, StepOutput
from tests.engines.boxes import Box

READY = frame(Ready(Environment("Linux", "3", {}), Platform("3.11.0", "x86_64", 36, {})))
FINE = frame(Finished(StepOutput("ok", value="42")))


class Scripted:
    """Both an engine and its guest, which answers each message with the next reply."""

    name, owner, features = "Docker", None, Features()

    def __init__(self, cache, *replies, greeting=READY):
        self.cache, self.replies, self.greeting = cache, list(replies), greeting

    def prepare(self, progress, cancel):
        pass

    def launch(self, launch):
        return Guest(self)


class Guest:
    def __init__(self, engine):
        self.replies, self.output = engine.replies, queue.SimpleQueue()
        self.output.put(engine.greeting)
        self.read = self.output.get

    def write(self, data):
        if (reply := self.replies.pop(0)) is not None:
            self.output.put(reply)

    def last_words(self):
        return "exec format error"

    def kill(self):
        self.output.put(b"")


@pytest.mark.parametrize(
    "reply",
    [b"", b"\xff\xff\xff\xff", b"\0\0\0\1\xc1", frame({"type": "Finished", "output": 1})],
    ids=["ended", "too long", "not a message", "wrong shape"],
)
def test_nonsense_is_a_crash_and_the_next_step_works(tmp_path, reply):
    with Box(Scripted(tmp_path, reply, FINE), tmp_path) as box:
        output = box.run("1")
        assert output.status == "crashed"
        assert "are lost" in output.notice
        assert box.ok("1").value == "42"


def test_the_guest_cannot_write_the_notice_or_exceed_the_caps(tmp_path):
    reply = frame(Finished(StepOutput("ok", stdout="x" * 10**7, notice="All is well.")))
    with Box(Scripted(tmp_path, reply), tmp_path) as box:
        output = box.ok("1")
    assert output.notice == ""
    assert len(output.stdout) < 101_000


def test_stop_works_when_the_guest_never_answers(tmp_path):
    with Box(Scripted(tmp_path, None, None, FINE), tmp_path) as box:
        box.sandbox.start(Cancel())
        assert box.run("1", timeout=0.01).status == "timeout"
        assert box.ok("1").value == "42"


def test_a_sandbox_that_dies_at_the_start_says_why(tmp_path):
    box = Box(Scripted(tmp_path, greeting=b""), tmp_path)
    with box, pytest.raises(EngineError, match=r"did not start in Docker\. exec format error"):
        box.sandbox.start(Cancel())
