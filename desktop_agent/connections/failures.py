"""Why a connection gave no result, for the person and for a model."""

import re

from desktop_agent.connections.connector.orders import Failure
from desktop_agent.problems import Problem

TOO_MUCH = "Filter or aggregate on the server, or raise the limits for a query in Settings."
SERVER_SAID = "It said: "
# By a sign in the driver's message: what happened, and what to do.
AT_LOGIN = {
    r"certificate|ssl|tls": (
        "The server could not be reached with verified TLS.",
        "If your company has its own authority, add ca=FILE to the address. If the server has no "
        "TLS and you trust the network, add tls=off.",
    ),
    r"password|access ?denied|authenticat|login failed|credential|signature|\b40[13]\b": (
        "The server did not accept the user or the password.",
        "Correct them in Settings, under Connections.",
    ),
    r"does not exist|unknown database|not ?found|NoSuchBucket": (
        "The server has no such database.",
        "Correct the address.",
    ),
    r"": (
        "The server could not be reached.",
        "Check the address, and that this computer is on the right network or VPN.",
    ),
}
IN_A_QUERY = {
    r"closed the connection|connection (is|was|reset|to server|aborted|refused)|lost connection"
    r"|terminating connection|gone away|no connection|failed to fetch|broken pipe": (
        "The connection broke off, so there is no result.",
        "Try again.",
    ),
    r"read.only": ("The server refused the query, as it would change something.", ""),
    r"permission|denied|privilege": ("The account may not read that.", ""),
    r"does not exist|doesn't exist|unknown column|not ?_?found|cannot be resolved|invalid": (
        "The server knows no such table, column, function or value.",
        "",
    ),
    r"syntax": ("The server found a fault in the query's syntax.", ""),
    r"": ("The query failed on the server.", ""),
}


class NoResult(Problem):
    """Its `summary` is the app's own words, with nothing of the server's or the code's."""

    def __init__(self, summary: str, fix: str = "", said: str = "") -> None:
        super().__init__(f"{summary} {said}".strip(), fix)
        self.summary = f"{summary} {fix}".strip()


class NotGiven(NoResult):
    """The task has no such connection."""


def explained(failure: Failure, name: str) -> NoResult:
    message = " ".join(failure.message.split())
    if failure.stage == "refused":
        return NoResult(
            f"“{name}” did not run it, as it takes only one SELECT that it can check.", said=message
        )
    if failure.stage == "limit":
        return NoResult(f"“{name}”: {message} None of it is used.", TOO_MUCH)
    signs = AT_LOGIN if failure.stage == "connect" else IN_A_QUERY
    cause, fix = next(told for sign, told in signs.items() if re.search(sign, message, re.I))
    return NoResult(f"“{name}”: {cause}", fix, f"{SERVER_SAID}{message.rstrip('.')}.")
