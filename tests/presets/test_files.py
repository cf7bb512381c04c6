"""Presets are plain files, which can be shared and can be broken."""

import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from desktop_agent.history.log import Busy
from desktop_agent.presets.format import Parameter, Permissions, Preset, Record, fingerprint
from desktop_agent.presets.parameters import filled, values_for, with_places
from desktop_agent.presets.yaml_file import as_yaml, read_preset
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice, RunLimits, Settings
from tests.scripted import answer

EVERY_TYPE = (
    Parameter("who"),
    Parameter("limit", "number", default="10"),
    Parameter("day", "date", default="2025-04-30"),
    Parameter("side", "choice", default="no", choices=("no", "007")),
    Parameter("table", "file", default="a.csv"),
)


def names(service):
    return [preset.name for preset in service.presets.all().presets.values()]


def test_six_starters_come_once_and_are_like_any_other(service):
    assert len(names(service)) == 6
    for preset in service.presets.all().presets.values():
        assert all(f"{{{parameter.name}}}" in preset.text for parameter in preset.parameters)

    assert service.presets.duplicate("merge files").name == "Merge files 2"
    service.presets.delete("Merge files")
    service.presets.update("Merge files 2", Preset("Stack", text="Stack them"))

    assert [name for name in names(service) if name[:5] in ("Merge", "Stack")] == ["Stack"]
    with pytest.raises(Problem, match="already"):
        service.presets.add(Preset("STACK", text="Other"))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(text=st.text(min_size=1).filter(str.strip))
def test_any_text_survives_the_file(tmp_path_factory, text):
    preset = Preset("null", "script", text, EVERY_TYPE, text, checks=(text,), code=text)
    preset = replace(preset, limits=RunLimits(max_cost=0.5), model=ModelChoice("m", temperature=0))
    file = tmp_path_factory.mktemp("preset") / "a.yaml"
    file.write_text(as_yaml(preset), "utf-8")
    assert read_preset(file) == preset


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"name: A\ntext: [one\nkind: task\n", 3, "not valid YAML"),
        (b"name: A\ntext: x\napi_key: k\n", 3, "api_key"),
        (b"name: A\ntext: x\nparameters:\n- name: a\n  type: colour\n", 5, "colour"),
        (b"name: A\ntext: x\nparameters:\n- {name: a, type: date, default: May}\n", 4, "a date"),
        (b"name: A\ntext: x\nlimits:\n  max_steps: -1\n", 4, ">= 1"),
        (b"name: A\nkind: script\n", 2, "script is missing"),
        (b"version: 2\nname: A\n", 1, "version 2"),
        (b"name: A\ntext: B\nlimits:\n  max_costs: 0.1\n", 4, "max_costs"),
        (b"name: &a A\ntext: *a\n", 2, "aliases"),
        (b"name: A\ntext: !!python/object/apply:os.getcwd []\n", 2, "Expected `str`"),
        (b"name: A\ntext: \xff\n", 2, "UTF-8"),
        (b"name: A\ntext: \x00\n", 2, "not valid YAML"),
        (b"", 1, "not a preset"),
    ],
)
def test_a_broken_file_is_named_with_its_line_and_hides_no_other(service, content, line, cause):
    file = service.presets.file("Merge files").with_name("mine.yaml")
    file.write_bytes(content)

    [broken] = service.presets.all().broken
    assert f"mine.yaml, line {line}:" in broken.cause
    assert cause in broken.cause
    assert len(names(service)) == 6
    with pytest.raises(Problem, match=f"line {line}"):
        service.presets.run("Mine")
    service.presets.delete("mine")
    assert not file.exists()


def test_an_import_shows_its_code_and_brings_no_consent(service, cli, tmp_path):
    code = "print('hello')\n"
    theirs = Preset(
        "../Merge files",
        "script",
        folder=str(tmp_path),
        model=ModelChoice("openai/x", "https://models.example/v1"),
        limits=RunLimits(max_cost=500),
        permissions=Permissions("all", "full", True, True, True, ("mail",), ("humanize",)),
        record=Record(verified=fingerprint(code)),
        code=code,
    )
    service.presets.add(theirs)
    assert cli("preset", "export", theirs.name, tmp_path / "theirs.yaml").returncode == 0

    shown = cli("preset", "import", tmp_path / "theirs.yaml").stdout

    assert code in shown
    assert "Not granted: it asks to send data to openai/x at https://models.example/v1" in shown
    assert "Not granted: it asks to work in the real folder" in shown
    for words in ("use the network", "install humanize", "use the tool “mail”"):
        assert f"Not granted: it asks to {words}" in shown
    ours = service.presets.get("../Merge files 2")
    assert service.presets.file(ours.name).parent == service.places.config / "presets"
    assert (ours.code, ours.folder, ours.is_verified) == (code, "", False)
    assert ours.permissions == Permissions()
    mine = Settings(model=ModelChoice("built-in"), privacy="structure")
    assert ours.settings(mine) == mine
    assert cli("preset", "run", ours.name).returncode == 2


def test_an_address_with_a_key_in_it_is_not_saved(service):
    for address in ("https://me:dummy-key-4821@host/v1", "https://host/v1?key=dummy-key-4821"):
        assert "dummy" not in as_yaml(Preset("A", text="x", model=ModelChoice("m", address)))


def test_values_are_checked_by_their_type(folder):
    (folder / "a.csv").touch()
    (folder.parent / "outside.csv").touch()
    preset = Preset("A", text="For {who} on {day} {other}", parameters=EVERY_TYPE)

    values = values_for(preset, {"who": "{day}", "limit": "2.5"}, folder)

    assert list(values.values()) == ["{day}", 2.5, date(2025, 4, 30), "no", "a.csv"]
    assert filled(preset.text, values).startswith("For {day} on 2025-04-30 {other}\nlimit: 2.5")
    assert with_places("Top 10 of 100", EVERY_TYPE) == "Top {limit} of 100"
    wrong = {"limit": "1,5", "day": "30/04/25", "side": "7", "table": "../outside.csv", "x": "1"}
    for name, text in [*wrong.items(), ("limit", "nan"), ("limit", "1e999")]:
        with pytest.raises(Problem):
            values_for(preset, {"who": "A", name: text}, folder)
    with pytest.raises(Problem, match="--set who="):
        values_for(preset, {}, folder)


def test_a_task_preset_asks_again_with_values_notes_and_checks(service, cli, model, folder):
    cli("notes", "--folder", folder, "Revenue excludes VAT.")
    model.say(answer("Good."), answer("Good again."))
    check = "assert 'Good' in answer_text"
    done = cli("run", "Total for North", "--folder", folder, "--check", check, "--json")
    run = json.loads(done.stdout.splitlines()[-1])["run"]
    cli("preset", "save", run, "Totals", "--parameter", "region:choice=North|South")
    assert service.presets.get("Totals").checks == (check,)
    assert cli("preset", "run", "Totals", "--set", "region=West").returncode == 2

    def meanwhile(update):
        with pytest.raises(Busy):
            service.presets.run("Totals")

    summary = service.presets.run("Totals", values={"region": "South"}, listen=meanwhile)

    assert summary.answer == "Good again."
    assert "Task: Total for South" in model.last_told()
    assert "Revenue excludes VAT." in model.last_told()
