"""Words gathered into phrases, which could each be a cell, and phrases into lines."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from desktop_agent_sandbox.tables.formats.pdf.page import Box, Word, around, is_right_to_left
from desktop_agent_sandbox.tables.formats.pdf.rules import Rules
from desktop_agent_sandbox.tables.values.cells import Kind, kind_of

_LEADER = re.compile(r"[._·…]{4,}|…{2,}")
_TYPED_RULE = re.compile(r"[-=_─═+]{5,}")
_LEADS = re.compile(r"[-−(]?[$€£¥₹]\(?|[•●▪■◦❖<>≤≥±\ue000-\uf8ff]")
_TRAILS = re.compile(r"[%)€*]+|[CD][Rr]|[SH]|O?D")
_LETTERS = re.compile(r"[^\W\d_]{3}|[\u3040-\ud7af]")
# What statistics print where a figure is withheld or does not apply.
_STAND_IN = re.compile(r"[(\[](?:[A-MO-Z]|NA)[)\]]|(?i:n[./]? ?[adrs]\.?)|[*†‡#]+")
_IN_THOUSANDS = re.compile(r"\(?(?:[$€£] ?['’]?|['’])000s?\)?")
_YEAR = re.compile(r"(?:FY ?)?(?:19|20)\d\d(?:[-–/]\d{2,4})?\W?")


def is_number(text: str) -> bool:
    return kind_of(text) is Kind.NUMBER


def is_day(text: str) -> bool:
    """A date, or one without its year, as statements print it."""
    if kind_of(text) is not Kind.TEXT:
        return kind_of(text) is Kind.DATE or bool(re.fullmatch(r"\d\d\.\d\d\.", text))
    short = len(text) < 14 and any(map(str.isdigit, text))
    return short and any(kind_of(f"{text}{mark}2024") is Kind.DATE for mark in " /-")


def is_figure(text: str) -> bool:
    """A number, or something that stands where one would, such as "<0.5" or "(1.1–1.2)"."""
    if _IN_THOUSANDS.fullmatch(text):
        return False
    if is_number(text):
        return True
    wordy = text[:1].isalpha() or _LETTERS.search(text)
    return any(map(str.isdigit, text)) and not wordy and not is_day(text)


@dataclass(eq=False)
class Phrase(Box):
    words: list[Word]

    @cached_property
    def text(self) -> str:
        backward = sum(is_right_to_left(word.text) for word in self.words) * 2 > len(self.words)
        if backward:
            return " ".join(word.text for word in reversed(self.words))
        parts = [self.words[0].text]
        for before, word in pairwise(self.words):
            parts.append(" " * (word.left - before.right > 0.1 * word.height) + word.text)
        return "".join(parts)

    @cached_property
    def figure(self) -> bool:
        return is_figure(self.text)

    @cached_property
    def wordy(self) -> bool:
        text = self.text
        plain = kind_of(text) in (Kind.TEXT, Kind.NUMBER) and not self.figure
        return plain and not is_day(text) and not _STAND_IN.fullmatch(text)


@dataclass(eq=False)
class Line(Box):
    phrases: list[Phrase]

    @property
    def words(self) -> list[Word]:
        return [word for phrase in self.phrases for word in phrase.words]

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)

    @cached_property
    def figures(self) -> int:
        """How many figures it has, unless they are years that head columns."""
        found = [phrase.text for phrase in self.phrases if phrase.figure]
        if len(self.phrases) == 1 or found == [self.phrases[0].text]:
            return len(found) * (len(self.phrases) == 1 and not _YEAR.fullmatch(self.text))
        years = all(_YEAR.fullmatch(text) or not is_number(text) for text in found)
        if years and any(map(_YEAR.fullmatch, found)) and not is_day(self.phrases[0].text):
            return 0
        return len(found)


def phrase_of(words: list[Word]) -> Phrase:
    box = around(words)
    return Phrase(box.left, box.top, box.right, box.bottom, words)


def line_of(phrases: list[Phrase]) -> Line:
    box = around(phrases)
    return Line(box.left, box.top, box.right, box.bottom, phrases)


def without_ornament(words: list[Word]) -> tuple[list[Word], list[Box]]:
    """The words less rows of dots and second printings, and the rules typed as dashes or bars."""
    kept, rules = [], []
    for word in words:
        if _TYPED_RULE.fullmatch(word.text):
            rules.append(Box(word.left, word.y, word.right, word.y))
        elif word.text in ("|", "│"):
            rules.append(Box(word.x, word.top - 2, word.x, word.bottom + 2))
        elif leader := _LEADER.search(word.text):
            # Dots are about half as wide as other characters.
            before, after = word.text[: leader.start()], word.text[leader.end() :]
            unit = word.width / (len(before) + len(after) + len(leader[0]) / 2)
            kept += [replace(word, text=before, right=word.left + unit * len(before))]
            kept += [replace(word, text=after, left=word.right - unit * len(after))]
        else:
            kept.append(word)
    return [word for level in _levels(kept) for word in _once(level) if word.text], rules


def lines_of(words: list[Word], rules: Rules) -> list[Line]:
    return [line_of(_phrases(level, rules)) for level in _levels(words)]


def _levels(words: list[Word]) -> list[list[Word]]:
    levels: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.y):
        first = levels[-1][0] if levels else None
        if first and word.y - first.y < 0.42 * min(word.height, first.height):
            levels[-1].append(word)
        else:
            levels.append([word])
    return [sorted(level, key=lambda word: word.left) for level in levels]


def _once(words: list[Word]) -> list[Word]:
    """Without the second printing that makes a word bold, and without spaced rows of dots."""
    kept: list[Word] = []
    for index, word in enumerate(words):
        twice = kept and kept[-1].text == word.text and word.left - kept[-1].left < word.width / 3
        dots = word.text == "." and any(
            other.text == "." and 0 < abs(other.x - word.x) < word.height * 1.3
            for other in words[max(index - 1, 0) : index + 2]
        )
        if not twice and not dots:
            kept.append(word)
    return kept


def _phrases(words: list[Word], rules: Rules) -> list[Phrase]:
    groups = [[words[0]]]
    for before, word in pairwise(words):
        # A sign that closes one amount does not open the next.
        closed = len(groups[-1]) > 1 and not _TRAILS.fullmatch(word.text)
        closed = closed and word.left - before.right > word.height
        closed = closed or (len(groups) == 1 and _ends_day(groups[0], word))
        if closed or rules.walls(before.right - 1, word.left + 1, word.y) or _apart(before, word):
            groups.append([])
        groups[-1].append(word)
    return [phrase_of(group) for group in groups]


def _ends_day(words: list[Word], following: Word) -> bool:
    """In a typewriter's font, one space may be all that stands between a date and its text."""
    spaced = len(words) < 4 and following.left - words[-1].right > 0.5 * following.height
    text = " ".join(word.text for word in words) if spaced else ""
    return following.text[0].isupper() and is_day(text) and not re.fullmatch(r"\d+-\d+", text)


def _apart(before: Word, word: Word) -> bool:
    gap = (word.left - before.right) / max(word.height, before.height)
    if _LEADS.fullmatch(before.text) and not _LEADS.fullmatch(word.text):
        # A currency's sign stands at the far left of an accountant's cell.
        signs = before.text[-1] in "$€£¥₹(" and (is_number(word.text) or word.text in "-–—")
        return gap > (9 if signs else 2.5)
    if _TRAILS.fullmatch(word.text) and is_number(before.text):
        return gap > 1.3
    if gap > 0.2 and is_number(before.text) and is_number(word.text) and word.text[0] not in "([":
        pair = f"{before.text} {word.text}"
        if not is_number(pair) and re.search(r"\d[.,]\d", pair):
            return True
    return gap > 0.72
