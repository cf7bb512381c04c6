"""A connection's name and address, checked. No message here quotes an address."""

import re
from os.path import expanduser
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec.structs import replace

from desktop_agent.connections.connector.orders import Target, Tls
from desktop_agent.connections.kinds import BY_SCHEME, KINDS, Kind
from desktop_agent.network import is_this_computer
from desktop_agent.problems import Problem

NAME = re.compile(r"\w[\w-]{0,39}")
# After a user's name, which may have an @ of its own, or in an option.
PASSWORD = re.compile(r"(?i)(^|://)[^/?]*:[^@?]*@|[?&;](pass\w*|pwd|token)=")
# With other programs' words for the same.
TLS: dict[str, Tls] = {
    **dict.fromkeys(("verify", "verify-full", "verify-ca", "verify_identity"), "verify"),
    **dict.fromkeys(("encrypt", "require", "required"), "encrypt"),
    **dict.fromkeys(("off", "disable", "disabled"), "off"),
}
SPELLINGS = {"sslmode": "tls", "ssl-mode": "tls", "sslrootcert": "ca", "ssl-ca": "ca"}
SPELLINGS |= {"ssl_ca": "ca", "endpoint_url": "endpoint", "dbname": "database"}


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise Problem(
            "A connection needs a short name.",
            "Use up to 40 letters, digits, _ and -, as in books.",
        )


def kind_named_in(url: str) -> str:
    scheme = re.match(r"(?:jdbc:)?(\w+)(?:\+\w+)?://", url.strip().lower())
    if not scheme or scheme[1] not in BY_SCHEME:
        raise Problem(
            "That is not the address of a connection.",
            f"Begin it with {', '.join(f'{name}://' for name in KINDS)}, "
            f"as in {KINDS['postgresql'].example}.",
        )
    return BY_SCHEME[scheme[1]]


def kind_of(url: str) -> Kind:
    return KINDS[kind_named_in(url)]


def target_of(url: str) -> Target:
    name = kind_named_in(url)
    kind, rest = KINDS[name], url.strip().partition("://")[2]
    form = f"Write it as {kind.example}."
    if PASSWORD.search(rest):
        raise Problem(
            "The address holds a password.", "Leave it out, as it is kept in the keychain."
        )
    try:
        parts = urlsplit(f"//{rest}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise Problem("The address's host or port cannot be read.", form) from None
    if not re.fullmatch(r"[\w.:-]+", host) or not unquote(rest).isprintable():
        raise Problem("The address names no host, or has a character that none can.", form)
    # A plus sign in a file's path is no space.
    given = parse_qsl(parts.query.replace("+", "%2B"), keep_blank_values=True)
    options = {SPELLINGS.get(key.lower(), key.lower()): value for key, value in given}
    path = [unquote(part) for part in parts.path.split("/") if part]
    path += [options.pop(part) for part in kind.path[len(path) :] if part in options]
    user = unquote(parts.username or "") or options.pop("user", "")
    known = (*kind.options, *(() if kind.is_hosted else ("tls", "ca")))
    if options.keys() - {*known} or (kind.path and len(path) > len(kind.path)):
        raise Problem(
            f"The address has a part that {kind.title} connections do not take.",
            f"{form} Its options are {', '.join(known)}.",
        )
    has = {"user": user, **dict(zip(kind.path, path, strict=False)), **options}
    if missing := [part for part in kind.needs if not has.get(part)]:
        raise Problem(f"The address has no {missing[0]}.", form)
    if not options.get("max_gb", "1").isdecimal():
        raise Problem("max_gb takes a whole number.", "Correct the address.")
    tls, ca = options.pop("tls", ""), options.pop("ca", "")
    target = Target(name, host, port or kind.port, user, tuple(path), options, ca=expanduser(ca))
    return replace(target, tls=_tls(target, tls))


def is_near(target: Target) -> bool:
    """Whether its server is on this computer."""
    if KINDS[target.kind].is_hosted:
        return False
    endpoint = urlsplit(target.options.get("endpoint", "")).hostname or ""
    return is_this_computer(target.host if KINDS[target.kind].dialect else endpoint)


def _tls(target: Target, chosen: str) -> Tls:
    endpoint = urlsplit(target.options.get("endpoint", "https://amazonaws.com"))
    if endpoint.scheme not in ("http", "https") or not endpoint.hostname:
        raise Problem("The endpoint is no web address.", "Write it as https://HOST:PORT.")
    is_plain = endpoint.scheme == "http"
    needs_none = (
        is_near(target) and not target.ca and (is_plain or "endpoint" not in target.options)
    )
    if not (tls := TLS.get(chosen.lower() or ("off" if needs_none else "verify"))):
        raise Problem("tls takes verify, encrypt or off.", "Correct the address.")
    if is_plain and tls != "off":
        raise Problem(
            "That endpoint would send your data unencrypted.",
            "Use https://, or add tls=off if you trust the network.",
        )
    return tls
