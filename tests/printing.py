"""Made-up bank statements and invoices as PDFs, in many layouts, each with its true figures."""

import random
import textwrap
from dataclasses import dataclass, field
from datetime import date, timedelta

from pdfminer.fontmetrics import FONT_METRICS

SHOPS = [
    "Corner shop",
    "CARD PAYMENT TO NORTH RAIL 4412 ON 12-03",
    "Direct debit Water Board ref 88213 customer number 20 for the quarter",
    "Salary",
    "Transfer to savings 00-11-22 12345678",
    "Total Fuels 24",
    "ATM 1043 High Street",
]
GOODS = [
    "Oak shelf",
    "Consulting on the move to the new warehouse, with two visits and a written report",
    "Paper A4 80 g, box of 5",
    "Licence 2025",
    "Cable 2.5 m",
]
SMALL_PRINT = (
    "Please check this paper with care and tell us within 30 days of anything that seems wrong "
    "to you. Interest is worked out each day at 4.5% a year and is added at the end of the month. "
    "Our terms are on our website, and we will send you a copy if you ask for one at any branch."
)


@dataclass
class Paper:
    """A PDF under way. Places are in points from the top left of an A4 page."""

    font: str = "Helvetica"
    size: float = 9
    pages: list[list[str]] = field(default_factory=lambda: [[]])
    # What is typed into the form on each page.
    typed: list[str] = field(default_factory=list)

    def width(self, text, size=None):
        widths = FONT_METRICS[self.font][1]
        return sum(widths.get(letter, 556) for letter in text) * (size or self.size) / 1000

    def text(self, x, y, text, align=0.0, size=None):
        """`align` is 0 for the left edge at x, 0.5 for the middle and 1 for the right edge."""
        x -= align * self.width(text, size)
        written = text.encode("cp1252").hex()
        self.draw(f"BT /F {size or self.size} Tf {x:.2f} {842 - y:.2f} Td <{written}> Tj ET")

    def rule(self, left, top, right, bottom):
        self.draw(f"0.5 w {left:.2f} {842 - top:.2f} m {right:.2f} {842 - bottom:.2f} l S")

    def shade(self, left, top, right, bottom):
        self.draw(f"q 0.9 g {left} {842 - bottom:.2f} {right - left} {bottom - top:.2f} re f Q")

    def picture(self):
        self.draw("q 595 0 0 842 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q")

    def draw(self, operators):
        self.pages[-1].append(operators)

    def turn(self):
        self.pages.append([])

    def rows(self, y, rows, xs=(50, 130, 400, 480, 550), texts=2):
        """Plain rows from y down: so many columns of text, and then figures set to the right."""
        for row in rows:
            for index, (x, cell) in enumerate(zip(xs, row, strict=False)):
                self.text(x, y, cell, align=index >= texts)
            y += 1.6 * self.size
        return y

    def lines(self, y, text, xs=(44,), aligns="l"):
        """Cells between bars, each set to the left, right or centre. A lone dash is a rule."""
        for line in textwrap.dedent(text).strip("\n").splitlines():
            if line == "-":
                self.rule(40, y - 1.05 * self.size, 556, y - 1.05 * self.size)
                continue
            for x, align, cell in zip(xs, aligns, line.split("|"), strict=False):
                self.text(x, y, cell, "lcr".index(align) / 2)
            y += 1.5 * self.size
        return y

    def save(self, path):
        kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(self.pages)))
        objects = [
            "<</Type/Catalog/Pages 2 0 R>>",
            f"<</Type/Pages/Kids[{kids}]/Count {len(self.pages)}/MediaBox[0 0 595 842]>>",
            f"<</Type/Font/Subtype/Type1/BaseFont/{self.font}/Encoding/WinAnsiEncoding>>",
        ]
        fonts = "/Resources<</Font<</F 3 0 R>>>>"
        look = f"/AP<</N {4 + 2 * len(self.pages)} 0 R>>"
        form = f"/Annots[<</Subtype/Widget/FT/Tx/Rect[0 0 595 842]{look}>>]" * bool(self.typed)
        for page in map("\n".join, self.pages):
            contents = f"/Contents {len(objects) + 2} 0 R"
            objects.append(f"<</Type/Page/Parent 2 0 R{fonts}{form}{contents}>>")
            objects.append(f"<</Length {len(page)}>>stream\n{page}\nendstream")
        typed = "\n".join(self.typed)
        shape = f"/Subtype/Form/BBox[0 0 595 842]{fonts}"
        objects.append(f"<<{shape}/Length {len(typed)}>>stream\n{typed}\nendstream")
        content, places = "%PDF-1.4\n", ""
        for number, body in enumerate(objects, 1):
            places += f"{len(content):010} 00000 n \n"
            content += f"{number} 0 obj\n{body}\nendobj\n"
        count = len(objects) + 1
        end = f"trailer<</Size {count}/Root 1 0 R>>\nstartxref\n{len(content)}\n%%EOF"
        path.write_bytes(f"{content}xref\n0 {count}\n{0:010} 65535 f \n{places}{end}".encode())
        return path


class Layout:
    """One way to set a table, drawn by lot."""

    def __init__(self, lot, names, widths, texts):
        self.paper = Paper(
            lot.choice(["Helvetica", "Times-Roman", "Courier"]), lot.choice([7, 8, 9])
        )
        self.names, self.texts = names, texts
        spare = 520 - sum(widths)
        self.edges = [40]
        for width in widths:
            self.edges.append(self.edges[-1] + (width or spare))
        self.style = lot.choice(["plain", "header", "rows", "grid", "columns", "zebra", "boxed"])
        self.padding = lot.choice([0, 0.3, 0.6, 1.2]) + 0.3 * (self.style in ("rows", "grid"))
        # Where a cell of one line stands beside one of several.
        self.drop = lot.choice([0, 0, 0.5, 1])
        self.header_align = lot.choice([1, 1, 0.5, 0])
        self.count = 0

    def row(self, y, cells, header=False):
        paper, edges = self.paper, self.edges
        pitch = 1.2 * paper.size
        wrapped = [self.wrap(cell, edges[i + 1] - edges[i] - 8) for i, cell in enumerate(cells)]
        lines = max(map(len, wrapped))
        bottom = y + lines * pitch + self.padding * paper.size
        self.count += 1
        if self.style == "zebra" and (header or self.count % 2):
            paper.shade(edges[0], y, edges[-1], bottom)
        for index, cell in enumerate(wrapped):
            align = 0 if index < self.texts else self.header_align if header else 1
            x = edges[index] + 4 + align * (edges[index + 1] - edges[index] - 8)
            # A date stays at the top when the amounts are at the bottom.
            drop = 0 if self.drop == 1 and not index else self.drop * (lines - len(cell))
            for number, text in enumerate(cell):
                base = y + self.padding * paper.size / 2 + (number + drop + 0.78) * pitch
                paper.text(x, base, text, align)
        if self.style in ("rows", "grid") or (header and self.style not in ("plain", "zebra")):
            paper.rule(edges[0], y, edges[-1], y)
            paper.rule(edges[0], bottom, edges[-1], bottom)
        if self.style in ("grid", "columns") or (header and self.style == "boxed"):
            for x in edges:
                paper.rule(x, y, x, bottom)
        return bottom

    def wrap(self, text, width):
        lines = []
        for word in text.split():
            if lines and self.paper.width(f"{lines[-1]} {word}") <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    def small_print(self, y):
        for number, line in enumerate(textwrap.wrap(SMALL_PRINT, 110)):
            self.paper.text(44, y + 9 * number, line, size=7)


def money(cents, german=False):
    text = f"{cents / 100:,.2f}"
    return text.translate(str.maketrans(",.", ".,")) if german else text


def statement(seed, path):
    """Saves a statement, and gives the date, details and amount of each payment."""
    lot = random.Random(seed)
    german, split, daily, totalled = (lot.random() < p for p in (0.25, 0.6, 0.4, 0.3))
    repeats, carries, summary = (lot.random() < p for p in (0.75, 0.5, 0.5))
    amounts = ["Paid out", "Paid in"] if split else ["Amount"]
    layout = Layout(
        lot, ["Date", "Details", *amounts, "Balance"], [72, 0, *[72] * len(amounts), 80], 2
    )
    paper = layout.paper
    written = "%d.%m.%Y" if german else lot.choice(["%d/%m/%Y", "%d %b %y", "%Y-%m-%d", "%d %b %Y"])
    day, balance, payments = date(2025, 3, 13), lot.randrange(10**6, 10**7), []

    def head():
        paper.text(44, 50, "Example Bank", size=16)
        paper.rows(70, [["Account", "12345678"], ["Statement date", "30/06/2025"]], (380, 470))
        paper.text(550, 815, f"Page {len(paper.pages)}", 1)

    def stated(y, label):
        return layout.row(y, ["", label, *[""] * len(amounts), money(balance, german)])

    head()
    y = 110
    if summary:
        facts = [["Opening balance", money(balance, german)], ["Overdraft limit", "500"]]
        y = paper.rows(y, [*facts, ["Fees", money(1250, german)]], (44, 250), 1) + lot.choice(
            [4, 20]
        )
    y = stated(layout.row(y, layout.names, header=True), "Balance brought forward")
    for _ in range(lot.choice([3, 12, 45, 90])):
        if y > 730:
            if carries:
                stated(y, "Balance carried forward")
            paper.turn()
            head()
            y = layout.row(110, layout.names, header=True) if repeats else 110
            y = stated(y, "Balance brought forward") if carries else y
        day += timedelta(lot.choice([0, 0, 1, 2]))
        cents = lot.randrange(1, 10 ** lot.randint(3, 6)) * lot.choice([-1, -1, -1, 1])
        balance += cents
        shown = "" if daily and payments and payments[-1][0] == day else day.strftime(written)
        payments.append((day, lot.choice(SHOPS), cents / 100))
        out = money(abs(cents), german)
        cells = [out * (cents < 0), out * (cents > 0)] if split else [money(cents, german)]
        y = layout.row(y, [shown, payments[-1][1], *cells, money(balance, german)])
    if totalled and split:
        sums = [sum(round(100 * max(sign * p[2], 0)) for p in payments) for sign in (-1, 1)]
        y = layout.row(y, ["", "Totals", *(money(cents, german) for cents in sums), ""])
    else:
        y = stated(y, "Closing balance")
    layout.small_print(y + lot.choice([14, 24]))
    paper.save(path)
    return payments


def invoice(seed, path):
    """Saves an invoice, and gives the description and amount of each item."""
    lot = random.Random(seed)
    german, coded = lot.random() < 0.25, lot.random() < 0.5
    sign = "" if german else lot.choice(["", "$", "£"])
    names = [*["Code"] * coded, "Description", "Qty", "Unit price", "Amount"]
    layout = Layout(lot, names, [*[60] * coded, 0, 50, lot.choice([62, 90]), 90], 1 + coded)
    paper = layout.paper
    paper.text(44, 50, "INVOICE", size=20)
    paper.rows(80, [["Bill to"], ["Example Trading Ltd"], ["12 High Street"], ["Leeds"]], (44,))
    facts = [["Invoice number", "20417"], ["Date", "14/03/2025"], ["Due", "13/04/2025"]]
    paper.rows(80, facts, (380, 556), 1)
    y = layout.row(lot.choice([140, 170]), names, header=True)
    items, net = [], 0
    for number in range(lot.choice([1, 2, 5, 14])):
        count, price = lot.randint(1, 12), lot.randrange(100, 90_000)
        net += count * price
        items.append((lot.choice(GOODS), count * price / 100))
        prices = [sign + money(cents, german) for cents in (price, count * price)]
        y = layout.row(y, [*[f"A-{100 + number}"] * coded, items[-1][0], str(count), *prices])
    foot = [("Subtotal", net), ("VAT 20%", net // 5), ("Total due", net + net // 5)]
    lines = [[label, sign + money(cents, german)] for label, cents in foot]
    y = paper.rows(y + lot.choice([12, 22]), lines, (lot.choice([462, 400]), 556), 0)
    layout.small_print(y + 20)
    paper.save(path)
    return items
