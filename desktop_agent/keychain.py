"""Secrets, kept in the system's keychain or, where there is none, in memory."""

from contextlib import suppress

SERVICE = "desktop-agent"
# Back ends that keep nothing, or keep it in an ordinary file.
NOT_KEYCHAINS = ("keyring.backends.fail", "keyring.backends.null", "keyrings.alt")


class Keychain:
    """A locked keychain blocks until it is answered, so call this off the window's thread."""

    def __init__(self) -> None:
        self._in_memory: dict[str, str] = {}

    def exists(self) -> bool:
        import keyring

        with suppress(Exception):
            chosen = keyring.get_keyring()
            first = getattr(chosen, "backends", [chosen])[0]
            return not type(first).__module__.startswith(NOT_KEYCHAINS)
        return False

    def get(self, account: str) -> str | None:
        import keyring

        if secret := self._in_memory.get(account):
            return secret
        # Each back end has errors of its own, and not all derive from KeyringError.
        with suppress(Exception):
            return keyring.get_password(SERVICE, account)
        return None

    def set(self, account: str, secret: str) -> bool:
        """Keep a secret, or forget it if it is empty. False if it could only be kept in memory."""
        import keyring

        self._in_memory.pop(account, None)
        if not secret:
            with suppress(Exception):
                keyring.delete_password(SERVICE, account)
            return True
        if self.exists():
            with suppress(Exception):
                keyring.set_password(SERVICE, account, secret)
                if keyring.get_password(SERVICE, account) == secret:
                    return True
        self._in_memory[account] = secret
        return False
