"""Keys, kept in the system's keychain or, where there is none, in memory."""

import os

from desktop_agent.keychain import Keychain
from desktop_agent.models.providers import CUSTOM_KEY_VARIABLE, at_own_provider, origin, prefix
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

NO_KEYCHAIN = "This computer has no keychain to use, and a key is never written to a file."
# Given no key at all, litellm would send the provider's variable to any address.
NO_KEY = "no-key"


class Keys:
    """The saved keys. A locked keychain blocks until it is answered, so call off the UI thread."""

    def __init__(self) -> None:
        self._keychain = Keychain()

    def has_keychain(self) -> bool:
        return self._keychain.exists()

    def get(self, model: ModelChoice) -> str | None:
        return self._keychain.get(_account(model))

    def set(self, model: ModelChoice, key: str) -> bool:
        """Keep a key, or forget it if it is empty. False if it could only be kept in memory."""
        return self._keychain.set(_account(model), checked_key(key))

    def for_request(self, model: ModelChoice) -> str | None:
        """The key to send. None lets litellm read the provider's usual variable."""
        if key := self.get(model):
            return key
        return None if at_own_provider(model) else os.environ.get(CUSTOM_KEY_VARIABLE) or NO_KEY


def checked_key(typed: str) -> str:
    key = typed.strip()
    if not (key.isascii() and key.isprintable()):
        raise Problem("The key holds a character that no key has.", "Copy it again, on its own.")
    return key


def _account(model: ModelChoice) -> str:
    # A key saved for one address is never offered to another.
    return origin(model.api_base) if model.api_base else prefix(model)
