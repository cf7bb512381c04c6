"""What the system's errors about a file mean, in the person's words."""

import errno

from desktop_agent.folder.records import Kept
from desktop_agent.problems import Problem

CLOSE_IT = "Close it there, then try again."
NOT_EMPTY = "This folder holds files that are not part of the change, so it stays."
UNREADABLE = "cannot be read"

_DRIVE_GONE = (errno.ENODEV, errno.ESTALE, errno.ENOTCONN, errno.EHOSTDOWN, errno.EHOSTUNREACH)
# Windows' own codes. Python takes some of those for a lost drive to mean "no such file".
_WINDOWS_DRIVE_GONE = (15, 21, 51, 53, 55, 59, 64, 67, 121, 1222, 1231, 1232, 1236, 2250)
_WINDOWS_IN_USE = (32, 33, 1224)
_WINDOWS_CLOUD = (358, *range(362, 367), *range(374, 384), *range(386, 399), 404, 426, 434, 475)
_WINDOWS_TOO_LONG = 206


def is_drive_gone(error: OSError) -> bool:
    return _code(error) in _WINDOWS_DRIVE_GONE or error.errno in _DRIVE_GONE


def is_in_use(error: OSError) -> bool:
    return _code(error) in _WINDOWS_IN_USE or error.errno == errno.EBUSY


def explain(path: str, error: OSError | Problem) -> Kept:
    """Why a change could not be made, and what to do about it."""
    if isinstance(error, Problem):
        return Kept(path, error.cause, error.fix)
    if is_in_use(error):
        return Kept(path, "It is open in another program.", CLOSE_IT)
    if is_drive_gone(error):
        fix = "Connect the drive, or the network or VPN that it is on, then try again."
        return Kept(path, "Its drive cannot be reached.", fix)
    if _code(error) in _WINDOWS_CLOUD:
        fix = "Check that it is running and signed in, and let it finish syncing. Then try again."
        return Kept(path, "OneDrive, or the cloud service that keeps it, refused.", fix)
    if _code(error) == _WINDOWS_TOO_LONG or error.errno == errno.ENAMETOOLONG:
        fix = "Discard this change, and ask for a shorter name."
        return Kept(path, "Its name is too long for this drive.", fix)
    match error.errno:
        case errno.ENOSPC | errno.EDQUOT | errno.EFBIG:
            return Kept(path, "It does not fit on the disk.", "Free some space, then try again.")
        case errno.ENOTEMPTY:
            return Kept(path, NOT_EMPTY)
        case errno.ENOTDIR | errno.ELOOP:
            return Kept(
                path,
                "A file or a link is where its folder should be.",
                "Apply the change that replaces that, or move it away, then try again.",
            )
        case errno.EACCES | errno.EPERM | errno.EROFS:
            return Kept(
                path,
                "It is protected, or open in another program.",
                "Close it, check that you may write to its folder, then try again.",
            )
    cause = str(error.strerror or error).rstrip(".")
    return Kept(path, f"{cause}.", "Put that right, then try again.")


def why_not_copied(error: OSError) -> str:
    """Why a task is not given a file, as a phrase that can follow its name."""
    if is_in_use(error):
        return "locked by a program that has it open"
    if is_drive_gone(error):
        return "its drive cannot be reached"
    if _code(error) in _WINDOWS_CLOUD:
        return "OneDrive, or the cloud service that keeps it, refused"
    if error.errno == errno.EEXIST:
        return "another name differs from it only in capitals, which this computer takes for one"
    return UNREADABLE


def _code(error: OSError) -> int | None:
    return getattr(error, "winerror", None)
