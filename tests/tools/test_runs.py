"""Tools in whole runs: what the model is told, and what the person is asked."""

import subprocess
import sys

from msgspec.structs import replace

from desktop_agent.events import ALLOW, REFUSE, Noted
from desktop_agent.settings import Consent
from desktop_agent.tools.person import Person
from tests.happened import events, results
from tests.scripted import Reply, answer

LEDGER = '''
from pathlib import Path
from desktop_agent import Folder, tool

Path(__file__).with_name("imported").touch()

@tool
def balance(account: str, folder: Folder):
    """Look up a balance."""
    (folder / "balance.txt").write_text(account)
    return 734521

@tool(network=True)
def exchange_rate():
    """Fetch the rate of the day."""
    return 1.25
'''
PRINTING = """
import os
from desktop_agent.cli.terminal import say_json
say_json(1); print("tool"); os.system("echo child"); say_json(2)
"""
ALLOWED = Person(Consent(tools=("ledger",)))
ONLINE = Person(Consent(network=True, tools=("ledger",)))


def use(name, **arguments):
    return Reply(calls=[(name, arguments)])


def replying(*replies):
    asked, left = [], list(replies)
    return Person(ask=lambda question, cancel: asked.append(question) or left.pop(0)), asked


def test_consent_questions_and_switches_hold_through_a_task(ask, task, model, folder, write_tool):
    def offered():
        return {tool["function"]["name"] for tool in model.requests[-1]["tools"]}

    imported = write_tool("ledger.py", LEDGER).with_name("imported")
    balance, rate, done = use("balance", account="a"), use("exchange_rate"), answer("Done.")
    as_text = replace(model.choice, protocol="text")

    # Off, it is neither imported nor described, by either protocol.
    ask(done, tools_off=("ledger", "bash"))
    ask(done, tools_off=("ledger", "bash"), model=as_text)
    assert not imported.exists()
    assert "balance" not in model.everything_sent()
    assert "bash" not in model.everything_sent()

    # With nobody to ask, a refusal or no reply, it does not run. One refusal lasts for the run.
    ask(balance, done)
    assert "--allow-tool ledger" in model.last_told()
    for reply in (REFUSE, None):
        person, asked = replying(reply)
        ask(balance, use("balance", account="b"), done, person=person)
        assert [(each.kind, each.subject) for each in asked] == [("tool", "ledger")]
        assert "not allowed" in model.last_told()
    assert not (folder / "balance.txt").exists()

    # Structure mode withholds the network's tools, and the values of the others.
    ask(balance, rate, done, person=ONLINE, privacy="structure")
    assert ("balance" in offered(), "exchange_rate" in offered()) == (True, False)
    assert "shares only structure" in model.last_told()
    assert results(task)[-1].value == "734521"
    assert "734521" not in model.everything_sent()

    ask(rate, done, person=ALLOWED)
    assert "exchange_rate" not in offered()
    assert "the network is off" in model.last_told()
    assert any("network is off" in note.text for note in events(task, Noted))
    ask(rate, done, person=Person(Consent(network=True, tools=("exchange_rate",))))
    assert "1.25" in model.last_told()

    # Allowed when asked, and written as text.
    written = '<tool_call>{"name": "balance", "arguments": {"account": "text"}}</tool_call>'
    summary = ask(answer(written), answer("734,521"), person=replying(ALLOW)[0], model=as_text)
    assert "balance: Look up a balance." in model.requests[-1]["messages"][0]["content"]
    assert "734521" in model.last_told()
    assert summary.unverified == []
    assert (folder / "balance.txt").exists()

    question = use("ask", question="Which year?", choices=["2024", "2025"])
    person, asked = replying("The later one")
    assert ask(question, done, person=person).outcome == "completed"
    assert (asked[0].text, asked[0].choices) == ("Which year?", ("2024", "2025"))
    assert "The later one" in model.last_told()
    alone = ask(question)
    assert alone.outcome == "interrupted"
    assert "Which year? (2024 / 2025)" in alone.reason


def test_what_a_tool_or_its_child_prints_stays_out_of_the_json():
    done = subprocess.run([sys.executable, "-c", PRINTING], capture_output=True, text=True)

    assert done.stdout.split() == ["1", "2"]
    assert sorted(done.stderr.split()) == ["child", "tool"]
