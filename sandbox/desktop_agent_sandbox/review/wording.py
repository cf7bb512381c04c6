"""Counts and sizes, as a person would say them."""

from desktop_agent_sandbox.protocol.text import counted


def formulas_became_values(count: int) -> str:
    return counted(count, "formula became a value", "formulas became values")
