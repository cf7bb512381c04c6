"""Noticing a password or a connection string in a request, before a model is sent it."""

import re
from urllib.parse import quote, unquote

from msgspec import Struct

from desktop_agent.connections.kinds import BY_SCHEME, KINDS
from desktop_agent.problems import Problem

_URL = re.compile(
    rf"(?i)\b(?:jdbc:)?(?P<scheme>{'|'.join(BY_SCHEME)}|redshift|oracle|mongodb)(?:\+\w+)?://"
    r"(?:(?P<user>[^\s:/]*)(?::(?P<password>\S*))?@)?(?P<rest>[^\s@\"'`<>]*[^\s@\"'`<>.,;)])"
)
_IN_URL = re.compile(r"(?i)[?&;](?:password|pwd|token)=([^&;]*)")
_VALUE = r"""(?:"(?P<a>[^"\n]+)"|'(?P<b>[^'\n]+)'|\{(?P<c>[^}\n]+)\}|`(?P<d>[^`\n]+)`|(?P<e>\S+))"""
_PASSWORD = re.compile(
    r"(?i)(?:\b|_|(?<=pg))(?:pass(?:word|wd|wort)?|pwd?|secret[ _](?:access[ _])?key"
    r"|access[ _]token|mot de passe|contraseña|wachtwoord)\b[\"']?"
    rf"(?:(?: for \S+(?: \S+)?)?(?P<sign>\s*[:=]\s*| (?:is|ist|est|es):? )| ){_VALUE}"
)
_LABELLED = {
    "host": r"host(?:name)?|server|data source",
    "port": r"port",
    "user": r"user ?(?:name|id)?|uid|login",
    "database": r"database|db(?:name)?|initial catalog",
}
_ADDRESS = re.compile(r"\b(localhost|\d+(?:\.\d+){3}|[\w-]+(?:\.[a-z][\w-]*){2,})(?::(\d+))?")
_PRODUCTS = BY_SCHEME | {"sql server": "sqlserver", "initial catalog": "sqlserver"}
_PRODUCTS |= {"uid=": "sqlserver", "user id=": "sqlserver"}
_OF_A_SERVER = re.compile(rf"(?i){'|'.join(_PRODUCTS)}|\b(database|server|host|sql|db)\b")
_OF_A_FILE = re.compile(r"(?i)\b(pdf|zip|xlsx?|workbook|sheet|docx?|archive)s?\b")


class Found(Struct, frozen=True):
    """What a request holds of a connection. Either part may be empty."""

    url: str
    password: str
    # The pieces of the request that a connection makes needless.
    pieces: tuple[str, ...]

    def cleaned(self, request: str, name: str) -> str:
        """The request, with the connection's name in place of its address and its password."""
        for number, piece in enumerate(self.pieces):
            request = request.replace(piece, "" if number else f"(the connection {name})")
        # It may have been typed twice.
        is_distinct = len(self.password) > 3
        return (request.replace(self.password, "…") if is_distinct else request).strip()


def found_in(request: str) -> Found | None:
    # A path in storage is what a task is meant to be given.
    urls = [m for m in _URL.finditer(request) if m["scheme"].lower() != "s3" or m["password"]]
    # A connection is made of the first that has a password, and no other password is left behind.
    urls = [*filter(_password_in, urls)] or urls[:1]
    said = [*filter(_is_password, _PASSWORD.finditer(_URL.sub(" ", request)))]
    password, pieces = _value(said[0]) if said else "", tuple(m[0] for m in (*urls, *said))
    if urls:
        url = urls[0]
        rest = re.sub(r"^([^?&]*)&", r"\1?", _IN_URL.sub("", url["rest"]))
        user = f"{url['user']}@" if url["user"] else ""
        address = f"{url['scheme'].lower()}://{user}{rest}"
        return Found(address, _password_in(url) or password, pieces)
    if not said or (_OF_A_FILE.search(request) and not _OF_A_SERVER.search(request)):
        return None
    return Found(_guessed_address(request.replace(pieces[0], " ")), password, pieces)


def refuse_password(request: str, how_to_allow: str) -> None:
    """For a run with nobody to ask."""
    if (found := found_in(request)) and found.password:
        raise Problem(
            "The task holds what looks like a password, so nothing was sent.",
            "Make a connection with “desktop-agent connection add NAME URL”, and give the task "
            f"that. If it is no secret, pass {how_to_allow}.",
        )


def _password_in(url: re.Match[str]) -> str:
    option = _IN_URL.search(url["rest"])
    return unquote(url["password"] or (option[1] if option else ""))


def _value(said: re.Match[str]) -> str:
    return next(filter(None, said.group(*"abcd")), "") or re.sub(r"[.,;]$|;\w.*", "", said["e"])


def _is_password(said: re.Match[str]) -> bool:
    """Not so in “the password column”, “password is missing” or “pass: 50”."""
    value, sign = _value(said), (said["sign"] or "").strip()
    is_odd = bool(re.search(r"[^\W\d_]", value) and re.search(r"[\d!@#$%^&*+=]|[a-z][A-Z]", value))
    is_odd = is_odd and len(value) >= 6 and not re.search(r"\.[a-z]{3,4}$", value)
    if not value or re.match(r"(?i)_?pass\W", said[0]):
        return is_odd and bool(sign)
    is_told = bool(sign) and bool(_OF_A_SERVER.search(said.string)) and _has_login(said.string)
    return is_odd or is_told or sign in (":", "=") or (bool(sign) and not said["e"])


def _has_login(text: str) -> bool:
    return bool(_ADDRESS.search(text) or re.search(r"(?i)\b(user ?name|user|login)\b", text))


def _guessed_address(text: str) -> str:
    """For the person to correct."""

    def labelled(part: str) -> str:
        found = re.search(rf"(?i)\b(?:{_LABELLED[part]})(?:\s*[:=]\s*| is | )([\w.-]*\w)", text)
        return found[1] if found else ""

    named = (kind for word, kind in _PRODUCTS.items() if word in text.lower())
    kind, address = next(named, "postgresql"), _ADDRESS.search(text)
    if not (host := address[1] if address else labelled("host")):
        return ""
    port = (address and address[2]) or labelled("port") or KINDS[kind].port
    return (
        f"{kind}://{quote(labelled('user'))}@{host}{f':{port}' * bool(port)}/{labelled('database')}"
    )
