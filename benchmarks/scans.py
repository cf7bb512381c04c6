"""How many amounts read_table gets right in made-up scans and photographs, at 150 dpi.

    uv pip install --python .venv/bin/python -r sandbox/desktop_agent_sandbox/ocr.lock
    python benchmarks/scans.py [--seed 1] [--count 30] [--keep FOLDER]

They are statements, lists of expenses, invoices and till receipts, in five typefaces and four
styles of ruling. All are skewed, blurred, grainy and compressed. Every second one is a photograph,
tilted and in uneven light on a desk. An amount is right if it is a number in the table, in its
place in the order of reading. A wrong one is flagged if a warning quotes it, and a missing one if
the table has any warning.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from random import Random
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from desktop_agent_sandbox.tables import TableError, read_table
from desktop_agent_sandbox.tables.listeners import listeners

DPI = 150
FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
FACES = ("DejaVuSans", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral", "cmss10")
WORDS = (
    *("Corner shop", "Rail ticket", "Water bill", "Bookshop", "Garage", "Chemist", "Paper"),
    *("Office chairs", "Printer ink", "Hotel stay", "Window cleaning", "Courier", "Coffee"),
)


class Paper(NamedTuple):
    kind: str
    # The first is the header, if it has one. Amounts are floats.
    rows: list[list[str | float]]
    # Each column's share of the width.
    widths: tuple[float, ...]
    # The rows under the table's own, which read_table leaves out or adds to it.
    foot: list[list[str | float]]


def paper(random: Random, kind: str) -> Paper:
    def amount(digits: float) -> float:
        return round(10 ** random.uniform(0, digits), 2)

    days = [f"{day:02}/03/2025" for day in sorted(random.choices(range(1, 32), k=20))]
    days = days[-random.randint(12, 20) :]
    rows: list[list[str | float]] = []
    if kind == "statement":
        balance = 9000 + amount(4)
        for day in days:
            move = amount(3) * random.choice((-1, -1, 1))
            balance = round(balance + move, 2)
            moves: list[str | float] = [-move, ""] if move < 0 else ["", move]
            rows.append([day, random.choice(WORDS), *moves, balance])
        header: list[str | float] = ["Date", "Details", "Paid out", "Paid in", "Balance"]
        return Paper(kind, [header, *rows], (0.19, 0.3, 0.16, 0.16, 0.19), [])
    if kind == "expenses":
        rows = [[d, random.choice(WORDS), amount(5) * random.choice((1, 1, -1))] for d in days]
        return Paper(kind, [["Date", "Description", "Amount"], *rows], (0.25, 0.5, 0.25), [])
    if kind == "invoice":
        for name in random.sample(WORDS, 9):
            count, price = random.randint(1, 12), amount(3)
            rows.append([name, str(count), price, round(count * price, 2)])
        total = ["Total", "", "", round(sum(float(row[-1]) for row in rows), 2)]
        header = ["Item", "Qty", "Unit price", "Amount"]
        return Paper(kind, [header, *rows], (0.45, 0.12, 0.21, 0.22), [total])
    rows = [[name.upper(), amount(2)] for name in random.sample(WORDS, 10)]
    return Paper(kind, rows, (0.7, 0.3), [["TOTAL", round(sum(float(r[1]) for r in rows), 2)]])


def printed(random: Random, table: Paper) -> Image.Image:
    is_receipt = table.kind == "receipt"
    size = random.uniform(8.5, 11) * DPI / 72
    face = "DejaVuSansMono" if is_receipt else random.choice(FACES)
    font = ImageFont.truetype(FONTS / f"{face}.ttf", size)
    style = "none" if is_receipt else random.choice(("none", "grid", "lines", "shaded"))
    marks = str.maketrans(",.", random.choice((",.", ",.", ".,")))
    width, height, margin = (470, 900, 30) if is_receipt else (1240, 1754, 110)
    page = Image.new("L", (width, height), 255)
    pen = ImageDraw.Draw(page)
    pen.text((margin, 70), "Northgate Stores", 0, font.font_variant(size=size * 1.6))
    pen.text((margin, 120), "14 Mill Lane, Ashby", 0, font)
    edges = margin + np.cumsum((0, *table.widths)) * (width - 2 * margin)
    top, step = 220.0, size * random.uniform(1.45, 2)
    for number, row in enumerate(table.rows + table.foot):
        is_bar = style == "shaded" and number == 0
        if style == "shaded" and number % 2 == 0:
            pen.rectangle((edges[0], top, edges[-1], top + step), 60 if is_bar else 228)
        if style in ("lines", "grid"):
            pen.line((edges[0], top + step, edges[-1], top + step), 60)
        for index, cell in enumerate(row):
            if style == "grid":
                pen.rectangle((edges[index], top, edges[index + 1], top + step), outline=60)
            text = cell if isinstance(cell, str) else f"{cell:,.2f}".translate(marks)
            is_left = isinstance(table.rows[1][index], str) and len(str(table.rows[1][index])) > 2
            x, anchor = (edges[index] + 8, "lm") if is_left else (edges[index + 1] - 8, "rm")
            pen.text((x, top + step / 2), text, 255 * is_bar, font, anchor)
        top += step
    pen.text((margin, top + 60), "Thank you for your custom.", 0, font)
    return page


def copied(random: Random, page: Image.Image, is_photograph: bool) -> Image.Image:
    ground = random.randint(50, 150) if is_photograph else 255
    page = page.point(lambda grey: 35 + grey * 0.83)
    if is_photograph:
        desk = Image.new("L", (page.width + 240, page.height + 240), ground)
        desk.paste(page, (120, 120))
        tilt = [random.uniform(-0.1, 0.1) / max(desk.size) for _ in range(2)]
        warp = (1, random.uniform(-0.02, 0.02), 0, 0, 1, 0, *tilt)
        page = desk.transform(desk.size, Image.PERSPECTIVE, warp, Image.BICUBIC, fillcolor=ground)
    angle = random.choice((-1, 1)) * random.uniform(0.7, 6 if is_photograph else 3)
    page = page.rotate(angle, Image.BICUBIC, expand=True, fillcolor=ground)
    pixels = np.asarray(page.filter(ImageFilter.GaussianBlur(random.uniform(0.4, 0.9))), float)
    if is_photograph:
        ys, xs = np.indices(pixels.shape) / max(pixels.shape)
        wave = np.sin(xs * random.uniform(2, 6) + ys * random.uniform(-5, 5) + random.uniform(0, 6))
        pixels *= 0.78 + 0.2 * wave
    grain = np.random.default_rng(random.getrandbits(32))
    pixels += grain.normal(0, random.uniform(3, 9), pixels.shape)
    pixels[grain.random(pixels.shape) < 0.0002] = 60
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def score(file: Path, table: Paper) -> Counter[str]:
    truth = [cell for row in table.rows for cell in row if isinstance(cell, float)]
    heard = []
    listeners.append(heard.append)
    try:
        frame = read_table(file)
    except TableError as error:
        print(f"  {error}")
        return Counter(amounts=len(truth), refused=1)
    finally:
        listeners.pop()
    # An invoice's second column holds quantities.
    frame = frame.drop(columns=frame.columns[1:2] if table.kind == "invoice" else [])
    frame = frame.select_dtypes("number")
    warnings = [note.text for note in heard[-1].notes if note.warns]
    quoted = {re.sub(r"\D", "", text).strip("0") for text in " ".join(warnings).split('"')}
    read = [value for value in frame.to_numpy(float).ravel().tolist() if value == value]
    counts = Counter(amounts=len(truth), warned=bool(warnings))
    for what, a, b, c, d in SequenceMatcher(None, truth, read, autojunk=False).get_opcodes():
        if what == "equal":
            counts["right"] += b - a
            continue
        wrong = [n for n in read[c:d] if re.sub(r"\D", "", f"{n:.3f}").strip("0") not in quoted]
        counts["unflagged"] += len(wrong) + (0 if warnings else max(b - a - (d - c), 0))
        print(f"  {truth[a:b]} read as {read[c:d]}")
    for warning in warnings:
        print(f"  Warning: {warning}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="Save the pictures in this folder.")
    parser.add_argument("--only", type=int, nargs="+", help="The numbers of the files to read.")
    given = parser.parse_args()
    totals: Counter[str] = Counter()
    numbers, seconds = given.only or range(given.count), 0.0
    with tempfile.TemporaryDirectory() as scratch:
        for number in numbers:
            random = Random(f"{given.seed} {number}")
            kind = ("statement", "expenses", "invoice", "receipt")[number // 2 % 4]
            table = paper(random, kind)
            suffix = "jpg" if number % 2 else random.choice(("pdf", "jpg"))
            file = Path(given.keep or scratch, f"{number}-{kind}.{suffix}")
            picture = copied(random, printed(random, table), is_photograph=bool(number % 2))
            picture.save(file, quality=random.randint(50, 80), resolution=DPI)
            print(file.name, flush=True)
            started = time.process_time()
            totals += score(file, table)
            seconds += time.process_time() - started
    print(
        f"{totals['right']} of {totals['amounts']} amounts right "
        f"({totals['right'] / totals['amounts']:.1%}), {totals['unflagged']} wrong or missing with "
        f"no flag. Of {len(numbers)} files, {totals['warned']} have a warning and "
        f"{totals['refused']} were refused. {seconds / len(numbers):.1f} s of CPU a file."
    )


if __name__ == "__main__":
    main()
