import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from desktop_agent.checks.figures import check_figures


def steps(answer, output="", stated=""):
    figures = check_figures(answer, {1: output}, stated)
    assert all(answer[figure.start : figure.end] == figure.text for figure in figures)
    return [(figure.text, figure.step) for figure in figures]


def marks(answer, output=""):
    figures = check_figures(answer, {1: output}, "")
    return {figure.text: figure.mark for figure in figures if figure.step is None}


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
        "```\ndf.head(42)\n```\nUse `=SUM(B2:B13)*42` or `df.head(42)`.",
        "Top 5, the bottom 10, the 3 largest, a 30-day mean, all 12 months, to 2 decimal places.",
        "Cust 2 and Store 14 are in [Sales (1) 22.xlsx](Sales (1) 22.xlsx).",
        "On 2025-03-14 at 10:30, 14 March 2025, March 3, 2024, 03/14/2025, in 2023, 2023–24.",
        "Significant (p < 0.05), with a 95% confidence interval.",
        "| Rank | Name |\n|---|---|\n| 1 | a |\n| 2 | b |\n",
    ],
)
def test_digits_that_are_no_figures_are_left_alone(answer):
    assert steps(answer) == []


def test_what_the_person_gave_is_not_marked_but_links_if_a_step_produced_it():
    request = "Find 5 above 10k, at a rate of 0.2"
    assert steps("The 5 above 10,000 at 20%, not 5%", "5", request)[0] == ("5", 1)
    assert steps("The 5 above 10,000 at 20%, not 5%", "", request) == [("5%", None)]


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


@pytest.mark.parametrize(
    ("answer", "text", "output"),
    [
        ("Sales per week 4500", "4500", "4500"),
        ("Sales per week 45", "45", "45"),
        ("product line 8100", "8100", "8100"),
        ("Rs99999", "99999", "99999"),
        ("Rs.99999", "99999", "99999"),
        ("£4.5b", "4.5b", "4512000000"),
        ("$2.1T", "2.1T", "2.1e12"),
        ("45days", "45", "45"),
        ("1200units", "1200", "1200"),
        ("```\nNorth  4,500\n```", "4,500", "4500"),
        ("```text\n   total\n0   4500\n```", "4500", "4500"),
        ("```csv\nNorth,4500\n```", "4500", "4500"),
        ("```\nTotal = 4500\n```", "4500", "4500"),
        ("It is `4500`", "4500", "4500"),
        ("@mean[45.5]", "45.5", "45.5"),
        ("forty-five percent", "forty-five percent", "0.452"),
        ("Twelve thousand five hundred orders", "Twelve thousand five hundred", "12500"),
        ("about two million", "two million", "2040000"),
    ],
)
def test_a_figure_is_checked_in_every_spelling(answer, text, output):
    assert steps(answer, "nothing") == [(text, None)]
    assert steps(answer, output) == [(text, 1)]


@pytest.mark.parametrize(
    ("answer", "wrong", "right"),
    [
        ("Sales fell by 12.5%.", "+12.5", "-12.5"),
        ("Sales fell by 12.5%.", "12.5", "decline: 12.5"),
        ("Sales are down **12.5%**.", "growth 0.125", "growth -0.125"),
        ("That is a 12.5% drop.", "change: 12.5%", "change: -12.5%"),
        ("Sales dropped by £1,250.", "change 1250", "1250"),
        ("Sales rose 12.5% as costs fell.", "-12.5", "12.5"),
        ("The change is +12.5%, with lower costs.", "-12.5", "12.5"),
        ("The change is -12.5%.", "12.5", "-12.5"),
        ("Der Umsatz ist um 5,2 % gefallen.", "0.052", "-0.052"),
        ("Les ventes ont baissé de 5,2 %.", "+5.2", "-0.052"),
    ],
)
def test_a_rise_is_no_fall(answer, wrong, right):
    assert list(marks(answer, wrong).values()) == ["sign"]
    assert marks(answer, right) == {}


@pytest.mark.parametrize(
    "answer",
    ["The share fell to 12.5%.", "It fell from 12.5% last year.", "It is 12.5% lower."],
)
def test_a_level_has_no_direction(answer):
    assert marks(answer, "12.5") == {}


REGIONS = pd.Series({"North": 5120.5, "South": 3075.0, "East": 990.0}, name="amount")
PRINTOUTS = [
    str(REGIONS),
    str(REGIONS.to_dict()),
    str(REGIONS.reset_index()),
    REGIONS.to_frame().T.to_string(),
    REGIONS.to_csv(),
    "North: 5,120.50\nSouth: 3,075.00",
    "North 5120.5 South 3075.0",
]
SENTENCES = [
    "North sold {} and South sold {}.",
    "North: {}, South: {}",
    "- **North**: £{}\n- **South**: £{}",
    "We took {} in the North and {} in the South.",
    "North ({}) is ahead, while South ({}) trails.",
    "| Region | Sales |\n|---|---|\n| North | {} |\n| South | {} |",
    "| North | South |\n|---|---|\n| {} | {} |",
]


@pytest.mark.parametrize("output", PRINTOUTS)
@pytest.mark.parametrize("answer", SENTENCES)
def test_swapped_names_are_marked(answer, output):
    assert marks(answer.format("5,120.50", "3,075"), output) == {}
    assert set(marks(answer.format("3,075", "5,120.50"), output).values()) == {"label"}


@pytest.mark.parametrize("output", PRINTOUTS)
@pytest.mark.parametrize(
    "answer",
    [
        "North and South sold 5,120.50 and 3,075.",
        "North and South sold 5,120.50 and 3,075 respectively.",
        "North leads. It beat South with 5,120.50.",
        "North is ahead of South, at 5,120.50 against 3,075.",
        "South fell short on the 5,120.50 of the region before.",
        "North outsold South (5,120.50 vs 3,075).",
        "South is second to North's 5,120.50, with 3,075.",
        "North made 5,120.50, more than South and East together.",
        "South trails North: 3,075 to 5,120.50.",
        "The best region sold 5,120.50 and South only 3,075.",
    ],
)
def test_naming_a_neighbour_is_no_swap(answer, output):
    assert marks(answer, output) == {}


def test_one_figure_under_another_rows_name_is_marked():
    assert marks("South led with 5,120.50.", str(REGIONS)) == {"5,120.50": "label"}
    assert marks("South was best, with 5,120.50.", str(REGIONS)) == {"5,120.50": "label"}
    assert marks("March made 410.", "2025-02 410\n2025-03 520") == {"410": "label"}
    assert marks("February made 410.", "2025-02 410\n2025-03 520") == {}


def test_invented_figures_do_not_link_to_a_long_table_by_chance():
    dice = random.Random(1)
    names = [f"Shop{n}" for n in range(60)]
    table = pd.DataFrame({"shop": names, "share": [dice.random() for _ in names]})
    for output in (str(table), table.to_csv(), str(table.share.tolist() * 3)):
        linked = [n for n in range(1, 101) if not marks(f"The margin is {n}%.", output)]
        assert len(linked) <= 5
    for shop, share in table.to_numpy():
        assert marks(f"{shop} has {share:.0%}.", str(table)) == {}
        assert marks(f"One has {share:.2%}.", str(table)) == {}
    assert marks(f"The highest is {table.share.max():.0%}.", str(table)) == {}


def test_the_digits_of_a_name_are_no_link():
    output = "Buyer 2 410.5\nBuyer 7 2\n"
    assert steps("Buyer 2 spent £410.50.", output) == [("410.50", 1)]


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ("There are 3 regions.", str(REGIONS)),
        ("I found 2 problems:\n\n- blanks\n- repeats", ""),
        ("It has 3 sheets (Jan, Feb and Mar).", ""),
        ("@outliers[0]", "[]"),
        ("@p_value[0.0000], below the 0.05 significance level", "1.2e-30"),
    ],
)
def test_a_count_of_things_in_plain_sight_is_not_marked(answer, output):
    assert marks(answer, output) == {}


def test_a_figure_that_follows_from_its_neighbours_says_so():
    answer = "North sold 5,120.50 and South 3,075, which is 2,045.50 less, or {} less."
    assert marks(answer.format("40%"), str(REGIONS)) == {"2,045.50": "derived", "40%": "derived"}
    assert marks(answer.format("45%"), str(REGIONS))["45%"] == "not_found"


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("North sold 5,120.50, which is {} of the total.", "55.7%", "58.7%"),
        ("North sold 5,120.50, or {} more than South.", "2,045.50", "2,145.50"),
        ("North sold 5,120.50, or {} more than South.", "67%", "71%"),
        ("North sold 5,120.50. The best two make {}.", "89%", "93%"),
        ("North sold 5,120.50 of {} in all.", "9,185.50", "9,815.50"),
        ("North sold 5,120.50 of about {} in all.", "9.2k", "9.8k"),
        ("North sold 5,120.50, and a region {} on average.", "3,062", "3,162"),
    ],
)
@pytest.mark.parametrize("table", [str(REGIONS), f"{REGIONS.to_frame(2025)}\n[3 rows x 2 columns]"])
def test_a_figure_may_follow_from_the_table_that_its_neighbour_is_in(sentence, right, wrong, table):
    assert marks(sentence.format(right), table) == {right: "derived"}
    assert marks(sentence.format(wrong), table) == {wrong: "not_found"}


@pytest.mark.parametrize(
    ("sentence", "right", "wrong", "output"),
    [
        ("52 of 140 people ({}) earn that: 18 or 33 a team.", "37%", "41%", "140\n\n52 18 33"),
        ("Web has 36.7% and Phone 31.8%, about {} points less.", "5", "8", "0.367\n\n0.318"),
        ("58% were late, and the other {} on time.", "42%", "45%", "late: 58%"),
        ("As r = 0.44, it explains {}.", "19%", "24%", "r=0.440"),
        ("N has 4,120, and all are {} short.", "1,005", "1,105", "N 4120 5000\nS 3075 3200"),
    ],
)
def test_a_figure_may_follow_from_its_own_sentence(sentence, right, wrong, output):
    assert marks(sentence.format(right), output) == {right: "derived"}
    assert marks(sentence.format(wrong), output) == {wrong: "not_found"}


@pytest.mark.parametrize(
    "answer",
    ["| Team | {} |\n|---|---|\n| Legal | 82,000 |", "Teams with a {}:\n\n- HR\n- Legal: 82,000"],
)
def test_a_heading_may_say_that_its_figures_are_negative(answer):
    assert marks(answer.format("Shortfall"), "Legal -82000") == {}
    assert marks(answer.format("Profit"), "Legal -82000") == {"82,000": "sign"}


def test_few_invented_shares_pass_for_derived_ones():
    dice = random.Random(1)
    table = pd.Series({f"Shop{n}": round(dice.uniform(500, 9000), 2) for n in range(12)})
    said = (f"Shop0 sold {table.iloc[0]}, and margins are {n}%." for n in range(1, 101))
    assert sum("derived" in marks(each, str(table)).values() for each in said) <= 5


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("Of 150 invoices, 116 are paid, 11 ({}) part paid and 23 unpaid.", "7%", ("9%", "12%")),
        ("23 of 150 invoices ({}) are unpaid, and 11 part paid.", "15%", ("7%", "12%", "48%")),
        ("116 are paid. The unpaid ones are {} of all.", "15%", ("7%", "20%")),
    ],
)
def test_a_percentage_must_follow_from_what_its_sentence_is_about(sentence, right, wrong):
    output = "Invoices: 150\n\npaid 116\npart 11\nunpaid 23"
    assert marks(sentence.format(right), output) == {right: "derived"}
    for each in wrong:
        assert marks(sentence.format(each), output) == {each: "not_found"}


def test_the_month_that_a_change_is_measured_from_is_not_its_name():
    output = "2025-11 870.5 -40.0\n2025-12 1685.5 93.7"
    assert marks("December made 1,685.5, up 93.7% on November.", output) == {}
    assert marks("November was up 93.7% on October.", output) == {"93.7%": "label"}


def test_a_mean_is_no_median():
    output = "mean 909.03\nmedian 512.4"
    assert marks("The median order is 909.03.", output) == {"909.03": "label"}
    assert marks("The average order is 512.40.", output) == {"512.40": "label"}
    assert marks("The median, 512.40, is far below the average of 909.03.", output) == {}


def test_an_answer_with_a_table_after_a_long_one_is_checked():
    rows = "".join(f"| Shop {n} | {n},000.25 |\n" for n in range(1, 41))
    table = "| Name | Sales |\n| --- | --: |\n"
    said = f"{table}{rows}\nAnd by region:\n\n{table}| East | 181.59 |"

    assert check_figures(said, {1: "East 181.59"}, "")[-1].step == 1
