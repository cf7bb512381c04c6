"""How this computer reaches other computers: its proxy, and the authorities that it trusts.

Models, downloads, packages and web tools all ask here. Nothing is written to the environment, since
on Windows and macOS any `*_proxy` variable hides the system's proxy from Python.
"""

import os
import re
import ssl
import subprocess
import sys
import urllib.request
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urlsplit

import certifi

from desktop_agent.problems import Problem

SCHEMES = ("http", "https", "all")
LOOPBACK = ("localhost", "127.0.0.1", "::1")
# In the system's list of exceptions, it stands for every name without a dot.
PLAIN_NAMES = "<local>"
TRUST_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
# A packaged Python looks only where the Linux that built it keeps them.
LINUX_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
)
SECURITY = "/usr/bin/security"
PEM = re.compile(r"-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----")
# OpenSSL's codes for a certificate that is not valid yet, has expired, or is for another name.
FAULTY_CERTIFICATE = (9, 10, 62, 64)
CERTIFICATE_FIX = (
    "If your company inspects secure connections, ask IT to install its certificate on this "
    "computer, or set SSL_CERT_FILE to the file that holds it."
)
PASSWORD_FIX = "Set HTTPS_PROXY to http://NAME:PASSWORD@PROXY:PORT, or ask IT."
PROXY_FIX = "Check this computer's proxy settings and HTTPS_PROXY, or ask IT."


class Blocked(Problem):
    """A certificate or a proxy stood in the way of a request."""


def is_this_computer(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str | None:
    """The proxy that a request must go through, if any."""
    proxies, exceptions = _proxy_settings()
    proxy = proxies.get(urlsplit(url).scheme) or proxies.get("all")
    if not proxy or _is_exempt(url, exceptions):
        return None
    with suppress(ValueError):
        parts = urlsplit(proxy)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return proxy
    raise Blocked("The proxy that is set is not an HTTP proxy.", PROXY_FIX)


def proxy_variables(own_proxy: str = "", urls: Iterable[str] = ()) -> dict[str, str]:
    """The variables that make another program choose as `proxy_for` does.

    `no_proxy` cannot hold every pattern of the system's, so those of `urls` that are exempt are
    named in full.
    """
    proxies, exceptions = _proxy_settings()
    if own_proxy:
        proxies |= {"http": own_proxy, "https": own_proxy}
    if not proxies:
        return {}
    exempt = [urlsplit(url).hostname or "" for url in urls if _is_exempt(url, exceptions)]
    listed = [_as_range(each) or each.removeprefix("*") for each in exceptions]
    names = [name for name in (*listed, *exempt, *LOOPBACK) if not re.search(r"[*?<]", name)]
    proxies["no"] = "*" if "*" in exceptions else ",".join(dict.fromkeys(names))
    variables = {f"{scheme}_proxy": value for scheme, value in proxies.items()}
    # Programs differ in which spelling they read first.
    return variables | {name.upper(): value for name, value in variables.items()}


def trust_for(url: str) -> ssl.SSLContext:
    """What checks a server's certificate. Loading it takes a moment, so plain HTTP does without."""
    return _context(_from_files()) if url.lower().startswith("https:") else _no_authorities()


def trust_for_proxy(proxy: str) -> ssl.SSLContext | None:
    """httpx and httpx2 want none for a proxy that is itself reached by plain HTTP."""
    return trust_for(proxy) if proxy.lower().startswith("https:") else None


def authorities(*more_files: str) -> str:
    """Every authority that this computer trusts, as PEM, for programs that cannot ask it."""
    found = [*_from_files(*more_files)]
    if sys.platform == "win32":
        store = ssl.create_default_context().get_ca_certs(binary_form=True)
        found += map(ssl.DER_cert_to_PEM_cert, store)
    elif sys.platform == "darwin":
        found += _from_keychain()
    return "\n".join(found) + "\n"


def blocked(error: BaseException, url: str) -> Blocked | None:
    """Says so if a certificate or the proxy is why a request of httpx or httpx2 failed."""
    chain = list(causes(error))
    for cause in chain:
        if isinstance(cause, Blocked):
            return cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            return _bad_certificate(cause, url)
    # By name, as each of the two libraries has classes of its own.
    kinds = {type(cause).__name__: str(cause) for cause in chain}
    if "ProxyError" in kinds:
        return refused_by_proxy(url, kinds["ProxyError"])
    if kinds.keys() & {"ConnectError", "ConnectTimeout"} and (proxy := proxy_for(url)):
        return Blocked(
            f"{_name(url)} cannot be reached through the proxy at {_name(proxy)}.", PROXY_FIX
        )
    return None


def refused_by_proxy(url: str, status: str) -> Blocked:
    proxy = f"The proxy at {_name(address)}" if (address := proxy_for(url)) else "A proxy"
    if status.startswith("407"):
        return Blocked(
            f"{proxy} wants a name and a password, or refused those that it was given.",
            PASSWORD_FIX,
        )
    return Blocked(
        f"{proxy} did not let the request through to {_name(url)} ({status[:100].strip()}).",
        "Check the address, or ask IT to allow it.",
    )


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and each one that led to it."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _bad_certificate(error: ssl.SSLCertVerificationError, url: str) -> Blocked:
    reason = str(getattr(error, "verify_message", None) or error).rstrip(".")
    is_faulty = getattr(error, "verify_code", None) in FAULTY_CERTIFICATE
    return Blocked(
        f"The certificate of {_name(url)} is not trusted by this computer ({reason}).",
        "Check the address and this computer's clock." if is_faulty else CERTIFICATE_FIX,
    )


def _name(url: str) -> str:
    """The host and the port, without any password."""
    return urlsplit(url).netloc.rpartition("@")[2]


def _proxy_settings() -> tuple[dict[str, str], list[str]]:
    """The proxies by scheme, and the exceptions. A proxy in a variable wins over the system's."""
    variables = urllib.request.getproxies_environment()
    found, exceptions = urllib.request.getproxies(), variables.get("no", "").split(",")
    if not variables.keys() & SCHEMES:
        found = _system_proxies() | found
        exceptions += _system_exceptions()
    proxies = {
        scheme: proxy if "://" in proxy else f"http://{proxy}"
        for scheme in SCHEMES
        if (proxy := found.get(scheme, "").strip())
    }
    return proxies, [each.strip().lower() for each in exceptions if each.strip()]


def _system_proxies() -> dict[str, str]:
    """Also when a variable such as `no_proxy` makes `getproxies` overlook them."""
    for name in ("getproxies_registry", "getproxies_macosx_sysconf"):
        if read := getattr(urllib.request, name, None):
            return dict(read())
    return {}


def _system_exceptions() -> list[str]:
    if sys.platform == "win32":
        import winreg

        path = r"Software\Microsoft\Windows\CurrentVersion\Internet Settings"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
            return str(winreg.QueryValueEx(key, "ProxyOverride")[0]).split(";")
    elif sys.platform == "darwin":
        from _scproxy import _get_proxy_settings  # type: ignore[import-not-found, unused-ignore]

        settings = _get_proxy_settings()
        plain = [PLAIN_NAMES] if settings["exclude_simple"] else []
        return [*filter(None, settings.get("exceptions", ())), *plain]
    return []


def _is_exempt(url: str, exceptions: list[str]) -> bool:
    host = urlsplit(url).hostname or ""
    return (
        is_this_computer(host)
        or any(_matches(host, exception) for exception in exceptions)
        or bool(urllib.request.proxy_bypass(_name(url)))
    )


def _matches(host: str, exception: str) -> bool:
    with suppress(ValueError):
        return ip_address(host) in ip_network(_as_range(exception) or exception, strict=False)
    if exception == PLAIN_NAMES:
        return not re.search("[.:]", host)
    return fnmatch(host, f"*{exception}" if exception.startswith(".") else exception)


def _as_range(exception: str) -> str:
    """Windows' 10.* and macOS's 169.254/16 as other programs write them, or else nothing."""
    found = re.fullmatch(r"(\d+(?:\.\d+){0,2})(?:(?:\.\*)+|/(\d+))", exception)
    if not found:
        return ""
    numbers = found[1].count(".") + 1
    return f"{found[1]}{'.0' * (4 - numbers)}/{found[2] or 8 * numbers}"


@cache
def _no_authorities() -> ssl.SSLContext:
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@cache
def _context(certificates: tuple[str, ...]) -> ssl.SSLContext:
    if sys.platform in ("win32", "darwin"):
        import truststore

        # The system judges each certificate, and takes ours as further authorities.
        context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # IT may hand out the inspecting authority's own certificate, and not the one above it.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.load_verify_locations(cadata="\n".join(certificates))
    return context


def _from_files(*more_files: str) -> tuple[str, ...]:
    usual = (certifi.where(), ssl.get_default_verify_paths().openssl_cafile, *LINUX_BUNDLES)
    named = (*map(os.environ.get, (*TRUST_VARIABLES, "SSL_CERT_DIR")), *more_files)
    paths = [path for each in (*usual, *named) if each for path in each.split(os.pathsep)]
    return _read(tuple((path, os.path.getmtime(path)) for path in paths if os.path.exists(path)))


@cache
def _read(versions: tuple[tuple[str, float], ...]) -> tuple[str, ...]:
    """The certificates in these files and folders, which are read again once one has changed."""
    found = []
    for path in {Path(name).resolve() for name, _ in versions}:
        for file in path.glob("*.[0-9]") if path.is_dir() else [path]:
            with suppress(OSError):
                content = file.read_bytes()
                # Windows exports a certificate in binary, unless it is told otherwise.
                found += PEM.findall(content.decode("ascii", "ignore").replace("\r", "")) or [
                    ssl.DER_cert_to_PEM_cert(content)
                ]
    return tuple(filter(_is_sound, sorted(set(found))))


def _is_sound(certificate: str) -> bool:
    """One damaged certificate would make a program refuse all the others."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=certificate)
    except ssl.SSLError:
        return False
    return True


@cache
def _from_keychain() -> list[str]:
    """A keychain also holds certificates that are not trusted, so macOS is asked about each."""

    def security(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([SECURITY, *arguments], capture_output=True, text=True, timeout=20)

    trusted = []
    with suppress(OSError, subprocess.TimeoutExpired):
        for certificate in PEM.findall(security("find-certificate", "-a", "-p").stdout):
            with NamedTemporaryFile("w", suffix=".pem") as file:
                print(certificate, file=file, flush=True)
                if security("verify-cert", "-c", file.name, "-l", "-L").returncode == 0:
                    trusted.append(certificate)
    return trusted
