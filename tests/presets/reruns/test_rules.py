"""What a script's run is warned of, on inputs that are described and not read."""

import random
from datetime import date

import pytest
from msgspec.structs import replace

from desktop_agent.presets.last_run import Facts
from desktop_agent.presets.reruns import missed, sizes, stale, unmoved
from desktop_agent.presets.reruns.acceptance import key_of_files, key_of_rows
from desktop_agent.presets.reruns.rerun import Rerun
from desktop_agent_sandbox.protocol.periods import month_of
from desktop_agent_sandbox.protocol.tables import Read, ReadColumn

SUM = "print(sales.Amount.sum())"
BRANCHES = ("North", "South", "East", "West")


def table(path, month=0, total=None, rows=30, column="Amount", since=0, year=2025):
    total = 600.0 + 3 * month + sum(map(ord, path[:5])) % 50 if total is None else total
    days = ((since or month, 2), ((month + (since or month)) // 2, 14), (month, 27))
    dates = tuple(date(year, *each) for each in days) if month else ()
    columns = (ReadColumn("Date", "date", dates=dates), ReadColumn(column, "number", total))
    return Read(path, None, rows, columns=columns)


def months(*numbers, name="sales 2025-{:02}.csv", **how):
    return [table(name.format(number), number, **how) for number in numbers]


def branches(month, names=BRANCHES, name="{} 2025-{:02}.csv"):
    return [table(name.format(each, month), month) for each in names]


def undated(**totals):
    return [table(f"{name}.csv", total=float(total)) for name, total in totals.items()]


def warned(then, now, code=SUM, standing="sound", was=(), prints=None, filled=(), **more):
    """Without `then`, the script has never run here. Unless told, it prints something new."""
    before = Facts(1.0, reads=then, printed=list(was), standing=standing) if then else Facts()
    facts = Facts(2.0, reads=now, printed=prints or ["9,999"], filled=dict(filled))
    rerun, found = Rerun(code, facts, before, **more), []
    for rule in (missed.warnings, stale.warnings, sizes.warnings):
        found += rule(replace(rerun, told="\n".join(found)))
    return found + list(unmoved.warnings(rerun))


QUARTER, OCTOBER, NOVEMBER = months(1, 2, 3), branches(10), branches(11)
APRIL = QUARTER + months(4)
KEPT_NAMES = "{}.csv"
COSTS = {"name": "costs 2025-{:02}.csv", "column": "Cost"}
BUDGET = [table("Budget 2025-10.csv", 10, column="Plan")]
CUSTOMERS = [table("customers.csv", 10, column="Limit", since=1)]

SOUND = {
    "the same again": (QUARTER, QUARTER),
    "a new month": (QUARTER, APRIL),
    "a second month": (months(1), months(1, 2)),
    "the last three months": (QUARTER, months(2, 3, 4)),
    "a gap that was there": (months(1, 2, 3, 5), months(1, 2, 3, 5, 6)),
    "every other month": (months(1, 3), months(1, 3, 5)),
    "half a year more": (QUARTER, months(*range(1, 10))),
    "a new year": (months(*range(1, 13)), months(1, name="sales 2026-{:02}.csv", year=2026)),
    "a corrected month": (QUARTER, [*QUARTER[:2], table("sales 2025-03.csv", 3, 700.0)]),
    "the next month's branches": (OCTOBER, NOVEMBER),
    "both months' branches": (OCTOBER, OCTOBER + NOVEMBER),
    "a new branch": (OCTOBER[:3], OCTOBER[:3] + NOVEMBER),
    "names that stay": (branches(10, name=KEPT_NAMES), branches(11, name=KEPT_NAMES)),
    "one of three corrected": (undated(a=50, b=60, c=70), undated(a=55, b=60, c=70)),
    "a budget that stays": (OCTOBER + BUDGET, NOVEMBER + BUDGET),
    "a lookup that stays": (OCTOBER + CUSTOMERS, NOVEMBER + CUSTOMERS),
    "both inputs move": (months(3) + months(3, **COSTS), months(4) + months(4, **COSTS)),
    "a file that grows": (
        [table("ytd.csv", 1, 600.0)],
        [table("ytd.csv", 3, 1900.0, rows=95, since=1)],
    ),
    "named for the day of export": (
        [table("export 2025-04-01.csv", 3)],
        [table("export 2025-05-01.csv", 4)],
    ),
    "weeks across two months": ([], [table(f"part {n}.csv", 10 + (n > 1)) for n in range(1, 6)]),
    "sheets of one workbook": 2
    * ([replace(table("book.xlsx", total=50.0 + n), sheet=at) for n, at in enumerate(BRANCHES)],),
    "downloads": ([], [table("export.csv", 1), table("export (1).csv", 2)]),
    "over the new year, by name": (
        [table(f"{each} Dec.csv") for each in BRANCHES],
        [table(f"{each} Jan.csv", total=590.0) for each in BRANCHES],
    ),
    "a branch closed long ago": (
        branches(9) + OCTOBER[:3],
        branches(9) + OCTOBER[:3] + NOVEMBER[:3],
    ),
}


@pytest.mark.parametrize("standing", ["sound", "unchecked"])
@pytest.mark.parametrize("case", SOUND)
def test_sound_input_raises_no_warning(case, standing):
    then, now = SOUND[case]
    assert warned(then, now, standing=standing) == []
    assert warned([], now) == []
    assert warned(now, now, was=["9,999"]) == []


FAULTS = {
    "left among the new": (OCTOBER, NOVEMBER + OCTOBER[:1], "North 2025-10.csv (30 rows, Amount"),
    "in place of the new": (OCTOBER, NOVEMBER[1:] + OCTOBER[:1], "is for October 2025"),
    "one of two": (OCTOBER[:2], [OCTOBER[0], NOVEMBER[1]], "is for October 2025"),
    "two left": (OCTOBER, NOVEMBER + OCTOBER[:2], "are for October 2025"),
    "renamed": (
        OCTOBER,
        [*NOVEMBER[1:], replace(OCTOBER[0], path="North 2025-11.csv")],
        "is named for November 2025, but its dates are in October 2025",
    ),
    "renamed, with no dates": (
        [table("pay Oct.csv", total=5.0)],
        [table("pay Nov.csv", total=5.0)],
        "holds the same data as pay Oct.csv",
    ),
    "not saved over": (
        branches(10, name=KEPT_NAMES),
        branches(10, name=KEPT_NAMES)[:1] + branches(11, name=KEPT_NAMES)[1:],
        "North.csv",
    ),
    "not saved over, with no dates": (
        undated(a=50, b=60, c=70),
        undated(a=55, b=66, c=70),
        "c.csv (30 rows, Amount 70) is the same as last time",
    ),
    "a branch is missing": (OCTOBER, NOVEMBER[:3], "no file like West 2025-10.csv"),
    "a branch is late": (OCTOBER, OCTOBER + NOVEMBER[:3], "no file like West 2025-10.csv"),
    "a month is skipped": (QUARTER, QUARTER + months(5), "for April 2025. The results leave"),
    "a month is gone": (QUARTER, months(1, 3, 4), "for February 2025"),
    "the last month is gone": (QUARTER, months(1, 2), "for March 2025"),
    "a whole input": (
        QUARTER + months(1, 2, 3, **COSTS),
        APRIL + months(1, 2, 3, **COSTS),
        "goes no further than March 2025",
    ),
    "a whole input that keeps its name": (
        [table("sales.csv", 3), table("costs.csv", 3, column="Cost")],
        [table("sales.csv", 4), table("costs.csv", 3, column="Cost")],
        "costs.csv",
    ),
    "two versions": (
        QUARTER,
        [*QUARTER, table("sales 2025-03 (1).csv", 3, 640.0)],
        "look like versions of one file",
    ),
    "cents": (
        QUARTER,
        QUARTER + months(4, total=61_200.0),
        "unusual in sales 2025-04.csv (61,200)",
    ),
    "cents in the only file": (months(3, total=609.0), months(4, total=61_200.0), "609 to 61,200"),
    "cut short": (undated(a=50), [table("a.csv", total=50.0, rows=2)], "rows went from 30 to 2"),
}


@pytest.mark.parametrize("standing", ["sound", "unchecked"])
@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_in_the_input_gives_one_warning(case, standing):
    then, now, words = FAULTS[case]
    [warning] = warned(then, now, standing=standing)
    assert words in warning


@pytest.mark.parametrize(
    "case",
    [
        "left among the new",
        "in place of the new",
        "renamed",
        "not saved over",
        "a branch is late",
        "a whole input",
        "two versions",
        "cents",
    ],
)
def test_a_plain_fault_shows_with_no_last_run_and_if_the_first_release_let_it_pass(case):
    _, now, _ = FAULTS[case]
    assert len(warned([], now)) == len(warned(now, now, standing="unchecked")) == 1


def test_where_each_month_replaces_the_last_no_old_file_belongs():
    assert Rerun(SUM, Facts(reads=months(2)), Facts(reads=months(1))).is_replaced
    before = Facts(1.0, reads=months(2), standing="sound", is_replaced=True)
    [warning] = stale.warnings(Rerun(SUM, Facts(reads=months(2, 3)), before))
    assert "is for February 2025" in warning


def test_an_accepted_month_in_cents_does_not_hide_the_next():
    accepted = QUARTER + months(4, total=61_200.0)
    assert warned(accepted, accepted + months(5), standing="accepted") == []
    [warning] = warned(accepted, accepted + months(5, total=61_500.0), standing="accepted")
    assert "2025-05" in warning


@pytest.mark.parametrize(
    "path",
    [
        *("Sales 2025-04.csv", "sales 2025-04.CSV", "sales_2025_04.csv", "sales 2025-04.xlsx"),
        *("sales April 2025.csv", "sales 2025-04.txt", "sales202504.csv", "sales 2025-04.csv.zip"),
        *("sale 2025-04.csv", "slaes 2025-04.csv", "sales 2025-04.csv.csv", "April.csv"),
        "sales 2025-03 corrected.csv",
    ],
)
def test_a_near_miss_of_the_pattern_is_named(path):
    for read in (QUARTER, QUARTER[2:]):
        [warning] = warned(read, read, unread={path: True})
        assert warning.startswith(f"{path} was not read")


@pytest.mark.parametrize(
    "path",
    [
        "budget 2025-04.csv",
        "sales 2025-03.xlsx",
        "sales 2024-12.csv",
        "sales 2025-04 draft.csv",
        "notes.txt",
        "sales 2025-04.png",
    ],
)
def test_another_kind_of_file_is_no_near_miss(path):
    assert warned(QUARTER, QUARTER, unread={path: True}) == []


def test_a_script_may_choose_its_files():
    others = {"sales 2025-01.csv": False, "sales 2025-03.csv": False}
    assert warned(months(2), months(2), unread=others) == []
    assert warned([], months(2), unread=others, asked="Total February") == []
    assert warned(months(1), months(2), unread={"sales 2025-03.csv": True}, chosen="2025-02") == []
    assert warned(months(3), months(4), unread=others) == []


@pytest.mark.parametrize(
    "code",
    [
        "latest = sales[sales.Date.dt.month == 3]",
        "latest = sales[sales.Month == '2025-03']",
        "use_tool('sql', 'select sum(Amount) from sales where month(Date) = 3')",
        "chart.set_title('Sales in March')",
        "write_table(sales, 'Report 2025-03.xlsx')",
    ],
)
def test_a_script_that_holds_the_old_period_is_told_when_the_next_arrives(code):
    assert warned(QUARTER, QUARTER, code) == warned([], QUARTER, code) == []
    for then, standing in ((QUARTER, "sound"), (APRIL, "unchecked"), ([], "unchecked")):
        [warning] = warned(then, APRIL, code, standing)
        assert "moved on to April 2025 (30 rows" in warning
        assert "line 1" in warning


@pytest.mark.parametrize(
    "code",
    [
        "latest = sales[sales.Date.dt.month == sales.Date.max().month]",
        "chart.set_title('Sales since January 2025')",
        "top = sales.nlargest(3, 'Amount').round(3)",
        "names = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun']",
    ],
)
def test_a_script_that_follows_its_data_is_not(code):
    assert warned(QUARTER, APRIL, code) == warned([], APRIL, code) == []


def test_a_script_that_was_made_for_an_earlier_period_is_left_alone():
    code = "print(sales[sales.Date.dt.month == 3].Amount.sum())"
    assert warned(APRIL, APRIL, code) == warned([], APRIL, code, asked="Total March") == []


def test_a_title_that_a_default_value_keeps_in_the_old_month_is_named():
    [warning] = warned(OCTOBER, branches(12), titles=["October sales"], asked="For 2025-10")
    assert "“October sales”" in warning
    assert warned(OCTOBER, NOVEMBER, titles=["Change on October"], asked="Monthly") == []
    assert warned(QUARTER, APRIL, titles=["Best month: March"]) == []


def test_writing_over_last_months_row_is_a_warning():
    [warning] = warned(OCTOBER, NOVEMBER, filled={"Pack.xlsx": [month_of(10)]})
    assert "In Pack.xlsx it wrote over the figures of October, and" in warning
    assert warned(OCTOBER, NOVEMBER, filled={"Pack.xlsx": [month_of(11)]}) == []
    assert warned(APRIL, APRIL, filled={"Pack.xlsx": [month_of(3)]}) == []


def test_results_that_stand_still_are_named():
    then, march = months(1, 2, 3, total=606.0), table("sales 2025-03.csv", 3, 700.0)
    now, total = then + months(4), ["Year to date: 1818"]
    [warning] = warned(then, now, was=total, prints=total)
    assert "every result is the same as last time, such as “Year to date: 1818”" in warning
    [warning] = warned(then, [*then[:2], march], "print('Year to date: 1818')")
    assert "still hold 1818" in warning
    for line in ("Latest month: 555", "Month: 606"):
        [warning] = warned(then, now, was=[line], prints=["Total: 2430", line])
        assert f"still printed “{line}”" in warning


def test_figures_typed_in_from_last_months_pictures_are_named():
    code, total = "spent = [133.28, 75.77]", ["Total 209.05"]
    then, now = [Read("IMG_200.jpg")], [Read("IMG_310.jpg")]
    assert warned(then, then, code, was=total, prints=total) == []
    [warning] = warned(then, now, code, was=total, prints=total)
    assert "still hold 133.28, 75.77" in warning


def test_results_that_rightly_stay_are_not():
    then, march = months(1, 2, 3, total=606.0), table("sales 2025-03.csv", 3, 700.0)
    now, north = then + months(4), "print(sales[sales.Region == 'North'].Amount.sum())"
    assert warned(then, [*then[:2], march], north, was=["306"], prints=["306"]) == []
    assert warned(then, now, was=["0 errors"], prints=["0 errors"]) == []
    assert warned(then, now, "budget = 1818\nfee = 250") == []
    for line in ("March: 606", "Latest budget: 5,000", "Rent: 1,200", "This month: 30 rows"):
        assert warned(then, now, was=[line], prints=["Total: 2430", line]) == []


def test_any_input_is_judged_and_is_sound_when_it_comes_again():
    chance = random.Random(1)
    stems = ["a", "North", "budget", "2024/b", "", "Q{}", "week {}", "x 2025-{:02}", "May {}", "{}"]
    stems += ["Feb", "Dec 24", "29.02.2024", "2020-W53", "c (1)", "2025", "{}/Okt", "2025-03-{:02}"]

    def some():
        for _ in range(chance.randint(1, 6)):
            name = " ".join(chance.sample(stems, 2)).format(*chance.choices(range(1, 13), k=2))
            total, month = chance.choice([0.0, -5.0, 7.5, 1e12]), chance.randint(0, 12)
            column = chance.choice(["Amount", "ID", ""])
            read = table(f"{name}.csv", month, total, chance.choice([0, 1, 90]), column)
            yield read if chance.random() < 0.8 else Read(read.path)

    for _ in range(300):
        then, now, unread = ([*{r.path: r for r in some()}.values()] for _ in range(3))
        code = chance.choice([SUM, "x = d[d.month == 3].Amount", "t = 'Q1 2025'", "!ls", "("])
        standing = chance.choice(["sound", "accepted", "unchecked"])
        unread = {read.path: True for read in unread}
        found = warned(then, now, code, standing, unread=unread, titles=["Feb 2024"])
        assert all(text.endswith(".") for text in found)
        assert warned(now, now, code, was=["9,999"]) == []


def test_an_acceptance_covers_the_same_fault_and_no_other():
    lost = "Step 1: The join: {} of {} rows, worth {} of {} in “Amount”, found no match."
    known = key_of_rows(lost.format(1, 25, "90,000", "92,400"))
    assert key_of_rows(lost.format(1, 40, "90,000", "95,100.50")) == known
    assert key_of_rows(lost.format(2, 40, "90,300", "95,100.50")) != known

    def key(reads, is_local):
        return key_of_files("sales 2025-03.csv is odd.", Facts(reads=reads), (), is_local)

    assert key(QUARTER, True) == key(APRIL, True) != key(months(1, 2, 3, total=1.0), True)
    assert key(QUARTER, False) != key(APRIL, False)
