"""The user that a sandbox runs as: not root, and one whose files belong to the person."""

import os
import sys
from collections.abc import Sequence

from desktop_agent.engines.contract import Mount

NOBODY = (65534, 65534)


def app_user() -> tuple[int, int]:
    # Windows has no such numbers, and its engines let any user write a shared folder.
    return (1000, 1000) if sys.platform == "win32" else (os.getuid(), os.getgid())


def app_groups() -> list[int]:
    return os.getgroups() if sys.platform == "linux" and not app_is_root() else []


def app_is_root() -> bool:
    return app_user()[0] == 0


def working_copy_owner() -> tuple[int, int] | None:
    return NOBODY if app_is_root() else None


def guest_user(mounts: Sequence[Mount]) -> tuple[int, int]:
    if not app_is_root():
        return app_user()
    owners = (mount.source.stat() for mount in mounts if mount.writable)
    return next(((owner.st_uid, owner.st_gid) for owner in owners), NOBODY)


def needs_to_read_everything(mounts: Sequence[Mount]) -> bool:
    return app_is_root() and not any(mount.writable for mount in mounts)


def become(user: tuple[int, int], reads_everything: bool) -> tuple[list[str], list[str]]:
    """The capabilities that a guest started as root needs, and the command that sheds them.

    To read everything it keeps the one that overrides file modes. Its mounts stay read-only.
    """
    capabilities = ["SETUID", "SETGID"]
    command = ["setpriv", f"--reuid={user[0]}", f"--regid={user[1]}", "--clear-groups"]
    if not reads_everything:
        return capabilities, [*command, "--inh-caps=-all"]
    command += ["--inh-caps=-all,+dac_override", "--ambient-caps=+dac_override"]
    # Without this, access(2), with which some libraries look for a file, ignores the capability.
    command += ["--securebits=+no_setuid_fixup"]
    return [*capabilities, "SETPCAP", "DAC_OVERRIDE"], command
