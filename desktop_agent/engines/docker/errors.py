"""What the docker SDK raises when its engine does not answer."""

import sys

from docker.errors import DockerException

UNREACHABLE: tuple[type[Exception], ...] = (DockerException, OSError)

if sys.platform == "win32":
    import pywintypes  # type: ignore[import-untyped]

    # The SDK lets a named pipe's own errors through, and they are no `OSError`.
    UNREACHABLE += (pywintypes.error,)
