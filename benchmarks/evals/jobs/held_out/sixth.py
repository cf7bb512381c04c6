"""A fruit farm: monthly exports from the scales, a packer's statement, and a workbook of plots."""

from pathlib import Path

import pandas as pd
from numpy.random import Generator

from benchmarks.evals.jobs.answers import breakdown, figure, names, no_answer, top
from benchmarks.evals.jobs.job import Listed
from benchmarks.evals.jobs.making import amounts, days, pick, save_notes, save_workbook
from benchmarks.evals.jobs.outputs import chart, edited, moved, saved_rows, saved_totals

FOLDER = "Farm office"
PLOTS = pd.DataFrame(
    [
        (31, "Long Acre", "Apples (dessert)", 3.2),
        (32, "Church Piece", "Pears", 1.8),
        (35, "Top Bank", "Plums", 1.1),
        (36, "Pond Close", "Apples (dessert)", 2.6),
        (41, "Hop Garden", "Pears", 2.2),
        (42, "Stony Ley", "Plums", 0.9),
        (47, "Windmill", "Apples (dessert)", 4.0),
        (48, "Far Meadow", "Pears", 1.5),
        (52, "Barn End", "Plums", 1.4),
    ],
    columns=["Plot no.", "Plot name", "Crop", "Area (ha)"],
)
PICKERS = pd.DataFrame(
    {
        "Badge": ["P03", "P07", "P12", "P15", "P21", "P26"],
        "Name": ["Ionescu", "Baptiste", "Gurung", "Whitlock", "Sokolov", "Amani"],
        "Crew": ["Amber", "Violet", "Amber", "Indigo", "Violet", "Indigo"],
    }
)
SHOP = pd.DataFrame(
    {"Product": ["Juice", "Chutney", "Jam", "Cider vinegar"], "Price": [3.8, 4.5, 4.2, 5.25]}
)
RECORDS = [f"records/{name}.txt" for name in ("spray May", "soil test", "spray June", "audit")]


def make(folder: Path, random: Generator) -> Listed:
    count, plots, pickers = 400, PLOTS.set_index("Plot no."), PICKERS.set_index("Badge")
    loads = pd.DataFrame(
        {
            "Ticket": [f"WT{60000 + n}" for n in range(count)],
            "Weighed": days(random, "2025-07-01", "2025-10-31", count),
            "Plot": pick(random, random.permutation(plots.index)[:7], count),
            "Picker badge": pick(random, pickers.index, count),
            "Grade": pick(random, ["PREMIUM", "Std", "Juicing", "REJ"], count),
            "Net wt kg": random.uniform(60, 380, count).round(1),
        }
    )
    kg, date, grade = loads["Net wt kg"], loads["Weighed"], loads["Grade"]
    (folder / "scales").mkdir()
    for month, rows in loads.groupby(date.dt.month):
        file = folder / "scales" / f"loads_{month:02}_2025.csv"
        rows.to_csv(file, index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    sales = pd.DataFrame(
        {
            "SALE_DT": days(random, "2025-07-15", "2025-12-15", 140),
            "BUYER": pick(random, ["Freshway", "Dale Market", "Crisp & Co", "Pressworks"], 140),
            "CRATES": random.integers(5, 60, 140),
        }
    )
    sales["NET_PAID"] = paid = (sales["CRATES"] * amounts(random, 11, 19, 140)).round(2)
    statement = sales.to_csv(index=False, lineterminator="\n")
    (folder / "packhouse sales.csv").write_text(
        f"Grower's statement\nSeason 2025\n\n{statement}", "utf-8"
    )
    save_workbook(folder / "Farm lists.xlsx", {"Plots": PLOTS, "Pickers": PICKERS})
    save_workbook(folder / "shop prices.xlsx", {"Shop": SHOP})
    save_notes(folder, RECORDS)

    plot, crop = (loads["Plot"].map(plots[column]) for column in ("Plot name", "Crop"))
    picker, crew = (loads["Picker badge"].map(pickers[column]) for column in ("Name", "Crew"))
    buyer, tickets, rejected = sales["BUYER"], loads["Ticket"], grade == "REJ"
    return {
        "table": [
            ("How many loads got rejected?", figure(rejected.sum())),
            ("what does a premium load weigh on average", figure(kg[grade == "PREMIUM"].mean())),
            ("How much has Freshway paid us?", figure(paid[buyer == "Freshway"].sum())),
        ],
        "join": [
            ("Who picked the most fruit by weight?", top(kg.groupby(picker).sum())),
            ("How many kilos of pears did we pick?", figure(kg[crop == "Pears"].sum())),
            ("How many loads did each crew bring in?", breakdown(crew.value_counts())),
            (
                "Name the plots we haven't picked anything from.",
                names(set(plots["Plot name"]) - set(plot), plots["Plot name"]),
            ),
        ],
        "dates": [
            ("How many kilos were picked in August?", figure(kg[date.dt.month == 8].sum())),
            ("How many loads were weighed on a Monday?", figure((date.dt.day_of_week == 0).sum())),
            (
                "How many crates did we sell from 10 September to 20 October?",
                figure(sales["CRATES"][sales["SALE_DT"].between("2025-09-10", "2025-10-20")].sum()),
            ),
        ],
        "followup": [
            (
                "How many kilos did Gurung pick?",
                "What about Whitlock?",
                figure(kg[picker == "Whitlock"].sum()),
            ),
            (
                "How many loads were graded for juice?",
                "just in September",
                figure(((grade == "Juicing") & (date.dt.month == 9)).sum()),
            ),
        ],
        "language": [
            ("¿Cuántas cajas hemos vendido en total?", figure(sales["CRATES"].sum())),
            ("Quanti chili di prugne abbiamo raccolto?", figure(kg[crop == "Plums"].sum())),
        ],
        "unanswerable": [
            ("What did we spend on fertiliser?", no_answer()),
            ("Which picker has had the most days off sick?", no_answer()),
        ],
        "chart": [
            ("Draw a chart of what each buyer has paid us.", chart(paid.groupby(buyer).sum())),
            ("can you graph the kilos picked each month", chart(kg.groupby(date.dt.month).sum())),
        ],
        "file": [
            (
                "I need the rejected loads in a file of their own, rejects.csv",
                saved_rows("rejects.csv", tickets[rejected], tickets),
            ),
            (
                "Save the total kilos for each crop as harvest.xlsx.",
                saved_totals("harvest.xlsx", kg.groupby(crop).sum()),
            ),
        ],
        "edit": [
            (
                "Knock 20% off all the prices in shop prices.xlsx",
                edited(
                    "shop prices.xlsx", {f"B{n}": p * 0.8 for n, p in enumerate(SHOP["Price"], 2)}
                ),
            ),
            (
                "Make a folder called spraying inside records and move the spray files there.",
                moved({p: p.replace("/", "/spraying/") for p in RECORDS if "spray" in p}),
            ),
        ],
    }
