"""A Python function as a tool."""

import asyncio
import json
import sys
import threading
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from desktop_agent.cancel import Cancel
from desktop_agent.problems import Problem
from desktop_agent.tools.functions import Folder, as_tool, tool


class Line(BaseModel):
    item: str
    due: date


@tool
def order(
    lines: list[Line],
    json: Annotated[int, Field(gt=0)] = 1,
    speed: Literal["slow", "fast"] = "slow",
):
    """Place an order.

    Args:
        speed: How soon it is to come.
    """
    return {"first": lines[0], "year": lines[0].due.year, "copies": json, "speed": speed}


def test_the_schema_comes_from_hints_and_docstring_and_the_function_stays_callable():
    described = as_tool(order)

    assert (described.description, described.reach) == ("Place an order.", "host")
    assert described.parameters["required"] == ["lines"]
    assert described.parameters["properties"]["speed"] == {
        "default": "slow",
        "description": "How soon it is to come.",
        "enum": ["slow", "fast"],
        "type": "string",
    }
    assert order([Line(item="tea", due=date(2025, 1, 2))])["copies"] == 1

    @tool(network=True)
    def odd(lock: threading.Event): ...

    with pytest.raises(Problem, match="type hints of odd"):
        as_tool(odd)


def test_arguments_are_validated_and_the_result_is_json(call):
    lines = [{"item": "Tee für 2", "due": "2025-01-02"}]

    result = call(as_tool(order), {"lines": json.dumps(lines), "json": "2", "speed": None})

    assert json.loads(result.value) == {
        "first": lines[0],
        "year": 2025,
        "copies": 2,
        "speed": "slow",
    }
    for wrong, named in [
        ({}, "'lines' is a required"),
        ({"lines": lines, "speed": "now"}, "speed"),
        ({"lines": lines, "json": 0}, "json"),
        ({"lines": lines, "colour": "red"}, "colour"),
    ]:
        assert named in call(as_tool(order), wrong).notice
    late = call(as_tool(order), {"lines": [{"item": "tea", "due": "soon"}]})
    assert "lines.0.due" in late.error.message


def test_whatever_a_function_raises_or_returns_is_a_result(call):
    async def divide(by: float):
        return 1 / by

    def leave():
        sys.exit("No more")

    def flood():
        return "line\n" * 1_000_000

    assert call(as_tool(divide), {"by": 4}).value == "0.25"
    assert call(as_tool(divide), {"by": 0}).error.type == "ZeroDivisionError"
    assert call(as_tool(leave)).error.message == "No more"
    assert len(call(as_tool(flood)).value) < 101_000


def test_paths_stay_in_the_working_copy(call, folder):
    def copy(source: Path, where: Folder, /, target: Path = Path("copy.txt")):
        assert target.parent == where
        target.write_text(source.read_text())

    (folder / "a.txt").write_text("ours")
    (folder.parent / "other.txt").write_text("not ours")
    (folder / "link.txt").symlink_to(folder.parent / "other.txt")

    assert list(as_tool(copy).parameters["properties"]) == ["source", "target"]
    for name in ("a.txt", "/folder/a.txt"):
        assert call(as_tool(copy), {"source": name}).status == "ok"
    for name in ("../other.txt", "link.txt", str(folder.parent / "other.txt")):
        assert "not in the folder" in call(as_tool(copy), {"source": name}).error.message
    assert (folder / "copy.txt").read_text() == "ours"


class Job(BaseModel, frozen=True):
    file: Path
    log: Path = Path(sys.prefix).absolute()


@pytest.mark.parametrize(
    ("hint", "packed", "unpacked"),
    [
        (tuple[Path, ...], lambda name: [name], min),
        (set[Path], lambda name: [name], min),
        (dict[str, list[Path]], lambda name: {"a": [name]}, lambda given: given["a"][0]),
        (Job, lambda name: {"file": name}, lambda given: given.file),
    ],
)
def test_so_do_paths_inside_other_values(call, folder, hint, packed, unpacked):
    def read(given: hint):
        return unpacked(given).read_text()

    (folder / "a.txt").write_text("ours")
    (other := folder.parent / "other.txt").write_text("not ours")

    assert call(as_tool(read), {"given": packed(str(other))}).status == "error"
    assert call(as_tool(read), {"given": packed("a.txt")}).value == "ours"


def test_stop_and_the_time_limit_end_the_wait(call):
    cancel, released, cancelled = Cancel(), threading.Event(), threading.Event()

    def stuck():
        cancel.set()
        released.wait()

    async def slow():
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    assert call(as_tool(stuck), cancel=cancel).status == "stopped"
    released.set()
    assert call(as_tool(slow), timeout=0.2).status == "timeout"
    assert cancelled.wait(30)
