"""Files that hold other files: ZIP archives, and web pages that were saved as one file."""

import html
import re
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from desktop_agent_sandbox.tables.errors import TableError, TooLargeError, damaged, encrypted
from desktop_agent_sandbox.tables.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, require_memory

_HIDDEN = re.compile(r"(^|[/\\])(__MACOSX|\.[^./\\]|~\$)")
_EXCEL_SHEET = re.compile(
    r'(?s)<x:ExcelWorksheet>\s*<x:Name>([^<]*)</x:Name>\s*<x:WorksheetSource\s+HRef="([^"]*)"'
)


def unzipped(path: Path, folder: Path, suffixes: Sequence[tuple[str, ...]]) -> dict[str, Path]:
    """Unpacks the files of the first group of suffixes that any has, and gives each by its name."""
    with ZipFile(path) as archive:
        shown = [each for each in archive.infolist() if not _HIDDEN.search(each.filename)]
        groups = ([m for m in shown if m.filename.lower().endswith(own)] for own in suffixes)
        members = next(filter(None, groups), [])
        # zipfile unpacks no more of a file than the size that is stated for it.
        size = sum(member.file_size for member in members)
        if size > MAX_ARCHIVE_BYTES or len(members) > MAX_ARCHIVE_FILES:
            raise TooLargeError(
                f"This ZIP archive unpacks to {size / 2**20:,.0f} MB in {len(members):,} files, "
                f"past the limit of {MAX_ARCHIVE_BYTES // 2**20:,} MB or {MAX_ARCHIVE_FILES:,} "
                "files. Unpack the files that you need."
            )
        files = {}
        for number, member in enumerate(sorted(members, key=lambda member: member.filename)):
            if member.flag_bits & 1:
                raise encrypted("ZIP archive")
            # Its own path could lead anywhere.
            file = folder / str(number) / re.sub(r"[^\w .()-]", "_", _last(member.filename))[-80:]
            file.parent.mkdir()
            files[member.filename] = file
            try:
                with archive.open(member) as packed, file.open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            except NotImplementedError:
                raise TableError(
                    "This ZIP archive is packed in a way that cannot be read here. Unpack it first."
                ) from None
            except (BadZipFile, zlib.error, EOFError) as error:
                raise damaged("ZIP archive", error) from None
    return files


def _last(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def saved_pages(path: Path, folder: Path) -> dict[str, Path]:
    """Unpacks a web archive's pages. Those of a workbook go by the names of its sheets."""
    import email.policy

    require_memory(path.stat().st_size * 10, "Save its table as CSV.")
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    message = email.message_from_bytes(content, policy=email.policy.default)
    pages = {}
    for number, part in enumerate(message.walk()):
        page = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(page, bytes):
            # Excel says ASCII of every page, and leaves the truth to be found in it.
            if (charset := part.get_content_charset("us-ascii")) != "us-ascii":
                try:
                    page = page.decode(charset, "replace").encode()
                except LookupError as error:
                    raise damaged("web archive", error) from None
            name = _last(str(part.get("Content-Location", number)))
            pages[name if name not in pages else str(number)] = file = folder / f"{number}.html"
            file.write_bytes(page)
    first = next(iter(pages.values()), None)
    sheets = _EXCEL_SHEET.findall(first.read_text("utf-8", "replace")) if first else []
    named = {html.unescape(name): pages.get(_last(place)) for name, place in sheets}
    return {name: file for name, file in named.items() if file} or {
        f"Page {number}": file for number, file in enumerate(pages.values(), 1)
    }
