"""Files that a script was plainly meant to read, and that its pattern or its list passed over."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from desktop_agent.checks.inputs.names import names
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.presets.reruns.rerun import Rerun
from desktop_agent.presets.reruns.series import (
    NAMED,
    Series,
    Table,
    is_before,
    latest_of,
    listed,
    member_of,
    named_period,
)
from desktop_agent_sandbox.protocol.periods import mentions
from desktop_agent_sandbox.protocol.text import some_of

CORRECTED = re.compile(
    r"(?i)(?<![a-z])(corrected|revised|fixed|final|new|v ?[2-9])(?![a-z])|\(\d\)"
)
SET_ASIDE = re.compile(r"(?i)(?<![a-z])(old|backup|bak|draft|template|sample|test)(?![a-z])")


def warnings(rerun: Rerun) -> Iterator[str]:
    unread = [
        path
        for path in rerun.unread
        if path not in rerun.told and not SET_ASIDE.search(path)
        if is_data_file(path) or path.lower().endswith((".txt", ".zip", ".pdf"))
    ]
    for series, was in rerun.pairs if unread else ():
        if missed := [path for path in unread if _was_meant(path, series, was, rerun)]:
            unread = [path for path in unread if path not in missed]
            one = len(missed) == 1
            yield (
                f"{some_of(missed, NAMED)} {'was' if one else 'were'} not read, though "
                f"{'it is' if one else 'they are'} named like {listed(series[-1:])}, which was. "
                f"The results leave {'that file' if one else f'these {len(missed):,} files'} out."
            )


def _was_meant(path: str, series: Series, was: Series, rerun: Rerun) -> bool:
    period, member, is_new = named_period(path), member_of(path), rerun.unread[path]
    relatives = [table for table in (*series, *was) if table.member == member]
    if is_new and period and not relatives:
        relatives = [table for table in series if _is_misspelt(member, table.member)]
    if path.lower().endswith(".pdf"):
        relatives = [table for table in relatives if table.path.lower().endswith(".pdf")]
    if not is_new and rerun.before.standing == "sound" and rerun.is_same_job:
        return False
    if any(_is_chosen(table, rerun.chosen) for table in series):
        return False
    if not relatives:
        return is_new and _is_new_branch(path, series)
    read = [table for table in series if table.member == member]
    if any(table.named == period for table in read):
        # The same file in another format is no loss, but a corrected one is.
        return (
            is_new
            and bool(CORRECTED.search(path))
            and not any(CORRECTED.search(table.path) for table in read if table.named == period)
        )
    periods = [table.named for table in series if table.named]
    if not (period and periods):
        # It was read last time, and has come back under another spelling.
        return not read and rerun.is_same_job
    if not is_new and any(_is_chosen(table, rerun.asked) for table in series):
        return False
    if series[0].is_reference:
        return bool(rerun.latest and period.overlaps(rerun.latest))
    if is_before(latest_of(periods), period):
        return True
    # Within the periods that were read, and so a gap among them.
    return any(each.overlaps(period) for each in periods) or (
        len(set(periods)) > 2 and any(is_before(each, period) for each in periods)
    )


def _is_misspelt(name: tuple[str | int, ...], usual: tuple[str | int, ...]) -> bool:
    """By a letter, by a doubled ending, or by being left out. Another number is another file."""
    if any(isinstance(word, int) for word in (*name, *usual)):
        return False
    one, other = (re.sub("(csv|xlsx?)$", "", "".join(map(str, each))) for each in (name, usual))
    is_close = SequenceMatcher(None, one, other).ratio() > 0.88 and len(one) != len(other)
    return not one or is_close or sorted(one) == sorted(other)


def _is_new_branch(path: str, series: Series) -> bool:
    """Such as "Sales West 2025-03" beside those of North and South."""
    members = {table.member for table in series}
    shared = set.intersection(*map(set, members))
    same_period = any(table.named == named_period(path) for table in series)
    is_like = shared <= set(member_of(path)) and len(member_of(path)) in map(len, members)
    return len(members) > 1 and bool(shared) and same_period and is_like and is_data_file(path)


def _is_chosen(table: Table, text: str) -> bool:
    """Whether the person's words ask for this very file, or for its period."""
    periods = [mention.period for mention in mentions(text)]
    if table.named and text.isdecimal():
        return int(text) in (table.named.start.month, table.named.start.year)
    is_asked = bool(table.named and any(table.named.overlaps(each) for each in periods))
    return (
        is_asked
        or names(text, table.path)
        or any(str(w) in text.lower().split() for w in table.member)
    )
