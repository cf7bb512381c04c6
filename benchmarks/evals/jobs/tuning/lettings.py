"""A letting agent: quarterly workbooks of rent, a list of homes, and a log of repairs."""

from pathlib import Path

import pandas as pd
from numpy.random import Generator

from benchmarks.evals.jobs.answers import breakdown, figure, names, no_answer, share, top
from benchmarks.evals.jobs.job import Listed
from benchmarks.evals.jobs.making import amounts, days, pick, save_notes, save_workbook
from benchmarks.evals.jobs.outputs import chart, edited, moved, saved_rows, saved_totals

FOLDER = "Lettings"
BUILDINGS = ["Alder Court", "Weir House", "Quarry View", "Maltings"]
TENANTS = [
    "Abara",
    "Brandt",
    "Castillo",
    "Dunne",
    "Eriksen",
    "Farouk",
    "Gallo",
    "Hughes",
    "Ito",
    "Jansen",
    "Kowalski",
    "Laurent",
    "Mensah",
    "Novak",
    "Osei",
    "Pereira",
    "Quinn",
    "Rahman",
]
CONTRACTORS = pd.DataFrame(
    {
        "Contractor": ["Flowfix", "Brightwire", "Topslate", "Keysmith"],
        "Call-out charge": [60, 75, 90, 45],
        "Approved": ["Yes", "Yes", "No", "Yes"],
    }
)
INSPECTIONS = [f"inspections/IMG_{name}.txt" for name in ("boiler", "roof", "stairs")]


def make(folder: Path, random: Generator) -> Listed:
    homes = pd.DataFrame(
        {
            "Unit ref": range(201, 219),
            "Building": random.permutation((BUILDINGS * 5)[:18]),
            "Type": random.permutation(["STUDIO", "1BR", "2BR"] * 6),
            "Tenant": random.permutation(TENANTS),
            "Rent pcm": random.integers(110, 290, 18) * 5,
        }
    )
    rent = homes.merge(
        pd.DataFrame({"Due": pd.date_range("2025-01-01", periods=12, freq="MS")}), "cross"
    )
    rent = rent.sample(frac=0.94, random_state=random)
    rent["Date rec'd"] = rent["Due"] + pd.to_timedelta(random.integers(0, 25, len(rent)), "D")
    rent = rent.sort_values("Date rec'd", ignore_index=True)
    rent["Receipt"] = [f"R{5000 + n}" for n in rent.index]
    rent["Amount received"] = rent["Rent pcm"] - 50 * (random.random(len(rent)) < 0.1)
    rent["Paid by"] = pick(random, ["Standing Order", "Bank Xfer", "Chq"], len(rent))
    date, paid = rent["Date rec'd"], rent["Amount received"]
    columns = ["Receipt", "Date rec'd", "Unit ref", "Amount received", "Paid by"]
    for quarter, rows in rent[columns].groupby(date.dt.quarter):
        title = f"Rent received, quarter {quarter}"
        save_workbook(folder / f"Rent Q{quarter} 2025.xlsx", {"Rent": rows}, title, columns[3])
    count = 130
    repairs = pd.DataFrame(
        {
            "Job": [f"W{100 + n}" for n in range(count)],
            "Reported": days(random, "2025-01-01", "2025-12-31", count),
            "Unit": pick(random, random.permutation(homes["Unit ref"])[:15], count),
            "Trade": pick(random, ["Plumbing", "Electrical", "Roofing", "Locks/Doors"], count),
            "Status": pick(random, ["Closed", "Closed", "Closed", "OPEN"], count),
            "Cost inc. VAT": amounts(random, 40, 650, count),
        }
    )
    repairs.to_csv(folder / "repairs log.csv", index=False, date_format="%d/%m/%Y")
    save_workbook(folder / "Properties.xlsx", {"Units": homes})
    save_workbook(folder / "contractors.xlsx", {"List": CONTRACTORS}, "Contractors we use")
    save_notes(folder, INSPECTIONS)

    cost, trade, is_open = repairs["Cost inc. VAT"], repairs["Trade"], repairs["Status"] == "OPEN"
    building = repairs["Unit"].map(homes.set_index("Unit ref")["Building"])
    by_building = paid.groupby(rent["Building"]).sum()
    return {
        "table": [
            ("How many repairs are still outstanding?", figure(is_open.sum())),
            (
                "what's the average monthly rent for a two-bed",
                figure(homes["Rent pcm"][homes["Type"] == "2BR"].mean()),
            ),
            (
                "What share of the rent payments were made by cheque?",
                share((rent["Paid by"] == "Chq").sum(), len(rent)),
            ),
        ],
        "join": [
            ("Which building has cost us the most in repairs?", top(cost.groupby(building).sum())),
            (
                "How much has Kowalski paid us in all?",
                figure(paid[rent["Tenant"] == "Kowalski"].sum()),
            ),
            ("Break down the rent we collected by building.", breakdown(by_building)),
            (
                "Which tenants have never reported a repair?",
                names(homes["Tenant"][~homes["Unit ref"].isin(repairs["Unit"])], TENANTS),
            ),
        ],
        "dates": [
            ("How much rent came in during August?", figure(paid[date.dt.month == 8].sum())),
            (
                "In which month did we spend most on repairs?",
                top(cost.groupby(repairs["Reported"].dt.month_name()).sum()),
            ),
            (
                "How many rent payments arrived after the 15th of the month?",
                figure((date.dt.day > 15).sum()),
            ),
        ],
        "followup": [
            (
                "What have we spent on plumbers?",
                "and electricians?",
                figure(cost[trade == "Electrical"].sum()),
            ),
            (
                "How much rent did Weir House bring in?",
                "Only the second half of the year.",
                figure(paid[(rent["Building"] == "Weir House") & (date.dt.month > 6)].sum()),
            ),
        ],
        "language": [
            (
                "¿Cuánto hemos gastado en reparaciones del tejado?",
                figure(cost[trade == "Roofing"].sum()),
            ),
            (
                "Welke huurder heeft de hoogste maandhuur?",
                top(homes.set_index("Tenant")["Rent pcm"]),
            ),
        ],
        "unanswerable": [
            ("How much are we holding in deposits?", no_answer()),
            ("What did we spend on gardening at Birch Lodge?", no_answer()),
        ],
        "chart": [
            ("Show me repair costs by trade as a chart", chart(cost.groupby(trade).sum())),
            ("Plot the rent collected for each building.", chart(by_building)),
        ],
        "file": [
            (
                "Combine the four quarters into one workbook, rent 2025.xlsx",
                saved_rows("rent 2025.xlsx", rent["Receipt"], rent["Receipt"], paid.sum()),
            ),
            (
                "Save how much each tenant has paid to tenants.csv",
                saved_totals("tenants.csv", paid.groupby(rent["Tenant"]).sum()),
            ),
        ],
        "edit": [
            (
                "Brightwire's call-out is 82 now, can you update the contractors list?",
                edited("contractors.xlsx", {"B5": 82}),
            ),
            (
                "Take the IMG_ off the front of the file names in inspections.",
                moved({path: path.replace("IMG_", "") for path in INSPECTIONS}),
            ),
        ],
    }
