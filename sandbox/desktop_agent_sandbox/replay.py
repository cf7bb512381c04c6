"""For verifying a script: putting its inputs back, and comparing its outputs by content."""

import filecmp
import os
import re
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from PIL import Image

from desktop_agent_sandbox.review import compare_files

# When a file was saved, and the random names of a drawing's parts.
INCIDENTAL = re.compile(
    rb"/(?:CreationDate|ModDate) ?\([^)]*\)|/ID ?\[[^]]*\]|<dc:date>.*?</dc:date>"
    rb'|(?<=["#])[a-zA-Z]\w?[0-9a-f]{10}(?=[")])'
)


def rewind_files(remove: list[str], restore: dict[str, str]) -> None:
    """Puts the inputs back. `restore` gives, for each path, where its earlier content is."""
    for path in remove:
        Path(path).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs(Path(path).parent)
    for path, earlier in restore.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).unlink(missing_ok=True)
        shutil.copy2(earlier, path)


def same_content(one: str, other: str) -> bool:
    suffix = Path(other).suffix.lower()
    try:
        if filecmp.cmp(one, other, shallow=False):
            return True
        if suffix in (".pdf", ".svg"):
            return _drawing(one) == _drawing(other)
        if suffix in Image.registered_extensions():
            return _pixels(one) == _pixels(other)
        if zipfile.is_zipfile(one) and _parts(one) == _parts(other):
            return True
    except (OSError, ValueError, zipfile.BadZipFile):
        return False
    comparison = compare_files(one, other)
    return comparison.kind == "table" and comparison.same


def _drawing(path: str) -> bytes:
    return INCIDENTAL.sub(b"", Path(path).read_bytes())


def _pixels(path: str) -> tuple[tuple[int, int], bytes]:
    with Image.open(path) as image:
        return image.size, image.convert("RGBA").tobytes()


def _parts(path: str) -> dict[str, tuple[int, int]]:
    """The parts of an Office file or an archive, without the times at which they were saved."""
    with zipfile.ZipFile(path) as archive:
        return {
            part.filename: (part.file_size, part.CRC)
            for part in archive.infolist()
            if part.filename != "docProps/core.xml"
        }
