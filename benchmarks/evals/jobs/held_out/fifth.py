"""An evening school: a workbook of bookings for each term, a prospectus and expense claims."""

from pathlib import Path

import pandas as pd
from numpy.random import Generator

from benchmarks.evals.jobs.answers import breakdown, figure, names, no_answer, share, top
from benchmarks.evals.jobs.job import Listed
from benchmarks.evals.jobs.making import amounts, days, pick, save_notes, save_workbook
from benchmarks.evals.jobs.outputs import chart, edited, moved, saved_rows, saved_totals

FOLDER = "Evening classes"
COURSES = pd.DataFrame(
    [
        ("EC10", "Watercolour", "Arts & Crafts", "Adeyemi", 140),
        ("EC11", "Pottery", "Arts & Crafts", "Voss", 185),
        ("EC12", "Calligraphy", "Arts & Crafts", "Adeyemi", 95),
        ("EC20", "Japanese", "Languages", "Morita", 160),
        ("EC21", "Greek", "Languages", "Stavrou", 150),
        ("EC22", "Latin", "Languages", "Stavrou", 130),
        ("EC30", "Bread Making", "COOKERY", "Keane", 110),
        ("EC31", "Preserving", "COOKERY", "Keane", 85),
        ("EC40", "Bookkeeping", "Business", "Voss", 210),
        ("EC41", "Public Speaking", "Business", "Morita", 120),
    ],
    columns=["Code", "Title", "Dept", "Tutor", "Full fee"],
)
ROOMS = pd.DataFrame(
    {
        "Room": ["Hall", "Studio", "Kitchen", "Library"],
        "Seats": [60, 18, 12, 24],
        "Hire per hour": [35, 22, 28, 15],
    }
)
HANDOUTS = [f"handouts/{name} DRAFT.txt" for name in ("welcome", "fire drill", "reading list")]


def make(folder: Path, random: Generator) -> Listed:
    count, courses = 370, COURSES.set_index("Code")
    bookings = pd.DataFrame(
        {
            "Booking ref": [f"B{8100 + n}" for n in range(count)],
            "Booked on": days(random, "2025-01-01", "2025-12-31", count),
            "Course": pick(random, random.permutation(COURSES["Code"])[:8], count),
            "Rate": pick(random, ["Standard", "Standard", "Conc.", "Staff"], count),
            "Heard via": pick(random, ["Leaflet", "Word of Mouth", "SOCIAL", "Radio ad"], count),
        }
    )
    code, date, rate = bookings["Course"], bookings["Booked on"], bookings["Rate"]
    part = rate.map({"Standard": 1, "Conc.": 0.7, "Staff": 0.5})
    bookings["Fee paid (£)"] = paid = (code.map(courses["Full fee"]) * part).round(2)
    terms = pd.cut(date.dt.month, [0, 4, 8, 12], labels=["spring", "summer", "autumn"])
    for term, rows in bookings.groupby(terms, observed=True):
        file, title = folder / f"Bookings {term} 2025.xlsx", f"Bookings taken, {term} term"
        save_workbook(file, {"Bookings": rows}, title, "Fee paid (£)")
    claims = pd.DataFrame(
        {
            "Claim": [f"X{400 + n}" for n in range(120)],
            "Submitted": days(random, "2025-01-01", "2025-12-31", 120),
            "Course code": pick(random, code.unique(), 120),
            "Expense type": pick(random, ["Materials", "Mileage", "Photocopying", "Tea/Milk"], 120),
            "Amt": amounts(random, 4, 140, 120),
            "Reimbursed": pick(random, ["yes", "yes", "yes", "no"], 120),
        }
    )
    claims.to_csv(folder / "expense claims.csv", index=False, date_format="%d/%m/%Y")
    save_workbook(folder / "Prospectus.xlsx", {"Courses": COURSES})
    save_workbook(folder / "rooms.xlsx", {"Rooms": ROOMS}, "Rooms for hire")
    save_notes(folder, HANDOUTS)

    course, dept, tutor = (code.map(courses[column]) for column in ("Title", "Dept", "Tutor"))
    claimed, kind, heard = claims["Amt"], claims["Expense type"], bookings["Heard via"]
    refs, claimant = bookings["Booking ref"], claims["Course code"].map(courses["Tutor"])
    return {
        "table": [
            ("How many bookings were at the concession rate?", figure((rate == "Conc.").sum())),
            (
                "how much do we still have to pay back in expenses",
                figure(claimed[claims["Reimbursed"] == "no"].sum()),
            ),
            (
                "What percentage of bookings came from social media?",
                share((heard == "SOCIAL").sum(), count),
            ),
        ],
        "join": [
            ("Which tutor has claimed the most money?", top(claimed.groupby(claimant).sum())),
            ("What have Stavrou's classes taken in fees?", figure(paid[tutor == "Stavrou"].sum())),
            ("List the number of bookings per department.", breakdown(dept.value_counts())),
            (
                "Which courses has nobody signed up for? Titles please.",
                names(set(COURSES["Title"]) - set(course), COURSES["Title"]),
            ),
        ],
        "dates": [
            ("What did we take in fees in September?", figure(paid[date.dt.month == 9].sum())),
            (
                "Which month had the highest fee income?",
                top(paid.groupby(date.dt.month_name()).sum()),
            ),
            (
                "How many expense claims have come in since the start of October?",
                figure((claims["Submitted"] >= "2025-10-01").sum()),
            ),
        ],
        "followup": [
            (
                "How much has been claimed for materials?",
                "and for photocopies?",
                figure(claimed[kind == "Photocopying"].sum()),
            ),
            (
                "How many bookings did the language courses get?",
                "Leave out the staff ones.",
                figure(((dept == "Languages") & (rate != "Staff")).sum()),
            ),
        ],
        "language": [
            (
                "Combien d'inscriptions viennent du bouche-à-oreille ?",
                figure((heard == "Word of Mouth").sum()),
            ),
            ("Welcher Kurs hat am meisten Geld eingebracht?", top(paid.groupby(course).sum())),
        ],
        "unanswerable": [
            ("How many students passed their exam?", no_answer()),
            ("What did we take in fees in March 2023?", no_answer()),
        ],
        "chart": [
            (
                "Do me a pie chart of bookings by how people heard of us",
                chart(heard.value_counts()),
            ),
            ("Fee income by department as a bar chart, please.", chart(paid.groupby(dept).sum())),
        ],
        "file": [
            (
                "Put the bookings from all three terms together in year.xlsx",
                saved_rows("year.xlsx", refs, refs, paid.sum()),
            ),
            (
                "Write the total fees taken for each tutor to tutors.csv.",
                saved_totals("tutors.csv", paid.groupby(tutor).sum()),
            ),
        ],
        "edit": [
            (
                "The Kitchen seats 16 now, please correct rooms.xlsx",
                edited("rooms.xlsx", {"B6": 16}),
            ),
            (
                "Change DRAFT to FINAL in the names of the files in handouts.",
                moved({path: path.replace("DRAFT", "FINAL") for path in HANDOUTS}),
            ),
        ],
    }
