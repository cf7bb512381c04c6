import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_agent.checks.figures import check_figures


def steps(answer, output="", stated=""):
    figures = check_figures(answer, {1: output}, stated)
    assert all(answer[figure.start : figure.end] == figure.text for figure in figures)
    return [(figure.text, figure.step) for figure in figures]


def test_a_figure_that_no_step_printed_is_marked():
    assert steps("sum 60, up 14%", "60\n") == [("60", 1), ("14%", None)]


@pytest.mark.parametrize(
    ("answer", "text", "output"),
    [
        ("It was 1,393,939.09.", "1,393,939.09", "1393939.0899999999"),
        ("Es waren 1.393.939,09 €", "1.393.939,09", "1393939.09"),
        ("Soit 1 393 939,09 €", "1 393 939,09", "1393939.09"),
        ("Soit 1\u202f393\u202f939", "1\u202f393\u202f939", "1393939.09"),
        ("CHF 1'393'939.09", "1'393'939.09", "total 1,393,939.09"),
        ("₹13,93,939", "13,93,939", "1393939"),
        ("Die Summe ist 1.234 Stück", "1.234", "1234"),
        ("USD1,200", "1,200", "1200"),
        ("总计60元", "60", "60"),
        ("It is **$1.4 million**", "1.4 million", "1393939.09"),
        ("It is £1.4m", "1.4m", "1393939.09"),
        ("1.4M", "1.4M", "1.393939e+06"),
        ("12k", "12k", "np.float64(12345.6)"),
        ("1,400,000", "1,400,000", "1393939"),
        ("about 1,200", "1,200", "1234"),
        ("over 1.3 million", "1.3 million", "1393939"),
        ("_21%_", "21%", "0.2051"),
        ("20.5 percent", "20.5 percent", "20.51"),
        ("21%", "21%", "share: 21"),
        ("21 per cent", "21 per cent", "21\n"),
        ("0.21", "0.21", "20.9%"),
        ("100%", "100%", "1.0"),
        ("10.0", "10.0", "9.97"),
        ("2.68", "2.68", "2.675"),
        ("0.00", "0.00", "3e-12"),
        ("r = .85", ".85", "0.8512"),
        ("p = 3.2e-5", "3.2e-5", "0.0000321"),
        ("3.2 × 10^-5", "3.2 × 10^-5", "3.21e-05"),
        ("@mean_2[12.5]", "12.5", "12.499"),
        ("| North | `366,088` |", "366,088", "North\t366088.47"),
        ("It is −$5.20", "−$5.20", "-5.2"),
        ("Net (1,234)", "1,234", "-1234"),
        ("-1,234", "-1,234", "(1,234)"),
        ("Sales fell by 5.2%", "5.2%", "-0.052"),
        ("3.5", "3.5", "Crème;3,50"),
        ("200", "200", "East,100,200"),
        ("200", "200", "[100 200 300]"),
        ("4.2", "4.2", "3.5,4.2"),
        ("13 visits", "13", "Jan 9\nFeb 13"),
        ("0 blanks", "0", "0"),
        ("12kg", "12", "12"),
        ("558 rows", "558", "558 rows read"),
        ("558 rows", "558", "(558, 5)"),
        ("class 3", "3", "Pclass\n3    491\n1    216\nName: count, dtype: int64"),
        ("2024 units", "2024", "2024"),
    ],
)
def test_a_figure_is_found_however_it_is_written(answer, text, output):
    assert steps(answer, output) == [(text, 1)]


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ("14%", "14.3 million"),
        ("14%", "14300000"),
        ("14%", "$14.20"),
        ("14%", "there are 14 customers"),
        ("14%", "share: 3%\ncustomers: 14"),
        ("14", "14%"),
        ("14", "2025-03-14"),
        ("14", "14/03/2025 14:14:14"),
        ("14", "14.03.2025"),
        ("14", "14 March 2025, Mar 14, 2025"),
        ("14", "INV-14 A14 14b x_14 14_x 14.csv 0014 v1.14.2"),
        ("14", "114 140 0.14 1,014"),
        ("234", "1,234"),
        ("The total is 1,234", "1.234"),
        ("60", "57"),
        ("5,000", "5200"),
        ("3 files", "2.7"),
        ("1 million", "600000"),
        ("23.45", "23.46"),
        ("The correlation is 0.55", "-0.55"),
        ("-7.5", "7.5"),
        ("a total of 1987", "5"),
        ("p = 0.05", "0.2"),
        ("9" * 400, "9"),
    ],
)
def test_a_lookalike_does_not_vouch_for_a_figure(answer, output):
    assert [step for _, step in steps(answer, output)] == [None]


@pytest.mark.parametrize(
    "show",
    [
        lambda table: table,
        lambda table: table.iloc[[14, 3]],
        lambda table: table.iloc[[14]],
        lambda table: table["name"],
        lambda table: table["name"].iloc[[20, 14]],
        lambda table: table[["day"]].iloc[[14, 3]],
        lambda table: pd.concat([table] * 9, ignore_index=True).iloc[12:],
    ],
)
@pytest.mark.parametrize("title", ["", "Top rows:\n"])
def test_a_row_index_vouches_for_nothing(show, title):
    table = pd.DataFrame({"name": ["x"] * 30, "day": pd.Timestamp("2025-01-01")})
    assert steps("14 of them", f"{title}{show(table)}") == [("14", None)]


@pytest.mark.parametrize(
    "answer",
    [
        "1. First\n2) Second\n   10. Tenth\n**3. Bold**\n## 4. Heading",
        "See step 2, steps 3 and 4, and Table 1, for the 3rd time.",
        "Q1 of SKU-1042 in sales_2024.csv, `año 1.csv` and cell B12, by Python 3.11.7",
        "[the chart](charts/12.png) at https://example.org/77",
        "```python\nx = 42\n```",
        "On 2025-03-14 at 10:30, 14 March 2025, March 3, 2024, 03/14/2025, in 2023, 2023–24.",
        "Significant (p < 0.05), with a 95% confidence interval.",
        "| Rank | Name |\n|---|---|\n| 1 | a |\n| 2 | b |\n",
    ],
)
def test_digits_that_are_no_figures_are_left_alone(answer):
    assert steps(answer) == []


def test_what_the_person_gave_is_not_marked_but_links_if_a_step_produced_it():
    request = "Top 5 above 10k, at a rate of 0.2"
    assert steps("The top 5 above 10,000 at 20%, not 5%", "5", request)[0] == ("5", 1)
    assert steps("The top 5 above 10,000 at 20%, not 5%", "", request) == [("5%", None)]


def test_a_year_of_the_data_is_not_marked():
    assert steps("2025 was good", "2025-03-14") == []


def test_a_range_has_no_minus():
    assert steps("10-20 and 5%–7%", "10\n20\n5%\n7%") == [
        ("10", 1),
        ("20", 1),
        ("5%", 1),
        ("7%", 1),
    ]


def test_the_closest_and_then_the_latest_output_wins():
    outputs = {1: "23.45", 2: "mean 23.450", 3: "23.452"}
    [figure] = check_figures("23.45", outputs, "")
    assert (figure.step, figure.found) == (2, "23.450")


@settings(derandomize=True, deadline=None, database=None)
@given(st.floats(10, 1e12), st.sampled_from(["{:,.2f}", "{:.1f}", "{:,.0f}", "{:.3e}", "{:.1%}"]))
def test_any_rounding_of_a_printed_value_is_found(value, style):
    assert [step for _, step in steps("It is " + style.format(value), repr(value))] == [1]


@settings(derandomize=True, deadline=None, database=None)
@given(st.text("0123456789٣²., -−%e()$kM|\n`", max_size=40))
def test_figures_never_overlap_whatever_the_text(text):
    figures = check_figures(text, {1: text}, "")
    edges = [edge for figure in figures for edge in (figure.start, figure.end)]
    assert edges == sorted(edges)
