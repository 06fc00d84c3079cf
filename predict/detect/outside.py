"""Other people's detectors: an ONNX file in a known layout, or a Python function."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from predict.detect.candidates import CLASSES, distinct, resized
from predict.detect.classes import choose_classes
from predict.detect.detr import Detr
from predict.detect.layouts import Layout, layout_of
from predict.runtime import Sessions
from viewpoint.errors import SvpError, cause_of
from viewpoint.geometry.boxes import SMALLEST_SIDE, Box
from viewpoint.geometry.crop import Pixels
from viewpoint.geometry.frame import Detection, Frame
from viewpoint.running.parallel import threads_for_one

LEAST_SCORE, SAME_OBJECT, PADDING = 0.4, 0.7, 114
LARGEST_FILE = 2**31 - 1  # protobuf's limit


def open_onnx(
    path: Path, classes: Sequence[str], usual: Sequence[str], least_score: float | None, fine: bool
) -> "Detr | OnnxDetector":
    """It looks for `classes`, or else for those of the `usual` ones that it has, or else for all of its own."""
    if path.stat().st_size > LARGEST_FILE:
        raise SvpError(f"{path}: larger than the 2 GB that an ONNX file can be")
    session = (sessions := Sessions(path.read_bytes(), str(path)))(threads_for_one())
    if names := json.loads(session.get_modelmeta().custom_metadata_map.get(CLASSES, "[]")):
        return Detr(sessions, names, choose_classes(classes, names, usual), least_score, fine)
    try:
        layout = layout_of(session, path, 2 if fine else 1)
    except (ValueError, SyntaxError, TypeError, AttributeError, LookupError) as error:
        raise SvpError(f"{path}: not a detector in the Ultralytics or RT-DETR layout: {cause_of(error)}") from error
    return OnnxDetector(
        path, sessions, layout, choose_classes(classes, layout.names, usual), least_score or LEAST_SCORE
    )


@dataclass(frozen=True)
class OnnxDetector:
    """Safe to share between threads."""

    path: Path
    sessions: Sessions
    layout: Layout
    classes: set[str]
    least_score: float

    def __call__(self, frame: Frame, threads: int = 1) -> list[Detection]:
        """The objects, likeliest first."""
        layout, scales = self.layout, np.divide(self.layout.size, frame.size)
        size = np.maximum(np.rint(np.multiply(frame.size, scales if layout.stretches else scales.min())), 1).astype(int)
        left, top = corner = (layout.size - size) // 2
        picture = np.full((*layout.size[::-1], 3), PADDING, np.uint8)
        picture[top : top + size[1], left : left + size[0]] = resized(frame, size.tolist())
        try:
            boxes, scores, numbers = layout.run(self.sessions(threads), picture)
            names = np.take(layout.names, numbers.astype(int))
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise SvpError(f"{self.path}: does not run as a detector: {cause_of(error)}") from error
        kept = (scores >= self.least_score) & np.isin(names, list(self.classes))
        boxes = (boxes[kept] - np.tile(corner, 2)) * np.tile(frame.size / size, 2)
        return distinct(frame, boxes, scores[kept], names[kept], SAME_OBJECT)


@dataclass(frozen=True)
class FunctionDetector:
    """`function` takes an RGB array. For each object it gives x1, y1, x2, y2, and perhaps a score and a class.

    It may be called from several threads at once.
    """

    function: Callable[[Pixels], Iterable[Sequence[Any]]]

    def __call__(self, frame: Frame, threads: int = 1) -> list[Detection]:
        found = (_detection(row, frame) for row in self.function(np.array(frame.picture.convert("RGB"))))
        return [detection for detection in found if detection]


def _detection(row: Sequence[Any], frame: Frame) -> Detection | None:
    """None for a box that is too small to crop."""
    try:
        x1, y1, x2, y2, *rest = row
        box = Box(*map(float, (x1, y1, x2, y2))).scaled(*(1 / scale for scale in frame.scale))
        score, category = float(rest[0]) if rest else None, rest[1] if rest[1:] else ""
        category = category.lower() if isinstance(category, str) else str(int(category))
    except (TypeError, ValueError) as error:
        raise SvpError(f"a detector must give x1, y1, x2, y2, and perhaps a score and a class, not {row}") from error
    box = box.clipped(*frame.size).rounded(1)
    return Detection(box, category, score) if box.width >= SMALLEST_SIDE and box.height >= SMALLEST_SIDE else None
