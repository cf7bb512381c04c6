"""A connection's password: in the keychain, or in the environment variable that it names."""

import os

from desktop_agent.keychain import Keychain
from desktop_agent.problems import Problem
from desktop_agent.settings import Connection

_keychain = Keychain()


def password_of(connection: Connection) -> str:
    if not (variable := connection.password_env):
        return _keychain.get(_account(connection)) or ""
    if variable not in os.environ:
        raise Problem(
            f"The password of “{connection.name}” is to come from {variable}, which is not set.",
            "Set that variable where Desktop Agent is started.",
        )
    return os.environ[variable]


def keep_password(connection: Connection, password: str) -> bool:
    """An empty one is forgotten. False if it could only be kept in memory."""
    return _keychain.set(_account(connection), password)


def _account(connection: Connection) -> str:
    # A password that was saved for one address is never offered to another.
    return f"connection {connection.name} {connection.url}"
