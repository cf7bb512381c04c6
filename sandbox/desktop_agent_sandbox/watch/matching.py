"""The verdict on a join, from how many partners each row found. It serves pandas and SQL."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from desktop_agent_sandbox.protocol.steps import Finding, FindingKind
from desktop_agent_sandbox.protocol.text import figure
from desktop_agent_sandbox.watch.amounts import (
    file_names,
    is_amount,
    lowered,
    matters,
    quoted,
    size,
    weight,
)
from desktop_agent_sandbox.watch.origins import Mark, Origin

MAX_KEYS_COMPARED = 20_000


@dataclass
class Side:
    """One of a join's two tables. The arrays have one entry per set of rows that fared alike."""

    origin: Origin
    # Its columns apart from the keys, and those of them that can be added up, with money first.
    columns: list[Any]
    measures: list[Any]
    rows: Any
    partners: Any
    amounts: Callable[[Any], Any]
    # Some distinct keys, as tuples: of the rows with no partner if given True, or else of all.
    keys: Callable[[bool], Iterable[tuple[Any, ...]]]
    # Whether the rows that share a key are alike in every column.
    has_copies: Callable[[], bool]
    # Whether its rows with no partner stay in the result.
    kept: bool = False

    @cached_property
    def count(self) -> int:
        return int(self.rows.sum())

    @cached_property
    def unmatched(self) -> int:
        return int(self.rows[self.partners == 0].sum())

    @cached_property
    def repeated(self) -> int:
        return int(self.rows[self.partners > 1].sum())

    @property
    def has_amounts(self) -> bool:
        return any(map(is_amount, self.measures))

    @property
    def name(self) -> str:
        return file_names(self.origin.files) or "the other table"

    def worth(self, chosen: Any) -> tuple[object, float, float] | None:
        if not self.measures:
            return None
        amounts = self.amounts(self.measures[0])
        return self.measures[0], float(amounts[chosen].sum()), float(amounts.sum())


@dataclass
class Join:
    left: Side
    right: Side
    keys: list[Any]
    # The code is itself looking for the rows that have no partner.
    is_comparison: bool = False

    def __post_init__(self) -> None:
        def standing(side: Side, other: Side) -> tuple[object, ...]:
            return side.has_amounts, other.repeated > 0, bool(side.measures), side.count

        # The main table is the one whose rows are to be conserved. The other is looked up in.
        self.main, self.lookup = self.left, self.right
        one_to_one = not (self.left.repeated or self.right.repeated)
        reach = 1 if one_to_one else None
        if standing(self.right, self.left)[:reach] > standing(self.left, self.right)[:reach]:
            self.main, self.lookup = self.right, self.left
        # Two records of the same things, such as a ledger and a bank statement.
        self._are_peers = one_to_one and self.lookup.has_amounts
        self._one_source = bool(self.main.origin.sources & self.lookup.origin.sources)
        self._subject = f"The join on {quoted(self.keys)}" if self.keys else "A join"

    @classmethod
    def of_membership(cls, main: Side, listed: Side, keys: list[Any]) -> list[Finding]:
        """The faults in keeping only the rows whose key is in a list."""
        # Anything but a whole list of keys from a file is a choice of rows.
        if not (main.has_amounts and listed.origin.sources) or main.repeated:
            listed.origin = listed.origin._replace(narrowed=True)
        join = cls(main, listed, keys)
        found = join._unmatched(main, listed)
        # About no key, since a look at the other rows does not bring them back.
        return [replace(each, about=()) for each in found if isinstance(each, Finding)]

    def verdict(self) -> tuple[list[Finding], list[Mark]]:
        """What is wrong or right already, and what the result must carry in case it comes to be."""
        outcomes = [*self._unmatched(self.main, self.lookup), *self._repeats()]
        if self._are_peers:
            outcomes += self._unmatched(self.lookup, self.main)
        marks = [each for each in outcomes if isinstance(each, Mark)]
        findings = [each for each in outcomes if isinstance(each, Finding)]
        findings += [mark.finding for mark in marks if mark.told]
        if not self.main.origin.narrowed or not self.main.repeated:
            faulty = {finding.kind for finding in findings}
            kinds: list[FindingKind] = ["multiplied"] * (not self.main.repeated)
            kinds += ["unmatched"] * (self.main.kept or not self.main.unmatched)
            findings += [self._finding(kind, "") for kind in kinds if kind not in faulty]
        return findings, marks

    def _finding(self, kind: FindingKind, text: str) -> Finding:
        by_keys = self._are_peers or not self.lookup.columns
        about = lowered([*(self.keys if by_keys else ()), *self.lookup.columns])
        return Finding(kind, text, about, self.main.origin.files)

    def _unmatched(self, side: Side, other: Side) -> Iterator[Finding | Mark]:
        if not side.unmatched:
            return
        worth = side.worth(side.partners == 0)
        rows = size(side.unmatched, side.count, worth)
        said = f"{self._subject}: {rows} found no match in {other.name}"
        one = side.unmatched == 1
        left_out = f"{said}, and {'is' if one else 'are'} left out."
        blank = f"{said}, so what was looked up for {'it' if one else 'them'} is blank."
        if near := near_miss(side.keys(True), other.keys(False)):
            yield self._finding("unmatched", f"{blank if side.kept else left_out} {near}")
        elif self._is_filter(side, other) or not matters(side.unmatched, side.count, worth):
            return
        elif not side.kept:
            yield self._finding("unmatched", left_out)
        elif side.unmatched == side.count and not (self.is_comparison or other.has_amounts):
            yield self._finding("unmatched", blank)
        elif not self.is_comparison:
            skipped = (
                f"{said}, and {'is' if one else 'are'} left out of what was worked out from it."
            )
            yield Mark(
                "gaps", self._finding("unmatched", skipped), frozenset(lowered(other.columns))
            )

    def _is_filter(self, side: Side, other: Side) -> bool:
        """Whether the other table is there to pick out some of the rows."""
        if other.origin.narrowed or self._one_source:
            return True
        picks_few = side.count / 2 <= side.unmatched < side.count
        is_a_list = not other.columns or not other.origin.sources
        return picks_few and is_a_list and not side.kept

    def _repeats(self) -> Iterator[Mark]:
        for side, other in ((self.main, self.lookup), (self.lookup, self.main)):
            if not side.repeated:
                continue
            matched = side.count - side.unmatched
            right_rows = side.count if side.kept else matched
            said = (
                f"{self._subject} repeats rows: {side.repeated:,} of {side.count:,} matched more "
                f"than one row of {other.name}"
            )
            if self._is_faulty_lookup(side, other):
                effect = self._inflated(side, side.measures[0]) if side.measures else ""
                finding = self._finding("multiplied", f"{said}{effect}.")
                columns = frozenset(lowered([*self.keys, *side.columns]))
                yield Mark("repeats", finding, columns, right_rows, told=True)
                return
            for name in side.measures:
                # What one item costs is rightly added up once for each sale of it.
                if side is self.main or "cost" not in str(name).lower() or weight(name) < 3:
                    finding = self._finding("multiplied", f"{said}{self._inflated(side, name)}.")
                    finding = Finding(
                        "multiplied", finding.text, (*lowered([name]), *finding.about)
                    )
                    yield Mark(
                        "repeats", finding, frozenset(lowered([name, *self.keys])), right_rows
                    )

    def _is_faulty_lookup(self, side: Side, other: Side) -> bool:
        """Unlike the lines of an order, which repeat the order by design."""
        if other.has_amounts or self._one_source:
            return False
        strays = side.repeated * 2 <= side.count - side.unmatched
        if side is self.main and (strays or other.repeated):
            return True
        return (side is self.main or bool(other.columns)) and other.has_copies()

    def _inflated(self, side: Side, name: object) -> str:
        amounts = side.amounts(name)
        times = side.partners.clip(min=int(side.kept))
        now, once = float((amounts * times).sum()), float(amounts[times > 0].sum())
        return f", so {quoted([name])} adds up to {figure(now)} instead of {figure(once)}"


def near_miss(unmatched: Iterable[tuple[Any, ...]], known: Iterable[tuple[Any, ...]]) -> str:
    """A sentence on a key that would have matched but for how it is written, if there is one."""
    wanted = {tuple(map(_plain, key)): key for key in unmatched}
    for key in known if wanted else ():
        plain = tuple(map(_plain, key))
        if all(plain) and plain in wanted and wanted[plain] != key:
            ours, theirs = (", ".join(map(str, each)) for each in (wanted[plain], key))
            if ours == theirs:
                return f"{quoted([ours])} is text on one side, and not on the other."
            return (
                "Some keys differ only in capitals, spaces or zeros, "
                f"as {quoted([ours])} and {quoted([theirs])} do."
            )
    return ""


def _plain(value: object) -> str:
    text = "".join(str(value).split()).casefold()
    if text[:1].isdigit():
        return re.sub(r"^0+(?=\d)|\.0+$|(?<=-\d\d)00:00:00$", "", text)
    return "" if text in ("none", "nan", "<na>", "nat") else text
