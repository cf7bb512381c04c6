"""A made-up workbook with many features, and ways to look into one."""

import io

import xlsxwriter
from PIL import Image as Picture

from desktop_agent_sandbox.workbook.package import Package, parse

SALES = "xl/worksheets/sheet1.xml"


AMOUNT = "=Sales[[#This Row],[Units]]*Sales[[#This Row],[Price]]"


def png():
    Picture.new("RGB", (20, 20), "red").save(file := io.BytesIO(), "png")
    return file


def build(file, totals=False):
    with xlsxwriter.Workbook(file) as book:
        sales, summary = book.add_worksheet("Sales"), book.add_worksheet("Summary")
        bold, money = book.add_format({"bold": True}), book.add_format({"num_format": "0.00"})
        columns = [{"header": name} for name in ("Branch", "Units", "Price", "Amount")]
        columns[2]["format"] = money
        columns[3] |= {"formula": AMOUNT, "total_function": "sum" * totals}
        rows = [["North", 1, 10], ["South", 2, 20], ["East", 3, 30]]
        options = {"name": "Sales", "columns": columns, "data": rows, "total_row": totals}
        sales.add_table(0, 0, 3 + totals, 3, options)
        for row, (_, units, price) in enumerate(rows, 1):
            sales.write_formula(row, 3, AMOUNT, None, units * price)
        sales.set_column("C:C", 22)
        sales.set_row(3, 33)
        sales.freeze_panes(1, 1)
        sales.print_area("A1:D4")
        sales.conditional_format("B2:B4", {"type": "data_bar", "data_bar_2010": True})
        sales.conditional_format("A2:A4", {"type": "formula", "criteria": "=$B2>1", "format": bold})
        sales.data_validation("B2:B4", {"validate": "integer", "criteria": ">", "value": "=$G$9"})
        sales.add_sparkline("F4", {"range": "Sales!B4:D4"})
        sales.write_comment("A4", "Opened in May")
        sales.merge_range("F7:G8", "Merged", book.add_format({"border": 1}))
        sales.write_rich_string("F10", "Plain ", bold, "bold")
        sales.write_url("F11", "https://example.com/")
        sales.insert_textbox("J12", "Read me")
        sales.insert_image("J6", "logo.png", {"image_data": png()})
        summary.write_column("A1", ["=SUM(Sales!B2:B4)", "=Sales!C4", "=SUM(Sales[Price])"])
        summary.write_array_formula("C1:C3", "{=Sales!B2:B4*2}")
        summary.write_url("A6", "internal:Sales!A4")
        summary.print_area("A1:C6")
        summary.set_column("A:D", 30)
        chart = book.add_chart({"type": "column"})
        chart.add_series({"categories": "=Sales!$A$2:$A$4", "values": "=Sales!$B$2:$B$4"})
        chart.set_title({"name": "October"})
        summary.insert_chart("E2", chart)
        summary.insert_textbox("E20", "A note")
        book.define_name("Units", "=Sales!$B$2:$B$4")


def texts(path, part, tag):
    return [each.text for each in parse(Package(path)[part]).iter(f"{{*}}{tag}")]


def values(sheet, cells):
    return [cell.value for row in sheet[cells] for cell in row]
