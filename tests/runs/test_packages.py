"""A package is installed on consent, in the middle of the step that needs it."""

import time

import pytest

from desktop_agent.cancel import Cancel, no_progress
from desktop_agent.engines.packages.additions import Additions
from desktop_agent.engines.packages.requirements import parse_requirement
from desktop_agent.events import ALLOW, REFUSE, Asked, Noted, RunEnded
from desktop_agent.problems import Problem
from desktop_agent.settings import Consent, RunLimits
from desktop_agent.tools.person import Person
from desktop_agent_sandbox.protocol.messages import Platform
from tests.happened import events, results
from tests.scripted import answer, code
from tests.sites import Index

PATIENT = RunLimits(step_retries=20, run_retries=20)
IN_ADVANCE = Person(Consent(install=True))


@pytest.fixture
def index(monkeypatch, tmp_path):
    with Index(monkeypatch, tmp_path / "shelf") as index:
        index.publish("tiny-base", {"tiny_base.py": "RATE = 6"})
        index.publish(
            "tinysum",
            {"tinysum.py": "from tiny_base import RATE\ndef main(): print(RATE * 7)"},
            needs=["tiny-base"],
            commands="tinysum = tinysum:main",
        )
        yield index


def test_excel_works_offline_and_an_install_needs_consent(ask, task, model, index):
    excel = "pd.DataFrame({'a': [7]}).to_excel('t.xlsx'); print(pd.read_excel('t.xlsx').a[0])"
    install = code("pip install tinysum && tinysum", language="bash")

    ask(code(excel), code("import tinysum"), install, answer("It cannot be installed."))

    workbook, imported, installed = results(task)
    assert workbook.stdout == "7\n"
    assert (imported.error.type, installed.status) == ("ModuleNotFoundError", "error")
    for told in (model.last_told(-2), model.last_told()):
        assert all(fact in told for fact in ("no network", "openpyxl", "--allow-install"))
    assert sum("--allow-install" in note.text for note in events(task, Noted)) == 1
    assert index.requests == []

    ask(install, code("import tinysum; tinysum.main()"), answer("42."), person=IN_ADVANCE)

    installed, imported = results(task)[3:]
    assert installed.stdout.endswith("\n42\n")
    assert imported.stdout == "42\n"
    pins = {"tiny-base": "1.0", "tinysum": "1.0"}
    assert installed.installed == events(task, RunEnded)[-1].environment.added == pins


def test_a_step_waits_for_consent_and_the_task_alone_keeps_the_package(
    ask, task, service, folder, index
):
    index.publish("pyyaml", {"yaml.py": "MARK = 1"})

    def reply(asked, cancel):
        time.sleep(3.1 if asked.subject == "tinysum" else 0)
        return REFUSE if asked.subject == "unwanted" else ALLOW

    ask(code("pd, plt"), answer("Warm."))
    once = "print('once', file=open('log.txt', 'a'))\nimport tinysum, yaml\ntinysum.main()"
    steps = code(once), code("import unwanted"), code("import unwanted as again")
    ask(*steps, answer("Done."), person=Person(ask=reply), limits=RunLimits(step_timeout=3))

    assert [result.status for result in results(task)] == ["ok", "ok", "error", "error"]
    assert (folder / "log.txt").read_text() == "once\n"
    warned = [(asked.subject, bool(asked.warning)) for asked in events(task, Asked)]
    assert warned == [("tinysum", True), ("pyyaml", False), ("unwanted", True)]

    index.requests.clear()
    task.close()
    ask(code("import tinysum; open(tinysum.__file__, 'a')"), answer("Still here."))
    assert results(task)[-1].error.type in ("OSError", "PermissionError")
    assert index.requests == []

    other, stop = service.new_task(folder), Cancel()

    def press_stop(asked, cancel):
        stop.set()
        cancel.check()

    step = code("import tinysum; open('after.txt', 'w')")
    assert ask(step, task=other, cancel=stop, person=Person(ask=press_stop)).outcome == "stopped"
    assert (results(other)[0].status, results(other)[0].files) == ("stopped", ())


def test_only_what_the_code_needs_and_names_is_fetched(ask, task, model, folder, index):
    (folder / "staff.csv").write_text("name\nzqsecret\n")
    table = "__version__ = '9.0'\ndef tabulate(*rows, **options): return 'a table'"
    index.publish("tabulate", {"tabulate.py": table})
    for name in ("one", "two", "three"):
        index.publish(f"tiny-{name}", {f"tiny_{name}.py": ""})
    steps = {
        "try:\n    import absent_a\nexcept ImportError:\n    pass": "ok",
        "try:\n    import absent_b\n    fast = True\nexcept:\n    fast = False": "ok",
        "import importlib.util; assert not importlib.util.find_spec('absent_c')": "ok",
        "import winreg": "error",
        "__import__(read_table('staff.csv').name[0])": "error",
        "!pip install $(tail -1 staff.csv) ./staff.csv": "ok",
        "assert pd.DataFrame({'a': [1]}).to_markdown() == 'a table'": "ok",
        "try:\n    import tiny_one\n    print(1)\nexcept Exception:\n    raise": "ok",
        "%pip install -q tiny-two pandas==1.0\nimport tiny_two": "ok",
        "import os; assert os.system('python -c \"import tiny_three\"') == 0": "ok",
    }

    ask(*map(code, steps), answer("Done."), person=IN_ADVANCE, privacy="structure", limits=PATIENT)

    assert [result.status for result in results(task)] == list(steps.values())
    looked_up = {path.split("/")[2] for path in index.requests if path.startswith("/simple")}
    assert looked_up == {"tabulate", "tiny-one", "tiny-two", "tiny-three"}
    assert "zqsecret" not in model.everything_sent()


@pytest.fixture
def additions(tmp_path):
    (tmp_path / "packages").mkdir()
    platform = Platform("3.9.1", "x86_64", 36, {"tiny_base": "1.0"})
    return Additions(tmp_path, platform, tmp_path / "packages")


def install(additions, text):
    return additions.install([parse_requirement(text)], no_progress, Cancel())


def test_the_sandboxs_own_libraries_are_never_replaced(additions, index):
    index.publish("tiny-base", {"tiny_base.py": ""}, "2.0")
    index.publish("tinysum", {"tinysum.py": ""}, "2.0", needs=["tiny-base>=2"])

    with pytest.raises(Problem, match="never replaced"):
        install(additions, "tinysum>=2")
    assert install(additions, "tinysum") == {"tinysum": "1.0"}


def test_a_failed_fetch_says_why(additions, index):
    index.offer("source-only", "source_only-1.0.tar.gz", b"")
    index.offer("elsewhere", "elsewhere-1.0-cp39-cp39-win_amd64.whl", b"")
    for name, reason in {"absent": "no such", "source-only": "no wheel"}.items():
        with pytest.raises(Problem, match=reason):
            install(additions, name)
    with pytest.raises(Problem, match="no wheel"):
        install(additions, "elsewhere")
    assert "/files/source_only-1.0.tar.gz" not in index.requests

    index.__exit__()
    with pytest.raises(Problem, match="could not be reached"):
        install(additions, "tinysum")


@pytest.mark.parametrize(
    "text", ["", "-e", "../x", "a b", "x\n--pre", "x @ file:///x", "x;y", "x==", "é", "x" * 65]
)
def test_only_a_name_and_a_version_are_taken(additions, text):
    with pytest.raises(Problem):
        parse_requirement(text)
    for pins in ({text: "1.0"}, {"x": text}):
        with pytest.raises(Problem, match="not a package"):
            additions.add(pins, no_progress, Cancel())
