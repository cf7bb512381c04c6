"""A damaged model is named as such at once, on every system."""

import pytest

from desktop_agent.cancel import Cancel
from desktop_agent.models.llama_server import LlamaServer
from desktop_agent.problems import Problem


def test_a_file_that_is_cut_off_is_not_waited_for(tmp_path):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\3\0\0\0")
    server = LlamaServer(tmp_path / "cut.gguf", 512, tmp_path)
    with pytest.raises(Problem, match="damaged or incomplete"):
        server.address(Cancel())
    assert not server.is_running
