"""The calls by which Python reaches outside itself: files, databases and the system."""

import re

from desktop_agent.checks.figures.flow import DATA, NOTHING, Step, Value, joined, tidy_path
from desktop_agent.checks.figures.operations import narrowed
from desktop_agent.checks.figures.text_flow import follow_sql

_READS = re.compile(r"read(?!er).*|load(?!s).*|open|imread|Excel.*|genfromtxt|fromfile|scan_.*")
_WRITES = re.compile(r"write.*|save.*|dump|to_(?:csv|excel|json|parquet|pickle|html|markdown)")
_QUERIES = re.compile(r"sql|run_sql|execute(?:many)?|query|read_sql.*")
_OUTSIDE = re.compile(
    r"[ri]?glob|listdir|scandir|iterdir|walk|l?stat|getsize|get[mc]time|exists|now|today|time"
    r"|perf_counter|urlopen|request|post|getenv|eval|exec|globals|locals|vars|fetch_.*|version"
    r"|run|check_output|getoutput|[pP]open|system|cpu_count|disk_usage|.*Reader|.*File"
)
# In place of a path, for a file or a text that is open to be read.
_READING = "<reading>"


class Sources:
    """What one interpreter's code reads and writes."""

    def __init__(self) -> None:
        # Of the latest query, which a cursor gives later.
        self._last_rows = DATA

    def call(self, step: Step, name: str, owner: Value, given: list[Value]) -> Value | None:
        """For a call that reads or writes something. None for any other."""
        flow, everything = step.flow, joined([owner, *given])
        handle = next((each.path for each in [owner, *given] if each.path), "")
        texts = [each.constant for each in [owner, *given] if isinstance(each.constant, str)]
        path = next((tidy_path(t) for t in texts if re.fullmatch(r"[^\n]+\.[A-Za-z]\w*", t)), "")
        first = given[0] if given else NOTHING
        if _QUERIES.fullmatch(name) and (first.pieces or isinstance(first.constant, str)):
            pieces = first.pieces or (str(first.constant),)
            query = "".join(each if isinstance(each, str) else " unknown " for each in pieces)
            if re.match(r"(?i)\s*(?:select|with|from|values|create|insert)\b", query):
                line = min((each.line for each in first.literals), default=1)
                flow.worded -= first.literals
                holes = [each for each in pieces if isinstance(each, Value)]
                found = follow_sql(query, step, line, joined(given[1:]))
                flow.steers(joined(holes).literals if found.from_data else ())
                self._last_rows = joined([found, *holes])
                return self._last_rows
        if _QUERIES.fullmatch(name) and name != "query":
            self._last_rows = DATA
            return DATA
        if name in ("fetchone", "fetchall", "fetchmany"):
            return self._last_rows
        if name in ("StringIO", "BytesIO"):
            return joined(given)._replace(path=_READING) if given else DATA
        if name == "Path":
            return Value(everything.from_data, constant=first.constant if len(given) == 1 else None)
        mode = next((text for text in texts if re.fullmatch(r"[wxa][bt+]*", text)), "")
        if name == "ExcelWriter" or (name == "open" and mode):
            if path and "a" not in mode:
                flow.files[path] = NOTHING
            return Value(path=path or "<unnamed>")
        if name in ("writer", "DictWriter"):
            return Value(path=handle)
        if (_WRITES.fullmatch(name) or name == "print") and (
            handle or path or not name.startswith("to_")
        ):
            content = joined([everything, Value(step.steered)])
            if handle:
                flow.files[handle] = joined([flow.read(handle), content])
            elif path:
                flow.files[path] = content
            step.written.append(content)
            return NOTHING
        if _READS.fullmatch(name) or (name in ("Document", "Presentation") and given):
            if handle == _READING:
                return joined(each for each in [owner, *given] if each.path)
            content = flow.read(path) if path else step.read or DATA
            return content._replace(path=_READING if name == "open" else "")
        return narrowed(joined([everything, DATA])) if _OUTSIDE.fullmatch(name) else None
