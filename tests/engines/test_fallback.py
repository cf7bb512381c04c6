"""With `auto`, an engine that cannot be prepared gives way to the next."""

import json
from pathlib import Path

import pytest

from desktop_agent.cancel import Cancel, Cancelled, no_progress
from desktop_agent.engines import choose, remedies
from desktop_agent.engines.contract import EngineError

UNREACHABLE = {"DESKTOP_AGENT_BASE_IMAGE": "127.0.0.1:1/absent"}


class StandIn:
    def __init__(self, name):
        self.name, self.recipe = name, "first"
        self.ready, self.fault, self.builds = False, None, 0

    def is_prepared(self):
        return self.ready

    def prepare(self, progress, cancel):
        if not self.ready:
            self.builds += 1
            if self.fault:
                raise self.fault
            self.ready = True


@pytest.fixture
def engines(monkeypatch):
    """The installed engines. Docker reaches no registry."""
    engines = {"docker": StandIn("Docker"), "bubblewrap": StandIn("Bubblewrap")}
    engines["docker"].fault = remedies.base_image_failed("Docker", "python", ["i/o timeout"])

    def find_engine(choice, places):
        found = engines.get(choice, remedies.absent(choice.title()))
        if isinstance(found, EngineError):
            raise found
        return found

    monkeypatch.setattr(choose, "find_engine", find_engine)
    return engines


@pytest.fixture
def start(engines, own_places):
    return lambda choice="auto": choose.prepared_engine(choice, own_places, no_progress, Cancel())


def test_later_starts_do_not_wait_on_the_build_that_failed(start, engines):
    first, second = start(), start()
    assert first == second
    assert first.notice.startswith("Docker could not download the image")
    assert first.notice.endswith("The sandbox runs on Bubblewrap instead.")
    assert engines["docker"].builds == 1


def test_docker_is_the_first_choice_where_it_works(start, engines):
    engines["docker"].fault, engines["bubblewrap"].ready = None, True
    assert start() == choose.Prepared(engines["docker"], notice="")


@pytest.mark.parametrize("change", ["asked for", "new recipe", "no other engine"])
def test_docker_gets_another_try(start, engines, change):
    start()
    engines["docker"].fault = None
    if change == "asked for":
        start("docker")
    elif change == "new recipe":
        engines["docker"].recipe = "second"
    else:
        del engines["bubblewrap"]
    assert start() == choose.Prepared(engines["docker"], notice="")


def test_an_engine_that_was_asked_for_never_gives_way(start, engines):
    with pytest.raises(EngineError, match="Docker could not"):
        start("docker")
    assert engines["bubblewrap"].builds == 0


def test_stop_is_no_failure(start, engines):
    engines["docker"].fault = Cancelled()
    with pytest.raises(Cancelled):
        start()
    engines["docker"].fault = None
    assert (start().engine.name, engines["bubblewrap"].builds) == ("Docker", 0)


def test_a_start_while_offline_is_not_held_against_docker(start, engines):
    engines["bubblewrap"].fault = remedies.installation_failed("Bubblewrap", ["dns error"])
    with pytest.raises(EngineError) as caught:
        start()
    assert caught.value.cause.endswith("the download server cannot be reached.")
    assert "dns error" not in str(caught.value)
    assert "dns error" in caught.value.details
    assert "i/o timeout" in caught.value.details
    engines["docker"].fault = engines["bubblewrap"].fault = None
    assert start().engine.name == "Docker"


def test_with_no_next_engine_the_fix_is_to_install_one(start, engines):
    del engines["bubblewrap"]
    with pytest.raises(EngineError, match=r"Docker could not.*nstall bubblewrap"):
        start()


def test_a_stopped_docker_is_named_and_is_used_again_once_it_runs(start, engines):
    engines["docker"] = remedies.stopped("Docker")
    assert start().notice.startswith("Docker is installed but is not running.")
    engines["docker"] = StandIn("Docker")
    assert start().engine.name == "Docker"


@pytest.mark.parametrize("stored", ["", "[1]", '{"version": 99}', '{"failures": {"Docker": 1}}'])
def test_a_damaged_memory_stops_no_start(start, own_places, stored):
    (own_places.data / "engines.json").write_text(stored)
    assert start().engine.name == "Bubblewrap"


def test_with_no_registry_the_demo_still_ends_in_a_chart(cli, engine_named):
    engine_named("bubblewrap")
    done = cli("demo", "--json", **UNREACHABLE)
    *events, summary = map(json.loads, done.stdout.splitlines())
    assert Path(summary["charts"][0]).is_file()
    assert json.dumps(events).count("The sandbox runs on Bubblewrap instead.") == 1

    done = cli("setup", **UNREACHABLE)
    assert done.stdout.endswith("instead.\nThe sandbox is ready, on Bubblewrap.\n")
    assert "Fetching" not in done.stderr

    done = cli("doctor", "--json", **UNREACHABLE)
    checks = {check["name"]: check for check in json.loads(done.stdout)}
    assert (done.returncode, checks["Bubblewrap"]["state"]) == (0, "ok")
    assert "Bubblewrap was prepared instead" in checks["Docker"]["detail"]

    done = cli("setup", "--engine", "docker", **UNREACHABLE)
    assert done.returncode == 1
    assert "connection refused" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Error: Docker could not download the image")
