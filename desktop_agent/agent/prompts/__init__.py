"""What the model is told, kept in the text files beside this one."""

from functools import cache
from importlib import resources
from string import Template


def prompt(name: str, /, **values: object) -> str:
    return _template(name).substitute(values).strip()


@cache
def _template(name: str) -> Template:
    return Template(resources.files(__name__).joinpath(f"{name}.txt").read_text("utf-8"))
