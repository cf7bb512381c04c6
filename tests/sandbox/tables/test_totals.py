"""Totals are found by their arithmetic, in any language, and records that add up by chance stay."""

import random
import re

import pytest


def amounts(frame):
    return frame.iloc[:, -1].tolist()


@pytest.mark.parametrize(
    ("text", "records"),
    [
        ("日期,摘要,支出\n2025-03-14,超市,20.50\n2025-03-15,地铁,4\n\n合计金额,,24.50", [20.5, 4]),
        (
            "部門,品目,金額\n営業,交通費,1200\n営業,会議費,800\n営業 計,,2000\n"
            "総務,消耗品,500\n総務,通信費,700\n総務 計,,1200\n総合計,,3200",
            [1200, 800, 500, 700],
        ),
        (
            "Liður,Upphæð\nLeiga,812.40\nLaun,1290.15\nRafmagn,77.30\nSamtals,2179.85",
            [812.4, 1290.15, 77.3],
        ),
        (
            "Siku,Kitu,Bei\n2025-01-13,a,100\n2025-01-14,b,250\n2025-01-15,c,70\nJumla,,420",
            [100, 250, 70],
        ),
        (
            "Alue,Tuote,Myynti\nItä,a,121\nItä,b,348\nItä,Välitulos,469\nLänsi,c,77\n"
            "Länsi,Välitulos,77\nEtelä,d,58\nEtelä,e,915\nEtelä,Välitulos,973\nKaikki,Lopputulos,1519",
            [121, 348, 77, 58, 915],
        ),
        ("Rida;Summa\nA;1.250 €\nB;980 €\nC;12.007 €\nKokku;14.237 €", [1250, 980, 12007]),
        (
            "Account,Amount\nSales,1000\nServices,500\nTotal revenue,1500\nRent,-300\nWages,-400\n"
            "Total expenses,-700\nNet profit,800",
            [1000, 500, -300, -400],
        ),
        (
            "Line,Amount\nSales,9400\nCost of sales,3150\nGross profit,6250\nRent,1200\n"
            "Wages,2875\nTotal overheads,4075\nOperating profit,2175\nTax,435\nNet profit,1740",
            [9400, 3150, 1200, 2875, 435],
        ),
        ("Item,Cost\nRent,500\nFee,20.5\nSale,31\nClosing balance,551.5", [500, 20.5, 31]),
        ("Name,Cost\nTotal Gas,1234.56\nb,43.6\nc,430\nTotal,1708.16", [1234.56, 43.6, 430]),
        ("Item,Amount\na,120\nb,340\nc,75\nCyfanswm,535", [120, 340, 75]),
        ("Account,Amount\nIncome,5000\nCosts,3200\nNet profit,1800", [5000, 3200]),
        ("Item,Amount\na,120\nb,340\nTotal,460\nAverage,230\nCount,2\nMax,340", [120, 340]),
        ("Name,Amount\nAl,120\nBo,75\nMax,340\nTotal,535", [120, 75, 340]),
        ("Land,Tonnes\nWorld,6127\nPeru,1043\nChad,2071\nIraq,3013", [1043, 2071, 3013]),
    ],
)
def test_a_row_that_adds_up_is_left_out_whatever_it_is_called(read, warnings, text, records):
    assert (amounts(read(text)), warnings()) == (records, [])
    assert len(read(text, keep_totals=True)) == len(list(filter(None, text.split("\n")))) - 1


def test_the_sums_of_a_pivot_table_become_a_column_of_headings(read):
    text = "Row Labels,Sales\nNorth,150\nAnn,100\nBob,50\nSouth,90\nCy,60\nDi,30\nGrand Total,240"
    assert read(text).groupby("Group")["Sales"].sum().to_dict() == {"North": 150, "South": 90}


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("Amount,D/C", "Opening balance,1000,C Fuel,60,D Pay,400,C Closing balance,1340,C"),
        ("Amount", "Balance b/f,1000 Fuel,-60 Pay,400 Balance c/f,1340"),
        ("Amount", "Closing balance,1340 Fuel,-60 Pay,400 Opening balance,1000"),
        ("Out,In", "Saldo inicial,,1000 Fuel,60, Pay,,400 Saldo final,,1340"),
        ("Amount", "Algseis,1000.25 Fuel,-60 Pay,400 Lõppseis,1340.25"),
    ],
)
def test_balances_among_the_payments_are_left_out(read, warnings, header, rows):
    lines = re.split(r"(?<=[\d,CD]) ", rows)
    text = "".join(f"2025-03-1{day},{line}\n" for day, line in enumerate(lines))
    assert read(f"Date,Details,{header}\n{text}")["Details"].tolist() == ["Fuel", "Pay"]
    assert [note.settled_by for note in warnings()] == [("D/C",)] * header.endswith("D/C")


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Supplier,Category,Amount\nShell,Fuel,120\nBP,Fuel,95\nTotal,,410", "Total"),
        ("Shop,Kind,Amount\nA,x,120\nB,y,95\nGrand total,,410", "Grand total"),
        ("Land,People\nFrance,68\nof which Paris,2\nSpain,49", "of which Paris"),
        ("Country,Sales\nWorld,600\nFrance,100\nGermany,200\nUSA,300", "World"),
        ("Item,Amount\nIncome,3120.50\nRent,1400\nFood,612.25\nSavings,1108.25", "Income"),
        (
            "Day,Text,Sum\n2025-03-13,Opening balance,90\n2025-03-14,Fuel,-6\n2025-03-15,Pay,40",
            "Opening balance",
        ),
        (
            "Land,Sex,People\nA,Men,412\nA,Women,377\nA,Both,789\nB,Men,95\nB,Women,118\nB,Both,213",
            "Both",
        ),
    ],
)
def test_a_row_that_may_be_a_total_is_kept_and_flagged(read, warnings, text, label):
    assert len(read(text)) == text.count("\n")
    [warning] = warnings()
    assert warning.settled_by == (label,)
    read(text, keep_totals=True)
    assert warnings() == []


def test_a_total_that_adds_up_in_one_column_only_is_a_warning_about_the_other(read, warnings):
    assert len(read("Item,Qty,Price,Cost\na,2,5,10\nb,3,20,60\nc,4,10,40\nTotal,9,12,125")) == 3
    [warning] = warnings()
    assert (warning.columns, "as 125, but its rows add up to 110" in warning.text) == (
        ("Cost",),
        True,
    )


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 3] * 8,
        [10, 20, 30, 40, 50, 60],
        [100, 200, 300],
        [1, 1, 2, 4, 8, 16, 32],
        [19.99, 39.98, 59.97],
        [1234.56, 77.1, -77.1, 1234.56],
    ],
)
def test_records_that_add_up_by_chance_stay_with_no_note(read, notes, values):
    text = "name,amount\n" + "".join(f"item {n},{value}\n" for n, value in enumerate(values))
    assert (amounts(read(text)), notes()) == (values, "")


def test_random_records_are_never_left_out_and_seldom_flagged(read, warnings):
    chance, flagged = random.Random(1), 0
    pick = chance.choice
    for _ in range(120):
        step, most = chance.choice([(1, 9), (10, 30), (50, 20), (0.01, 9000)])
        rows = [
            f"{pick('NS')},{pick(['a', 'b', 'c', ''])},{chance.randint(1, most) * step:g}"
            for _ in range(chance.choice([4, 6, 12, 60]))
        ]
        assert len(read("\n".join(["region,item,amount", *rows]))) == len(rows)
        flagged += bool(warnings())
    assert flagged <= 2


def test_a_long_table_of_small_numbers_has_no_totals(read, notes):
    draw = random.Random(2).randint
    rows = [f"{n},name {n},{draw(0, 1)},{draw(1, 3)},{draw(0, 4)}\n" for n in range(600)]
    assert (len(read("id,name,lived,class,kin\n" + "".join(rows))), notes()) == (600, "")


@pytest.mark.parametrize(("size", "label"), [(4, "Samtals"), (4, "Alls"), (15_000, "Alls")])
def test_totals_under_any_label_are_found_in_a_long_table(read, warnings, size, label):
    chance, lines, total = random.Random(size), ["Vara,Verð"], 0
    for _ in range(30_000 // size):
        cents = [chance.randint(100, 90_000) for _ in range(size)]
        lines += [
            *(f"vara {n % 50},{n / 100:.2f}" for n in cents),
            f"{label},{sum(cents) / 100:.2f}",
        ]
        total += sum(cents)
    frame = read("\n".join(lines))
    assert (len(frame), round(frame["Verð"].sum() * 100), warnings()) == (30_000, total, [])
