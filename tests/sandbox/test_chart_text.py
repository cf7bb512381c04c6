"""Chart text is drawn as written."""

import pytest

from desktop_agent_sandbox.kernel.style import is_formula


@pytest.mark.parametrize(
    "text",
    [
        "$0-$50",
        "Sales rose from $1,200 to $3,400 in March",
        "Price $5 (20% off) to $4",
        "Revenue ($) and net_cost ($)",
        "US$/A$",
        "5$ - 10$",
        "$$",
        "$m in Q_1, $5 each",
        "$R^2$ for $5 to $6",
    ],
)
def test_dollar_signs_make_no_formula(text):
    assert not is_formula(text)


@pytest.mark.parametrize(
    "text", [r"$\mathdefault{10^{2}}$", "$R^2$ = 0.9", "CO$_2$", r"$\alpha$ at \$5", "$p < 0.05$"]
)
def test_a_formula_that_is_meant_stays_one(text):
    assert is_formula(text)
