"""An address as the fields of a form, and back."""

from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from desktop_agent.connections.addresses import SPELLINGS, TLS, kind_named_in
from desktop_agent.connections.kinds import KINDS


def field_names(kind: str) -> list[str]:
    own = KINDS[kind]
    user = ["user"] * ("USER@" in own.example or kind == "s3")
    security = [] if own.is_hosted else ["tls", "ca"]
    path = own.path or ("folder",)
    return ["host", *["port"] * bool(own.port), *path, *own.options, *user, *security]


def fields_of(url: str) -> tuple[str, dict[str, str]]:
    """Its kind, and as much as can be made out."""
    kind, fields = kind_named_in(url), {}
    with suppress(ValueError):
        parts = urlsplit(f"//{url.strip().partition('://')[2]}")
        given = parse_qsl(parts.query.replace("+", "%2B"))
        fields = {SPELLINGS.get(name.lower(), name.lower()): value for name, value in given}
        path, names = unquote(parts.path).strip("/"), KINDS[kind].path
        named = zip(names, path.split("/"), strict=False) if names else [("folder", path)]
        fields |= {name: value for name, value in named if value}
        fields |= {"user": unquote(parts.username)} if parts.username else {}
        fields |= {"host": parts.hostname or "", "tls": TLS.get(fields.get("tls", "").lower(), "")}
        fields["port"] = str(parts.port or "")
    return kind, fields


def url_of(kind: str, given: Mapping[str, str]) -> str:
    fields = {name: given.get(name, "").strip() for name in field_names(kind)}
    user, host, port = (fields.pop(name, "") for name in ("user", "host", "port"))
    parts = [quote(fields.pop(name), safe="") for name in KINDS[kind].path]
    path = "/".join(filter(None, [*parts, quote(fields.pop("folder", "").strip("/"))]))
    options = urlencode({k: v for k, v in fields.items() if v}, safe=":/", quote_via=quote)
    server = (f"[{host}]" if host.count(":") > 1 else host) + f":{port}" * bool(port)
    login = f"{quote(user, safe='')}@" * bool(user)
    return f"{kind}://{login}{server}/{path}".rstrip("/") + f"?{options}" * bool(options)
