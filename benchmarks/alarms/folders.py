"""The made-up folders that the cases work on. Each function gives its tables by file name."""

from collections.abc import Callable
from pathlib import Path
from random import Random

import pandas as pd

# A workbook with several sheets is a dict.
Files = dict[str, pd.DataFrame | dict[str, pd.DataFrame]]
PRODUCTS = {"Desk": 240.0, "Chair": 85.5, "Lamp": 32.25, "Shelf": 119.0, "Mat": 14.8, "Safe": 410.0}
REGIONS = ("North", "South", "East", "West")
MONTHS = ("January", "February", "March", "April")


def orders() -> pd.DataFrame:
    pick, rows = Random(7), []
    for n in range(480):
        product, quantity = pick.choice(list(PRODUCTS)), pick.randint(1, 12)
        amount = round(PRODUCTS[product] * quantity * pick.uniform(0.85, 1.1), 2)
        date = f"2025-{1 + n // 120:02}-{1 + n % 120 * 28 // 120:02}"
        who, channel = f"C{pick.randrange(40):03}", pick.choice(("Web", "Shop", "Phone"))
        rows.append((f"SO-{5000 + n}", date, who, product, channel, quantity, amount))
    columns = ["Order", "Date", "Customer", "Product", "Channel", "Quantity", "Amount"]
    return pd.DataFrame(rows, columns=columns)


def customers() -> pd.DataFrame:
    """The last six have bought nothing."""
    rows = [(f"C{n:03}", REGIONS[n % 4], "Retail" if n % 3 else "Trade") for n in range(46)]
    return pd.DataFrame(rows, columns=["Customer", "Region", "Segment"])


def month(number: int) -> pd.DataFrame:
    return orders()[120 * (number - 1) : 120 * number]


def shop() -> Files:
    products = [(p, "Furniture" if c > 50 else "Extras", c * 0.6) for p, c in PRODUCTS.items()]
    targets = {"Region": REGIONS, "Target": (110000, 120000, 105000, 125000)}
    return {
        "orders.csv": orders(),
        "customers.csv": customers(),
        "products.csv": pd.DataFrame(products, columns=["Product", "Category", "Cost"]).round(2),
        "targets.csv": pd.DataFrame(targets),
    }


def unknown_customers() -> Files:
    return shop() | {"customers.csv": customers().drop([3, 17, 22])}


def one_large_stranger() -> Files:
    table = orders()
    table.loc[200, ["Customer", "Amount"]] = "C900", 185000.0
    return shop() | {"orders.csv": table}


def untidy_keys() -> Files:
    table = orders()
    table.loc[::9, "Customer"] = table.Customer[::9].str.lower()
    return shop() | {"orders.csv": table}


def repeated_customers() -> Files:
    return shop() | {"customers.csv": pd.concat([customers(), customers().loc[[5, 12]]])}


def price_history() -> Files:
    rows = [
        (p, y, round(c * f, 2)) for p, c in PRODUCTS.items() for y, f in ((2024, 0.5), (2025, 0.6))
    ]
    return {
        "orders.csv": orders(),
        "costs.csv": pd.DataFrame(rows, columns=["Product", "Year", "Cost"]),
    }


def blank_channels() -> Files:
    table = orders()
    table.loc[::7, "Channel"] = None
    return shop() | {"orders.csv": table}


def months() -> Files:
    return {f"orders 2025-{n:02}.csv": month(n) for n in range(1, 5)}


def named_months() -> Files:
    return {f"{name}.{'xlsx' if n == 3 else 'csv'}": month(n) for n, name in enumerate(MONTHS, 1)}


def copied_month() -> Files:
    return months() | {"orders 2025-02 - Copy.csv": month(2)}


def month_in_two_formats() -> Files:
    return months() | {"orders 2025-03.xlsx": month(3)}


def overlapping_months() -> Files:
    return months() | {"orders 2025-03.csv": orders()[215:360]}


def renamed_column() -> Files:
    return months() | {"orders 2025-04.csv": month(4).rename(columns={"Amount": "Net amount"})}


def extra_column() -> Files:
    return months() | {"orders 2025-04.csv": month(4).assign(Comment="checked")}


def capital_month() -> Files:
    files = months()
    files["Orders_2025-04.CSV"] = files.pop("orders 2025-04.csv")
    return files


def sheets() -> Files:
    return {"orders.xlsx": {name: month(n) for n, name in enumerate(MONTHS, 1)}}


def sheet_with_notes() -> Files:
    notes = pd.DataFrame({"Note": ["Amounts are net of VAT", "Exported from the till"]})
    return {"book.xlsx": {"Orders": orders(), "Customers": customers(), "Notes": notes}}


def branches() -> Files:
    joined = orders().merge(customers()).drop(columns="Segment")
    return {f"{region} branch.csv": rows for region, rows in joined.groupby("Region")}


def backup() -> Files:
    return {"orders.csv": orders(), "orders backup.csv": orders()}


def bank() -> Files:
    ledger = orders()[["Order", "Date", "Amount"]][:60]
    paid = ledger.drop([4, 19, 33]).rename(columns={"Order": "Reference"})
    paid.loc[[8, 41], "Amount"] -= 12.5
    paid.loc[99] = "FEE-1", "2025-01-15", -35.0
    return {"ledger.csv": ledger, "bank.csv": paid}


def untidy_names() -> Files:
    return {"Copy of Orders  JAN 2025.csv": month(1), "orders_feb_2025.csv": month(2)}


def staff() -> Files:
    """Most have not left, and the first has no manager."""
    pick, teams = Random(3), ("Finance", "Sales", "Support", "Engineering", "Legal")
    people = pd.DataFrame(
        {
            "Employee ID": 1000 + n,
            "Department": pick.choices(teams, (2, 4, 4, 5, 1))[0],
            "Gender": pick.choice("FM"),
            "Grade": (grade := pick.randint(1, 5)),
            "Salary": 100 * pick.randint(220 + 70 * grade, 300 + 90 * grade),
            "Start date": f"{pick.randint(2015, 2024)}-{pick.randint(1, 12):02}-01",
            "Leaving reason": pick.choices((None, "Resigned", "Retired"), (16, 3, 1))[0],
            "Manager ID": str(1000 + pick.randrange(min(n, 9))) if n else None,
        }
        for n in range(140)
    )
    budgets = (900000, 1750000, 1600000, 2300000, 450000)
    sites = ("Leeds", "Leeds", "Cork", "Cork", "Leeds")
    departments = pd.DataFrame({"Department": teams, "Site": sites, "Budget": budgets})
    return {"staff.xlsx": people, "departments.csv": departments}


def receivables() -> Files:
    """An invoice is paid whole, in two parts, in half or not at all."""
    pick, invoices, payments = Random(11), [], list[tuple[str, str, str, float]]()
    for n in range(150):
        issued = pd.Timestamp("2025-01-06") + pd.Timedelta(days=n)
        amount, currency = pick.randint(9000, 900000) / 100, pick.choice(("GBP", "EUR", "USD"))
        client = pick.choice(("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Rowan"))
        invoices.append((f"INV-{n + 300}", client, f"{issued:%Y-%m-%d}", currency, amount))
        half = round(amount / 2, 2)
        for paid in pick.choices(([amount], [half, amount - half], [half], []), (6, 2, 1, 2))[0]:
            day = issued + pd.Timedelta(days=pick.randint(5, 28))
            payments.append((f"P{len(payments)}", f"INV-{n + 300}", f"{day:%Y-%m-%d}", paid))
    columns = ["Invoice", "Client", "Issued", "Currency", "Amount"]
    return {
        "invoices.csv": pd.DataFrame(invoices, columns=columns),
        "payments.csv": pd.DataFrame(payments, columns=["Payment", "Invoice", "Date", "Paid"]),
        "rates.csv": pd.DataFrame({"Currency": ("GBP", "EUR", "USD"), "Rate": (1, 0.85, 0.79)}),
    }


def missing_rate() -> Files:
    return receivables() | {
        "rates.csv": pd.DataFrame({"Currency": ("GBP", "EUR"), "Rate": (1, 0.85)})
    }


def write(name: str, folder: Path) -> None:
    make: Callable[[], Files] = globals()[name]
    for file, content in make().items():
        if isinstance(content, pd.DataFrame) and not file.endswith(".xlsx"):
            content.to_csv(folder / file, index=False)
            continue
        with pd.ExcelWriter(folder / file) as book:
            for sheet, table in (
                content if isinstance(content, dict) else {"Data": content}
            ).items():
                table.to_excel(book, sheet_name=sheet, index=False)
