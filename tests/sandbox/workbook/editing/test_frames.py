"""pandas' writers edit a workbook that the code read."""

import datetime

import openpyxl
import pandas as pd
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table

from desktop_agent_sandbox.tables import read_table
from desktop_agent_sandbox.workbook import saving
from tests.workbooks import AMOUNT, values


def test_a_frame_written_back_over_its_workbook_changes_only_what_differs(path, saved):
    frame = pd.read_excel(path, usecols="A:D", nrows=3)
    frame.loc[0, "Units"] = 9
    frame.loc[3] = ["West", 4, 40, 160]
    frame.to_excel(path, index=False)

    sheet = saved(lost=["1 hyperlink", "1 merged range"])["Sales"]
    assert values(sheet, "B2:D2") == [9, 10, AMOUNT]
    assert (sheet.tables["Sales"].ref, sheet["C2"].number_format) == ("A1:D5", "0.00")


def test_a_frame_from_read_table_can_be_added_to_its_workbook_as_a_sheet(path, saved):
    read_table(path, "Sales").head(2).to_excel(path, sheet_name="Top")

    assert saved().sheetnames == ["Sales", "Summary", "Top"]


def test_a_replaced_sheet_does_not_show_amounts_in_the_format_of_dates(tmp_path, saves):
    path = tmp_path / "log.xlsx"
    pd.DataFrame({"Day": [datetime.date(2026, 5, 1)], "Paid": [3]}).to_excel(path, index=False)
    with pd.ExcelWriter(path, mode="a", if_sheet_exists="replace") as writer:
        pd.DataFrame({"Paid": [45000]}).to_excel(writer, index=False)

    assert pd.read_excel(path).to_dict("list") == {"Paid": [45000]}
    assert "other headings" in saves[-1].remarks[0]


@pytest.mark.parametrize(
    "mode", [{}, {"engine": "openpyxl"}, {"mode": "a", "if_sheet_exists": "overlay"}]
)
def test_frames_written_back_through_a_writer_keep_the_rest_of_the_workbook(path, saved, mode):
    frames = pd.read_excel(path, sheet_name=None, header=None)
    frames["Sales"].iloc[1, 1] = 9
    with pd.ExcelWriter(path, **mode) as writer:
        frames["Sales"].iloc[:4, :4].to_excel(writer, sheet_name="Sales", header=False, index=False)
        pd.DataFrame([[7]]).to_excel(writer, sheet_name="Sales", startrow=20, header=False)

    sales, summary = saved(lost=[] if "mode" in mode else ["1 hyperlink", "1 merged range"])
    assert (sales["B2"].value, sales["B21"].value) == (9, 7)
    assert summary["A2"].value == "=Sales!C4"


def test_a_script_that_rewrites_its_own_workbook_does_not_pile_up_charts(tmp_path):
    pd.DataFrame({"Paid": [3]}).to_excel(path := tmp_path / "log.xlsx", index=False)
    for _ in range(2):
        saving._made.clear()
        log = pd.concat([pd.read_excel(path), pd.DataFrame({"Paid": [4]})])
        with pd.ExcelWriter(path, engine="openpyxl") as writer:
            log.to_excel(writer, index=False)
            sheet = writer.sheets["Sheet1"]
            (chart := BarChart()).add_data(Reference(sheet, 1, 2, 1, len(log) + 1))
            sheet.add_chart(chart, "D2")
            sheet.add_table(Table(displayName="Log", ref=f"A1:A{len(log) + 1}"))

    sheet = openpyxl.load_workbook(path).active
    assert [chart.series[0].val.numRef.f for chart in sheet._charts] == ["'Sheet1'!$A$2:$A$4"]
    assert [table.ref for table in sheet.tables.values()] == ["A1:A4"]


def test_an_earlier_output_that_was_not_read_is_made_afresh(path):
    pd.DataFrame({"Paid": [3]}).to_excel(path, sheet_name="Sales")

    assert openpyxl.load_workbook(path).sheetnames == ["Sales"]
