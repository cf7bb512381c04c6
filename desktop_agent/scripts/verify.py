"""Making a script of a run, and proving that it repeats the run and follows its data."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from desktop_agent.agent.privacy import Gate
from desktop_agent.agent.prompts import prompt
from desktop_agent.cancel import Cancel, Progress
from desktop_agent.presets.format import Preset, fingerprint
from desktop_agent.presets.inputs import input_reads
from desktop_agent.presets.literals import Script
from desktop_agent.presets.outputs import Mismatch, Outputs, mismatches
from desktop_agent.presets.own_outputs import is_in_the_way
from desktop_agent.presets.parameters import Value, filled
from desktop_agent.presets.script import Rejected
from desktop_agent.problems import Problem
from desktop_agent.runs.script_steps import StepFailed
from desktop_agent.runs.tasks import Tasks
from desktop_agent.scripts.following import Origin, Unfollowed, refusal, require_following
from desktop_agent.scripts.repeatable import repeatable
from desktop_agent.scripts.rewrite import Author, parameters_text, rejection, with_declared
from desktop_agent.scripts.source_run import SourceRun
from desktop_agent.scripts.trial import Baseline, OutsideCalls, Trial, TriedScript, open_trial
from desktop_agent.scripts.typed_figures import copied_from_tools
from desktop_agent.tools.person import Person
from desktop_agent_sandbox.protocol.text import some_of

NAMED = 5
AGAIN = "Do the task again and save that run, or save this one as a task."


def verified_script(
    tasks: Tasks,
    source: SourceRun,
    preset: Preset,
    values: Mapping[str, Value],
    person: Person,
    progress: Progress,
    cancel: Cancel,
) -> TriedScript:
    if not source.completed:
        raise Problem("This run did not complete, so it cannot become a script.", AGAIN)
    if not any(result.status == "ok" for result in source.results):
        raise Problem("This run has no step that worked.", "Save it as a task.")
    verifier = _Verifier(tasks, source, person, progress, cancel)
    wanted, scripts = source.outputs, list(source.scripts())
    failure: Rejected | None = None
    tried = scripts[-1]

    def verify(code: str, outputs: Outputs) -> TriedScript:
        candidate, given = with_declared(replace(preset, code=repeatable(code)), values)
        _require_parameters(code, given)
        return verifier.verify(candidate, given, outputs)

    for code in () if values else scripts:
        try:
            return verify(code, wanted)
        except Unfollowed as unfollowed:
            failure, tried = unfollowed, code
            break
        except Rejected as rejected:
            failure = rejected
    message = prompt(
        "script_rewrite",
        request=filled(preset.text, values),
        code=tried,
        parameters=parameters_text(preset, values),
        fault=f"Run again as they are, they went wrong.\n{failure.for_model}" if failure else "",
    )
    try:
        return Author(tasks, preset, source.folder, progress, cancel).script(
            f"Write the script for “{preset.name}”",
            source.saw_values,
            message,
            lambda code: verify(code, wanted.essentials(source.answer)),
        )
    except Problem as problem:
        if isinstance(failure, Unfollowed):
            replayed = failure.cause
        else:
            replayed = f"Replayed as they are, the steps do not verify. {failure} " * bool(failure)
        # The model may have left the same lines as they were.
        why = "it left those lines as they were." if problem.cause == replayed else problem.cause
        raise Problem(
            f"The script was not saved. {replayed}A model was to rewrite it: {why}",
            problem.fix or "Try a larger model, or save it as a task.",
        ) from problem


def verified_again(
    tasks: Tasks,
    source: SourceRun,
    preset: Preset,
    values: Mapping[str, Value],
    own_files: Collection[str],
    person: Person,
    progress: Progress,
    cancel: Cancel,
) -> TriedScript:
    """A script that was changed or imported, held to `source`, which is a run of it."""
    aside = [path for path in own_files if is_in_the_way(preset.code, path)]
    verifier = _Verifier(tasks, source, person, progress, cancel, aside)
    try:
        made = verifier.verify(preset, values, source.outputs)
    except Unfollowed:
        raise
    except Rejected as rejected:
        raise Problem(
            f"The script did not give its last run's outputs again. {rejected.cause}",
            "It still runs. Outputs that hold the time, random numbers or live data cannot be "
            "verified.",
        ) from None
    record = replace(made.preset.record, saw_values=preset.record.saw_values)
    return replace(made, preset=replace(made.preset, record=record))


class _Verifier(Struct, frozen=True):
    """Holds scripts to one run."""

    tasks: Tasks
    source: SourceRun
    person: Person
    progress: Progress
    cancel: Cancel
    # Earlier outputs that the run was not given.
    aside: Collection[str] = ()
    calls: OutsideCalls = {}

    def verify(self, preset: Preset, values: Mapping[str, Value], wanted: Outputs) -> TriedScript:
        """Raises `Rejected`, which is an `Unfollowed` if only the changed copy found a fault."""
        source = self.source
        gate = Gate(self.tasks.preset_settings(preset, source.folder))
        script, origin = Script(preset.code), Origin(f"{preset.text}\n{source.given}", source.steps)
        if copies := copied_from_tools(script, origin.steps, origin.given):
            raise refusal(script, copies, gate)
        made, baseline = self._repeat(preset, values, wanted, gate)
        tried = require_following(self._staged, made.preset, values, baseline, origin, gate)
        record = replace(made.preset.record, verified=fingerprint(preset.code), tried=tried)
        return TriedScript(replace(preset, record=record), made.last_run)

    def _repeat(
        self, preset: Preset, values: Mapping[str, Value], wanted: Outputs, gate: Gate
    ) -> tuple[TriedScript, Baseline]:
        source, inputs = self.source, input_reads(self.source.results)
        with self._staged(preset, self.person) as trial:
            trial.look_at(list(dict.fromkeys(read.path for read in inputs)))

            def same_file(path: str) -> bool:
                if (file := source.output_file(path)) is None:
                    raise Problem(f"The run's {path} is no longer kept to compare with.", AGAIN)
                return trial.same_content(file, path)

            try:
                results = trial.run(preset, values, self.calls)
                self.progress("Comparing the outputs…", None)
                got = Outputs.of(results, trial.context.recorder.blob)
                found = list(islice(mismatches(wanted, got, same_file, trial.same_content), NAMED))
                if inputs and not input_reads(results):
                    found.append(Mismatch("no input file is read", ""))
                if not found:
                    baseline = trial.baseline(results)
                    trial.check(preset, results)
                    return trial.made(preset, results, source.saw_values), baseline
                whole = f"The outputs differ: {'; '.join(map(str, found))}."
                kinds = f"The outputs differ: {'; '.join(each.kind for each in found)}."
                rejected = Rejected(whole, gate.text(whole, kinds))
            except StepFailed as failure:
                rejected = rejection(failure, gate)
        if lost := source.rewind(trial.context.listing, self.aside).lost:
            raise Problem(
                "This run cannot be verified, because its input is no longer as it was: "
                f"{some_of(lost, NAMED)}. Nothing was saved.",
                AGAIN,
            )
        raise rejected

    @contextmanager
    def _staged(self, preset: Preset, person: Person) -> Iterator[Trial]:
        """A trial on the folder as the task found it."""
        folder = self.source.folder
        with open_trial(self.tasks, preset, folder, person, self.progress, self.cancel) as trial:
            trial.context = replace(trial.context, recording=self.source.recording())
            trial.rewind(self.source.rewind(trial.context.listing, self.aside))
            yield trial


def _require_parameters(code: str, values: Mapping[str, Value]) -> None:
    use = r"(params(\[|\.get\()\s*\\?['\"]|PARAM_|parameters\.|(?<![:\w]):){0}\b"
    use += r"|\b{0}\W+from\s+parameters\b"
    unused = [name for name in values if not re.search(use.format(name), code, re.I)]
    if unused or (values and re.search(r"(?m)^\s*params\s*(\[.*\])?\s*=[^=]", code)):
        fault = f"The script must take {', '.join(unused or values)} from `params`, as given."
        raise Rejected(fault, fault)
