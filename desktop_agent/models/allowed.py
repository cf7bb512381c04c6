"""Which models the administrator's policy allows, judged by where their requests really go."""

import re

from desktop_agent.models import providers
from desktop_agent.policy import load_policy
from desktop_agent.problems import Problem
from desktop_agent.settings import ModelChoice

LOCAL = "local"
# Where each customer has an address of their own, these tell the provider's from a stranger's.
_CUSTOMERS = {
    "azure": r"https://[\w-]+\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)",
    "watsonx": r"https://[\w.-]+\.ml\.cloud\.ibm\.com",
}


def refusal(model: ModelChoice) -> str:
    """Why this model may not be used. Empty if it may."""
    policy = load_policy()
    if policy.providers is None:
        return ""
    listed = {_server(name) for name in policy.providers}
    return policy.providers_rule if listed.isdisjoint(_names(model)) else ""


def check_allowed(model: ModelChoice) -> None:
    if reason := refusal(model):
        raise Problem(
            f"The model {model.name} may not be used on this computer. {reason}",
            "Choose another model, or ask your administrator.",
        )


def _names(model: ModelChoice) -> set[str]:
    """Each entry of a policy that would allow this model."""
    if providers.is_built_in(model):
        return {providers.BUILT_IN, LOCAL}
    server, name = _server(providers.address(model)), providers.prefix(model)
    if providers.destination(model) == providers.THIS_COMPUTER:
        return {server, LOCAL}
    if providers.is_ollama(model):
        # It is another computer's, or it relays the model to its own data centre.
        return set() if model.name.endswith("cloud") else {server}
    known = providers.PROVIDERS.get(name)
    if name in _CUSTOMERS:
        is_its_own = bool(re.fullmatch(_CUSTOMERS[name], server))
    else:
        is_its_own = server == _server(known.address if known else "")
    return {server, name} if is_its_own else {server}


def _server(address: str) -> str:
    return re.sub(r"^(https:.*):443$", r"\1", providers.origin(address))
