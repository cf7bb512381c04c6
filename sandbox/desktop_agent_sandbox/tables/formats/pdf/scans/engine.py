"""Finding and reading text in a picture. This is the only module that knows RapidOCR."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from desktop_agent_sandbox.tables.errors import NoTableError

# Grey, with 255 for paper.
Pixels = NDArray[np.uint8]

# With their paths given, RapidOCR downloads nothing.
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
}


class NoOcrError(NoTableError):
    """The libraries that read scans could not be had."""


class Reading(NamedTuple):
    text: str
    # For each character, from 0 to 1.
    confidence: list[float]


@cache
def engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        # In the sandbox, this waits until the host has added it.
        from rapidocr import RapidOCR
    except ModuleNotFoundError as error:
        cause = str(error).partition(". ")[2] or "Install rapidocr and onnxruntime."
        raise NoOcrError(f"Reading a picture needs OCR. {cause}") from None
    models = files("rapidocr") / "models"
    return RapidOCR(
        params={
            **{f"{part}.model_path": str(models / name) for part, name in _MODELS.items()},
            "Global.log_level": "critical",
            "Global.return_word_box": True,
            "Det.max_candidates": 5000,
            # Each piece is padded to this width, and most of a table's are short.
            "Rec.rec_img_shape": [3, 48, 128],
            "EngineConfig.onnxruntime.intra_op_num_threads": int(
                os.environ.get("OMP_NUM_THREADS", -1)
            ),
        }
    )


def _coloured(picture: Pixels) -> Pixels:
    return np.dstack([picture] * 3)


def find_text(picture: Pixels) -> NDArray[np.float32]:
    """The left, top, right and bottom of each run of text."""
    found = engine()(_coloured(picture), use_cls=False, use_rec=False)
    corners = np.zeros((0, 4, 2)) if getattr(found, "boxes", None) is None else found.boxes
    return np.hstack([corners.min(axis=1), corners.max(axis=1)]).astype(np.float32)


def is_upside_down(lines: Sequence[Pixels]) -> bool:
    verdicts = engine().cls_and_rotate(list(map(_coloured, lines)))[1].cls_res
    return bool(sum(score if angle == "180" else -score for angle, score in verdicts) > 0)


def read_lines(lines: Sequence[Pixels]) -> list[Reading]:
    if not lines:
        return []
    read = engine().recognize_txt(list(map(_coloured, lines)))
    return [
        Reading(text, list(words.confs[: len(text)]))
        for text, words in zip(read.txts, read.word_results, strict=True)
    ]
