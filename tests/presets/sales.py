"""Small untidy monthly files, and the steps that a model might take on them."""

import openpyxl

from tests.scripted import answer, code

READ = """import glob
files = sorted(glob.glob("*.csv") + glob.glob("*.xlsx"))
sales = pd.concat(map(read_table, files), ignore_index=True)"""
SUM = """by_region = sales.groupby("Region")["Revenue"].sum().round(2)
write_table(sales, "merged.xlsx")
by_region.plot.barh(title="Revenue by region")
print(f"Total: {sales['Revenue'].sum():.2f}")
by_region"""


def write_year(folder, scale=1, year=2025):
    """The revenue is 1,000.50 times `scale`."""
    folder.mkdir(exist_ok=True)
    write_month(folder, f"{year}-01", 100 * scale, 200.5 * scale)
    german = f"Region;Units;Revenue\nNorth;1;{150 * scale},00\nSouth;2;{250 * scale},00\n"
    (folder / f"sales {year}-02.csv").write_text(german)
    book = openpyxl.Workbook()
    rows = [["North", 1, 120 * scale], ["South", 2, 180 * scale], ["Total", 3, 300 * scale]]
    for row in (["Sales for March"], [], ["Region", "Units", "Revenue"], *rows):
        book.active.append(row)
    book.save(folder / f"sales {year}-03.xlsx")


def write_month(folder, month, north, south, heading="Revenue"):
    text = f"Region,Units,{heading}\nNorth,1,{north}\nSouth,2,{south}\n"
    (folder / f"sales {month}.csv").write_text(text)


def replies(total="1,000.50"):
    return [
        code(READ, "Read the monthly files"),
        code("sales['Turnover'].sum()", "Sum a column that is not there"),
        code(SUM, "Sum and chart revenue by region"),
        answer(f"Revenue was {total}."),
    ]
