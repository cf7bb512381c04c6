"""Structure mode stays with a folder, and the first request can be seen before it is sent."""

import json

import pytest
from msgspec.structs import replace

import desktop_agent
from desktop_agent.cancel import Cancel
from desktop_agent.events import Noted
from desktop_agent.folder import Selection
from desktop_agent.presets.format import Preset
from tests.scripted import answer, code
from tests.ui.recorded import record


@pytest.fixture(autouse=True)
def staff(folder):
    (folder / "staff.csv").write_text("name,pay\nZqbcd,734521\n")


def sees_values(model):
    return "Zqbcd" in json.dumps(model.requests[-1])


def test_a_folder_stays_private_until_the_person_says_otherwise(
    cli, service, model, folder, tmp_path
):
    (other := tmp_path / "Other").mkdir()

    def run(folder, **options):
        model.say(answer("Done."))
        desktop_agent.run("Look", folder, **options).result()
        return sees_values(model)

    assert not run(folder, privacy="structure")
    run(other, privacy="full")
    assert not run(folder)
    model.say(answer("Done."))
    assert cli("run", "Look", "--folder", folder).returncode == 0
    assert not sees_values(model)

    shown = cli("run", "Look", "--folder", folder, "--privacy", "full", "--preview")
    assert "Zqbcd" in shown.stdout
    assert len(model.requests) == 4
    assert service.new_task(folder).next_privacy("full", Selection()).privacy != "full"

    assert run(folder, privacy="full")
    assert run(folder)


def test_a_preset_on_a_private_folder_sees_no_value(service, task, model, folder):
    task.choose_privacy("structure")
    service.presets.add(Preset("Look", text="Look", folder=str(folder)))
    model.say(answer("Done."))

    assert service.presets.run("Look").outcome == "completed"
    assert not sees_values(model)


def test_a_task_on_the_folder_above_is_private_and_says_why(ask, service, model, folder, happened):
    (inner := folder / "Payroll").mkdir()
    service.new_task(inner).choose_privacy("structure")

    summary = ask(answer("Done."), privacy="full")

    assert not sees_values(model)
    assert any(str(inner) in note.text for note in happened(summary, Noted))


def test_leaving_a_private_folder_out_is_enough_only_on_a_copy(service, folder):
    (inner := folder / "Payroll").mkdir()
    service.new_task(inner).choose_privacy("structure")

    tasks = (service.new_task(folder, direct) for direct in (False, True))
    rulings = (task.next_privacy("full", Selection((), ("Payroll",))) for task in tasks)

    assert [ruling.privacy for ruling in rulings] == ["full", "structure"]


def test_turning_to_full_data_describes_the_folder_again(ask, model):
    ask(answer("Done."), privacy="structure")
    ask(answer("Done."))
    assert sees_values(model)


@pytest.mark.parametrize("earlier", [("full", "structure"), ("structure", "full")])
def test_a_folder_starts_out_as_its_last_task_in_an_older_history_left_it(
    ask, places, model, folder, earlier
):
    for privacy in earlier:
        record(places, folder, "Look", privacy=privacy)
    ask(answer("Done."))
    assert sees_values(model) == (earlier[-1] == "full")


@pytest.mark.parametrize(
    ("privacy", "small"), [("full", "off"), ("structure", "off"), ("full", "on")]
)
def test_the_preview_is_the_request_that_is_then_sent(ask, service, task, model, privacy, small):
    chosen = {"privacy": privacy, "model": replace(model.choice, small=small)}
    settings = replace(service.settings, **chosen)

    for request in ("Add up pay", "And again"):
        sent, logged = len(model.requests), len(task.log)
        preview = task.preview(request, settings, task.selection, Cancel())
        assert (len(model.requests), len(task.log)) == (sent, logged)

        ask(code("print(1)"), answer("Done."), request=request, **chosen)
        assert preview.get("tools") == model.requests[sent].get("tools")
        # On the wire, a field that holds nothing is left out.
        filled = [{k: v for k, v in m.items() if v is not None} for m in preview["messages"]]
        assert filled == model.requests[sent]["messages"]
        model.replies.clear()
