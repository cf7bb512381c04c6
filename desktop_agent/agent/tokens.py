"""Fitting text to a model whose tokenizer is unknown."""

import re
from functools import lru_cache

# Errs on the high side: many tokenizers spend a token on each digit, sign and ideograph.
TOKEN = re.compile(r"[A-Za-z]{1,4}|[^ ]| {2,4}")
# No token of that pattern, with the space before it, is longer.
LONGEST_TOKEN = 5


@lru_cache(maxsize=512)
def estimate(text: str) -> int:
    return len(TOKEN.findall(text))


def clip(text: str, tokens: int) -> str:
    """Keep the start and the end of a long text, and say that the middle was cut."""
    if len(text) <= tokens or (len(text) <= tokens * LONGEST_TOKEN and estimate(text) <= tokens):
        return text
    half = max(tokens // 2 - 10, 1)
    head = text[: _length_of(text, half)]
    tail = text[len(text) - _length_of(text[::-1], half) :]
    # Whole lines where there are any, so that no figure is cut in two.
    head = head.rpartition("\n")[0] or head
    tail = tail.partition("\n")[2] if "\n" in tail.strip() else tail
    return f"{head}\n[... the middle was cut: too long to show ...]\n{tail}"


def _length_of(text: str, tokens: int) -> int:
    ends = [match.end() for match in TOKEN.finditer(text, 0, tokens * LONGEST_TOKEN)]
    return ends[:tokens][-1] if ends else 0
