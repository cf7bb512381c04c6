"""Builds the sandbox's image, in Docker or Podman."""

import io
import os
import queue
import shlex
import sys
import tarfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from docker import APIClient
from docker.errors import DockerException

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.packages.index import (
    download_variables,
    installation_failed,
    trusted_certificates,
)
from desktop_agent.engines.recipe import CONTAINERFILE, LOCK_FILE, fingerprint, library_count

# How a line of the build's log starts, what that means, and how far the build then is.
MILESTONES = (
    ("Installing collected", "Installing the libraries", 0.45),
    ("Compiling", "Making the libraries quick to start", 0.65),
    ("Fetching Node.js", "Fetching Node.js", 0.8),
    ("COPY --from", "Saving the sandbox", 0.85),
)


def base_image() -> str:
    # The app's own Python, so that the bytecode which the app compiles serves the guest.
    official = "docker.io/library/python:{}.{}-slim".format(*sys.version_info)
    return os.environ.get("DESKTOP_AGENT_BASE_IMAGE") or official


def image_tag() -> str:
    version = fingerprint(CONTAINERFILE.read_text("utf-8"), base_image())
    return f"localhost/desktop-agent-sandbox:{version}"


def build_image(api: APIClient, progress: Progress, cancel: Cancel) -> None:
    progress("Fetching Python for the sandbox", 0.0)
    log: list[str] = []
    fetched, libraries = 0, library_count()
    for line in _build_log(api, cancel):
        log.append(line)
        if line.startswith("Collecting "):
            fetched += 1
            library = line.split()[1].partition("==")[0]
            progress(f"Downloading {library}", 0.05 + 0.4 * min(fetched / libraries, 1))
        for mark, meaning, fraction in MILESTONES:
            if line.startswith(mark) or f": {mark}" in line:
                progress(meaning, fraction)
    if not api.images(image_tag(), quiet=True):
        raise installation_failed(log)
    remove_superseded(api, image_tag())


def remove_superseded(api: APIClient, current: str) -> None:
    """By name and without force: the engine then keeps what is in use, or has another name."""
    repository = current.rpartition(":")[0]
    with suppress(DockerException, OSError):
        for tag in [tag for image in api.images(repository) for tag in image["RepoTags"] or ()]:
            if tag != current and tag.rpartition(":")[0] == repository:
                with suppress(DockerException):
                    api.remove_image(tag)


def _build_log(api: APIClient, cancel: Cancel) -> Iterator[str]:
    """The SDK's stream cannot be woken, so a thread reads it and Stop need not wait."""
    context, tag = _context(), image_tag()
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def build() -> None:
        try:
            events: Any = api.build(
                fileobj=context,
                custom_context=True,
                dockerfile=CONTAINERFILE.name,
                tag=tag,
                buildargs={"BASE": base_image(), "STAGE": tag},
                network_mode="host",
                forcerm=True,
                rm=True,
                decode=True,
                use_config_proxy=True,
            )
            for event in events:
                if cancel.is_set():
                    events.close()
                for line in (event.get("stream") or event.get("error") or "").splitlines():
                    lines.put(line.strip())
        except Exception as error:  # The SDK lets the errors of three libraries through.
            lines.put(str(error))
        finally:
            _remove_first_stage(api, tag)
            lines.put(None)

    threading.Thread(target=build, name="image build", daemon=True).start()
    with cancel.waking(lambda: lines.put(None)):
        yield from filter(None, iter(lines.get, None))
    cancel.check()


def _remove_first_stage(api: APIClient, tag: str) -> None:
    """It holds a second copy of the libraries, and perhaps the password of a proxy."""
    with suppress(DockerException, OSError):
        for image in api.images(quiet=True, filters={"label": f"desktop-agent.stage={tag}"}):
            with suppress(DockerException):
                api.remove_image(image)


def _context() -> io.BytesIO:
    variables = download_variables() | {"PIP_CERT": "/build/certificates.pem"}
    settings = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    files = {
        CONTAINERFILE.name: CONTAINERFILE.read_text("utf-8").encode(),
        LOCK_FILE.name: LOCK_FILE.read_text("utf-8").encode(),
        "certificates.pem": trusted_certificates(),
        "settings.sh": settings.encode(),
    }
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    context.seek(0)
    return context
