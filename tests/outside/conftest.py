import json
import os

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.events import RunStarted
from desktop_agent.history.log import Log
from desktop_agent.history.recorder import Recorder
from desktop_agent.settings import Consent, ModelChoice
from desktop_agent.tools.person import Asker, Person
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Bench, Call
from desktop_agent.tools.toolbox import Toolbox
from tests.web_mocks import MockWeb


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def new_web():
    webs = []
    yield lambda: webs.append(MockWeb()) or webs[-1]
    for web in webs:
        web.close()


@pytest.fixture
def web(new_web):
    return new_web()


@pytest.fixture
def recorder(places, folder):
    log = Log(places.data)
    recorder = Recorder(log, "task", "run", lambda _: None)
    recorder.record(RunStarted("Do the task", str(folder), ModelChoice()))
    yield recorder
    log.close()


@pytest.fixture
def step(recorder, folder):
    """Call one of these tools as a run would, with consent. They need no sandbox."""

    def step(tools, name, timeout=60.0, cancel=None, **arguments):
        cancel = cancel or Cancel()
        allowed = Consent(network=True, tools=tuple(tool.kit or tool.name for tool in tools))
        asker = Asker(Person(allowed), recorder, cancel)
        bench = Bench(None, folder, recorder, asker, timeout, cancel)
        workbench = StepRunner(bench, Toolbox(tuple(tools)), tuple)
        return workbench.step(Call(name, json.dumps(arguments), "A step"), lambda _: "")

    return step
