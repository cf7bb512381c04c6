"""What the systems' attributes have in common."""

from desktop_agent.problems import Problem

Attributes = dict[str, bytes]

ACCESS_LIST = "access list"
# They are kept in the ledger. A tag or a mark has some hundred bytes.
LARGEST = 1 << 20


class AccessListLost(Problem):
    """A file would have been open to other people than the one whose place it takes."""

    def __init__(self) -> None:
        super().__init__(
            "It has its own list of who may open it, and this drive does not let that be kept.",
            "Ask for the result under another name, or ask whoever looks after the drive.",
        )
