"""Sentences about a run that the window and the command line both show."""

import re
from datetime import datetime

from desktop_agent.events import Answered, ChartPage, Fetched, Mark, Outcome, Source, Usage
from desktop_agent_sandbox.protocol.tables import DATA_SUFFIXES, Note, Read
from desktop_agent_sandbox.protocol.text import counted, file_size, some_of

OUTCOMES: dict[Outcome, str] = {
    "completed": "Done",
    "interrupted": "Interrupted",
    "stopped": "Stopped",
    "limit": "Stopped at a limit",
    "failed": "Failed",
    "missed": "Missed",
}
NETWORK_WARNING = (
    "With the network on, the model's code can send this task's files to anyone, and can reach "
    "other computers on your network. Text in a file or on a web page can talk a model into "
    "that. Turn it on only for files that you could afford to share."
)
ARGUMENT_HINT = re.compile(
    r" \((see \w+=\w*|nrows=|\w+=\w+ (swaps|keeps|takes) [a-z ]+)\)"
    r'|; if [a-z ]+, set \w+=("."|(?!\w))'
)
_NOT_FOUND = " not found in any step", "No step produced"
# How marked figures are counted, and how their list is headed.
MARKS: dict[Mark, tuple[str, str]] = {
    "typed": (" typed in", "Typed in, not worked out from data"),
    "not_found": _NOT_FOUND,
    "derived": _NOT_FOUND,
    "sign": (" with the opposite sign", "A step gave the opposite sign"),
    "label": (" under another name", "A step gave another name to"),
}
TITLES = {"javascript": "JavaScript", "sql": "SQL"}


def tool_title(name: str) -> str:
    return TITLES.get(name) or name.replace("_", " ").capitalize()


def without_picture(chart: ChartPage) -> str:
    """What an export says in its place."""
    name = f"The chart “{chart.title}”" if chart.title else "This chart"
    return f"{name} is interactive and has no picture. It opens from the task in Desktop Agent."


def plain_note(note: Note) -> str:
    """Without the argument of `read_table` that it names for the model."""
    return ARGUMENT_HINT.sub("", note.text).rstrip(".")


def usage_line(usage: Usage) -> str:
    tokens = counted(usage.prompt_tokens + usage.reply_tokens, "token")
    if usage.cost is None:
        return f"{tokens} · cost unknown"
    if usage.cost == 0:
        return f"{tokens} · no cost"
    return f"{tokens} · ${usage.cost:.{2 if usage.cost >= 0.01 else 4}f}"


def is_data_file(path: str) -> bool:
    return path.lower().endswith(tuple(DATA_SUFFIXES))


def unverified(answer: Answered) -> list[str]:
    return list(dict.fromkeys(figure.text for figure in answer.figures if figure.step is None))


def marked_lines(answer: Answered) -> list[str]:
    """The unverified figures, by the reason for it."""
    return [f"{heading}: {'; '.join(texts)}" for (_, heading), texts in _marked(answer).items()]


def _marked(answer: Answered) -> dict[tuple[str, str], dict[str, None]]:
    marked: dict[tuple[str, str], dict[str, None]] = {}
    for figure in answer.figures:
        if figure.step is None:
            marked.setdefault(MARKS[figure.mark], {})[figure.text] = None
    return marked


def warning_lines(answer: Answered) -> list[str]:
    """What stands above the answer, wherever it is shown."""
    return [f"Warning: {text}" for text in answer.receipt.warnings]


def receipt_line(answer: Answered) -> str:
    receipt = answer.receipt
    notes = [note for read in receipt.reads for note in read.notes]
    unsure = sum(note.kind == "ambiguous" for note in notes)
    totals = sum(note.rows_left_out for note in notes if note.kind == "totals")
    pages = sum(source.opened for source in receipt.sources)
    tallies = [
        (len(receipt.unread_sheets), "sheet", " not read"),
        (pages, "web page", " read"),
        (len(receipt.sources) - pages, "search result", " seen"),
        (totals, "total row", " left out"),
        (unsure, "ambiguous reading", ""),
        (len(receipt.left_out), "item", " in the folder not available"),
        (len(receipt.warnings), "warning", ""),
        *((len(texts), "figure", tail) for (tail, _), texts in _marked(answer).items()),
        (len(receipt.unfound_links), "link", " not found in any step"),
    ]
    parts = [counted(number, noun) + tail for number, noun, tail in tallies if number]
    queried = _what_was_queried(receipt.queries)
    read = "" if queried and not receipt.reads else _what_was_read(answer)
    return " · ".join(filter(None, [queried, read, *parts]))


def receipt_details(answer: Answered) -> list[str]:
    receipt = answer.receipt
    lines = [*map(_query_line, receipt.queries), *map(_read_line, receipt.reads)]
    lines += map(_source_line, receipt.sources)
    if receipt.unopened:
        lines.append(f"Not opened: {some_of(receipt.unopened)}")
    if receipt.unread_sheets:
        lines.append(f"Sheets not read: {some_of(receipt.unread_sheets)}")
    lines += [f"Not available: {text}" for text in receipt.left_out]
    lines += marked_lines(answer)
    lines += [f"No step gave this link: {link}" for link in receipt.unfound_links]
    return lines


def _what_was_read(answer: Answered) -> str:
    reads = answer.receipt.reads
    if not reads:
        return "Read no file" if answer.receipt.sources else "This answer is based on no file"
    paths = {read.path for read in reads}
    data = sum(map(is_data_file, paths))
    available = data + len(answer.receipt.unopened)
    parts = [f"{data:,} of {counted(available, 'data file')}"] if available else []
    if not data:
        parts = [counted(len(paths), "file"), *parts]
    elif others := len(paths) - data:
        parts.append(counted(others, "other file"))
    rows = [read.rows for read in reads if read.rows is not None]
    at_least = "at least " if any(r.rows is None and is_data_file(r.path) for r in reads) else ""
    return (
        "Read " + " and ".join(parts) + (f", {at_least}{counted(sum(rows), 'row')}" if rows else "")
    )


def _what_was_queried(every: tuple[Fetched, ...]) -> str:
    if not (queries := [each for each in every if not each.is_files]):
        return ""
    names = some_of(list(dict.fromkeys(each.connection for each in queries)), 3)
    rows = counted(sum(each.rows for each in queries), "row")
    return f"Ran {counted(len(queries), 'query', 'queries')} on {names}, which gave {rows}"


def _query_line(fetched: Fetched) -> str:
    got = file_size(fetched.size) if fetched.is_files else counted(fetched.rows, "row")
    when = f"{datetime.fromtimestamp(fetched.time):%Y-%m-%d %H:%M}"
    values = [
        f"{name} = {some_of([v.text for v in (bound if isinstance(bound, tuple) else [bound])], 5)}"
        for name, bound in fetched.params.items()
    ]
    query = " ".join(
        line.strip() for line in fetched.query.splitlines() if line.strip()[:2] != "--"
    )
    bound = f" ({'; '.join(values)})" if values else ""
    return f"{fetched.connection}: {got} in {fetched.seconds:.2f} s, at {when}: {query}{bound}"


def _source_line(source: Source) -> str:
    kind = "Web page" if source.opened else "Search result, not opened"
    return f"{kind}: " + (f"{source.title} ({source.url})" if source.title else source.url)


def _read_line(read: Read) -> str:
    name = read.path if read.sheet is None else f"{read.path} ({read.sheet})"
    facts = ["opened" if read.rows is None else counted(read.rows, "row")]
    return f"{name}: " + "; ".join(facts + [plain_note(note) for note in read.notes])
