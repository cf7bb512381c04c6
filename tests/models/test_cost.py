import pytest

from desktop_agent.events import ModelReplied
from desktop_agent.history.receipt_text import usage_line
from desktop_agent.history.transcript import totals
from desktop_agent.settings import ModelChoice, RunLimits
from tests.scripted import Reply, answer

# At $2.50 and $10 a million tokens.
FOUR_CENTS = (12_000, 1_000)


def test_no_request_goes_out_past_the_cost_limit_without_consent(ask, task, model):
    hosted = {"model": ModelChoice("openai/gpt-4o", model.url), "limits": RunLimits(max_cost=0.10)}
    endless = [Reply(calls=[("python", {"code": str(n)})], usage=FOUR_CENTS) for n in range(9)]
    shown = []

    def listen(news):
        if isinstance(getattr(news, "event", None), ModelReplied):
            shown.append(totals(task.log).usage.cost)

    run = ask(*endless, listen=listen, **hosted)
    assert shown == pytest.approx([0.04, 0.08, 0.12])
    assert (run.outcome, len(model.requests)) == ("limit", 3)
    assert "$0.12" in run.reason
    assert "go on" in run.remedies[0]

    assert ask(request="Go on.", **hosted).outcome == "limit"
    assert len(model.requests) == 6


def test_an_unknown_price_is_not_shown_as_nothing(send, model):
    """An address on this computer may well relay to a provider that charges."""
    model.say(answer("Hi"), answer("Hi"))
    for _ in range(2):
        usage = send(ModelChoice("openai/unheard-of", model.url)).usage
        assert usage_line(usage) == "120 tokens · cost unknown"


def test_a_picture_costs_the_same_whatever_its_bytes_where_a_server_counts_nothing(send, model):
    model.say(Reply("Seen", usage=(0, 0)))
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 600_000}}
    messages = [{"role": "user", "content": [picture] * 4}]
    usage = send(ModelChoice("openai/gpt-4o", model.url), messages=messages).usage
    assert 4 * 1000 < usage.prompt_tokens < 4 * 2000
