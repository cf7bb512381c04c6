"""Accepting a script's warnings. Each is known by a key, which holds as much as was accepted."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from desktop_agent.presets.format import fingerprint
from desktop_agent.presets.last_run import Facts, LastRun

KEPT = 500
# What changes with the rest of the input, while the fault stays the same.
BESIDE_THE_FAULT = re.compile(r"(?<=\d) of -?[\d,.]*\d( rows?)?|the [\d,]+ files that were")


def key_of_rows(text: str) -> str:
    """For rows that a join or a grouping loses. It holds while as many are lost, of that worth."""
    return fingerprint(BESIDE_THE_FAULT.sub("", text))


def key_of_files(text: str, facts: Facts, edited: Collection[str], is_local: bool) -> str:
    """It holds while the input is unchanged or, if `is_local`, the files that the text names."""
    reads = (r for r in facts.reads if r.path not in edited and (r.path in text or not is_local))
    contents = sorted(repr((r.path, r.rows, r.columns, facts.hashes.get(r.path))) for r in reads)
    return fingerprint(repr((BESIDE_THE_FAULT.sub("", text), contents)))


def with_warnings_accepted(last: LastRun) -> LastRun:
    """Its run is now the one by which the next is judged."""
    baseline = replace(last.doubted, standing="accepted") if last.doubted else last.baseline
    accepted = [*last.accepted, *last.warnings][-KEPT:]
    return replace(
        last, baseline=baseline, doubted=None, sound=None, warnings={}, accepted=accepted
    )
