"""A haulier: monthly exports with decimal commas, a fuel card's statement, and a fleet workbook."""

from pathlib import Path

import pandas as pd
from numpy.random import Generator

from benchmarks.evals.jobs.answers import breakdown, figure, names, no_answer, top
from benchmarks.evals.jobs.job import Listed
from benchmarks.evals.jobs.making import amounts, days, pick, save_notes, save_workbook
from benchmarks.evals.jobs.outputs import chart, edited, moved, saved_rows, saved_totals

FOLDER = "Transport office"
VEHICLES = pd.DataFrame(
    {
        "Reg.": ["KT-204", "KT-317", "KT-422", "KT-538", "KT-641", "KT-759", "KT-860"],
        "Class": [
            "LCV (van)",
            "HGV 18t",
            "LCV (van)",
            "HGV 40t",
            "HGV 18t",
            "HGV 40t",
            "LCV (van)",
        ],
        "Depot": ["Bremen", "Kassel", "Ulm", "Bremen", "Ulm", "Kassel", "Bremen"],
    }
)
DRIVERS = pd.DataFrame(
    {
        "Pers. no": [4410, 4415, 4423, 4431, 4438, 4446],
        "Driver": ["Yilmaz", "Becker", "Nowak", "Silva", "Horvat", "Diallo"],
    }
)
RATES = pd.DataFrame(
    {"Zone": ["Local", "Regional", "National", "Export"], "Per km": [2.4, 1.9, 1.6, 2.1]}
)
PAPERS = [f"paperwork/{name}.txt" for name in ("toll 0912", "toll 1003", "permit 17", "fine 0921")]


def make(folder: Path, random: Generator) -> Listed:
    count = 380
    used = random.permutation(VEHICLES["Reg."])[:5]
    trips = pd.DataFrame(
        {
            "Trip ID": [f"T{20000 + n}" for n in range(count)],
            "Date": days(random, "2025-09-01", "2025-12-31", count),
            "Vehicle": pick(random, used, count),
            "Driver no": pick(random, DRIVERS["Pers. no"], count),
            "Dest. country": pick(random, ["DE", "NL", "FR", "PL", "AT"], count),
            "Distance [km]": random.integers(40, 900, count),
            "On time?": pick(random, ["Y", "Y", "Y", "N"], count),
        }
    )
    km, date, country = trips["Distance [km]"], trips["Date"], trips["Dest. country"]
    trips["Billed EUR"] = billed = (km * amounts(random, 1.4, 2.4, count)).round(2)
    (folder / "trips").mkdir()
    for month, rows in trips.groupby(date.dt.month_name()):
        file = folder / "trips" / f"Trips {month[:3]} 25.csv"
        rows.to_csv(file, index=False, sep=";", decimal=",", date_format="%d.%m.%Y")
    fuel = pd.DataFrame(
        {
            "TXN_DATE": days(random, "2025-09-01", "2025-12-31", 150),
            "PLATE": pick(random, used, 150),
            "PRODUCT": pick(random, ["DIESEL B7", "DIESEL B7", "ADBLUE"], 150),
            "LITRES": amounts(random, 20, 320, 150),
        }
    )
    fuel["GROSS_AMT"] = spent = (fuel["LITRES"] * amounts(random, 1.5, 1.8, 150)).round(2)
    statement = fuel.to_csv(index=False, lineterminator="\n")
    (folder / "fuelcard.csv").write_text(
        f"Fuel card statement\nAccount 88213\n\n{statement}", "utf-8"
    )
    save_workbook(folder / "Fleet.xlsx", {"Vehicles": VEHICLES, "Drivers": DRIVERS})
    save_workbook(folder / "rates.xlsx", {"Rates": RATES})
    save_notes(folder, PAPERS)

    fleet, late, ids = VEHICLES.set_index("Reg."), trips["On time?"] == "N", trips["Trip ID"]
    driver = trips["Driver no"].map(DRIVERS.set_index("Pers. no")["Driver"])
    depot = trips["Vehicle"].map(fleet["Depot"])
    return {
        "table": [
            ("How many deliveries were late?", figure(late.sum())),
            ("How much did we invoice for trips to Poland?", figure(billed[country == "PL"].sum())),
            (
                "how many litres of diesel have we bought",
                figure(fuel["LITRES"][fuel["PRODUCT"] != "ADBLUE"].sum()),
            ),
        ],
        "join": [
            ("Who has driven the most kilometres?", top(km.groupby(driver).sum())),
            (
                "What have the Bremen vehicles cost us on the fuel card?",
                figure(spent[fuel["PLATE"].map(fleet["Depot"]) == "Bremen"].sum()),
            ),
            ("I need the number of trips for each driver", breakdown(driver.value_counts())),
            (
                "Are there any vehicles that haven't done a single trip? Which?",
                names(set(fleet.index) - set(used), fleet.index),
            ),
        ],
        "dates": [
            ("What distance did we cover in November?", figure(km[date.dt.month == 11].sum())),
            ("How many trips ran at the weekend?", figure((date.dt.day_of_week > 4).sum())),
            (
                "What did we bill between 1 and 14 October?",
                figure(billed[date.between("2025-10-01", "2025-10-14")].sum()),
            ),
        ],
        "followup": [
            (
                "How many trips went to France?",
                "How many of them were late?",
                figure((late & (country == "FR")).sum()),
            ),
            (
                "What did Becker's trips bring in?",
                "Same for Silva",
                figure(billed[driver == "Silva"].sum()),
            ),
        ],
        "language": [
            ("Wie viele Fahrten gingen in die Niederlande?", figure((country == "NL").sum())),
            ("Qual foi a distância média por viagem?", figure(km.mean())),
        ],
        "unanswerable": [
            ("How many tonnes did we carry in total?", no_answer()),
            ("Which customer complains the most?", no_answer()),
        ],
        "chart": [
            ("Graph the kilometres by destination country.", chart(km.groupby(country).sum())),
            (
                "I'd like a chart of the amount billed per month",
                chart(billed.groupby(date.dt.month).sum()),
            ),
        ],
        "file": [
            ("Export the late trips to late.csv", saved_rows("late.csv", ids[late], ids)),
            (
                "Make me depots.xlsx with the total billed for each depot.",
                saved_totals("depots.xlsx", billed.groupby(depot).sum()),
            ),
        ],
        "edit": [
            (
                "Add 0.15 to all the per km rates in rates.xlsx",
                edited("rates.xlsx", {f"B{n}": r + 0.15 for n, r in enumerate(RATES["Per km"], 2)}),
            ),
            (
                "In paperwork, put the toll receipts in a subfolder called tolls.",
                moved({p: p.replace("/", "/tolls/") for p in PAPERS if "toll" in p}),
            ),
        ],
    }
