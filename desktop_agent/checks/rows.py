"""The check that rows and money were conserved: which of the sandbox's findings are still open.

A finding is open if the answer rests on its result, and on no later work that did the same rightly.
"""

import re
from collections.abc import Iterable, Iterator

from desktop_agent.checks import inputs
from desktop_agent.checks.evidence import Doubt, Evidence, WorkStep
from desktop_agent.checks.figures.claims import written_numerals
from desktop_agent.checks.uses import Uses
from desktop_agent.events import Table
from desktop_agent_sandbox.protocol.steps import Finding, FindingKind
from desktop_agent_sandbox.protocol.text import counted

# The app's own words. In structure mode a model is told these, and nothing of a finding's text.
ADVICE: dict[FindingKind, str] = {
    "unmatched": (
        "A join or a lookup lost rows whose key has no match. Make the keys alike in type, case, "
        "spaces and zeros, or keep those rows with a left join and report them apart."
    ),
    "multiplied": (
        "A join repeated rows, so they are counted more than once. Give the table that is looked "
        "up one row for each key, or add up before joining."
    ),
    "blank_groups": (
        "Rows with a blank key fell in no group, or were dropped. Fill the blanks or pass "
        "dropna=False, and report those rows apart."
    ),
    "columns_differ": (
        "Tables with different columns were stacked, so no one column holds every value. "
        "Give the columns the same names first."
    ),
    "stacked_twice": (
        "The same rows were stacked twice. Leave out the repeated table, or drop the duplicates."
    ),
    "blanked": (
        "A conversion turned values into blanks, which totals skip. Clean those values first, or "
        "let read_table convert them."
    ),
    "total_added": (
        "A total row was added up with the rows that it sums up. Leave it out, as read_table does."
    ),
    "cut_short": "A total was taken of a file's first rows only. Read the whole file.",
}
_OF_STACKS = ("columns_differ", "stacked_twice")
_OF_LOSSES = ("unmatched", "blank_groups")
_LOSS = re.compile(r"([\d,]+) of ([\d,]+) rows?(?:, worth -?([\d,]+(?:\.\d+)?) of)?")
_APART = re.compile(
    r"(?i)\b(no|not|without|left out|exclud\w+|unmatched|unknown|unassigned|missing|blank)\b"
)
_MAX_SHOWN = 6
# As in `df[pd.to_numeric(df.x, errors="coerce").isna()]`, which looks for what will not convert.
_ONLY_TESTED = re.compile(r"""coerce['"][^()]*\)\.is(na|null)\(""")


def advice(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(ADVICE[f.kind] for f in findings if f.text and not f.minor))


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    found = [(step, finding) for step in evidence.steps for finding in step.result.findings]
    if not any(finding.text for _, finding in found):
        return
    answer = _Answer(evidence)
    # A whole table that counts twice is for the check of the inputs to warn of.
    stacks = any(finding.text and finding.kind in _OF_STACKS for _, finding in found)
    doubled = inputs.counted_twice(evidence) if stacks else set()
    mends = [(at, *each) for at, each in enumerate(found) if not each[1].text]
    still_open: dict[str, Doubt] = {}
    for at, (step, finding) in enumerate(found):
        if not finding.text or _is_only_a_test(step, finding):
            continue
        if finding.kind in _OF_STACKS and doubled & set(finding.files):
            continue
        mended = (
            answer.rests_on(later, mend)
            for place, later, mend in mends
            if place > at and _mends(mend, finding, same_step=later is step)
        )
        if answer.rests_on(step, finding) and not any(mended) and not answer.reports(finding):
            text = f"Step {step.start.step}: {finding.text}"
            still_open[finding.text] = Doubt(text, ADVICE[finding.kind])
    every = list(still_open.values())
    yield from every[:_MAX_SHOWN]
    if more := every[_MAX_SHOWN:]:
        text = f"The steps show {counted(len(more), 'more such fault')}."
        yield Doubt(text, " ".join(dict.fromkeys(doubt.advice for doubt in more)))


def _mends(mend: Finding, fault: Finding, same_step: bool) -> bool:
    if mend.kind != fault.kind or (mend.minor and not fault.minor):
        return False
    if fault.about and not set(mend.about) & set(fault.about):
        return False
    # The next turn of a loop works on other rows.
    if same_step and mend.line == fault.line and mend.line is not None:
        return False
    if fault.kind in _OF_STACKS:
        return True
    return not (mend.files and set(fault.files) - set(mend.files))


def _is_only_a_test(step: WorkStep, finding: Finding) -> bool:
    line = "".join(step.start.code.split("\n")[(finding.line or 1) - 1 :][:1])
    return finding.kind == "blanked" and bool(_ONLY_TESTED.search(line))


class _Answer:
    """Knows which steps an answer draws on."""

    def __init__(self, evidence: Evidence) -> None:
        self._uses = Uses(evidence.steps)
        self._text, self._given = evidence.answer, evidence.given
        self._run = evidence.run.recorder.run
        self._figures = [figure for figure in evidence.figures if figure.step is not None]
        own = [s for s in evidence.steps if s.run == self._run and s.result.status == "ok"]
        self._last = own[-1] if own else None
        self._last_writer = {f.path: step for step in evidence.steps for f in step.result.files}

    def rests_on(self, step: WorkStep, finding: Finding) -> bool:
        users = self._uses.of(step, finding.line)
        return any(self._draws_on(user, finding) for user in users if user.result.status == "ok")

    def reports(self, finding: Finding) -> bool:
        """Whether a step has worked out the size of the loss, and the answer gives it."""
        if not (loss := _LOSS.search(finding.text)) or finding.kind not in _OF_LOSSES:
            return False
        rows, of, worth = (float((part or "0").replace(",", "")) for part in loss.groups())
        if finding.minor:
            said = {numeral.size for numeral in written_numerals(self._text)}
            return of in said and bool(said & {rows, of - rows})
        sentences = (line for line in re.split(r"\n|\. ", self._text) if _APART.search(line))
        worked_out = {figure.text for figure in self._figures}
        return bool(worth) and any(
            abs(numeral.size - worth) <= 0.5 and sentence[numeral.start : numeral.end] in worked_out
            for sentence in sentences
            for numeral in written_numerals(sentence)
        )

    def _draws_on(self, step: WorkStep, finding: Finding) -> bool:
        result, is_own = step.result, step.run == self._run
        # A first look often counts several columns, of which the task is about one or none.
        is_aside = finding.minor and not any(
            name in f"{self._given} {self._text}".lower() for name in finding.about
        )
        if not is_aside and any(figure.step == step.start.step for figure in self._figures):
            return True
        if not is_own:
            return False
        wrote = any(self._last_writer[file.path] is step for file in result.files)
        if wrote or any(not isinstance(display, Table) for display in result.displays):
            return True
        is_last = step is self._last
        if finding.minor or not self._figures:
            return is_last or not finding.minor
        # A figure is linked to one step, though others may have printed it too.
        printed = set(re.findall(r"\d[\d,.]*\d", f"{result.stdout}\n{result.value}"))
        return bool(is_last and finding.text) or any(f.found in printed for f in self._figures)
