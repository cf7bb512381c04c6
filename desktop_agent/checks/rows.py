"""The check that rows and money were conserved, from what the sandbox saw of each step."""

from collections.abc import Iterator

from desktop_agent.checks.evidence import Doubt, Evidence

ADVICE = "A join or a conversion multiplied rows or lost values. Mend it, or say why it is right."


def doubts(evidence: Evidence) -> Iterator[Doubt]:
    for step in evidence.steps:
        for text in step.result.warnings:
            yield Doubt(f"Step {step.start.step}: {text}", ADVICE)
