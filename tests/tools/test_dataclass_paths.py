"""A path that the model puts in a dataclass stays in the working copy, as any other does."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from desktop_agent.tools.signatures import _placed
from desktop_agent.tools.tool import ToolFailed


@dataclass(frozen=True)
class Job:
    source: Path
    template: Path = Path("/company/template.docx")


def test_a_path_in_a_dataclass_cannot_leave_the_folder(tmp_path):
    assert _placed(Job(Path("a.csv")), tmp_path, False) == Job(tmp_path / "a.csv")
    with pytest.raises(ToolFailed):
        _placed(Job(Path("../a.csv")), tmp_path, False)
