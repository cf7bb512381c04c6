"""Trying a script on a changed copy of its inputs, to see that its results follow the data."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import date

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.checks.evidence import WorkStep
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.presets.format import Preset, Tried
from desktop_agent.presets.literals import Script
from desktop_agent.presets.parameters import Value, filled
from desktop_agent.presets.queries import written_dates
from desktop_agent.presets.script import Rejected
from desktop_agent.presets.typed_periods import Suspect, typed_periods, unit_in
from desktop_agent.problems import Problem
from desktop_agent.scripts.standstill import Finding, Seen, standstills, unread_files
from desktop_agent.scripts.trial import Baseline, Trial
from desktop_agent.scripts.typed_counts import typed_counts
from desktop_agent.scripts.typed_figures import typed_figures
from desktop_agent.scripts.typed_verdicts import typed_verdicts
from desktop_agent.settings import Consent
from desktop_agent.tools.person import Person
from desktop_agent_sandbox.protocol.periods import mentions, moved
from desktop_agent_sandbox.protocol.text import some_of
from desktop_agent_sandbox.protocol.variation import Variation

# Opens a trial of a preset for a person, on the folder as the script is to find it.
Stage = Callable[[Preset, Person], AbstractContextManager[Trial]]

NAMED = 5


class Unfollowed(Rejected):
    """A script would give some of last time's results again, whatever the data."""


class Origin(Struct, frozen=True):
    """Where a script's numbers may have come from."""

    # The person's own words, whose numbers it may hold.
    given: str
    # The steps that it was made of, whose results it may not.
    steps: Sequence[WorkStep] = ()


def require_following(
    stage: Stage,
    preset: Preset,
    values: Mapping[str, Value],
    baseline: Baseline,
    origin: Origin,
    gate: Gate,
) -> Tried:
    """`baseline` is the script's trial on the real inputs. Raises `Unfollowed`."""
    script, before = Script(preset.code), baseline.seen
    variation, after = _on_changed_copy(stage, preset, values, baseline, next_period=True)
    suspects = typed_periods(script, variation, filled(preset.text, values), before.read)
    found = [
        *typed_figures(script, baseline.steps, origin.steps, origin.given, before, after),
        *typed_counts(script, baseline.steps, origin.given, variation, before),
        *typed_verdicts(script, before, after),
        *standstills(script, suspects, variation, before, after, bool(values)),
    ]
    if found:
        raise refusal(script, found, gate)
    tried = what_it_passed(variation, suspects, before, after)
    dated = written_dates((step.result for step in baseline.steps), preset.code)
    tried = replace(tried, limits=(*tried.limits, *dated))
    if after.stopped_at is not None and variation.timeline:
        variation, after = _on_changed_copy(stage, preset, values, baseline, next_period=False)
        return replace(tried, amounts=bool(variation.other_amounts) and after.stopped_at is None)
    return tried


def what_it_passed(
    variation: Variation, suspects: Sequence[Suspect], before: Seen, after: Seen
) -> Tried:
    """It names no value and no file, since a preset may be shared."""
    timeline, limits = variation.timeline, []
    unit = timeline.latest.unit if timeline else ""
    later = {*variation.added, *variation.replaced}
    ran, unread = after.stopped_at is None, unread_files(variation, before, after)
    if not (ran or later or variation.other_amounts):
        limits.append("A changed copy of its input could not be made, for a second trial.")
    elif not ran:
        change = f"the next {unit}'s data" if later else "other amounts"
        step = f" at the step “{after.stopped_at}”" * bool(after.stopped_at)
        limits.append(f"On a made-up copy with {change} it stopped{step}, so check its next run.")
    elif unread:
        limits.append(f"It did not pick up a made-up file for the next {unit} by itself.")
    elif not variation.other_amounts:
        limits.append("It reads no table whose amounts could be changed for a second trial.")
    if variation.other_amounts and any(map(is_data_file, variation.unchangeable)):
        limits.append("Some of its tables could not be changed, for their format or their size.")
    if years := sorted({str(each.line) for each in suspects if each.kind == "year"}, key=int):
        where = f"line{'s' * (len(years) > 1)} {some_of(years, NAMED)}"
        limits.append(f"The year is written out in {where}, so change that for another year.")
    is_followed = ran and not unread and later - {*variation.unchangeable}
    return Tried(ran and bool(variation.other_amounts), unit if is_followed else "", tuple(limits))


def next_values(values: Mapping[str, Value], variation: Variation) -> dict[str, Value]:
    """The parameters, as a person would set them for the changed copy."""
    timeline, files = variation.timeline, variation.added | variation.replaced
    if not (timeline and files):
        return dict(values)
    months = [name for name in values if unit_in(name) == "month"]
    is_new_year = timeline.step.months == 12 or any(str(values[name]) == "12" for name in months)

    def later(name: str, value: Value) -> Value:
        if isinstance(value, date):
            return timeline.step.after(value)
        if not (text := str(value)).isdecimal() or len(text) > 4:
            is_period = [mention.match[0] for mention in mentions(text)] == [text]
            return files.get(text) or (
                type(value)(moved(text, timeline.step)) if is_period else value
            )
        if name in months:
            number = (int(text) + timeline.step.months - 1) % 12 + 1
        else:
            number = int(text) + (is_new_year and unit_in(name) == "year")
        return str(number).zfill(len(text)) if isinstance(value, str) else number

    return {name: later(name, value) for name, value in values.items()}


def _on_changed_copy(
    stage: Stage, preset: Preset, values: Mapping[str, Value], baseline: Baseline, next_period: bool
) -> tuple[Variation, Seen]:
    """Made-up figures must change nothing elsewhere: there is no network and no outside call."""
    if not baseline.seen.read:
        return Variation(), baseline.seen
    offline = replace(preset, permissions=replace(preset.permissions, network=False))
    variation = Variation()
    allows = Consent(packages=tuple(preset.record.added), connections=baseline.connections)
    with stage(offline, Person(allows)) as trial:
        try:
            variation = trial.vary(baseline.seen, next_period)
            if not (variation.other_amounts or variation.added or variation.replaced):
                return variation, baseline.seen
            return variation, trial.rerun(preset, next_values(values, variation), baseline)
        except Problem:
            return variation, Seen(stopped_at="")


def refusal(script: Script, found: Sequence[Finding], gate: Gate) -> Unfollowed:
    first = {finding.line: finding for finding in reversed(found)}
    lines = sorted(first)

    def told(words: Callable[[Finding], str]) -> str:
        def place(line: int) -> str:
            caption = script.caption(line)
            return f"Line {line}, in the step “{caption}”," if caption else f"Line {line}"

        said = [f"{place(n)} {words(first[n])}\n    {script.quote(n)}" for n in lines[: 2 * NAMED]]
        rest = some_of([str(line) for line in lines[2 * NAMED :]], NAMED)
        return "\n".join([*said, *[f"So do lines {rest}."] * bool(rest)])

    whole = f"The script does not follow its data.\n{told(lambda each: each.fault)}\n"
    report = gate.text(whole, told(lambda each: each.advice))
    return Unfollowed(whole, prompt("script_unfollowed", report=report.strip()))
