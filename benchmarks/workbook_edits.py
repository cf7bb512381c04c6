"""How many real workbooks keep all their features through an edit, beside two other ways.

    python benchmarks/workbook_edits.py FOLDER

Each workbook gets a new value in one cell, and then a new row. "Whole" means that no feature is
fewer afterwards. "Damaged" means XML that does not parse, a link to a missing part, a part with
no type, or a file that LibreOffice does not open. LibreOffice is left out if it is not installed.
"""

import argparse
import multiprocessing
import resource
import shutil
import subprocess
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from desktop_agent_sandbox.workbook import hooks
from desktop_agent_sandbox.workbook.features import FORMULAS, count_features, lost_features
from desktop_agent_sandbox.workbook.package import TYPES, Package, parse

Edit = Callable[[Any], None]


def change_a_cell(sheet: Any) -> None:
    cells = (cell for row in sheet.iter_rows() for cell in row)
    numbers = (cell for cell in cells if cell.data_type == "n" and cell.value is not None)
    next(numbers, sheet.cell(sheet.max_row + 2, 1)).value = 4242


def insert_a_row(sheet: Any) -> None:
    sheet.insert_rows(min(3, sheet.max_row))


def flaws(path: Path) -> Iterator[str]:
    package = Package(path)
    types = parse(package[TYPES])
    typed = {each.get("PartName") or each.get("Extension").lower() for each in types}
    with ZipFile(path) as archive:
        parts = [name for name in archive.namelist() if not name.endswith("/")]
    for part in parts:
        if part.endswith((".xml", ".rels")):
            try:
                parse(package[part])
            except SyntaxError:
                yield f"{part} does not parse"
        if not {f"/{part}", part.rpartition(".")[2].lower()} & typed:
            yield f"{part} has no type"
        for link in package.links(part):
            if link.target.startswith("xl/") and link.target not in package:
                yield f"{link.target} is missing"


def edit_all(files: list[Path], out: Path, edit: Edit, ours: bool) -> tuple[float, dict[str, str]]:
    """The CPU time, and why each file that was not saved was refused."""
    warnings.simplefilter("ignore")
    if ours:
        hooks.install()
    start, refused = time.process_time(), {}
    for file in files:
        try:
            book = openpyxl.load_workbook(file, keep_vba=file.suffix == ".xlsm", preserve=ours)
            edit(max(book.worksheets, key=lambda sheet: len(sheet._cells)))
            book.save(out / file.name)
        except Exception as error:
            refused[file.name] = f"{type(error).__name__}: {error}"
    return time.process_time() - start, refused


def convert(files: list[Path], out: Path) -> float:
    """Have LibreOffice open and save the files. Gives its CPU time."""
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for suffix in {file.suffix for file in files}:
        profile = f"-env:UserInstallation={(out.parent / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix[1:], "--outdir", out]
        subprocess.run([*command, *(f for f in files if f.suffix == suffix)], capture_output=True)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start)


def report(
    name: str, files: list[Path], out: Path, seconds: float, refused: dict[str, str]
) -> None:
    tally, is_ours = Counter[str](), name.startswith("ours")
    opened = out.with_name(f"{out.name} opened")
    if asks_libreoffice := is_ours and shutil.which("soffice"):
        convert(sorted(out.iterdir()), opened)
    for file in files:
        if not (saved := out / file.name).exists():
            verdict, why = "refused", [refused.get(file.name, "")]
        elif why := sorted(set(flaws(saved)) - set(flaws(file))):
            verdict = "damaged"
        elif asks_libreoffice and not (opened / file.name).exists():
            verdict, why = "damaged", ["LibreOffice does not open it"]
        else:
            before, after = count_features(file), count_features(saved)
            why = lost_features(before, after) + ["formulas"] * (after[FORMULAS] < before[FORMULAS])
            verdict = "lost something" if why else "whole"
        tally[verdict] += 1
        if why and is_ours:
            print(f"    {file.name}: {verdict}: {', '.join(why)}")
    kinds = ("whole", "lost something", "refused", "damaged")
    counts = ", ".join(f"{tally[kind]} {kind}" for kind in kinds)
    print(f"{name}: {counts}; {seconds / len(files):.2f} s of CPU each", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    files = sorted(parser.parse_args().folder.glob("*.xls[xm]"))
    with tempfile.TemporaryDirectory() as folder:
        for name, edit, ours in (
            ("ours, one cell", change_a_cell, True),
            ("plain openpyxl, one cell", change_a_cell, False),
            ("ours, a new row", insert_a_row, True),
        ):
            (out := Path(folder, name)).mkdir()
            # In a process of its own, as our hooks change openpyxl for good.
            with multiprocessing.Pool(1) as pool:
                report(name, files, out, *pool.apply(edit_all, (files, out, edit, ours)))
        if shutil.which("soffice"):
            out = Path(folder, "LibreOffice")
            report("LibreOffice, opened and saved", files, out, convert(files, out), {})


if __name__ == "__main__":
    main()
