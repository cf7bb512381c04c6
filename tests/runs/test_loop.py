"""The main job, with a scripted model behind real litellm and a real sandbox."""

import hashlib
import json
import threading

import pytest
from msgspec.structs import replace

from desktop_agent.agent.compaction import size_of
from desktop_agent.cancel import Cancel
from desktop_agent.events import Compacted, FilesMade, ModelAsked, OutputGrew, StepStarted
from desktop_agent.settings import RunLimits
from tests.happened import events, results
from tests.scripted import Reply, answer, code, fenced, refusal, stall


def test_the_model_sees_the_folder_mends_its_error_and_answers(ask, task, model, folder, service):
    (folder / "jan.csv").write_text("region,revenue\nNorth,7\nSouth,5\n")

    run = ask(
        code("sales = read_table('jan.csv')\nsales['Revenue'].sum()", "Add up the revenue"),
        code("sales.to_csv('out.csv', index=False)\nprint(sales.revenue.sum())\nsales"),
        answer("Revenue was 12."),
        request="What was the revenue?",
    )

    assert (run.outcome, run.answer, run.unverified) == ("completed", "Revenue was 12.", [])
    system, first = (message["content"] for message in model.requests[0]["messages"])
    assert "pandas" in system
    assert all(fact in first for fact in ("jan.csv", "2 rows", "revenue", "What was the revenue?"))
    assert "KeyError" in model.last_told(1)
    digest = hashlib.sha256((folder / "out.csv").read_bytes()).hexdigest()
    assert all(fact in model.last_told(2) for fact in ("12", "North", "out.csv", digest[:8]))
    assert results(task)[1].files[0].sha256 == digest
    assert service.grid(results(task)[1].displays[0]).cells == (["North", "South"], [7, 5])
    assert events(task, StepStarted)[0].caption == "Add up the revenue"
    assert [(file.path, file.rows) for file in events(task, FilesMade)[0].files] == [("out.csv", 2)]
    logged = [
        json.loads(service.blob(asked.blob).read_text()) for asked in events(task, ModelAsked)
    ]
    assert [r["messages"][-1] for r in logged] == [r["messages"][-1] for r in model.requests]


def test_a_follow_up_keeps_the_conversation_and_the_variables(ask, model, folder):
    ask(code("total = 41"), answer("Set."), request="Remember a total")
    (folder / "feb.csv").write_text("a\n1\n")
    ask(code("total + 1"), answer("It is 42."), request="Add one")

    assert "42" in model.last_told()
    assert "feb.csv" in model.last_told(2)
    for earlier, later in zip(model.requests, model.requests[1:], strict=False):
        assert later["messages"][: len(earlier["messages"])] == earlier["messages"]


def test_a_reopened_task_tells_the_model_that_its_variables_are_gone(ask, task, model, folder):
    (folder / "plan.txt").write_text("old")
    ask(code("total = 1; open('plan.txt', 'w').write('edited')"), answer("Set."))
    task.close()
    ask(code("print(open('plan.txt').read())"), answer("Read."))

    assert "variables of earlier steps are gone" in model.last_told(2)
    assert "edited" in model.last_told()
    assert (folder / "plan.txt").read_text() == "old"


def test_fenced_code_runs_whole_and_a_quoted_sample_does_not(ask, task, model, folder):
    howto = "Run:\n```bash\nls\n```\n"
    reply = f'```python\nopen("howto.md", "w").write("""{howto}""")\n```\nIt shows:\n```\nrm *\n```'

    ask(
        Reply(reply),
        fenced("cat howto.md", "bash"),
        answer("Done."),
        model=replace(model.choice, protocol="text"),
    )

    assert (folder / "howto.md").read_text() == howto
    assert [step.tool for step in events(task, StepStarted)] == ["python", "bash"]
    assert results(task)[1].stdout == howto
    assert len(model.requests) == 3
    assert not any("tools" in request for request in model.requests)


def test_a_model_that_calls_tools_may_quote_code_in_its_answer(ask, task):
    run = ask(code("1"), fenced("print('sample')", remark="Next time, use:"))
    assert "sample" in run.answer
    assert len(results(task)) == 1


def test_a_server_that_refuses_tools_gets_text(ask, task, model):
    run = ask(refusal(400, "model does not support tools"), fenced("print(42)"), answer("Done"))
    assert run.outcome == "completed"
    assert results(task)[0].stdout == "42\n"
    assert ["tools" in request for request in model.requests] == [True, False, False]
    assert any("does not support tools" in getattr(e.event, "text", "") for e in task.log)


def test_reasoning_goes_back_with_its_call_and_into_a_follow_up(ask, model):
    ask(Reply(calls=[("python", {"code": "6*7"})], reasoning="Multiply."), answer("Done"))
    ask(answer("Yes"))
    sent = [request["messages"][2].get("reasoning_content") for request in model.requests[1:]]
    assert sent == ["Multiply.", "Multiply."]


def test_every_call_of_a_reply_gets_a_result_even_if_it_is_not_run(ask, task, model):
    ask(Reply(calls=[("python", {"code": "1/0"}), ("python", {"code": "2"})]), answer("No."))
    told = [m["content"] for m in model.requests[1]["messages"] if m["role"] == "tool"]
    assert "ZeroDivisionError" in told[0]
    assert told[1] == "This call was not run."
    assert len(results(task)) == 1


def failing(number):
    return code(f"raise ValueError({number})")


def working(number):
    return code(f"open('{number}.txt', 'w').close()")


@pytest.mark.parametrize(
    ("replies", "limits", "steps"),
    [
        ([working(n) for n in range(21)], RunLimits(), 20),
        ([failing(n) for n in range(4)], RunLimits(), 4),
        (
            [reply(n) for n in range(11) for reply in (working, failing)],
            RunLimits(max_steps=50),
            22,
        ),
        ([failing(0), failing(1)], RunLimits(step_retries=1), 2),
        ([answer("")] * 4, RunLimits(), 0),
    ],
    ids=["steps", "retries of a step", "retries in a run", "set lower", "empty replies"],
)
def test_a_run_ends_at_its_limits_with_nothing_applied(
    ask, task, model, folder, replies, limits, steps
):
    run = ask(*replies, limits=limits)
    assert run.outcome == "limit"
    assert run.remedies
    assert (len(results(task)), len(model.requests)) == (steps, len(replies))
    assert not list(folder.iterdir())


def test_the_same_step_gets_a_warning_and_then_ends_the_run(ask, model):
    run = ask(*[code('print("checking")')] * 5)
    assert (run.outcome, len(model.requests)) == ("limit", 3)
    assert "twice" not in model.last_told(1)
    assert "twice" in model.last_told(2)


def test_an_empty_reply_gets_a_nudge(ask, model):
    assert ask(answer(""), answer("Hello.")).answer == "Hello."
    assert "empty" in model.last_told()


def test_a_step_that_overruns_or_asks_for_input_fails_and_the_next_works(ask, task, model):
    ask(
        code("import time; time.sleep(60)"),
        code("print('ready'); input('Which month?')"),
        code("print('fine')"),
        answer("Done."),
        limits=RunLimits(step_timeout=5),
    )
    assert [result.status for result in results(task)] == ["timeout", "error", "ok"]
    assert "ready" in model.last_told(2)
    assert "input" in model.last_told(2).lower()


def test_a_model_that_cannot_go_on_interrupts_the_run(ask, model, folder):
    run = ask(working(1), answer("CANNOT CONTINUE: There is no file for May.\n- Add it"))
    assert "CANNOT CONTINUE:" in model.requests[0]["messages"][0]["content"]
    assert (run.outcome, run.reason, run.remedies) == (
        "interrupted",
        "There is no file for May.",
        ("Add it",),
    )
    assert not list(folder.iterdir())


def test_every_request_fits_a_small_context(ask, task, model, folder):
    names = [f"measure_{n}" for n in range(1500)]
    (folder / "wide.csv").write_text(",".join(names) + "\n" + ",".join(["1.5"] * 1500) + "\n")
    floods = [code(f"print(*range({n}), 'END', sep='\\n')") for n in (*range(5000, 5006), 500_000)]

    run = ask(
        code("wide = read_table('wide.csv'); wide"),
        code("wide.nope"),
        *floods,
        answer("Done."),
        request="Look at measure_1400",
        model=replace(model.choice, context_tokens=8192),
    )

    assert run.outcome == "completed"
    assert max(size_of(request["messages"]) for request in model.requests) < 8192 - 1024
    assert "1,500 columns" in model.last_told(0)
    assert "'measure_1400'" in model.last_told(0)
    assert all(part in model.last_told() for part in ("0\n1\n2\n", "cut", "499999\nEND"))
    summary = events(task, Compacted)[0].summary
    assert all(
        kept in summary for kept in ("Look at measure_1400", "wide (DataFrame 1 x 1500)", "nope")
    )


def test_a_context_that_is_smaller_than_thought_leads_to_a_shorter_request(ask, model):
    floods = [code(f"for n in range(9999): print({i}, n)") for i in range(3)]
    run = ask(*floods, refusal(400, "the request exceeds the available context size"), answer("Ok"))
    assert run.outcome == "completed"
    assert size_of(model.requests[-1]["messages"]) < size_of(model.requests[-2]["messages"])


STUBBORN = """
import signal, subprocess
open('half.txt', 'w').close()
subprocess.Popen(['bash', '-c', 'trap "" INT TERM; while :; do :; done # stubborn'])
signal.signal(signal.SIGINT, signal.SIG_IGN); signal.signal(signal.SIGTERM, signal.SIG_IGN)
print('looping', flush=True)
while True: pass
"""
LEFT_RUNNING = (
    "import glob; print(sum('do :' in open(p).read() for p in glob.glob('/proc/*/cmdline')))"
)


@pytest.mark.parametrize("reply", [code(STUBBORN), stall()], ids=["busy step", "stalled reply"])
def test_stop_ends_a_run_and_the_task_goes_on(ask, task, model, folder, reply):
    cancel = Cancel()

    def press_stop():
        model.stalled.wait(120)
        cancel.set()

    threading.Thread(target=press_stop, daemon=True).start()
    run = ask(
        reply, cancel=cancel, listen=lambda e: isinstance(e, OutputGrew) and model.stalled.set()
    )

    assert run.outcome == "stopped"
    assert not reply.stalls or model.hung_up.wait(60)
    assert ask(code(LEFT_RUNNING), answer("Fine.")).outcome == "completed"
    assert results(task)[-1].stdout == "0\n"
    assert not list(folder.iterdir())


def test_any_name_works_for_a_folder_and_its_files(ask, service, tmp_path):
    folder = tmp_path / "Büro 資料, Q1 (new)"
    folder.mkdir()
    (folder / "año 1.csv").write_text("a\n1\n")
    (folder / "odd \udcff.csv").write_text("a\n1\n")
    step = code("read_table('año 1.csv').to_csv('résumé.csv', index=False)")

    run = ask(step, answer("Done."), task=service.new_task(folder))

    assert run.outcome == "completed"
    assert (folder / "résumé.csv").read_text() == "a\n1\n"
