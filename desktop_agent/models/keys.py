"""Keys, kept in the system's keychain or, where there is none, in memory."""

import os
from contextlib import suppress

from desktop_agent.models.providers import CUSTOM_KEY_VARIABLE, at_own_provider, origin, prefix
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

SERVICE = "desktop-agent"
NO_KEYCHAIN = "This computer has no keychain to use, and a key is never written to a file."
# Given no key at all, litellm would send the provider's variable to any address.
NO_KEY = "no-key"
# Back ends that keep nothing, or keep it in an ordinary file.
NOT_KEYCHAINS = ("keyring.backends.fail", "keyring.backends.null", "keyrings.alt")


class Keys:
    """The saved keys. A locked keychain blocks until it is answered, so call off the UI thread."""

    def __init__(self) -> None:
        self._in_memory: dict[str, str] = {}

    def has_keychain(self) -> bool:
        import keyring

        with suppress(Exception):
            chosen = keyring.get_keyring()
            first = getattr(chosen, "backends", [chosen])[0]
            return not type(first).__module__.startswith(NOT_KEYCHAINS)
        return False

    def get(self, model: ModelChoice) -> str | None:
        import keyring

        if key := self._in_memory.get(_account(model)):
            return key
        # Each back end has errors of its own, and not all derive from KeyringError.
        with suppress(Exception):
            return keyring.get_password(SERVICE, _account(model))
        return None

    def set(self, model: ModelChoice, key: str) -> bool:
        """Keep a key, or forget it if it is empty. False if it could only be kept in memory."""
        import keyring

        account, key = _account(model), checked_key(key)
        self._in_memory.pop(account, None)
        if not key:
            with suppress(Exception):
                keyring.delete_password(SERVICE, account)
            return True
        if self.has_keychain():
            with suppress(Exception):
                keyring.set_password(SERVICE, account, key)
                if keyring.get_password(SERVICE, account) == key:
                    return True
        self._in_memory[account] = key
        return False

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
