"""Running text, which may stand beside a table and must not become one of its columns."""

from statistics import median

from desktop_agent_sandbox.tables.formats.pdf.lines import Line, Phrase
from desktop_agent_sandbox.tables.formats.pdf.page import Word, overlap


def prose_words(lines: list[Line]) -> set[Word]:
    stacks: list[list[Phrase]] = []
    active: list[list[Phrase]] = []
    in_rows: set[Phrase] = set()
    for line in lines:
        active = [stack for stack in active if line.top - stack[-1].bottom < 1.6 * line.height]
        for index, phrase in enumerate(line.phrases):
            before, after = line.phrases[:index], line.phrases[index + 1 :]
            if (after and not after[0].wordy) or (len(before) == 1 and not before[0].wordy):
                in_rows.add(phrase)
            stack = next((stack for stack in active if _follows(phrase, after, stack)), None)
            if stack:
                stack.append(phrase)
            elif _is_long(phrase):
                stacks.append([phrase])
                active.append(stacks[-1])
    found: set[Word] = set()
    for stack in stacks:
        while not _is_long(stack[-1]) and not stack[-1].text.endswith("."):
            stack.pop()
        # A paragraph starts with a full line. What is over that may be a table's last label.
        full = 0.75 * median(phrase.width for phrase in stack)
        del stack[: next(n for n, phrase in enumerate(stack) if phrase.width >= full)]
        flowing = sum(map(is_flowing, stack))
        if flowing >= max(3, 0.4 * len(stack)) and in_rows.isdisjoint(stack):
            found.update(word for phrase in stack for word in phrase.words)
    return found


def is_flowing(phrase: Phrase) -> bool:
    """Whether it looks like a line from the middle of a paragraph."""
    return _is_long(phrase) and phrase.text[0].islower()


def _is_long(phrase: Phrase) -> bool:
    return len(phrase.words) > 4 and phrase.width > 12 * phrase.height


def _follows(phrase: Phrase, after: list[Phrase], stack: list[Phrase]) -> bool:
    first = stack[0]
    alone = not after or overlap(after[0], first) < 0
    lately = any(map(_is_long, stack[-2:]))
    return alone and lately and abs(phrase.left - first.left) < 3 * phrase.height
