"""A script holds steps of any tool, and goes beyond the sandbox only with consent."""

import ast
import json
from datetime import date

import lxml.html
import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.events import ALLOW, StepStarted
from desktop_agent.presets.format import Parameter, Preset
from desktop_agent.presets.script import Rejected, joined, parts
from desktop_agent.problems import Problem
from desktop_agent.scripts.repeatable import repeatable
from desktop_agent.service.export import export_task
from desktop_agent.settings import Consent
from desktop_agent.tools.person import Person
from tests.scripted import Reply, answer, code, fenced
from tests.sites import Index

MONEY = '''
from pathlib import Path
from desktop_agent import tool

@tool
def rate(currency: str) -> str:
    """Today's rate."""
    with Path(__file__).with_name("calls").open("a") as calls:
        print(currency, file=calls)
    return Path(__file__).with_name("rate").read_text()
'''
REWRITE = """
# %% Step: Convert
rate = use_tool("money/rate", {"currency": "USD"})
import tinysum
print(round(tinysum.AMOUNT * float(rate), 2))
"""


@pytest.mark.parametrize(
    ("tool", "kit", "text"),
    [
        ("sql", "", "select 'a\\b', \"Łódź\"\nfrom t"),
        ("bash", "", 'echo """ \\\n# %% Step: no step\necho "'),
        ("javascript", "", "console.log(`\r\x00`) // \\"),
        ("send", "mail/box", json.dumps({"to": ["a'\"\n"], "copy": None, "urgent": True})),
    ],
)
def test_any_step_comes_back_as_it_was_from_a_file_that_is_python(tool, kit, text):
    script = joined(
        [StepStarted(1, "One", "python", "x = 1"), StepStarted(2, "Two", tool, text, kit=kit)]
    )

    ast.parse(script)
    first, second = parts(script, {})
    assert first.call.code == "x = 1"
    assert (second.call.tool, second.kit, second.call.code) == (tool, kit, text)


def test_a_parameter_reaches_a_tool_as_a_value():
    values = {"who": '", "admin": true, "x": "', "day": date(2025, 4, 30)}
    script = 'use_tool("send", {"to": [params["who"]], "on": params["day"]})'

    _, part = parts(script, values)
    _, later = parts(script, values | {"who": "Kim"})

    assert json.loads(part.call.code) == {"to": [values["who"]], "on": "2025-04-30"}
    assert json.loads(later.call.code)["to"] == ["Kim"]


@pytest.mark.parametrize(
    "script",
    [
        'use_tool("sql", params["who"])',
        'use_tool("bash", f"echo {params[\'who\']}")',
        'use_tool("send", {"to": open("x").read()})',
        'for n in range(2):\n    use_tool("send", {})',
        'use_tool("send", {}); x = 1',
        'print(use_tool("send", {}))',
    ],
)
def test_a_call_that_would_paste_or_compute_is_refused(script):
    with pytest.raises(Rejected, match="statement of its own"):
        parts(script, {"who": "x"})


@pytest.mark.parametrize(
    ("script", "mended"),
    [
        ("os.mkdir('é')", "os.makedirs('é', exist_ok=True)"),
        ("(out / 'a').mkdir()", "(out / 'a').mkdir(exist_ok=True)"),
        (
            "Path('a').mkdir(\n  parents=True,\n)",
            "Path('a').mkdir(\n  parents=True, exist_ok=True)",
        ),
        ("os.makedirs(a, exist_ok=False)", "os.makedirs(a, exist_ok=False)"),
        ("print('mkdir a')", "print('mkdir a')"),
        ('use_tool("bash", "mkdir a; mkdir -p b")', 'use_tool("bash", "mkdir -p a; mkdir -p b")'),
        ('use_tool("bash", "ls\\nmkdir a")', 'use_tool("bash", "ls\\nmkdir -p a")'),
        ("!mkdir a\nos.mkdir('b')", "!mkdir -p a\nos.makedirs('b', exist_ok=True)"),
        ("os.system('mkdir a')", "os.system('mkdir -p a')"),
        ("subprocess.run(['mkdir', a])", "subprocess.run(['mkdir', '-p', a])"),
        (
            "from os import mkdir\nmkdir('a')",
            "from os import makedirs as mkdir\nmkdir('a', exist_ok=True)",
        ),
        ("def mkdir(a): pass\nmkdir('a')", "def mkdir(a): pass\nmkdir('a')"),
        (
            'use_tool("javascript", "fs.mkdirSync(a)")',
            'use_tool("javascript", "fs.mkdirSync(a, {recursive: true})")',
        ),
    ],
)
def test_a_script_does_not_mind_the_folders_that_it_made_before(script, mended):
    assert repeatable(script) == mended
    assert repeatable(mended) == mended


@pytest.fixture
def index(monkeypatch, tmp_path):
    with Index(monkeypatch, tmp_path / "shelf") as index:
        index.publish("tinysum", {"tinysum.py": "AMOUNT = 200"})
        yield index


def test_a_script_has_its_tool_and_its_package_only_with_consent(
    ask, save_script, service, task, model, index
):
    (tools := service.places.config / "tools").mkdir()
    (tools / "money.py").write_text(MONEY)
    (tools / "unused.py").write_text(f"open({str(tools / 'opened')!r}, 'w').close()")
    (tools / "rate").write_text("1.0837")
    run = ask(
        Reply(calls=[("ask", {"question": "Which <b>currency</b>?"})]),
        Reply(calls=[("rate", {"currency": "USD"})]),
        code("import tinysum; print(round(tinysum.AMOUNT * 1.0837, 2))"),
        answer("It is 216.74."),
        person=Person(Consent(install=True, tools=("money",)), lambda asked, cancel: "Dollars"),
    )
    (tools / "opened").unlink(missing_ok=True)
    report = lxml.html.fromstring(export_task(service, task.id, "html")).text_content()
    assert "Which <b>currency</b>? Dollars" in report

    model.say(fenced(REWRITE))
    with pytest.raises(Problem, match="--allow-tool money"):
        save_script(run)
    assert "holds 1.0837, copied from what the tool" in model.last_told()
    assert (tools / "calls").read_text() == "USD\n"

    model.say(fenced(REWRITE))
    preset = save_script(run, person=Person(ask=lambda asked, cancel: ALLOW))
    assert preset.permissions.consent == Consent(tools=("money",), packages=("tinysum",))
    assert preset.record.added == {"tinysum": "1.0"}

    (tools / "rate").write_text("1.5")
    assert "300.0" in service.presets.run("Pack").answer
    imported = service.presets.adopt(preset)
    assert "needs the package “tinysum”" in service.presets.run(imported.name, task.folder).reason
    launch = service.presets.launch(imported.name, task.folder)
    refused = launch.run(lambda update: None, Cancel(), Person(Consent(install=True)))
    assert "“money”, which runs outside the sandbox and has not been allowed" in refused.reason
    assert (tools / "calls").read_text() == "USD\n" * 3
    assert not (tools / "opened").exists()


def test_a_trial_on_a_private_folder_calls_no_tool_that_reaches_the_network(service, task, folder):
    (tools := service.places.config / "tools").mkdir()
    (tools / "money.py").write_text(MONEY.replace("@tool", "@tool(network=True)"))
    (tools / "rate").write_text("1.5")
    service.presets.add(
        Preset("Pack", "script", code='use_tool("money/rate", {"currency": "USD"})')
    )
    task.choose_privacy("structure")
    person = Person(Consent(network=True, tools=("money",)))

    with pytest.raises(Problem, match="shares only structure"):
        service.presets.repair("Pack", folder, {}, no_progress, Cancel(), person)

    assert not (tools / "calls").exists()


def test_parameters_reach_every_language_as_values(service, folder):
    script = """
use_tool("bash", 'printf %s "$PARAM_who" > bash.txt')
use_tool("javascript", "require('fs').writeFileSync('node.txt', process.env.PARAM_who)")
use_tool("sql", "select who from parameters")
_ = open("sql.txt", "w").write(sql_result.who[0])
"""
    service.presets.add(Preset("Pack", "script", parameters=(Parameter("who"),), code=script))
    who = "'; $(touch x) `y` \"--"

    summary = service.presets.run("Pack", folder, {"who": who})

    assert summary.outcome == "completed", summary.reason
    assert [file.read_text() for file in folder.iterdir()] == [who] * 3
