"""Noticing that a script's input no longer has the shape that the script was made for."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from desktop_agent.checks.inputs.names import label
from desktop_agent.events import Fetched
from desktop_agent.folder import Entry
from desktop_agent.history.receipt_text import is_data_file
from desktop_agent.presets.format import Input, Layout, QueryInput
from desktop_agent.presets.inputs import OR, is_table, layout_read, layout_seen, matches
from desktop_agent.presets.queries import layout_of, source_of
from desktop_agent_sandbox.protocol.queries import S3
from desktop_agent_sandbox.protocol.tables import FileInfo, Read
from desktop_agent_sandbox.protocol.text import some_of

# What `read_table` sees in these files, for as many as it reaches in so many seconds.
Look = Callable[[list[str], float], dict[str, FileInfo]]

THOROUGH_SECONDS = 120.0
NAMED = 5
KIND_WORDS = {"number": "numbers", "date": "dates", "time": "times", "boolean": "true or false"}


class Fit(Struct, frozen=True):
    """How well a table fits one layout."""

    missing: list[str]
    changed: list[str]
    added: list[str]
    shared: int

    @classmethod
    def of(cls, now: Layout, recorded: Layout) -> "Fit":
        changed = [
            f"its column “{name}” holds {_words(now[name])} in place of {_words(kinds)}"
            for name, kinds in recorded.items()
            if name in now and "empty" not in (kinds, now[name])
            if now[name] not in kinds.split(OR)
        ]
        missing = [name for name in recorded if name not in now]
        added = [name for name in now if name not in recorded]
        return cls(missing, changed, added, len(recorded) - len(missing))

    @property
    def rank(self) -> tuple[bool, int, int]:
        faults = len(self.missing) + len(self.changed)
        return faults > 0, -self.shared, faults

    def fault(self) -> str:
        parts = self.changed[:NAMED]
        if self.missing:
            absent = f"it has no column {_quoted(self.missing)}"
            parts.insert(0, absent + (f", but has {_quoted(self.added)}" if self.added else ""))
        return "; ".join(parts)


class Drift:
    """The comparison of one run's input with the shape that its script was made for.

    Each method gives what is wrong, in sentences, or nothing.
    """

    def __init__(
        self,
        inputs: Sequence[Input],
        code: str,
        files: Sequence[Entry],
        look: Look,
        queries: Sequence[QueryInput] = (),
    ) -> None:
        self._queries = queries
        self._inputs = inputs
        self._code = code
        self._paths = [file.path for file in sorted(files, key=lambda file: -file.modified_ns)]
        self._look = look
        self._looks: dict[str, FileInfo] = {}
        self._reads: dict[int, list[Read]] = defaultdict(list)
        self.new_columns: dict[str, list[str]] = {}

    def before(self, seconds: float) -> str:
        """Newest files first. Those that the time does not allow are checked as they are read."""
        has_data = any(map(is_data_file, self._paths))
        for source in self._inputs:
            needed = source.reads == "named" or (source.columns and not has_data)
            if needed and not self._files_of(source) and not _is_in_storage(source):
                return _no_input(source)
        due = [
            (source, path)
            for source in self._inputs
            if source.columns and source.reads != "some"
            for path in self._files_of(source)
        ]
        wanted = {path for _, path in due}
        newest_first = [path for path in self._paths if path in wanted]
        glances = self._look(newest_first, seconds) if wanted else {}
        # A glance that ran out of time may have missed a sheet, so it only raises suspicion.
        due = [(s, path) for s, path in due if path in glances and _seen_fault(glances[path], [s])]
        self._look_at([path for _, path in due])
        looks = self._looks
        return _sentences((path, _seen_fault(looks[path], [s])) for s, path in due if path in looks)

    def in_reads(self, reads: Sequence[Read]) -> str:
        """Of all that the script has read so far."""
        self._reads.clear()
        uncounted = [read for read in reads if not read.columns and is_table(read, self._code)]
        if any(source.columns for source in self._inputs):
            self._look_at([read.path for read in uncounted])
        return _sentences([(label(read), self._read_fault(read)) for read in reads])

    def in_queries(self, queries: Sequence[Fetched]) -> str:
        """Each is held to the likest of those that the script once put to the same tables."""
        faults = []
        for query in queries:
            place, now = source_of(query), layout_of(query)
            known = (each for each in self._queries if source_of(each) == place)
            if fits := [Fit.of(now, each.columns) for each in known]:
                best = min(fits, key=lambda fit: fit.rank)
                faults.append((place, best.fault()))
                if best.added and not best.missing:
                    self.new_columns[place] = best.added
        return _sentences(faults)

    def after(self, finished: bool) -> str:
        """A script that failed may not have come to an input, which is then not at fault."""
        if not finished and (fault := self.before(THOROUGH_SECONDS)):
            return fault
        for number, source in enumerate(self._inputs):
            reads = self._reads[number]
            if not reads and (finished or not (self._files_of(source) or _is_in_storage(source))):
                return _no_input(source)
        if self.reads and all(read.rows == 0 for read in self.reads):
            return f"There are no rows in {some_of([read.path for read in self.reads], NAMED)}."
        return ""

    @property
    def reads(self) -> list[Read]:
        return [read for reads in self._reads.values() for read in reads]

    def reads_by_input(self) -> list[list[Read]]:
        return [self._reads[number] for number in range(len(self._inputs))]

    def _files_of(self, source: Input) -> list[str]:
        return [path for path in self._paths if matches(source, path)]

    def _look_at(self, paths: list[str]) -> None:
        if unseen := [path for path in dict.fromkeys(paths) if path not in self._looks]:
            self._looks |= self._look(unseen, THOROUGH_SECONDS)

    def _read_fault(self, read: Read) -> str:
        table = is_table(read, self._code)
        # A file of any name is welcome, if it fits an input that the script finds by itself.
        sources = [source for source in self._inputs if matches(source, read.path)] or [
            source
            for source in self._inputs
            if source.reads != "named" and table == bool(source.columns or source.read_as)
        ]
        now = layout_read(read)
        fits = [
            (Fit.of(now, layout), source)
            for source in sources
            for layout in (source.read_as or source.columns if now else ())
        ]
        if not fits:
            for source in sources:
                self._reads[self._inputs.index(source)].append(read)
            looked = table and read.path in self._looks
            return _seen_fault(self._looks[read.path], sources) if looked else ""
        best = min(fits, key=lambda pair: pair[0].rank)[0]
        for number in {self._inputs.index(s) for fit, s in fits if fit.rank == best.rank}:
            self._reads[number].append(read)
        if best.added and not best.missing:
            self.new_columns[label(read)] = best.added
        return best.fault()


def _seen_fault(info: FileInfo, sources: Sequence[Input]) -> str:
    layouts = [layout for source in sources for layout in source.columns]
    fits = [Fit.of(layout_seen(table), layout) for table in info.tables for layout in layouts]
    if layouts and not fits:
        return f"it holds no table that can be read ({(info.error or '').rstrip('.')})"
    return min(fits, key=lambda fit: fit.rank).fault() if fits else ""


def _sentences(faults: Iterable[tuple[str, str]]) -> str:
    places: dict[str, list[str]] = defaultdict(list)
    for place, fault in faults:
        if fault:
            places[fault].append(place)
    told = [
        f"{some_of(sorted(set(files)), NAMED)}: {fault}."
        for fault, files in list(places.items())[:NAMED]
    ]
    more = len(places) - len(told)
    return " ".join([*told, *([f"And {more:,} more."] if more else [])])


def _is_in_storage(source: Input) -> bool:
    """Such a file is known only once the script reads it."""
    return source.patterns[0].startswith(S3)


def _no_input(source: Input) -> str:
    if source.reads == "named":
        return f"{source.patterns[0]} is not in the folder."
    return f"The script found no input: no file like {_quoted(source.patterns)}."


def _quoted(names: Sequence[str]) -> str:
    return some_of([f"“{name}”" for name in names], NAMED)


def _words(kinds: str) -> str:
    return OR.join(KIND_WORDS.get(kind, kind) for kind in kinds.split(OR))
