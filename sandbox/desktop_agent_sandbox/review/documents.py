"""The review of a Word, PowerPoint or PDF file: its changed passages, and what it would lose."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from desktop_agent_sandbox.documents.contents import BODY, Contents, DocumentError, Section
from desktop_agent_sandbox.documents.pages import pdf_picture
from desktop_agent_sandbox.documents.preview import Pictures, capped, content_of, preview
from desktop_agent_sandbox.documents.reading import lines, read_document
from desktop_agent_sandbox.documents.redline import Redline
from desktop_agent_sandbox.protocol.documents import PAGES_AT_ONCE, Paragraph, Part, paragraphs
from desktop_agent_sandbox.protocol.review import Comparison
from desktop_agent_sandbox.protocol.text import counted
from desktop_agent_sandbox.review.limits import LISTED, Deadline
from desktop_agent_sandbox.review.text import compare_lines

_PIXELS, _COMPARED_PIXELS = 1000, 400
_NAMED = ("slide", "page", "table", "chart", "picture")
_KEPT_BY_A_COPY = 0.4
Pair = tuple[int | None, int | None]


def describe_document(path: Path) -> Comparison:
    try:
        contents = read_document(content := content_of(path))
        shown = preview(content)
    except DocumentError as error:
        return Comparison("other", str(error))
    facts = [counted(contents.features[noun], noun) for noun in _NAMED if contents.features[noun]]
    if contents.kind == "Word":
        words = sum(len(each.text.split()) for each in paragraphs(contents.sections[0].blocks))
        facts.insert(0, counted(words, "word"))
    return Comparison("document", ", ".join(facts) or "Empty", document=shown)


def compare_documents(before: Path, after: Path, deadline: Deadline) -> Comparison:
    try:
        files = content_of(before), content_of(after)
        old, new = map(read_document, files)
    except DocumentError as error:
        return Comparison("other", f"Not compared. {error}")
    for content, contents in zip(files, (old, new), strict=True):
        if contents.kind == "PDF":
            contents.sections = list(_with_digests(content, contents, deadline))
    redline = Redline(deadline.check)
    changed = [
        (pair, part)
        for pair in _matched(old.sections, new.sections)
        for part in _passages(old, new, pair, redline)
    ]
    parts, notes = [part for _, part in changed[:LISTED]], []
    if new.kind != "Word" and changed:
        was, now = Pictures(files[0], old), Pictures(files[1], new)
        for at, ((a, b), part) in enumerate(changed[:PAGES_AT_ONCE]):
            before_png = b"" if a is None else was.png(a, _PIXELS)
            after_png = b"" if b is None else now.png(b, _PIXELS)
            parts[at] = replace(part, png=after_png, before_png=before_png)
        notes = was.faults + now.faults
        if len(changed) > PAGES_AT_ONCE:
            notes.append(f"Only the first {PAGES_AT_ONCE} that changed are drawn.")
    layout = list(_layout_changes(old, new))
    counts = [f"{counted(n, noun)} {verb}" for (noun, verb), n in (+redline.counts).items()]
    losses = [f"{what} in {counted(n, 'place')}" for what, n in (+redline.lost).items()]
    losses += [counted(n, noun) for noun, n in (old.features - new.features).items()]
    texts = ([line for s in each.sections for line in lines(s.blocks)] for each in (old, new))
    return Comparison(
        "document",
        ", ".join(counts or ["Same text, laid out differently"] * bool(layout or changed)),
        losses=tuple(losses),
        layout=tuple(layout),
        diff=compare_lines(next(texts), next(texts), deadline).diff,
        cut=len(changed) > LISTED,
        document=replace(capped(parts, notes), is_review=True) if parts else None,
    )


def document_origin(new: Path, opened: dict[str, Path]) -> str | None:
    """Of the files that a task opened, the one whose wording `new` has kept most of."""

    def phrases(file: Path) -> set[tuple[str, str]]:
        with suppress(DocumentError):
            sections = read_document(content_of(file)).sections
            text = " ".join(line for section in sections for line in lines(section.blocks))
            return set(pairwise(re.findall(r"\w+", text)))
        return set()

    now = phrases(new)
    rivals = {name: phrases(file) for name, file in opened.items() if file.suffix == new.suffix}
    shares = {name: len(was & now) / (len(was) or 1) for name, was in rivals.items()}
    best = max(shares, key=shares.__getitem__, default=None)
    return best if best and shares[best] >= _KEPT_BY_A_COPY else None


def _with_digests(content: bytes, pdf: Contents, deadline: Deadline) -> Iterator[Section]:
    """A chart or a scan changes with no change of text."""
    for at, page in enumerate(pdf.sections):
        deadline.check()
        yield page._replace(digest=zlib.crc32(pdf_picture(content, at, _COMPARED_PIXELS).tobytes()))


def _matched(old: list[Section], new: list[Section]) -> list[Pair]:
    """The indices of each section's two versions. Slides and pages may have moved."""

    def text(section: Section) -> object:
        return (section.digest and tuple(lines(section.blocks))) or section.key

    earlier: dict[int, int] = {}
    for key in (lambda s: (text(s), s.digest), text, lambda s: s.key):
        free: dict[object, list[int]] = {}
        for a in sorted(set(range(len(old))) - set(earlier.values())):
            free.setdefault(key(old[a]), []).append(a)
        for b in sorted(set(range(len(new))) - earlier.keys()):
            if found := free.get(key(new[b])):
                earlier[b] = found.pop(0)
    gone = sorted(set(range(len(old))) - set(earlier.values()))
    return [*((earlier.get(b), b) for b in range(len(new))), *((a, None) for a in gone)]


def _passages(old: Contents, new: Contents, pair: Pair, redline: Redline) -> Iterator[Part]:
    a, b = pair
    was, now = None if a is None else old.sections[a], None if b is None else new.sections[b]
    section = now or was
    assert section
    name = section.name + ("" if was and now else ", added" if now else ", removed")
    noun = {"slides": "slide", "PDF": "page"}.get(new.kind)
    counts, part = redline.counts.copy(), Part(name)
    for block, differs in redline.blocks(was.blocks if was else (), now.blocks if now else ()):
        if section.name == BODY and isinstance(block, Paragraph) and block.level:
            yield from [part] * bool(part.blocks)
            heading = "".join(span.text for span in block.spans if span.change != "removed")
            part = Part(f"Under “{(heading or block.text)[:80]}”")
        if differs:
            remarks = (*part.remarks, *redline.remarks[:10])[:30]
            part = replace(part, blocks=(*part.blocks, block), remarks=remarks)
            redline.remarks.clear()
    if noun and was and now and not part.blocks and was.digest != now.digest:
        part = replace(part, remarks=("Its text is the same, but something else on it changed.",))
    if part.blocks or part.remarks or (noun and not (was and now)):
        if noun:
            # Slides and pages are counted in place of what is on them.
            verb = "changed" if was and now else "added" if now else "removed"
            redline.counts = counts
            redline.counts[noun, verb] += 1
        yield part


def _layout_changes(old: Contents, new: Contents) -> Iterator[str]:
    if old.paper != new.paper:
        yield "The size of the page, or its margins, changed."
    pairs = _matched(old.sections, new.sections)
    order = [a for a, b in pairs if a is not None and b is not None]
    if new.kind != "Word" and order != sorted(order):
        numbers = ", ".join(str(a + 1) for a in order)
        yield f"The {'pages' if new.kind == 'PDF' else 'slides'} are now in the order {numbers}."
