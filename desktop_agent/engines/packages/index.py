"""How this computer reaches a package index: its proxy, its mirror and its certificates."""

import configparser
import os
import sys
from pathlib import Path

from platformdirs import site_config_path, user_config_path

from desktop_agent import network
from desktop_agent.engines.contract import EngineError

# Each of pip's settings, with the variables that say the same to uv.
INDEX_SETTINGS = {
    "index-url": ("UV_DEFAULT_INDEX", "UV_INDEX_URL"),
    "extra-index-url": ("UV_EXTRA_INDEX_URL",),
    "trusted-host": ("UV_INSECURE_HOST",),
    "timeout": ("UV_HTTP_TIMEOUT",),
}
# A cause and a fix, by the sign in the messages of uv, pip or apt.
BLOCKED = {
    r"invalid peer certificate|CERTIFICATE_VERIFY_FAILED|Certificate verification failed": (
        "The certificate of the package index is not trusted by this computer.",
        network.CERTIFICATE_FIX,
    ),
    r"proxy authori[sz]ation required|407 +Proxy Auth": (
        "The proxy wants a name and a password before it lets packages be fetched.",
        network.PASSWORD_FIX,
    ),
    r"tunnel error|ProxyError": (
        "The package index could not be reached through the proxy.",
        network.PROXY_FIX,
    ),
}


def download_variables() -> dict[str, str]:
    """The variables that make both pip and uv download as this computer does."""
    pip = _pip_settings()
    variables = {}
    for setting, uv_names in INDEX_SETTINGS.items():
        values = (pip.get(setting), *map(os.environ.get, uv_names))
        if value := next(filter(None, values), None):
            pip_name = "PIP_" + setting.upper().replace("-", "_")
            variables[pip_name] = variables[uv_names[0]] = " ".join(value.split())
    indexes = " ".join(variables.get(name, "") for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"))
    return network.proxy_variables(pip.get("proxy", ""), indexes.split()) | variables


def local_wheels() -> list[str]:
    """The options that tell uv of the folders of wheels that pip would look in."""
    pip = _pip_settings()
    places = [p for p in pip.get("find-links", "").split() if "://" in p or os.path.isdir(p)]
    alone = pip.get("no-index", "").lower() in ("1", "true", "yes", "on")
    return [f"--find-links={place}" for place in places] + ["--no-index"] * alone


def trusted_certificates() -> bytes:
    """Every authority that this computer trusts, a company's own included, as PEM."""
    return network.authorities(_pip_settings().get("cert", "")).encode()


def _pip_settings() -> dict[str, str]:
    name = "pip.ini" if sys.platform == "win32" else "pip.conf"
    files = [
        site_config_path("pip", appauthor=False) / name,
        Path("/etc", name),
        Path.home() / ".pip" / name,
        Path.home() / ".config" / "pip" / name,
        user_config_path("pip", appauthor=False, roaming=True) / name,
        Path(os.environ.get("PIP_CONFIG_FILE", os.devnull)),
    ]
    parser = configparser.RawConfigParser()
    try:
        parser.read(files, encoding="utf-8")
    except (configparser.Error, UnicodeError) as error:
        raise EngineError(
            f"This computer's pip settings cannot be read: {error}", "Correct that file."
        ) from error
    found = [
        item for part in ("global", "install") if part in parser for item in parser.items(part)
    ]
    found += [(key[4:], value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.lower().replace("_", "-").removeprefix("default-"): value for key, value in found}
