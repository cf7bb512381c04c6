"""Attributes on Linux and macOS, where tags and the mark of a download are extended attributes."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from desktop_agent.folder.attributes.kinds import ACCESS_LIST, LARGEST, AccessListLost, Attributes
from desktop_agent.folder.directory import Directory

if sys.platform == "darwin":
    from desktop_agent.folder.attributes.macos import getxattr, listxattr, removexattr, setxattr
else:
    from os import getxattr, listxattr, removexattr, setxattr

_ACCESS_LISTS = (ACCESS_LIST, "system.")
# Linux's, which say what a program may do. New content has earned none of that.
_PRIVILEGES = ("security.", "trusted.")


def read(directory: Directory, name: str) -> Attributes:
    with _opened(directory, name) as fd:
        return _read(fd)


def write(directory: Directory, name: str, attributes: Attributes) -> None:
    with _opened(directory, name) as fd:
        inherited = _read(fd)
        # Access lists come last, since they may forbid the rest.
        for key in sorted(attributes | inherited, key=lambda key: key.startswith(_ACCESS_LISTS)):
            try:
                if key not in attributes:
                    removexattr(fd, key)
                elif attributes[key] != inherited.get(key):
                    setxattr(fd, key, attributes[key])
            except OSError as error:
                if key.startswith(_ACCESS_LISTS):
                    raise AccessListLost from error


def create(directory: Directory, name: str, mode: int, attributes: Attributes) -> int:
    """Make an empty file that can then be given these attributes."""
    return directory.create_file(name, mode)


def _read(fd: int) -> Attributes:
    found = {}
    try:
        keys = listxattr(fd)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        keys = []
    for key in keys:
        # macOS lists some that only the system may read.
        with suppress(PermissionError):
            if not key.startswith(_PRIVILEGES) and len(value := getxattr(fd, key)) <= LARGEST:
                found[key] = value
    return found


@contextmanager
def _opened(directory: Directory, name: str) -> Iterator[int]:
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    fd = os.open(directory.at(name), flags, dir_fd=directory.fd)
    try:
        yield fd
    finally:
        os.close(fd)
