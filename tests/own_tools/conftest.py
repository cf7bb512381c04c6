import json
import os
import textwrap

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.contract import FOLDER, Mount
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.events import RunStarted
from desktop_agent.history.log import Log
from desktop_agent.history.recorder import Recorder
from desktop_agent.settings import Consent, ModelChoice, SandboxLimits
from desktop_agent.tools.person import Asker, Person
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Bench, Call
from desktop_agent.tools.toolbox import Toolbox


@pytest.fixture
def write_tool(places):
    def write_tool(name, text):
        file = places.config / "tools" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"))
        return file

    return write_tool


@pytest.fixture
def call(places, folder, prepared):
    """One step of a tool, with no model. The task's own sandbox is never started."""
    engine = find_engine("docker", places)
    if engine.owner:
        os.chown(folder, *engine.owner)
    log = Log(places.data)

    def call(tool, arguments=None, timeout=60, cancel=None, listen=None, engine=engine):
        cancel = cancel or Cancel()
        recorder = Recorder(log, "task", "run", listen or (lambda _: None))
        if not recorder.logged:
            recorder.record(RunStarted("Do it", str(folder), ModelChoice()))
        asker = Asker(Person(Consent(tools=(tool.name,))), recorder, cancel)
        sandbox = Sandbox(engine, [Mount(folder, FOLDER, True)], SandboxLimits())
        bench = Bench(sandbox, folder, recorder, asker, timeout, cancel)
        step = Call(tool.name, json.dumps(arguments or {}), "A step")
        return StepRunner(bench, Toolbox((tool,)), tuple).step(step, str)

    yield call
    log.close()
