"""A vet's practice: a workbook of visits, the bank's download, a mailing list and fees."""

from pathlib import Path

import pandas as pd
from numpy.random import Generator

from benchmarks.evals.jobs.answers import breakdown, figure, names, no_answer, share, top
from benchmarks.evals.jobs.job import Listed
from benchmarks.evals.jobs.making import amounts, days, pick, save_notes, save_workbook
from benchmarks.evals.jobs.outputs import chart, edited, moved, saved_rows

FOLDER = "Practice admin"
VETS = pd.DataFrame(
    {
        "Staff ID": [11, 12, 14, 17, 18],
        "Surname": ["Okafor", "Lindqvist", "Marsh", "Petrov", "Tanaka"],
        "Branch": ["High St", "Mill Lane", "High St", "Mill Lane", "Eastgate"],
    }
)
FEES = pd.DataFrame(
    {"Service": ["Consultation", "Booster", "Microchip", "Nail clip"], "Fee": [42, 55, 20, 12]}
)
LETTERS = [
    "letters/reminder 2024-11.txt",
    "letters/reminder 2025-02.txt",
    "letters/recall 2024-06.txt",
]


def make(folder: Path, random: Generator) -> Listed:
    count = 360
    visits = pd.DataFrame(
        {
            "Invoice #": [f"INV-{3000 + n}" for n in range(count)],
            "Date of visit": days(random, "2024-07-01", "2025-06-30", count),
            "Seen by": pick(random, VETS["Staff ID"], count),
            "Species": pick(random, ["Canine", "Feline", "Rabbit", "Avian"], count),
            "Reason ": pick(random, ["Vacc.", "Dental", "Check-up", "Surgery", "Emergency"], count),
            "Mins": pick(random, [10, 15, 20, 30, 45, 60], count),
            "Charged (£)": amounts(random, 25, 180, count),
        }
    )
    visits.loc[visits["Reason "] == "Surgery", "Charged (£)"] += 200
    invoices, charged, date = visits["Invoice #"], visits["Charged (£)"], visits["Date of visit"]
    unpaid = visits.index.isin(random.choice(count, 4, replace=False))
    bank = pd.DataFrame(
        {
            "Posted": date + pd.to_timedelta(random.integers(0, 20, count), "D"),
            "Reference": invoices,
            "Paid in": charged,
            "Method": pick(random, ["CARD", "BACS", "CASH DEP"], count),
        }
    )[~unpaid].sort_values("Posted")
    owners = pd.DataFrame(
        {
            "Client": [f"C{n:03}" for n in range(1, 41)],
            "Town": pick(random, ["Ashby", "Belton", "Croft"], 40),
            "Email": [
                f"owner{n}@example.com" if random.random() > 0.2 else None for n in range(40)
            ],
        }
    )
    mailing = pd.concat([owners, owners.sample(5, random_state=random)]).sort_index()
    title = "Visits, July 2024 to June 2025"
    save_workbook(folder / "Visits 2024-25.xlsx", {"Visits": visits}, title, "Charged (£)")
    save_workbook(folder / "fees.xlsx", {"Fees": FEES})
    VETS.to_csv(folder / "staff.csv", index=False)
    bank.to_csv(folder / "bank export.csv", index=False, date_format="%d/%m/%Y")
    mailing.to_csv(folder / "mailing list.csv", index=False, encoding="utf-8-sig")
    save_notes(folder, LETTERS)

    species, reason, minutes = visits["Species"], visits["Reason "], visits["Mins"]
    vet, branch = (visits["Seen by"].map(VETS.set_index("Staff ID")[c]) for c in VETS.columns[1:])
    cats, dogs = species == "Feline", species == "Canine"
    return {
        "table": [
            ("How many visits were for cats?", figure(cats.sum())),
            (
                "What do we charge for a vaccination on average?",
                figure(charged[reason == "Vacc."].mean()),
            ),
            (
                "what percentage of visits are emergencies",
                share((reason == "Emergency").sum(), count),
            ),
        ],
        "join": [
            ("Which vet brought in the most money?", top(charged.groupby(vet).sum())),
            (
                "Which invoices are in the visits list but not in the bank file?",
                names(invoices[unpaid], invoices),
            ),
            ("How many appointments did each branch have?", breakdown(branch.value_counts())),
            (
                "How many hours did Dr Marsh spend with patients?",
                figure(minutes[vet == "Marsh"].sum() / 60),
            ),
        ],
        "dates": [
            ("How much did we bill in December?", figure(charged[date.dt.month == 12].sum())),
            (
                "Which day of the week do we see the most animals?",
                top(date.dt.day_name().value_counts()),
            ),
            (
                "How much reached the bank in the first three months of 2025?",
                figure(bank["Paid in"][bank["Posted"].between("2025-01-01", "2025-03-31")].sum()),
            ),
        ],
        "followup": [
            (
                "How much did we bill for dogs?",
                "what about birds",
                figure(charged[species == "Avian"].sum()),
            ),
            (
                "How many dental visits have we had?",
                "How many of those were in 2025?",
                figure(((reason == "Dental") & (date.dt.year == 2025)).sum()),
            ),
        ],
        "language": [
            ("Combien de consultations concernaient des chiens ?", figure(dogs.sum())),
            (
                "Quanto abbiamo incassato con carta?",
                figure(bank["Paid in"][bank["Method"] == "CARD"].sum()),
            ),
        ],
        "unanswerable": [
            ("What's the average age of the dogs we treat?", no_answer()),
            ("How much do we pay Dr Petrov?", no_answer()),
        ],
        "chart": [
            (
                "Make a pie chart of the number of visits by type of animal",
                chart(species.value_counts()),
            ),
            ("bar chart of what each vet billed, please", chart(charged.groupby(vet).sum())),
        ],
        "file": [
            (
                "Remove duplicate rows and rows with no email from the mailing list, and save the "
                "rest as clean.csv.",
                saved_rows("clean.csv", owners.dropna()["Client"], owners["Client"]),
            ),
            (
                "Put all the operations that cost over 300 into big.xlsx",
                saved_rows("big.xlsx", invoices[(reason == "Surgery") & (charged > 300)], invoices),
            ),
        ],
        "edit": [
            (
                "Put every fee in fees.xlsx up by 10%.",
                edited("fees.xlsx", {f"B{n}": fee * 1.1 for n, fee in enumerate(FEES["Fee"], 2)}),
            ),
            (
                "Move the letters from 2024 into letters/old.",
                moved({p: p.replace("/", "/old/") for p in LETTERS if "2024" in p}),
            ),
        ],
    }
