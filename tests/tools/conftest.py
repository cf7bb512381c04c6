import json
import os
import textwrap

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.engines.choose import find_engine
from desktop_agent.engines.contract import FOLDER, Mount
from desktop_agent.engines.session.sandbox import Sandbox
from desktop_agent.events import RunStarted
from desktop_agent.folder import DirectFolder
from desktop_agent.history.log import Log
from desktop_agent.history.recorder import Recorder
from desktop_agent.settings import Consent, ModelChoice, RunLimits, SandboxLimits, Settings
from desktop_agent.tools.context import RunContext
from desktop_agent.tools.person import Asker, Person
from desktop_agent.tools.queries import connections_for
from desktop_agent.tools.step_runner import StepRunner
from desktop_agent.tools.tool import Call, Toolbox
from desktop_agent_sandbox.protocol.steps import Environment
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
def context(recorder, places, folder):
    """The context of a run that has no model, and a sandbox only if it is given one."""

    def context(settings, allowed, cancel=None, sandbox=None):
        cancel = cancel or Cancel()
        asker = Asker(Person(allowed), recorder, cancel)
        return RunContext(
            settings=settings,
            recorder=recorder,
            asker=asker,
            cancel=cancel,
            places=places,
            folder=folder,
            direct=True,
            connections=connections_for(settings, places, recorder, asker, cancel),
            engine="",
            files=DirectFolder(folder, places),
            listing=None,
            sandbox=sandbox,
            environment=Environment("", "", {}),
        )

    return context


@pytest.fixture
def step(context):
    """Call one of these tools as a run would, with consent."""

    def step(tools, name, /, timeout=60.0, cancel=None, sandbox=None, **arguments):
        allowed = Consent(network=True, tools=tuple(tool.kit or tool.name for tool in tools))
        run = context(Settings(limits=RunLimits(step_timeout=timeout)), allowed, cancel, sandbox)
        call = Call(name, json.dumps(arguments), "A step")
        return StepRunner(run, Toolbox(tuple(tools))).step(call, str)

    return step


@pytest.fixture
def write_tool(places):
    def write_tool(name, text):
        file = places.config / "tools" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(text).lstrip("\n"))
        return file

    return write_tool


@pytest.fixture
def call(step, recorder, places, folder, prepared):
    """A step of a tool that needs an engine. The task's own sandbox is never started."""
    engine = find_engine("docker", places)
    if engine.owner:
        os.chown(folder, *engine.owner)

    def call(tool, arguments=None, timeout=60, cancel=None, listen=None, engine=engine):
        recorder.tell = listen or (lambda _: None)
        sandbox = Sandbox(engine, [Mount(folder, FOLDER, True)], SandboxLimits())
        return step([tool], tool.name, timeout, cancel, sandbox, **(arguments or {}))

    return call
