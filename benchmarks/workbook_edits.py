"""How many real workbooks keep all their features through an edit, beside two other ways.

    python benchmarks/workbook_edits.py FOLDER [--openpyxl PYTHON] [--libreoffice] [--edit EDIT]

"Whole" means that no feature is fewer afterwards. "Damaged" means XML that does not parse, a link
to a missing part, a part with no type, or one of our files that LibreOffice does not open.
LibreOffice also calculates each of our files afresh, as a second opinion on its results. Times are
processor seconds, and ours include calculating.
"""

import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZipFile

from workbook_editor import EDITS
from workbook_peers import arguments, bare_copies, convert, edit, results_of, timed, verdict

from desktop_agent_sandbox.workbook.calculation.book import Book
from desktop_agent_sandbox.workbook.features import FORMULAS, count_features, lost_features
from desktop_agent_sandbox.workbook.package import TYPES, Package, parse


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


def report(files: list[Path], out: Path, seconds: float, refused: dict[str, str]) -> None:
    tally, is_ours, opened = Counter[str](), out.name.startswith("Desktop"), _opened(out)
    for file in files:
        if not (saved := out / file.name).exists():
            kind, why = "refused", [refused.get(file.name, "")]
        elif why := sorted(set(flaws(saved)) - set(flaws(file))):
            kind = "damaged"
        elif opened.exists() and not (opened / file.name).exists():
            kind, why = "damaged", ["LibreOffice does not open it"]
        else:
            before, after = count_features(file), count_features(saved)
            why = lost_features(before, after) + ["formulas"] * (after[FORMULAS] < before[FORMULAS])
            kind = "lost something" if why else "whole"
        tally[kind] += 1
        if why and is_ours:
            print(f"    {file.name}: {kind}: {', '.join(why)}")
    kinds = ("whole", "lost something", "refused", "damaged")
    counts = ", ".join(f"{tally[kind]} {kind}" for kind in kinds)
    print(f"{out.name}: {counts}; {seconds / len(files):.2f} s each", flush=True)


def _opened(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}, opened")


def calculated_afresh(files: list[Path], out: Path) -> Path:
    """The folder of LibreOffice's results for these files."""
    convert(bare_copies(files, out), _opened(out))
    return _opened(out)


def second_opinion(out: Path, unlike_excel: set[str]) -> None:
    """`unlike_excel` has the files whose results LibreOffice gets wrong before any edit."""
    ours = {file: results for file in sorted(out.iterdir()) if (results := results_of(file))}
    theirs, tally = (
        calculated_afresh(list(ours), out.with_name(f"{out.name}, bare")),
        Counter[str](),
    )
    for file, results in ours.items():
        _, why = verdict(results, theirs / file.name)
        kind = "differs, as from Excel before the edit" if file.name in unlike_excel else "differs"
        tally[kind if why else "agrees"] += 1
        if why:
            print(f"    {file.name}: LibreOffice {kind}: {why}")
    books = (Book(file.read_bytes()) for file in out.iterdir())
    empty = sum(len(book.results) < len(book.formulas) for book in books)
    counts = "; ".join(f"{kind}: {count}" for kind, count in sorted(tally.items()))
    print(f"  Of {len(ours)} with results, LibreOffice {counts}. {empty} have some left empty.")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--edit", choices=EDITS, action="append", help="one cell, by default")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    files = sorted(options.folder.glob("*.xls[xm]"))
    with tempfile.TemporaryDirectory() as folder:
        unlike_excel = set()
        if options.libreoffice:
            seconds, _ = timed(convert, files, out := Path(folder, "LibreOffice, no edit"))
            report(files, out, seconds, {})
            excel = {file: results for file in files if (results := results_of(file))}
            theirs = calculated_afresh(list(excel), Path(folder, "bare"))
            unlike_excel = {f.name for f in excel if verdict(excel[f], theirs / f.name)[1]}
        for name in options.edit or ["one cell"]:
            if options.openpyxl:
                out = Path(folder, f"openpyxl, {name}")
                report(files, out, *timed(edit, files, out, name, options.openpyxl))
            edited = timed(edit, files, out := Path(folder, f"Desktop Agent, {name}"), name)
            if options.libreoffice:
                convert(sorted(out.iterdir()), _opened(out))
            report(files, out, *edited)
            if options.libreoffice:
                second_opinion(out, unlike_excel)


if __name__ == "__main__":
    main()
