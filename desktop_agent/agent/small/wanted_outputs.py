"""What a request wants done, beyond an answer. A small model often only says that it did it."""

import re

from msgspec import Struct

from desktop_agent.events import StepResult, Table

# An order starts a sentence or a clause. Elsewhere these words may name a column.
ORDER = r"(?im)(?:^|[.,;:!?]\s+|\b(?:and|then|please|you)\s+)"
DRAWING = re.compile(
    rf"{ORDER}(?:chart|plot|graph|draw|visuali[sz]e)\b"
    r"|\b(?:an?|as)(?: \w+)? (?:chart|plot|graph|histogram)\b"
)
REARRANGING = re.compile(rf"{ORDER}(?:rename|move|copy|delete)(?: \S+){{0,3}} (?:file|folder)s?\b")
SAVING = re.compile(rf"{ORDER}(?:save|export)\b|\b(?:into|as) \S+\.(?:csv|xlsx)\b")
EDITING = re.compile(rf"{ORDER}(?:change|correct|set|update|replace)\b")
FILE_NAME = re.compile(r"(?i)\.(?:csv|xls[xm])\b")


class WantedOutputs(Struct, frozen=True):
    draws: bool = False
    changes_files: bool = False
    # The files themselves, whatever tables they hold.
    rearranges: bool = False
    # Values in a file that the request names, which is to keep its name.
    edits: bool = False

    @classmethod
    def in_request(cls, request: str) -> "WantedOutputs":
        rearranges = bool(REARRANGING.search(request))
        saves = bool(SAVING.search(request))
        edits = bool(EDITING.search(request) and FILE_NAME.search(request)) and not saves
        return cls(bool(DRAWING.search(request)), rearranges or edits or saves, rearranges, edits)

    @property
    def tries(self) -> int:
        """Pressed to save an edit, such a model writes a wreck over the file."""
        return 1 if self.edits else 2

    def undone(self, result: StepResult) -> str:
        if self.draws and all(isinstance(display, Table) for display in result.displays):
            return "the code drew no chart"
        if self.changes_files and not result.files:
            return "the code saved or changed no file"
        return ""
