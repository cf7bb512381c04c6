"""The sandbox's image, and its build in Docker or Podman."""

import io
import shlex
import sys
import tarfile
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from docker import APIClient
from docker.errors import DockerException
from docker.utils.config import load_general_config

from desktop_agent.cancel import Cancel, Progress
from desktop_agent.engines.docker.base import Event, base_image, engine_events, fetch_base_image
from desktop_agent.engines.docker.errors import UNREACHABLE
from desktop_agent.engines.packages.index import download_variables, trusted_certificates
from desktop_agent.engines.recipe import (
    COMPILE_FORMULON,
    CONTAINERFILE,
    LOCK_FILE,
    fingerprint,
    library_count,
)
from desktop_agent.engines.remedies import installation_failed
from desktop_agent.engines.session.network import as_seen_inside, local_host

# How a line of the build's log starts, what that means, and how far the build then is.
MILESTONES = (
    ("Installing collected", "Installing the libraries", 0.45),
    ("Compiling", "Making the libraries quick to start", 0.65),
    ("Fetching Node.js", "Fetching Node.js", 0.8),
    ("COPY --from", "Saving the sandbox", 0.85),
)
# How the names of the variables end that hold the address of a proxy or of a package index.
ADDRESSES = ("http_proxy", "https_proxy", "all_proxy", "INDEX_URL")


def image_tag() -> str:
    version = fingerprint(CONTAINERFILE.read_text("utf-8"), base_image())
    return f"localhost/desktop-agent-sandbox:{version}"


def build_image(name: str, api: APIClient, progress: Progress, cancel: Cancel) -> None:
    """Build the image in the engine of that name."""
    fetch_base_image(name, api, progress, cancel)
    progress("Downloading the libraries", 0.05)
    log: list[str] = []
    fetched, libraries = 0, library_count()
    variables = download_variables()
    context = _context(variables)
    events = engine_events(lambda: _build(api, context, _network(variables)), cancel)
    texts = (event.get("stream") or event.get("error") or "" for event in events)
    for line in filter(None, (line.strip() for text in texts for line in text.splitlines())):
        log.append(line)
        if line.startswith("Collecting "):
            fetched += 1
            library = line.split()[1].partition("==")[0]
            progress(f"Downloading {library}", 0.05 + 0.4 * min(fetched / libraries, 1))
        for mark, meaning, fraction in MILESTONES:
            if line.startswith(mark) or f": {mark}" in line:
                progress(meaning, fraction)
    if not api.images(image_tag(), quiet=True):
        raise installation_failed(name, log)
    remove_superseded(api, image_tag())


def remove_superseded(api: APIClient, current: str) -> None:
    """Remove earlier images, by name and without force, so that one in use stays."""
    repository = current.rpartition(":")[0]
    with suppress(*UNREACHABLE):
        for tag in [tag for image in api.images(repository) for tag in image["RepoTags"] or ()]:
            if tag != current and tag.rpartition(":")[0] == repository:
                with suppress(DockerException):
                    api.remove_image(tag)


def _build(api: Any, context: io.BytesIO, network: str | None) -> Generator[Event, None, None]:
    # The base image is here by now. The SDK would still run every credential helper, for
    # whatever registry, and fail if one does. It has no option to leave them alone.
    api._set_auth_headers = lambda headers: None
    tag = image_tag()
    try:
        yield from api.build(
            fileobj=context,
            custom_context=True,
            dockerfile=CONTAINERFILE.name,
            tag=tag,
            buildargs={"BASE": base_image(), "STAGE": tag},
            network_mode=network,
            forcerm=True,
            rm=True,
            decode=True,
            use_config_proxy=True,
        )
    finally:
        _remove_first_stage(api, tag)


def _network(variables: dict[str, str]) -> str | None:
    """The host's network, which some companies forbid, only to reach a server on loopback."""
    of_docker = load_general_config().get("proxies", {}).get("default", {})
    addresses = [of_docker.get("httpProxy", ""), of_docker.get("httpsProxy", "")]
    for name, value in variables.items():
        addresses += value.split() if name.endswith(ADDRESSES) else []
    return "host" if sys.platform == "linux" and any(map(local_host, addresses)) else None


def _remove_first_stage(api: APIClient, tag: str) -> None:
    """Remove the build's first stage, which can hold the password of a proxy."""
    with suppress(*UNREACHABLE):
        for image in api.images(quiet=True, filters={"label": f"desktop-agent.stage={tag}"}):
            with suppress(DockerException):
                api.remove_image(image)


def _context(of_host: dict[str, str]) -> io.BytesIO:
    """The files that the build is given, as an archive."""
    variables = of_host | {"PIP_CERT": "/build/certificates.pem"}
    for name, value in of_host.items():
        if name.endswith((*ADDRESSES, "_HOST")):
            variables[name] = " ".join(map(as_seen_inside, value.split()))
    settings = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())
    files = {
        CONTAINERFILE.name: CONTAINERFILE.read_text("utf-8").encode(),
        LOCK_FILE.name: LOCK_FILE.read_text("utf-8").encode(),
        COMPILE_FORMULON.name: COMPILE_FORMULON.read_text("utf-8").encode(),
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
