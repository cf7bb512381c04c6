"""The one kind of error that a person is meant to read."""


class Problem(Exception):
    """What went wrong, and what to do next, each as a whole sentence in plain words."""

    def __init__(self, cause: str, fix: str = "", details: str = "") -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause = cause
        self.fix = fix
        # A program's raw messages, which are shown only on request.
        self.details = details
