"""What the names of files and sheets say: their words, and the period that they stand for."""

import posixpath
import re

from desktop_agent.folder.listing import folded
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent_sandbox.protocol.tables import Read

# In English, German, French and Spanish. Not from `calendar`, which follows the locale.
MONTHS = {
    name: number
    for number, spellings in enumerate(
        (
            "january jan januar janvier enero",
            "february feb februar février febrero",
            "march mar märz mrz mars marzo",
            "april apr avril abril",
            "may mai mayo",
            "june jun juni juin junio",
            "july jul juli juillet julio",
            "august aug août agosto",
            "september sep sept septembre septiembre",
            "october oct oktober okt octobre octubre",
            "november nov novembre noviembre",
            "december dec dezember dez décembre diciembre",
        ),
        1,
    )
    for name in spellings.split()
}
# What people add to a name to tell one state of a file from another.
VERSION_WORDS = frozenset(
    {"backup", "bak", "copie", "copy", "corrected", "draft", "example", "final", "fixed", "kopie"}
    | {"new", "of", "old", "orig", "original", "revised", "sample", "template", "test", "v"}
)
# The most names that one warning lists.
NAMED = 5
# A word, or a number. A month's name is its number.
Word = str | int


def label(read: Read) -> str:
    return f"{read.path} ({read.sheet})" if read.sheet else read.path


def stem(name: str) -> str:
    return posixpath.splitext(name)[0] if is_data_file(name) else name


def words(text: str) -> list[Word]:
    """The words of a name or a sentence, whatever their case and whatever stands between them."""
    text = folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem(text)))
    text = re.sub(r"(?<!\d)(20\d\d)([01]\d)([0-3]\d)?(?!\d)", r"\1 \2 \3", text)
    found = re.findall(r"[0-9]{1,18}|[^\W\d_]+", text)
    return [int(word) if word.isdecimal() else MONTHS.get(word, word) for word in found]


def is_year(word: Word) -> bool:
    return isinstance(word, int) and 1990 <= word < 2100


def months_named(text: str) -> set[int]:
    """The months that a sentence names, in words or as in 2025-03."""
    # "May" is a month only with its capital.
    found = re.findall(r"[^\W\d_]+", folded(re.sub(r"\bmay\b", "", text)))
    numbered = re.findall(r"\b20\d\d[-_/.](0[1-9]|1[0-2])\b", text)
    return {MONTHS[word] for word in found if word in MONTHS} | set(map(int, numbered))


def names(text: str, name: str) -> bool:
    """Whether a sentence holds a file's or a sheet's name, with or without its extension."""
    wanted, said = words(posixpath.basename(name)), words(f"{text} ")
    spans = (said[at : at + len(wanted)] for at in range(len(said)))
    if all(isinstance(word, int) for word in wanted) and (months := months_named(name)):
        # Any 1 in a sentence would otherwise pass for January.
        return months <= months_named(text)
    return bool(wanted) and wanted in spans


def is_version_of(one: str, other: str) -> bool:
    """Whether two names differ only in their extension, or in such words as "old" and "(1)"."""
    return without_version(stem(one)) == without_version(stem(other))


def without_version(name: str) -> list[Word]:
    """The words of a name, less those such as "old", "v2" and "(1)"."""
    bare = re.sub(r"(?i)\(\d+\)|(?<![a-z])(v|copy) ?\d+", " ", name)
    return [word for word in words(bare) if word not in VERSION_WORDS]
