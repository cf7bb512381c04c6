"""A supplier of cafés: six monthly exports, a price list, customers and a budget."""

from pathlib import Path

import pandas as pd
from numpy.random import Generator

from benchmarks.evals.jobs.answers import breakdown, figure, names, no_answer, top
from benchmarks.evals.jobs.job import Listed
from benchmarks.evals.jobs.making import days, pick, save_notes, save_workbook
from benchmarks.evals.jobs.outputs import chart, edited, moved, saved_rows, saved_totals

FOLDER = "Sales 2025"
PRODUCTS = pd.DataFrame(
    [
        (1101, "House Blend 1kg", "Coffee Beans", 18.5),
        (1102, "Decaf Colombia 1kg", "Coffee Beans", 21.0),
        (1103, "Espresso Roast 1kg", "Coffee Beans", 19.75),
        (1201, "Earl Grey 500g", "Teas & Infusions", 14.2),
        (1202, "Peppermint 250g", "Teas & Infusions", 8.9),
        (1301, "Vanilla Syrup", "SYRUPS", 6.4),
        (1302, "Caramel Syrup", "SYRUPS", 6.8),
        (1401, "Paper Cups 12oz", "Packaging", 32.0),
        (1402, "Cup Lids", "Packaging", 11.5),
    ],
    columns=["SKU", "Description", "Product Group", "List Price"],
)
CUSTOMERS = [
    "Blue Door Cafe",
    "Harbour Deli",
    "The Mill",
    "Juniper Bar",
    "Station Kiosk",
    "Fig & Olive",
    "Parkside Hotel",
    "Corner Bakery",
    "Lantern Books",
    "Oak Room",
    "Riverside Gym",
    "Tin Cup",
]
BUDGET = pd.DataFrame(
    {"Item": ["Rent", "Power", "Van lease", "Insurance"], "Monthly cost": [900, 120, 340, 85]}
)
SCANS = ["scans/Delivery Note One.TXT", "scans/Delivery Note Two.TXT", "scans/Price Letter.TXT"]


def make(folder: Path, random: Generator) -> Listed:
    customers = pd.DataFrame(
        {
            "Cust No": range(501, 513),
            "Customer Name": CUSTOMERS,
            "Region": random.permutation(["North", "South", "East", "West"] * 3),
            "E-mail": [f"orders{n}@example.com" if n % 5 else None for n in range(1, 13)],
        }
    )
    count = 420
    sales = pd.DataFrame(
        {
            "Order No": [f"SO-{7000 + n}" for n in range(count)],
            "Order Date": days(random, "2025-01-01", "2025-06-30", count),
            "Cust No": pick(random, random.permutation(customers["Cust No"])[:10], count),
            "SKU": pick(random, PRODUCTS["SKU"], count),
            "Qty": random.integers(1, 25, count),
            "Channel": pick(random, ["WEB", "PHONE", "REP_VISIT"], count),
        }
    )
    prices = sales["SKU"].map(PRODUCTS.set_index("SKU")["List Price"])
    sales["Net Amount"] = (sales["Qty"] * prices * pick(random, [1, 0.95, 0.9], count)).round(2)
    month = sales["Order Date"].dt.month
    for number, rows in sales.groupby(month):
        file = folder / f"sales 2025-{number:02}.csv"
        if number == 2:
            # Saved by a colleague, whose Excel has other settings.
            text = rows.to_csv(index=False, sep=";", decimal=",", lineterminator="\n")
            total = f"{rows['Net Amount'].sum():.2f}".replace(".", ",")
            file.write_text(f"Sales report\n\n{text}Total;;;;;;{total}\n", "utf-8")
        else:
            rows.to_csv(file, index=False)
    customers.to_csv(folder / "customers.csv", index=False)
    save_workbook(folder / "Price list.xlsx", {"Prices": PRODUCTS}, "Price list from January 2025")
    save_workbook(folder / "budget.xlsx", {"Budget": BUDGET}, total="Monthly cost")
    save_notes(folder, SCANS)

    full = sales.merge(customers, on="Cust No").merge(PRODUCTS, on="SKU")
    net, group, region = full["Net Amount"], full["Product Group"], full["Region"]
    by_region, by_customer = net.groupby(region).sum(), net.groupby(full["Customer Name"]).sum()
    orders = sales["Order No"]
    return {
        "table": [
            ("How much have we sold altogether?", figure(net.sum())),
            ("how many orders came in by telephone", figure((full["Channel"] == "PHONE").sum())),
            (
                "What's the average online order worth?",
                figure(net[full["Channel"] == "WEB"].mean()),
            ),
        ],
        "join": [
            ("Who is our best customer by revenue?", top(by_customer)),
            ("How much did we take on tea?", figure(net[group == "Teas & Infusions"].sum())),
            ("Give me sales per region.", breakdown(by_region)),
            (
                "Which customers haven't ordered anything?",
                names(set(CUSTOMERS) - set(by_customer.index), CUSTOMERS),
            ),
        ],
        "dates": [
            ("What were sales in February?", figure(net[month == 2].sum())),
            (
                "Which month was the strongest?",
                top(net.groupby(sales["Order Date"].dt.month_name()).sum()),
            ),
            (
                "How many bottles of syrup went out in the second quarter?",
                figure(full["Qty"][(group == "SYRUPS") & (month > 3)].sum()),
            ),
        ],
        "followup": [
            ("What did we sell in March, in total?", "And in May?", figure(net[month == 5].sum())),
            (
                "What's our revenue from coffee?",
                "just the northern customers please",
                figure(net[(group == "Coffee Beans") & (region == "North")].sum()),
            ),
        ],
        "language": [
            ("Wie hoch war der Umsatz im April?", figure(net[month == 4].sum())),
            (
                "¿De qué producto vendimos más unidades?",
                top(full.groupby("Description")["Qty"].sum()),
            ),
        ],
        "unanswerable": [
            ("How many of the orders were delivered late?", no_answer()),
            ("What were our sales in October 2024?", no_answer()),
        ],
        "chart": [
            ("Chart total revenue by region.", chart(by_region)),
            ("Can I see a graph of sales month by month?", chart(net.groupby(month).sum())),
        ],
        "file": [
            (
                "Merge the monthly files into merged.csv.",
                saved_rows("merged.csv", orders, orders, net.sum()),
            ),
            (
                "I need revenue per product group in a spreadsheet, call it groups.xlsx",
                saved_totals("groups.xlsx", net.groupby(group).sum()),
            ),
        ],
        "edit": [
            ("In budget.xlsx, change the cost of Rent to 950.", edited("budget.xlsx", {"B2": 950})),
            (
                "Rename the files in scans to lower case, with underscores for spaces.",
                moved({path: path.lower().replace(" ", "_") for path in SCANS}),
            ),
        ],
    }
